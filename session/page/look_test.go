package page_test

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var lookScenarios = []func(*scene){
	outlineOfAPage, namesAndRolesMatchTheBrowser, snapshotAndQuery, refsNeverMeanANeighbour, hugePagesAreCappedAndPaged,
	changesSinceTheLastLook, waitForStates, evaluateExpressions, evaluateRunsOnce, strictPolicies, fieldsNamedLikeFormMembers, malformedReplies,
}

func outlineOfAPage(s *scene) {
	s.open(`<nav aria-label=Main><ul><li><a href=/a>Home</a><li><a href=/b aria-current=page>Shop</a></ul></nav>
		<h1>Say "hi"</h1><p>Some <b>bold</b> text and <a href=/c>a link</a>.</p>
		<div style="cursor:pointer"><span>A card</span></div><div hidden>hidden</div><p aria-hidden=true>decoration</p>
		<form><fieldset><legend>Delivery</legend>
		<label><input type=radio checked style="position:absolute;opacity:0;width:0"> Post</label></fieldset>
		<label for=e>Email</label><input id=e required value="a@b.test">
		<select aria-label=Size><option>S<option selected>M</select><button disabled>Pay</button></form>
		<details><summary>More</summary>folded</details>
		<table><tr><th>Item<th>Price<tr><td>Lamp<td>9</table>`)
	want := `navigation "Main"
 list
  link "Home"
  link "Shop" current
heading "Say \"hi\"" level=1
text "Some bold text and"
link "a link"
text "."
generic "A card" clickable
form
 group "Delivery"
  radio "Post" checked
 textbox "Email" required value="a@b.test"
 combobox "Size" value="M"
  option "S"
  option "M"
 button "Pay" disabled
group
 button "More" collapsed
table
 row
  columnheader "Item"
  columnheader "Price"
 row
  cell "Lamp"
  cell "9"`
	if diff := cmp.Diff(want, withoutRefs(s.outline())); diff != "" {
		s.Errorf("outline (-want +got):\n%s", diff)
	}
	scoped, err := s.Outline(s.ctx, page.OutlineOptions{Scope: page.CSS("form"), Search: "POST radio"})
	if got := withoutRefs(scoped.Text); err != nil || got != "form\n group \"Delivery\"\n  radio \"Post\" checked" {
		s.Errorf("scoped search = %q, %v", got, err)
	}
}

