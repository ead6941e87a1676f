package page_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
)

// These are what a team's end-to-end suite needs beyond clicking and filling.
var suiteScenarios = []func(*scene){scopesAndFilters, scopesThroughFrames, reads, conditions, drags, pressesAndPinches, mouseOptions, severalOptions, filesThroughAButton}

// clearing runs on every engine, since each has its own ways with dialogs and tabs.
func clearing(s *scene) {
	const stored = `document.cookie + [localStorage.length, sessionStorage.length]`
	saves := s.serve(`<script>document.cookie = localStorage.a = sessionStorage.a = "a=1"; onpagehide = () => localStorage.b = 1</script>
		<button onclick="alert(1); alert(2)">Warn</button>`)
	cleared := func() (sent int) {
		s.Helper()
		sent = len(s.requests(func() { s.ok(s.Clear(s.ctx)) }))
		if tabs, err := s.Tabs(s.ctx); len(tabs) != 1 || tabs[0].URL != "about:blank" {
			s.Fatalf("the tabs are %v, %v", tabs, err)
		}
		s.open("")
		s.is(stored, `"0,0"`)
		return sent
	}
	s.visit(saves)
	sent := cleared()
	if s.Logf("%d requests", sent); sent > 4 && s.on(browsertest.Chromium, browsertest.Firefox, browsertest.Android) {
		s.Errorf("it took %d requests", sent)
	}
	s.visit(saves)
	s.ok(s.Click(s.ctx, page.Name("Warn")))
	cleared()
	s.ok(errOf(s.OpenTab(s.ctx, foreign(saves))))
	cleared()
	s.visit(foreign(s.serve("")))
	s.is(stored, `"0,0"`)
}

const people = `<title>People</title><table>
	<tr><td>Bob<td><button id=bob data-testid=remove>Delete</button><tr><td>Bobby Tables<td><button id=bobby data-testid=remove>Delete</button>
	<tr><td>Eve<td><button id=eve data-testid=remove>Delete</button><tr hidden><td>Gone</table>`

func scopesAndFilters(s *scene) {
	s.open(clickLog + people + `<button id=save>Save all changes</button>`)
	rows, remove := page.Role("row", ""), page.Role("button", "Delete")
	for _, target := range []page.Target{
		rows.WithText("eve").Find(remove), page.CSS("table").Find(rows.WithText("Bob").WithText("Tables").Find(page.CSS("button"))),
		page.TestID("remove").Nth(0), remove.Nth(-1), page.Name("all chang").Partial(),
	} {
		s.ok(s.Click(s.ctx, target))
	}
	s.fails(s.Click(s.ctx, rows.WithText("Bob").Find(page.CSS("button"))), page.ErrAmbiguousTarget, `in row "Bob Delete"`, `in row "Bobby Tables Delete"`)
	s.fails(s.impatient().Click(s.ctx, rows.Nth(0).WithText("Eve")), page.ErrNoSuchElement)
	s.is("log", `["eve","bobby","bob","eve","save"]`)
}

func scopesThroughFrames(s *scene) {
	inner := s.serve(`<p>Total <b>12</b></p><button onclick="this.textContent='Paid'">Pay</button>`)
	if !s.on(browsertest.IOS) {
		inner = foreign(inner)
	}
	s.open(`<iframe id=outer width=340 height=260 src="` + s.serve(`<iframe title=Card src="`+inner+`"></iframe>`) + `"></iframe>`)
	card := page.CSS("#outer").Find(page.Role("iframe", "Card"))
	s.ok(s.Click(s.ctx, card.Find(page.Name("Pay"))))
	s.ok(errOf(s.Wait(s.ctx, card.Find(page.CSS("button")), page.TextIs("Paid"), page.HasTitle(""))))
	if total, err := page.Call[int](s.ctx, s.Page, card.Find(page.CSS("p")).Find(page.CSS("b")), "(el, n) => el.textContent * n", 2); total != 24 {
		s.Errorf("Call = %d, %v", total, err)
	}
}

