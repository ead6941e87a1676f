package page_test

import (
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/session/page"
)

var outlineScenarios = []func(*scene){
	outlineOfTheViewport, viewportInFramesAndLongTexts, aLongOutlineStartsOnScreen, scrollingShowsWhatCameIntoView, searchKeepsRowsAndParagraphs, preformattedTextAndLinks,
}

func (s *scene) look(opts page.OutlineOptions) string {
	s.Helper()
	outline, err := s.Outline(s.ctx, opts)
	s.ok(err)
	return withoutRefs(outline.Text)
}

func (s *scene) same(got, want string) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("(-want +got):\n%s", diff)
	}
}

// rows returns links that are 100 pixels high each.
func rows(n int) string {
	var html strings.Builder
	html.WriteString(`<style>body,ul{margin:0}li{height:100px}</style><ul>`)
	for i := range n {
		fmt.Fprintf(&html, `<li id=r%d><a href=#>Row %[1]d</a></li>`, i)
	}
	return html.String() + "</ul>"
}

func outlineOfTheViewport(s *scene) {
	for _, n := range []int{100, 1100} { // each element is measured, or most are passed over
		s.open(`<div style="height:0"><div style="position:relative;top:5000px">Overflowing</div></div>` + rows(n) + `<div id=host></div>
			<div style="position:fixed;top:0;right:0;height:40px;overflow:auto"><div style="height:60px">Boxed</div><div>Clipped</div></div>
			<label for=far style="position:fixed;top:50px;right:0">Gift</label>
			<script>
			r3.innerHTML+='<div><button style="position:fixed;bottom:0" aria-label=Chat></button></div>'
			r90.innerHTML+='<p><a href=# style="position:absolute;top:5050px">Placed</a><a href=# style="position:absolute;top:0">Elsewhere</a>'
			r91.innerHTML+='<input id=far type=checkbox style="position:absolute;left:-9999px">'
			host.attachShadow({mode:"open"}).innerHTML='<div><b style="position:fixed;top:99px">Toast</b></div>'
			</script>`)
		s.run("scrollTo(0,4990)")
		screen := s.look(page.OutlineOptions{Viewport: true})
		s.has(screen, `"Row 50"`, `"Row 52"`, `button "Chat"`, `link "Placed"`, "Toast", "Boxed", `checkbox "Gift"`, "Overflowing")
		s.lacks(screen, `"Row 49"`, `"Row 3"`, `"Row 70"`, `"Row 90"`, "Elsewhere", "Clipped")
	}
}

func viewportInFramesAndLongTexts(s *scene) {
	inner := s.serve(`<p>Top of frame</p><p style="margin-top:900px">Foot of frame</p>`)
	s.open(`<iframe src="` + inner + `"></iframe><iframe src="` + foreign(inner) + `"></iframe><pre id=code style="line-height:20px"></pre>
		<iframe src="` + foreign(inner) + `"></iframe><script>code.textContent=Array.from({length:500},(_,i)=>"line "+i+";").join("\n")</script>`)
	s.run(`new Promise(done=>document.readyState=="complete"?done():onload=()=>done())`)
	screen := s.look(page.OutlineOptions{Viewport: true})
	if s.lacks(screen, "Foot of frame", "line 200;"); strings.Count(screen, "Top of frame")+strings.Count(screen, "unreachable") != 2 {
		s.Errorf("two frames are on the screen:\n%s", screen)
	}
	s.run("scrollTo(0,code.offsetTop+4010)")
	screen = s.look(page.OutlineOptions{Viewport: true})
	s.has(screen, "text …\n", "line 201;", "line 210;")
	s.lacks(screen, "line 0;", "line 198;", "line 300;", "iframe")
}