func namesAndRolesMatchTheBrowser(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<style>.pre::before{content:"Add "}.pre::after{content:"spacer";visibility:hidden}</style><span id=l1>First</span><span id=l2 hidden>Second</span>
		<button class=t aria-labelledby="l1 l2" aria-label=No>No</button><button class=t aria-label=" Close ">x</button>
		<button class="t pre">item</button><button class=t title=Tip></button><button class=t><img alt=Print> page<span hidden>no</span></button>
		<button class=t><svg width=9 height=9><title>Star</title></svg></button><button class=t><div>two</div><div>blocks</div></button>
		<button class=t id=self aria-labelledby="self l1">Delete</button><button class=t>in<b>line</b><i aria-hidden=true>no</i></button>
		<label for=a>Outer</label><input class=t id=a placeholder=No><label>Wrapped <input class=t value=no></label>
		<label for=b>One</label><label for=b>Two</label><textarea class=t id=b>no</textarea><input class=t placeholder=Hint><input class=t title=Title placeholder=No>
		<label><input class=t type=checkbox> Flash <input value=3 aria-label=No> times</label><label><input class=t type=radio> Radio</label>
		<input class=t type=submit><input class=t type=reset><input class=t type=button value=Go><input class=t type=image alt=Send>
		<input class=t type=search aria-label=Find><input class=t type=number aria-label=Count><input class=t type=range aria-label=Volume>
		<input class=t type=email aria-label=Mail><input class=t list=d aria-label=Pick><datalist id=d><option>x</datalist>
		<label>Land <select class=t><option>No</select></label><select class=t multiple aria-label=Many><option class=t>Choice</select>
		<a class=t href=#>Link <em>text</em></a><h3 class=t>Head</h3><img class=t alt=Logo width=9 height=9><ul class=t><li class=t>entry</ul>
		<nav class=t aria-label=Site>x</nav><main class=t>x</main><header class=t>x</header><footer class=t>x</footer><aside class=t>x</aside>
		<section class=t aria-label=Part>x</section><article class=t>x</article><form class=t aria-label=Order>x</form><p class=t>x</p><hr class=t>
		<fieldset class=t><legend>Set</legend></fieldset><progress class=t aria-label=Load></progress><dialog class=t open aria-label=Ask>x</dialog>
		<table class=t><caption>Prices</caption><tr><th class=t>Col<th>B<tr><th class=t scope=row>Row<td class=t>Cell</table>
		<div class=t role=tab>Tab</div><div class=t role="switch checkbox" aria-checked=true>Dark</div><div class=t role=alert>x</div><button class=t role=none>Kept</button>
		<label><input class=t type=checkbox> Repeat <span role=spinbutton aria-valuenow=4></span> times <span role=textbox>daily</span></label>
		<label><input class=t type=checkbox> Size <select><option>S<option selected>M</select> or <ul role=listbox><li role=option>A<li role=option aria-selected=true>B</ul></label>
		<p id=l3 style="visibility:hidden">Unseen <b hidden>too</b></p><button class=t aria-labelledby=l3></button>
		<button class=t><span style="visibility:hidden">no <b style="visibility:visible">Peek</b></span></button>
		<style>.two::before{content:"a" "b"}.alt::after{content:"★" / " star"}.at::before{content:attr(data-n)}</style>
		<button class="t two">c</button><button class="t alt">Gold</button><button class="t at" data-n=7>up</button>
		<span id=host>Slotted</span><button class=t aria-owns=owned>Has</button><div id=owned>part</div><button class=t aria-labelledby=host></button>
		<script>host.attachShadow({mode:"open"}).innerHTML="<i>Not</i> <slot aria-label=No></slot> <slot name=x>here</slot>"</script>`)
	matches, err := s.Query(s.ctx, page.CSS(".t"), 250)
	s.ok(err)
	elements, err := s.session.FindAll(s.ctx, webdriver.ByCSS(".t"))
	if err != nil || len(elements) != len(matches.Nodes) || len(elements) < 50 {
		s.Fatalf("%d elements, %d nodes, %v", len(elements), len(matches.Nodes), err)
	}
	for i, element := range elements {
		role, err := element.ComputedRole(s.ctx)
		s.ok(err)
		name, err := element.ComputedLabel(s.ctx)
		s.ok(err)
		node := matches.Nodes[i]
		if role == "listitem" || role == "paragraph" {
			name = node.Text // These have no name, so a node gives their text.
		}
		if role = strings.Replace(role, "image", "img", 1); node.Role != role || node.Name != strings.Join(strings.Fields(name), " ") {
			s.Errorf("element %d is %s %q; the browser says %s %q", i, node.Role, node.Name, role, name)
		}
	}
}

func snapshotAndQuery(s *scene) {
	address := s.open(`<title>Shop</title><body style="margin:0"><button disabled style="display:block;width:80px;height:30px">Pay</button>
		<div><span>Total</span></div><p hidden>gone</p><input aria-label=Name value=typed><input type=file accept=.png multiple aria-label=Photo>`)
	snapshot, err := s.Snapshot(s.ctx, 0)
	s.ok(err)
	var got []string
	for _, node := range snapshot.Nodes {
		got = append(got, fmt.Sprintf("%s|%s|%s|%t", node.Role, node.Name, node.Text, node.Enabled))
	}
	if diff := cmp.Diff([]string{"button|Pay|Pay|false", "|Total|Total|true", "textbox|Name||true", "button|Photo||true"}, got); diff != "" {
		s.Fatalf("nodes (-want +got):\n%s", diff)
	}
	if snapshot.URL != address || snapshot.Title != "Shop" || *snapshot.Nodes[0].Bounds != (page.Bounds{Width: 80, Height: 30}) ||
		*snapshot.Nodes[3].FileInput != (page.FileInput{Accept: ".png", Multiple: true}) {
		s.Errorf("snapshot = %+v", snapshot)
	}
	if short, err := s.Snapshot(s.ctx, 2); err != nil || len(short.Nodes) != 2 || !short.Truncated || short.Nodes[0].Ref != snapshot.Nodes[0].Ref || short.Revision != 2 {
		s.Errorf("second snapshot = %+v, %v", short, err)
	}
	if hidden, err := s.Query(s.ctx, page.CSS("p"), 0); err != nil || len(hidden.Nodes) != 1 || hidden.Nodes[0].Visible || hidden.Nodes[0].Bounds != nil {
		s.Errorf("Query = %+v, %v", hidden, err)
	}
}

func refsNeverMeanANeighbour(s *scene) {
	body := clickLog + `<button id=one>One</button><button id=two>Two</button>`
	s.open(body)
	one, two := s.ref("One"), s.ref("Two")
	s.run(`one.replaceWith(one.cloneNode(true)),document.body.prepend(document.createElement("button"))`)
	s.fails(s.Click(s.ctx, one), page.ErrStaleReference)
	s.ok(errOf(s.Wait(s.ctx, one, page.Hidden)))
	s.ok(s.Click(s.ctx, two))
	s.is("log", `["two"]`)
	s.open(body)
	if again := s.ref("Two"); again == two {
		s.Errorf("%v was issued again", two)
	}
	s.fails(s.Click(s.ctx, two), page.ErrStaleReference)
}

func hugePagesAreCappedAndPaged(s *scene) {
	s.open(`<p>` + strings.Repeat("😀", 30000) + `needle</p><button>` + strings.Repeat("😀", 600) + `</button><p id=half></p>` +
		`<script>half.textContent="x\ud83d";for(let i=0;i<3000;i++)document.write("<a href=#>Link "+i+"</a> ")</script>`)
	var all strings.Builder
	for opts := (page.OutlineOptions{}); ; {
		outline, err := s.Outline(s.ctx, opts)
		if err != nil || len(outline.Text) > 8000 || !utf8.ValidString(outline.Text) {
			s.Fatalf("%d bytes, %v", len(outline.Text), err)
		}
		all.WriteString(outline.Text)
		if opts.Cursor = outline.NextCursor; opts.Cursor == "" {
			break
		}
		s.has(outline.Text, fmt.Sprintf("%d more lines", outline.OmittedLines))
	}
	if links, faces := strings.Count(all.String(), `link "Link `), strings.Count(all.String(), "😀"); links != 3000 || faces < 30600 {
		s.Errorf("the pages hold %d links and %d emoji", links, faces)
	}
	found, err := s.Outline(s.ctx, page.OutlineOptions{Search: "needle"})
	s.ok(err)
	s.has(found.Text, "needle")
	s.fails(errOf(s.Outline(s.ctx, page.OutlineOptions{Cursor: "1:5"})), page.ErrInvalidInput)
}

