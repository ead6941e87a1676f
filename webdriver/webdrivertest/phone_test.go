package webdrivertest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver"
)

const phonePage = `<!doctype html><meta name=viewport content="width=device-width">
<body style="margin:0;height:3000px;background:#f00" onclick="window.hit=event.target.id">
<style>input{display:block;box-sizing:border-box;height:60px;margin:0 50px}</style>
<input id=above><input id=below>`

type phoneUser struct {
	*testing.T
	*webdriver.Session
}

func openPhone(t *testing.T, engine browsertest.Engine, caps webdriver.Capabilities) phoneUser {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			fmt.Fprint(w, phonePage)
		}
	}))
	t.Cleanup(site.Close)
	caps["pageLoadStrategy"] = "normal"
	session, _ := browsertest.OpenWith(t, engine, caps)
	u := phoneUser{t, session}
	u.must(session.Navigate(t.Context(), site.URL))
	return u
}

func (u phoneUser) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u phoneUser) expect(expression, want string) {
	u.Helper()
	if got, err := u.Execute(u.Context(), "return "+expression); string(got) != want {
		u.Errorf("%s = %s, %v; want %s", expression, got, err, want)
	}
}

func (u phoneUser) find(css string) *webdriver.Element {
	u.Helper()
	element, err := u.Find(u.Context(), webdriver.ByCSS(css))
	u.must(err)
	return element
}

func (u phoneUser) rotate(to string) {
	u.Helper()
	u.must(u.Do(u.Context(), "POST", "/orientation", map[string]string{"orientation": to}, nil))
	var got string
	if u.must(u.Do(u.Context(), "GET", "/orientation", nil, &got)); got != to {
		u.Errorf("orientation %q, want %q", got, to)
	}
}

// expectScreenshot checks the picture's size and where the red page begins in it.
func (u phoneUser) expectScreenshot(size, corner image.Point) {
	u.Helper()
	data, err := u.Screenshot(u.Context())
	u.must(err)
	picture, err := png.Decode(bytes.NewReader(data))
	u.must(err)
	red := func(x, y int) bool { r, g, _, _ := picture.At(x, y).RGBA(); return r == 0xffff && g == 0 }
	if picture.Bounds().Max != size || !red(corner.X, corner.Y) || red(corner.X-1, corner.Y) || red(corner.X, corner.Y-1) {
		u.Errorf("screenshot of %v; want %v with the page at %v", picture.Bounds().Max, size, corner)
	}
}

var (
	tapBelow = []webdriver.Action{webdriver.PointerMove(nil, 100, 90, 0), webdriver.PointerDown(0), webdriver.PointerUp(0)}
	swipeUp  = webdriver.Touch(webdriver.PointerMove(nil, 20, 500, 0), webdriver.PointerDown(0), webdriver.PointerMove(nil, 20, 200, 2e8), webdriver.PointerUp(0))
	wheel    = webdriver.Wheel(webdriver.Scroll(nil, 20, 20, 0, 300))
)

const geometry = "[visualViewport.width, visualViewport.height, devicePixelRatio].map(n => Math.round(n * 1000) / 1000)"

func TestIOS(t *testing.T) {
	u := openPhone(t, browsertest.IOS, webdriver.Capabilities{})
	ctx := t.Context()
	u.expect(geometry, "[393,659,3]")
	u.expectScreenshot(image.Pt(1178, 2556), image.Pt(0, 177))
	u.rotate("LANDSCAPE")
	u.expectScreenshot(image.Pt(2556, 1178), image.Pt(177, 150))
	u.must(u.Refresh(ctx))
	u.expect(geometry, "[734,343,3]")
	u.rotate("PORTRAIT")

	u.must(u.Perform(ctx, webdriver.Touch(tapBelow...)))
	u.expect("[hit, visualViewport.height]", `["above",362]`)
	u.must(u.Perform(ctx, webdriver.Keyboard(webdriver.KeyDown("x"), webdriver.KeyUp("x"))))
	u.must(u.find("#above").SendKeys(ctx, "y"))
	u.expect("[above.value, above.blur(), visualViewport.height]", `["y",null,659]`)
	u.must(u.find("#below").Click(ctx))
	u.expect("[hit, visualViewport.height]", `["below",659]`)

	u.must(u.Perform(ctx, swipeUp))
	u.expect("scrollY > 100", "true")
}

func TestAndroid(t *testing.T) {
	u := openPhone(t, browsertest.Android, webdriver.Capabilities{"vendor:options": map[string]string{"deviceOrientation": "landscape"}})
	ctx := t.Context()
	u.expect("visualViewport.width > visualViewport.height", "true")
	u.rotate("PORTRAIT")
	u.expectScreenshot(image.Pt(1080, 2251), image.Pt(0, 0))
	u.expect("[visualViewport.width | 0, innerWidth > 1100, devicePixelRatio]", "[411,true,2.625]")
	if got, err := u.Execute(ctx, "return document.body"); !bytes.HasPrefix(got, []byte(`{"ELEMENT":`)) {
		t.Errorf("an element came as %s, %v", got, err)
	} else if tag, err := u.Execute(ctx, "return arguments[0].localName", got); string(tag) != `"body"` {
		t.Errorf("the element went back as %s, %v", tag, err)
	}

	u.must(u.Perform(ctx, swipeUp))
	u.must(u.Perform(ctx, wheel))
	u.must(u.Perform(ctx, webdriver.Touch(tapBelow...)))
	u.expect("[scrollY, hit, visualViewport.height]", `[0,"below",428]`)
	u.must(u.Perform(ctx, webdriver.Mouse(tapBelow...)))
	u.expect("hit", `"above"`)
	fraction := json.RawMessage(`{"actions":[{"type":"pointer","id":"p","actions":[{"type":"pointerMove","x":1.5,"y":1}]}]}`)
	if err := u.Do(ctx, "POST", "/actions", fraction, nil); !errors.Is(err, webdriver.ErrInvalidArgument) {
		t.Errorf("fractional move: %v", err)
	}
	if _, err := u.ResizeWindow(ctx, 500, 500); !errors.Is(err, webdriver.ErrUnsupported) {
		t.Errorf("resize: %v", err)
	}
}