func aLongOutlineStartsOnScreen(s *scene) {
	s.open(rows(600) + `<button style="position:fixed;bottom:0">Chat</button>`)
	s.run("scrollTo(0,29950)")
	first, err := s.Outline(s.ctx, page.OutlineOptions{})
	s.ok(err)
	screen, rest, _ := strings.Cut(withoutRefs(first.Text), "… off screen, further on:")
	s.has(screen, "list\n link \"Row 300\"\n link \"Row 301\"", "Chat")
	s.has(rest, `"Row 340"`)
	all := first.Text
	for next := first; next.NextCursor != ""; all += next.Text {
		next, err = s.Outline(s.ctx, page.OutlineOptions{Cursor: next.NextCursor})
		s.ok(err)
	}
	if links := strings.Count(all, `link "Row `); links != 600 {
		s.Errorf("the pages hold %d links", links)
	}
	s.has(s.look(page.OutlineOptions{MaxBytes: 1 << 20})[:30], `"Row 0"`)

	// Few characters, but many bytes.
	s.open(`<p>` + strings.Repeat("語", 3000) + `</p><p style="position:fixed;top:0">Notice</p><div style="height:9000px"></div>`)
	s.run("scrollTo(0,9000)")
	s.has(s.outline()[:30], "Notice")
}

func scrollingShowsWhatCameIntoView(s *scene) {
	changes := func() string {
		changes, err := s.Changes(s.ctx, 0)
		s.ok(err)
		return withoutRefs(changes)
	}
	s.open(rows(100) + `<p id=count style="position:fixed;top:0;right:0">Nothing</p>`)
	s.outline()
	s.ok(errOf(s.Scroll(s.ctx, page.Target{}, 0, 2950)))
	arrived := changes()
	s.has(arrived, `>  link "Row 30"`, `>  link "Row 32"`)
	s.lacks(arrived, `"Row 0"`, `"Row 60"`)

	s.ok(errOf(s.Scroll(s.ctx, page.Target{}, 0, -200)))
	s.run(`count.textContent="More"`)
	s.same(changes(), ">  link \"Row 28\"\n>  link \"Row 29\"\n+ text \"More\"")
	s.same(changes(), "")
	s.ok(errOf(s.Swipe(s.ctx, page.Target{}, page.Down)))
	s.has(changes(), `>  link "Row 27"`)

	s.open(rows(100))
	s.look(page.OutlineOptions{Viewport: true})
	s.run(`r1.firstChild.textContent="Chosen"`)
	s.same(changes(), `+  link "Chosen"`)
}

func searchKeepsRowsAndParagraphs(s *scene) {
	s.open(`<table><tr><td>Ada<td>9<td><button>Delete</button><tr><td>Bob<td>7<td><button>Delete</button></table>
		<p>Before.</p><p>Call <a href=#>open</a> with a path,<br>and <a href=#>close</a> it.</p><p>After.</p>
		<ul><li><h3>Lamp</h3><button>Buy</button><li><h3>Desk</h3><button>Buy</button></ul>
		<div class=item><div><b>Crash</b></div><div><a href=#>Close</a></div></div><div class="item new"><div><b>Typo</b></div><div><a href=#>Assign</a></div></div>
		<table><tr><td>Layout<td>` + strings.Repeat("<p>Filler</p>", 100) + `</table>`)
	for search, want := range map[string]string{
		"bob":    "table\n row\n  cell \"Bob\"\n  cell \"7\"\n  button \"Delete\"",
		"open":   "text \"Call\"\nlink \"open\"\ntext \"with a path,\"\ntext \"and\"\nlink \"close\"\ntext \"it.\"",
		"desk":   "list\n listitem\n  heading \"Desk\" level=3\n  button \"Buy\"",
		"typo":   "text \"Typo\"\nlink \"Assign\"",
		"layout": "table\n row\n  cell \"Layout\"",
	} {
		s.same(s.look(page.OutlineOptions{Search: search}), want)
	}
}

func preformattedTextAndLinks(s *scene) {
	s.open("<pre>\n<b>def</b> f():\n\tsay(\"a  b\")\n\n    <i>return</i> 1\n</pre><p><code style='white-space:pre'>f</code> flows\n on</p><a href='/a b?c=\"'>Next</a>")
	const texts = `text "def f():"
 text "    say(\"a  b\")"
 text ""
 text "    return 1"
text "f flows on"
`
	s.same(s.look(page.OutlineOptions{}), texts+`link "Next"`)
	s.same(s.look(page.OutlineOptions{Links: true}), texts+`link "Next" url="`+s.site+`/a%20b?c=%22"`)
	if changes, err := s.Changes(s.ctx, 0); err != nil || changes != "" {
		s.Errorf("Changes = %q, %v", changes, err)
	}
}