func changesSinceTheLastLook(s *scene) {
	s.open(`<h1>List</h1><p id=empty>Nothing yet</p><input type=checkbox aria-label=Done onchange="empty.remove();this.after('Saved')">`)
	s.outline()
	s.ok(s.Check(s.ctx, page.Name("Done")))
	for _, want := range []string{"+ checkbox \"Done\" checked\n+ text \"Saved\"\n- text \"Nothing yet\"", ""} {
		if got, err := s.Changes(s.ctx, 0); err != nil || withoutRefs(got) != want {
			s.Errorf("Changes = %q, %v; want %q", got, err, want)
		}
	}
}

func waitForStates(s *scene) {
	next := s.serve(`<p id=done>Thank you</p>`)
	s.open(`<p id=spinner>Loading</p><p class=row hidden>a</p><p class=row>b</p><p id=late hidden>late</p>`)
	s.ok(errOf(s.Wait(s.ctx, page.CSS("#late"), page.Present)))
	s.ok(errOf(s.Wait(s.ctx, page.CSS("#none"), page.Hidden)))
	if waited, err := s.Wait(s.ctx, page.CSS(".row")); err != nil || len(waited.Nodes) != 1 || waited.Nodes[0].Text != "b" || waited.Polls != 1 {
		s.Errorf("Wait = %+v, %v", waited, err)
	}
	brief := page.Within(100 * time.Millisecond)
	s.fails(errOf(s.Wait(s.ctx, page.CSS("#spinner"), page.HasText("Done"), brief)), page.ErrWaitTimeout, `"Loading"`)
	s.fails(errOf(s.Wait(s.ctx, page.CSS(".row"), page.Hidden, brief)), page.ErrWaitTimeout, "still visible")
	s.fails(errOf(s.Wait(s.ctx, page.CSS("#late"), brief)), page.ErrWaitTimeout, "not visible")
	s.run(`setTimeout(()=>location="` + next + `",300)`)
	s.ok(errOf(s.Wait(s.ctx, page.CSS("#done"), page.HasText("Thank you"))))
}