func reads(s *scene) {
	s.open(people + `<input id=mail value=" a@b.test"><input id=word type=password value=hunter22><label><input type=checkbox checked> Gift</label><a href=/next>Next</a>`)
	var got []string
	note := func(value any, err error) { s.ok(err); got = append(got, fmt.Sprint(value)) }
	sent := s.requests(func() {
		note(s.Text(s.ctx, page.Role("row", "").Nth(1)))
		note(s.Texts(s.ctx, page.CSS("td:first-child")))
		note(s.Count(s.ctx, page.CSS("tr")))
		note(s.Value(s.ctx, page.CSS("#mail")))
		note(s.Value(s.ctx, page.CSS("#word")))
		note(s.IsChecked(s.ctx, page.Name("Gift")))
	})
	for _, name := range []string{"VALUE", "title"} {
		value, ok, err := s.Attribute(s.ctx, page.CSS("#word"), name)
		note(fmt.Sprint(value, ok), err)
	}
	note(page.Call[[]string](s.ctx, s.Page, page.Target{}, "async (...all) => all", `"); alert("`, "é"))
	if want := []string{"Bobby Tables Delete", "[Bob Bobby Tables Eve]", "3", " a@b.test", "<redacted>", "true", "<redacted>true", "false", `["); alert(" é]`}; !slices.Equal(got, want) {
		s.Errorf("read %q, want %q", got, want)
	}
	if len(sent) != 6 && !s.on(browsertest.Android) {
		s.Errorf("six reads sent %v", sent)
	}
	s.fails(errOf(page.Call[int](s.ctx, s.Page, page.Target{}, "() => 'x'")), page.ErrInvalidResult)
	s.fails(errOf(page.Call[int](s.ctx, s.Page, page.Target{}, "() => {")), page.ErrJavaScript)
	found, err := s.Query(s.ctx, page.CSS("input,a,table"), 0)
	if n := found.Nodes; err != nil || !strings.Contains(n[0].Text, "Eve") || n[1].Value != "a@b.test" || n[2].Value != "" || !*n[3].Checked || n[4].Href != s.site+"/next" {
		s.Errorf("Query = %+v, %v", found, err)
	}
}

func conditions(s *scene) {
	s.only(browsertest.Chromium, browsertest.Firefox, browsertest.AppiumIOS)
	s.open(people + `<p id=total data-state=due>$12.50</p><input id=mail value=a><input id=box type=checkbox disabled><p id=far style="margin-top:300vh">far</p><script>mail.focus()</script>`)
	total, box := page.CSS("#total"), page.CSS("#box")
	for _, c := range []struct {
		target       page.Target
		holds, fails page.Condition
		says         string
	}{
		{total, page.TextIs("$12.50"), page.TextIs("$12"), `wanted the text "$12", but it is "$12.50"`},
		{page.CSS("tr"), page.TextMatches(regexp.MustCompile(`(?i)^EVE\b`)), page.Not(page.HasText("Eve")), `it is "Eve Delete"`},
		{page.CSS("#mail"), page.HasValue("a"), page.Not(page.Focused()), "anything but focused"},
		{page.CSS("tr"), page.HasCount(3), page.HasCount(1), "wanted a count of 1, but it is 3"},
		{page.CSS("video"), page.HasCount(0), page.Not(page.Hidden), "nothing matches"},
		{total, page.HasAttribute("data-state", "due"), page.HasAttribute("title", ""), "there is none"},
		{box, page.Not(page.Checked()), page.Enabled(), "wanted enabled"},
		{page.CSS("#far"), page.Not(page.InViewport()), page.InViewport(), "is not"},
		{page.Target{}, page.HasTitle("People"), page.Not(page.HasURL("/page")), "a URL with"},
		{total, page.Satisfies("el => el.id == 'total'"), page.Satisfies("window.ready"), "it gave undefined"},
	} {
		s.ok(errOf(s.Wait(s.ctx, c.target, c.holds)))
		s.fails(errOf(s.Wait(s.ctx, c.target, c.fails, page.Within(time.Millisecond))), page.ErrWaitTimeout, c.says)
	}
	s.run(`void setTimeout(()=>box.checked=true,300)`)
	if waited, err := s.Wait(s.ctx, box, page.Checked()); err != nil || waited.Polls != 1 {
		s.Errorf("Wait = %+v, %v", waited, err)
	}
	s.fails(errOf(s.Wait(s.ctx, total, page.TextMatches(regexp.MustCompile(`\A1`)))), page.ErrInvalidInput)
}

func drags(s *scene) {
	s.open(logged + `<style>html{overscroll-behavior:none}</style><input id=volume type=range value=10 style="width:216px"><div id=card style="touch-action:none;user-select:none;-webkit-user-select:none;height:50px">Card</div><div id=done style="height:80px;margin-top:60px">Done</div>
		<script>card.onpointerdown=()=>onpointerup=e=>log.push(document.elementFromPoint(e.clientX,e.clientY).id)</script>`)
	err := s.DragBy(s.ctx, page.CSS("#volume"), 100, 0)
	if s.engine == browsertest.Android { // As on the phone that it imitates, a finger's move does nothing.
		s.fails(err, page.ErrInputFailed)
		return
	}
	s.ok(err)
	s.ok(s.Drag(s.ctx, page.Name("Card"), page.Name("Done")))
	s.is("[Math.abs(volume.value-60)<5,...log]", `[true,"done"]`)
	s.fails(s.DragBy(s.ctx, page.Name("Card"), 0, 9000), page.ErrInvalidInput, "outside")
}

