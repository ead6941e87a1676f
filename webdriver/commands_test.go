package webdriver_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver"
)

const formPage = `<!doctype html><meta charset=utf-8><title>Form</title>
<label>Name <input id=name value=old></label><input id=terms type=checkbox>
<button id=ask style="color:rgb(1,2,3)" onclick="document.title=prompt('Who?')">Ask</button>
<a href=/next>Next page</a><iframe srcdoc="<p>inner"></iframe><div id=host></div><div style="height:3000px"></div>
<script>host.attachShadow({mode:'open'}).innerHTML='<b>shadow</b>'</script>`

// TestCommands sends every command to real drivers.
func TestCommands(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, formPage) }))
	defer site.Close()
	for _, engine := range []browsertest.Engine{browsertest.Chromium, browsertest.Firefox} {
		t.Run(string(engine), func(t *testing.T) {
			s, _ := browsertest.Open(t, engine)
			for name, run := range map[string]func(*testing.T, *webdriver.Session){
				"navigation": testNavigation, "elements": testElements, "scripts": testScripts, "frames": testFrames,
				"windows": testWindows, "cookies": testCookies, "input": testInput, "pictures": testPictures,
			} {
				t.Run(name, func(t *testing.T) {
					ok(t, s.Navigate(t.Context(), site.URL))
					run(t, s)
				})
			}
		})
	}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func fails(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func testNavigation(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	home := must(s.URL(ctx))
	equal(t, must(s.Title(ctx)), "Form")
	equal(t, strings.Contains(must(s.Source(ctx)), "Next page"), true)
	ok(t, s.Navigate(ctx, home+"next"))
	ok(t, s.Back(ctx))
	equal(t, must(s.URL(ctx)), home)
	ok(t, s.Forward(ctx))
	link := must(s.Find(ctx, webdriver.ByLinkText("Next page")))
	ok(t, s.Refresh(ctx))
	equal(t, must(s.URL(ctx)), home+"next")
	fails(t, link.Click(ctx), webdriver.ErrStaleElement)
	fails(t, s.Do(ctx, http.MethodGet, "/orientation", nil, nil), webdriver.ErrUnsupported)
}

func testElements(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	label := must(s.Find(ctx, webdriver.ByTagName("label")))
	name := must(label.Find(ctx, webdriver.ByXPath("input")))
	ok(t, name.Clear(ctx))
	ok(t, name.SendKeys(ctx, "Adx"+webdriver.KeyBackspace+"a"))
	equal(t, string(must(name.Property(ctx, "value"))), `"Ada"`)
	equal(t, must(s.ActiveElement(ctx)).ID(), name.ID())
	equal(t, fmt.Sprint(name.Attribute(ctx, "id")), fmt.Sprint("name", true, nil))
	equal(t, fmt.Sprint(name.Attribute(ctx, "lang")), fmt.Sprint("", false, nil))
	equal(t, []string{must(name.TagName(ctx)), must(name.ComputedRole(ctx)), strings.TrimSpace(must(name.ComputedLabel(ctx)))}, []string{"input", "textbox", "Name"})
	equal(t, must(name.Enabled(ctx)) && must(name.Displayed(ctx)) && must(name.Rect(ctx)).Width > 0, true)
	equal(t, len(must(label.FindAll(ctx, webdriver.ByCSS("input")))), 1)
	equal(t, len(must(s.FindAll(ctx, webdriver.ByPartialLinkText("Next")))), 1)
	equal(t, strings.Contains(must(must(s.Find(ctx, webdriver.ByCSS("#ask"))).CSSValue(ctx, "color")), "1, 2, 3"), true)

	terms := must(s.Find(ctx, webdriver.ByCSS("#terms")))
	ok(t, terms.Click(ctx))
	equal(t, must(terms.Selected(ctx)), true)

	root := must(must(s.Find(ctx, webdriver.ByCSS("#host"))).ShadowRoot(ctx))
	equal(t, must(must(root.Find(ctx, webdriver.ByCSS("b"))).Text(ctx)), "shadow")
	equal(t, len(must(root.FindAll(ctx, webdriver.ByCSS("b")))), 1)
	_, err := terms.ShadowRoot(ctx)
	fails(t, err, webdriver.ErrNoSuchShadowRoot)
	_, err = s.Find(ctx, webdriver.ByCSS("#absent"))
	fails(t, err, webdriver.ErrNoSuchElement)
	_, err = s.Find(ctx, webdriver.ByCSS("[["))
	fails(t, err, webdriver.ErrInvalidSelector)
}

func testScripts(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	var id webdriver.ElementID
	ok(t, json.Unmarshal(must(s.Execute(ctx, "return document.querySelector(arguments[0])", "#ask")), &id))
	equal(t, string(must(s.ExecuteAsync(ctx, "arguments[1](arguments[0].id)", s.Element(id)))), `"ask"`)
	_, err := s.Execute(ctx, "throw new Error('no')")
	fails(t, err, webdriver.ErrJavaScript)

	before := must(s.Timeouts(ctx))
	ok(t, s.SetTimeouts(ctx, webdriver.Timeouts{Script: new(50 * time.Millisecond)}))
	equal(t, must(s.Timeouts(ctx)), webdriver.Timeouts{Script: new(50 * time.Millisecond), PageLoad: before.PageLoad, Implicit: before.Implicit})
	_, err = s.ExecuteAsync(ctx, "")
	fails(t, err, webdriver.ErrScriptTimeout)
	ok(t, s.SetTimeouts(ctx, before))
}

func testFrames(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	paragraphs := func() int { return len(must(s.FindAll(ctx, webdriver.ByCSS("p")))) }
	ok(t, s.SwitchToFrame(ctx, must(s.Find(ctx, webdriver.ByCSS("iframe")))))
	equal(t, paragraphs(), 1)
	ok(t, s.SwitchToParentFrame(ctx))
	equal(t, paragraphs(), 0)
	ok(t, s.SwitchToFrameIndex(ctx, 0))
	equal(t, paragraphs(), 1)
	ok(t, s.SwitchToTop(ctx))
	equal(t, paragraphs(), 0)
	fails(t, s.SwitchToFrameIndex(ctx, 5), webdriver.ErrNoSuchFrame)
}

func testWindows(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	first := must(s.Window(ctx))
	for _, opened := range []string{must(s.NewTab(ctx)), must(s.NewWindow(ctx))} {
		equal(t, slices.Contains(must(s.Windows(ctx)), opened), true)
		ok(t, s.SwitchToWindow(ctx, opened))
		equal(t, slices.Contains(must(s.CloseWindow(ctx)), opened), false)
		fails(t, s.SwitchToWindow(ctx, opened), webdriver.ErrNoSuchWindow)
	}
	ok(t, s.SwitchToWindow(ctx, first))
	must(s.MaximizeWindow(ctx))
	must(s.MoveWindow(ctx, 0, 0))
	equal(t, must(s.ResizeWindow(ctx, 700, 500)).Width, 700)
	equal(t, must(s.WindowRect(ctx)).Height, 500)
}

func testCookies(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	expiry := float64(time.Now().Add(time.Hour).Unix())
	ok(t, s.AddCookie(ctx, webdriver.Cookie{Name: "a", Value: "1", HTTPOnly: true, Expiry: expiry}))
	ok(t, s.AddCookie(ctx, webdriver.Cookie{Name: "b", Value: "2"}))
	a := must(s.Cookie(ctx, "a"))
	equal(t, fmt.Sprint(a.Value, a.HTTPOnly, a.Expiry), fmt.Sprint("1", true, expiry))
	ok(t, s.DeleteCookie(ctx, ""))
	ok(t, s.DeleteCookie(ctx, "a"))
	equal(t, len(must(s.Cookies(ctx))), 1)
	ok(t, s.DeleteCookies(ctx))
	_, err := s.Cookie(ctx, "b")
	fails(t, err, webdriver.ErrNoSuchCookie)
}

func testInput(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	clickOn := func(selector string) {
		ok(t, s.Perform(ctx, webdriver.Mouse(webdriver.PointerMove(must(s.Find(ctx, webdriver.ByCSS(selector))), 0, 0, 0),
			webdriver.PointerDown(webdriver.LeftButton), webdriver.PointerUp(webdriver.LeftButton))))
	}
	clickOn("#name")
	ok(t, s.Perform(ctx, webdriver.Keyboard(webdriver.KeyDown(webdriver.KeyShift), webdriver.Pause(0), webdriver.KeyDown("a"), webdriver.KeyUp("a"))))
	ok(t, s.ReleaseActions(ctx))
	equal(t, string(must(must(s.ActiveElement(ctx)).Property(ctx, "value"))), `"oldA"`)

	ask := must(s.Find(ctx, webdriver.ByCSS("#ask")))
	ok(t, ask.Click(ctx))
	equal(t, must(s.AlertText(ctx)), "Who?")
	_, err := s.Execute(ctx, "return 1")
	fails(t, err, webdriver.ErrUnexpectedAlert)
	ok(t, s.SendAlertText(ctx, "Ada"))
	ok(t, s.AcceptAlert(ctx))
	equal(t, must(s.Title(ctx)), "Ada")
	ok(t, ask.Click(ctx))
	ok(t, s.DismissAlert(ctx))
	fails(t, s.DismissAlert(ctx), webdriver.ErrNoSuchAlert)

	ok(t, s.Perform(ctx, webdriver.Wheel(webdriver.Scroll(nil, 5, 5, 0, 200))))
	must(s.ExecuteAsync(ctx, "const done = arguments[0]; setInterval(() => scrollY > 0 && done(), 20)"))
}

func testPictures(t *testing.T, s *webdriver.Session) {
	ctx := t.Context()
	page := must(png.DecodeConfig(bytes.NewReader(must(s.Screenshot(ctx)))))
	button := must(png.DecodeConfig(bytes.NewReader(must(must(s.Find(ctx, webdriver.ByCSS("#ask"))).Screenshot(ctx)))))
	equal(t, 0 < button.Width && button.Width < page.Width, true)
	equal(t, bytes.HasPrefix(must(s.Print(ctx, webdriver.PrintOptions{PageRanges: []string{"1"}})), []byte("%PDF")), true)
}