func evaluateExpressions(s *scene) {
	s.open(`<title>T</title>`)
	for expression, want := range map[string]string{
		"document.title; ": `"T"`, "undefined": "null", "{a:[1,null]} // note": `{"a":[1,null]}`, "new Date(0)": `"1970-01-01T00:00:00.000Z"`,
		"await new Promise(r=>setTimeout(r,100,'%s 😀'))": `"%s 😀"`, "var n=2; n*21": "42", `"\ud83d"`: "\"\ufffd\"",
	} {
		s.is(expression, want)
	}
	s.fails(errOf(s.Evaluate(s.ctx, `Promise.reject(new RangeError("boom"))`)), page.ErrJavaScript, "RangeError: boom")
	s.fails(errOf(s.Evaluate(s.ctx, `1 +* 2`)), page.ErrJavaScript, "SyntaxError")
	s.fails(errOf(s.Evaluate(s.ctx, `"x".repeat(1<<21)`)), page.ErrResultTooLarge)
	s.fails(errOf(s.impatient().Evaluate(s.ctx, `new Promise(()=>{})`)), page.ErrEvaluationTimeout)
}

func evaluateRunsOnce(s *scene) {
	next := s.serve("next")
	s.open("first")
	const hit = `(x=>(x.open("GET","/hit?"+Math.random(),false),x.send()))(new XMLHttpRequest)`
	s.fails(errOf(s.Evaluate(s.ctx, hit+`,JSON.parse("{")`)), page.ErrJavaScript, "SyntaxError")
	s.fails(errOf(s.Evaluate(s.ctx, hit+`,location="`+next+`",new Promise(()=>{})`)), page.ErrDocumentChanged)
	s.see("next")
	if hits := s.hitCount(); hits != 2 {
		s.Errorf("two expressions ran %d times", hits)
	}
}

func strictPolicies(s *scene) {
	for _, policy := range []string{"default-src 'none'; require-trusted-types-for 'script'", "sandbox"} {
		s.open(`<label>Name <input></label><input type=checkbox aria-label=Box>`, "Content-Security-Policy", policy)
		s.ok(s.Fill(s.ctx, page.Name("Name"), "Ada"))
		s.ok(s.Click(s.ctx, page.Name("Box")))
		s.has(s.outline(), `value="Ada"`, `checkbox "Box" checked`)
		s.is("1+1", "2")
		s.fails(errOf(s.Wait(s.ctx, page.CSS("#none"), page.Within(200*time.Millisecond))), page.ErrWaitTimeout)
	}
}

func fieldsNamedLikeFormMembers(s *scene) {
	s.open(`<form><input name=matches aria-label=A><input name=getAttribute><input name=id><input name=type><input name=options>
		<input name=labels><input name=value><input name=control><input name=title><input name=children></form>`)
	s.ok(s.Fill(s.ctx, page.Name("A"), "fine"))
	s.has(s.outline(), `textbox "A" value="fine"`)
	s.ok(errOf(s.Snapshot(s.ctx, 0)))
}

func malformedReplies(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<button>Pay</button>`)
	for _, value := range []string{
		`7`, `["not json"]`, `["{\"document\":\"a\",\"results\":[{\"lines\":3}]}"]`,
		`["{\"document\":\"a\",\"results\":[{\"lines\":\"0\\tlink [ref=a2]\\t\\ta1\"}]}"]`,
		`["{\"document\":\"a\",\"results\":[{\"lines\":\"-1\\tbutton\\t\\ta1\"}]}"]`,
		`["{\"document\":\"a\",\"results\":[],\"failure\":{\"code\":\"session_expired\"}}"]`,
	} {
		s.hub.Inject(webdrivertest.Fault{Command: "POST /session/*/execute/async", Status: 200, Body: `{"value":` + value + `}`})
		s.fails(errOf(s.Outline(s.ctx, page.OutlineOptions{})), page.ErrInvalidResult)
	}
}