func pressesAndPinches(s *scene) {
	s.open(`<div id=map style="height:200px;touch-action:none;user-select:none" oncontextmenu="return false">Map</div><input id=field><script>held=spread=0
		map.onpointerdown=down=>map.onpointerup=up=>held=up.timeStamp-down.timeStamp
		const gap=e=>Math.abs(e.touches[0].clientX-e.touches[1].clientX);let first
		map.addEventListener("touchstart",e=>e.touches[1]&&(first=gap(e)));map.addEventListener("touchmove",e=>e.touches[1]&&(spread=gap(e)/first))</script>`)
	s.ok(s.LongPress(s.ctx, page.Name("Map")))
	s.is("held>700", "true")
	if err := s.Pinch(s.ctx, page.Name("Map"), 2); s.Support().Touch == page.Unsupported {
		s.fails(err, page.ErrUnsupported)
	} else {
		s.ok(err)
		s.is("Math.round(spread)", "2")
		defer s.replaceTab() // After two fingers, Chromium gives the tab's later pages no touch events.
	}
	s.ok(s.Fill(s.ctx, page.CSS("#field"), "x"))
	s.ok(s.HideKeyboard(s.ctx))
	s.is("document.activeElement.id", `""`)
}

func (s *scene) replaceTab() {
	tabs, err := s.Tabs(s.ctx)
	s.ok(err)
	s.ok(errOf(s.OpenTab(s.ctx, "about:blank")))
	s.ok(s.CloseTab(s.ctx, tabs[0].ID))
	// The first keys in it must replace the old text too.
	s.open(`<input value=old oninput="log.push(this.value)"><script>log = []</script>`)
	s.ok(s.Fill(s.ctx, page.CSS("input"), "xy"))
	s.is("log", `["x","xy"]`)
}

func mouseOptions(s *scene) {
	s.open(logged + `<div id=pad style="height:90px" oncontextmenu="log.push('menu');return false" onclick="log.push([event.offsetX,event.offsetY,event.shiftKey].join())">Pad</div>`)
	s.ok(s.Click(s.ctx, page.CSS("#pad"), page.At(20, 70)))
	if s.on(browsertest.IOS, browsertest.Android, browsertest.ChromiumPhone, browsertest.WebKit) {
		s.fails(s.Click(s.ctx, page.CSS("#pad"), page.RightButton()), page.ErrUnsupported)
		s.is("log", `["20,70,false"]`)
		return
	}
	s.ok(s.Click(s.ctx, page.CSS("#pad"), page.At(5, 6), page.Holding("Shift")))
	s.ok(s.Click(s.ctx, page.CSS("#pad"), page.RightButton()))
	s.is("log", `["20,70,false","5,6,true","menu"]`)
}

func severalOptions(s *scene) {
	s.open(logged + `<select id=many multiple onchange="log.push([...selectedOptions].map(o=>o.value).join())"><option selected>a<option>b<option>c</select><select id=one><option>a<option>b</select>`)
	s.ok(s.SelectAll(s.ctx, page.CSS("#many"), "c", "b"))
	s.ok(s.SelectAll(s.ctx, page.CSS("#many")))
	s.fails(s.SelectAll(s.ctx, page.CSS("#one"), "a", "b"), page.ErrInvalidInput)
	s.is("log", `["b,c",""]`)
}

func filesThroughAButton(s *scene) {
	path := filepath.Join(s.TempDir(), "notes.txt")
	s.ok(os.WriteFile(path, []byte("hello"), 0o600))
	s.open(`<button onclick="const input=document.createElement('input');input.type='file';input.onchange=()=>got=input.files[0].text();input.click()">Attach</button><button>Other</button>`)
	s.ok(errOf(s.SetFiles(s.ctx, page.Name("Attach"), path)))
	s.is("got", `"hello"`)
	s.fails(errOf(s.impatient().SetFiles(s.ctx, page.Name("Other"), path)), page.ErrInputFailed, "no file picker")
}

func TestTargetsCompareAndTravelAsJSON(t *testing.T) {
	build := func() page.Target { return page.Role("row", "").WithText("Bob").Find(page.TestID("x").Nth(0)).In("#f") }
	const want = `{"test_id":"x","nth":0,"within":{"role":"row","frame":"#f","has_text":"Bob"}}`
	data, err := json.Marshal(build())
	var back page.Target
	if err = errors.Join(err, json.Unmarshal(data, &back), back.Validate()); err != nil || string(data) != want || !map[page.Target]bool{build(): true}[back] {
		t.Errorf("%s came back as %v, %v", data, back, err)
	}
}
