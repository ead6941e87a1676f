package devicecheck

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
)

// pageChecks run in this order. Cookies need the site of the driver's own first
// page, and the checks that leave the blank page come last.
var pageChecks = []check{
	{"cookies", "a cookie keeps its expiry, and HttpOnly is not dropped", cookies},
	{"navigation", "a blank page loads", blank},
	{"scripts", "a script can wait, have statements, throw and return any key", scripts},
	{"tap", "a click is a real tap, and arrives once", on(menuPage, tap)},
	{"shadow root", "a click inside one arrives once", on(`<div id="host"></div>`, shadowClick)},
	{"fill", "text, email, number and password fields hold exactly the new text", on(fieldsPage, fill)},
	{"keys", "Tab and Escape activate nothing", on(controlsPage, harmlessKeys)},
	{"tab key", "Tab moves the focus", on(loginPage, tabKey)},
	{"enter key", "Enter submits a form once, and succeeds though the form goes away", on(loginPage, enterKey)},
	{"files", "a file reaches its input", on(`<input type="file">`, files)},
	{"dialog", "a dialog stays until it is answered, and what it refused never runs", on(confirmPage, dialog)},
	{"screenshot", "the picture shows the page and nothing else", on(colourPage, screenshot)},
	{"rotation", "the page turns both ways", on("", rotation)},
	{"fragment", "going to a fragment returns at once", on("", fragment)},
	{"reload", "reloading returns with the new document", on("", reload)},
	{"popup", "a new tab is reported, and commands stay in the old one", on(popupPage, popup)},
	{"link", "a click and a wait work across a navigation", on(`<a>Next</a>`, link)},
}

// promptTime is far below the limit that a driver waits out when it misses an event.
const promptTime = 5 * time.Second

func cookies(ctx context.Context, d device) error {
	var hasSite bool
	if err := d.read(ctx, `location.protocol.startsWith("http")`, &hasSite); err != nil {
		return err
	}
	if !hasSite {
		return remark{Skipped, "cookies need a site, and the browser started on none"}
	}
	const name = "device-check"
	defer d.DeleteCookie(ctx, name) //nolint:errcheck // it expires by itself
	cookie := webdriver.Cookie{Name: name, Value: "1", Expiry: float64(time.Now().Add(time.Hour).Unix())}
	if err := d.SetCookie(ctx, cookie); err != nil {
		return err
	}
	all, err := d.Cookies(ctx)
	if err != nil {
		return err
	}
	// The other cookies may be the provider's, and stay out of the report.
	if !slices.ContainsFunc(all, func(c webdriver.Cookie) bool { return c.Name == name && math.Abs(c.Expiry-cookie.Expiry) < 60 }) {
		return errors.New("the cookie was not read back with its expiry")
	}
	cookie.HTTPOnly = true
	if err := d.SetCookie(ctx, cookie); err != nil {
		return err
	}
	return d.holds(ctx, `document.cookie.includes("`+name+`=")`, "false")
}

func blank(ctx context.Context, d device) error {
	if _, err := d.Navigate(ctx, "about:blank"); err != nil {
		return err
	}
	return d.holds(ctx, `location.href === "about:blank"`, "true")
}

func scripts(ctx context.Context, d device) error {
	if _, err := d.Evaluate(ctx, "null.key"); !errors.Is(err, page.ErrJavaScript) {
		return errors.Join(errors.New("a script that throws gave no javascript_error"), err)
	}
	return cmp.Or(
		d.holds(ctx, "new Promise(done => setTimeout(done, 1000, 1))", "1"),
		d.holds(ctx, "({scale: 2})", `{"scale":2}`),
		d.holds(ctx, "const half = 21; half * 2", "42"))
}

const colourPage = `<div style="position: fixed; top: 0; left: 0; width: 100%; height: 100%; margin: 0; background: #0f0"></div>`

func screenshot(ctx context.Context, d device) error {
	frame, err := d.Screenshot(ctx)
	if err != nil {
		return err
	}
	if frame.WholeScreen {
		return errors.New("the page was not found in the picture, so taps on the live view will be refused")
	}
	picture, err := png.Decode(bytes.NewReader(frame.PNG))
	if err != nil {
		return err
	}
	// The middle of each edge, clear of rounded corners and scroll bars.
	area := picture.Bounds().Inset(frame.Width / 25)
	middle := area.Min.Add(area.Max).Div(2)
	for _, at := range []image.Point{{middle.X, area.Min.Y}, {middle.X, area.Max.Y}, {area.Min.X, middle.Y}, {area.Max.X, middle.Y}} {
		// A phone's colour profile shifts the green.
		if r, g, b, _ := picture.At(at.X, at.Y).RGBA(); g < r+0x4000 || g < b+0x4000 {
			return fmt.Errorf("the picture of %d by %d pixels does not show the page at %v", frame.Width, frame.Height, at)
		}
	}
	return nil
}

func rotation(ctx context.Context, d device) error {
	for _, orientation := range []page.Orientation{page.Landscape, page.Portrait} {
		if _, err := d.Rotate(ctx, orientation); err != nil {
			return err
		}
		if err := d.holds(ctx, `matchMedia("(orientation: `+string(orientation)+`)").matches`, "true"); err != nil {
			return err
		}
	}
	return nil
}

func fragment(ctx context.Context, d device) error {
	start := time.Now()
	if _, err := d.Navigate(ctx, "about:blank#end"); err != nil {
		return err
	}
	if took := time.Since(start); took > promptTime {
		return fmt.Errorf("it took %s", took.Round(time.Second))
	}
	return d.holds(ctx, "location.hash", `"#end"`)
}

func reload(ctx context.Context, d device) error {
	if err := d.Reload(ctx); err != nil {
		return err
	}
	return d.holds(ctx, "typeof saw", `"undefined"`)
}

const confirmPage = `<button onclick="saw('answer ' + confirm('Sure?'))">Ask</button>`

func dialog(ctx context.Context, d device) error {
	if err := d.Click(ctx, page.Name("Ask")); err != nil {
		return err
	}
	if _, err := d.Evaluate(ctx, "saw('a refused script')"); !errors.Is(err, page.ErrDialogOpen) {
		return errors.Join(errors.New("a script was not refused with dialog_open"), err)
	}
	if _, err := d.AcceptDialog(ctx, ""); err != nil {
		return err
	}
	return d.received(ctx, "answer true")
}

const popupPage = `<button onclick="saw(window.open('about:blank') ? 'opened' : 'blocked')">Open</button>`

func popup(ctx context.Context, d device) error {
	if err := d.Click(ctx, page.Name("Open")); err != nil {
		return err
	}
	opened := d.State().NewTabs
	var seen []string
	if err := d.read(ctx, "window.seen", &seen); err != nil {
		return err
	}
	switch {
	case slices.Equal(seen, []string{"blocked"}):
		return remark{Limited, "the browser blocks pop-ups; the provider may have a capability that allows them"}
	case len(seen) == 0:
		return errors.New("the next script did not run in the tab that was clicked")
	case len(seen) != 1 || len(opened) != 1:
		return fmt.Errorf("the page opened %d tabs, and %d were reported", len(seen), len(opened))
	}
	if _, err := d.SelectTab(ctx, opened[0]); err != nil {
		return err
	}
	if err := errors.Join(d.holds(ctx, "typeof saw", `"undefined"`), d.CloseTab(ctx, opened[0])); err != nil {
		return err
	}
	return d.received(ctx, "opened")
}

// link goes to a blob, the one other document that needs no server.
func link(ctx context.Context, d device) error {
	if _, err := d.Evaluate(ctx, `document.querySelector("a").href = URL.createObjectURL(new Blob(["<h1>Arrived</h1>"], {type: "text/html"}))`); err != nil {
		return err
	}
	if err := d.Click(ctx, page.Name("Next")); err != nil {
		return err
	}
	_, err := d.Wait(ctx, page.CSS("h1"), page.HasText("Arrived"))
	return err
}
