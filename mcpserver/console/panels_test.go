package console_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const markup = `<img src=x onerror="document.title='ran'">`

func gridConfig(hub *webdrivertest.Hub, platform browsertest.Engine) string {
	return fmt.Sprintf(`
browser:
  remote:
    providers:
      grid: {endpoint: %q, limits: {max_sessions: 2, idle_release_seconds: 600}}
    targets:
      %[2]s_phone: {provider: grid, browser_name: chrome, platform_name: %[2]s, device: {kind: any}}
`, hub.URL, platform)
}

// phoneRig has a panel on an imitated phone, showing a page of the shop.
func phoneRig(t *testing.T, engine browsertest.Engine, path string) (*rig, *panel.Panel, *webdrivertest.Hub, *fixture.Server) {
	site := fixture.Start()
	t.Cleanup(site.Close)
	hub := browsertest.Hub(t, engine, webdrivertest.Options{PlainHTTP: true, Capabilities: map[string]any{
		"deviceModel": "Test phone", "platformVersion": "16.0", "realMobile": false,
	}})
	r := newRig(t, gridConfig(hub, engine), nil)
	return r, r.open(panel.Request{Target: string(engine) + "_phone", URL: site.URL + "/shop/" + path}), hub, site
}

// centre returns where an element is in the device's viewport, as fractions.
func centre(t *testing.T, p *panel.Panel, selector string) [2]float64 {
	return evaluate[[2]float64](t, p.Browser().Page, fmt.Sprintf(`(box => [(box.x + box.width / 2) / visualViewport.width,
		(box.y + box.height / 2) / visualViewport.height])(document.querySelector(%q).getBoundingClientRect())`, selector))
}

// drags moves the mouse between two points of the picture with its button down.
func (p person) drags(from, to [2]float64) {
	p.t.Helper()
	p.sees("#screen:not(.stale):not(.working)")
	box := evaluate[page.Bounds](p.t, p.Page, `document.querySelector("#screen").getBoundingClientRect().toJSON()`)
	move := func(at [2]float64) webdriver.Action {
		return webdriver.PointerMove(nil, int(box.X+at[0]*box.Width), int(box.Y+at[1]*box.Height), 0)
	}
	check(p.t, p.driver.Perform(p.t.Context(), webdriver.Mouse(move(from), webdriver.PointerDown(0), move(to), webdriver.PointerUp(0))))
	p.sees("#screen:not(.working)")
}

// taps does as the console asks: it tries again if the picture had gone out of date.
func (p person) taps(device *panel.Panel, selector string) {
	p.t.Helper()
	p.stepsIn()
	eventually(p.t, "the tap is placed", func() bool {
		point := centre(p.t, device, selector)
		p.drags(point, point)
		problem := evaluate[string](p.t, p.Page, `document.querySelector("#input-problem").textContent`)
		if problem != "" && !strings.Contains(problem, "coordinates_unreliable") {
			p.t.Fatal(problem)
		}
		return problem == ""
	})
}

func (p person) stepsIn() {
	p.t.Helper()
	p.sees("#screen:not(.stale)")
	if evaluate[bool](p.t, p.Page, `!document.querySelector("#screen.inside")`) {
		check(p.t, p.Press(p.t.Context(), page.CSS("#screen"), "Enter", 1))
	}
	p.sees("#screen.inside")
}

func (p person) presses(keys string) {
	p.t.Helper()
	var actions []webdriver.Action
	for _, key := range keys {
		actions = append(actions, webdriver.KeyDown(string(key)), webdriver.KeyUp(string(key)))
	}
	check(p.t, p.driver.Perform(p.t.Context(), webdriver.Keyboard(actions...)))
	p.sees("#screen:not(.working)")
}

func (p person) pressesWith(modifier, key string) {
	p.t.Helper()
	check(p.t, p.driver.Perform(p.t.Context(), webdriver.Keyboard(webdriver.KeyDown(modifier), webdriver.KeyDown(key), webdriver.KeyUp(key), webdriver.KeyUp(modifier))))
}

// This test comes first, and watches from before t.Parallel, so that the
// shortest idle limit there is passes while the others run.
func TestWatchingDoesNotKeepADevice(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{PlainHTTP: true})
	r := newRig(t, strings.Replace(gridConfig(hub, "linux"), "600", "30", 1), nil)
	device := r.open(panel.Request{Target: "linux_phone"})
	var viewer sync.WaitGroup
	t.Cleanup(viewer.Wait)
	viewer.Go(func() {
		for ; t.Context().Err() == nil && device.Info(panel.User).Open(); time.Sleep(100 * time.Millisecond) {
			if response, err := r.client.Get(r.base + "api/panels/" + device.ID() + "/picture?after=0"); err == nil {
				_ = response.Body.Close()
			}
		}
	})
	t.Parallel()
	eventually(t, "the idle device is released", func() bool { return strings.Contains(r.call("GET", "panels", ""), "session_expired") })
	if taken, live := hub.Count("GET /session/*/screenshot"), len(hub.LiveSessions()); taken < 2 || taken > 20 || live != 0 {
		t.Errorf("%d screenshots of a still page, and %d devices still held", taken, live)
	}
}

func TestAPersonTakesOverAPhone(t *testing.T) {
	t.Parallel()
	const tab, backspace = "\ue004", "\ue003"
	r, device, hub, site := phoneRig(t, browsertest.Android, "")
	onDevice := func(expression string) string { return evaluate[string](t, device.Browser().Page, expression) }
	for _, name := range []string{"Add Desk lamp to cart", "Checkout"} {
		check(t, device.Start(t.Context(), agent, panel.Action{Type: "click"}, func(ctx context.Context, b *browser.Browser) error {
			return b.Click(ctx, page.Name(name))
		}).Wait())
	}
	request, err := device.RequestHandoff(agent, "I do not have the customer's address. Please fill it in, then hand back.")
	check(t, err)

	you := r.person(browsertest.Chromium)
	you.sees("#handoff", "checkout-agent asks you to take over", "Please fill it in")
	you.sees("#facts", "Test phone", "Time left", "checkout-agent (waiting)")
	if err := agentReload(t, device); !errors.Is(err, panel.ErrHandoffPending) {
		t.Errorf("during the handoff an agent got %v", err)
	}
	you.sees("#audit", "handoff_pending")
	you.sees("#screen")
	you.looks("handoff")
	check(t, you.Click(t.Context(), page.CSS("#capabilities summary")))
	you.sees("#support dd:nth-of-type(4)", "Supported") // the live view

	you.taps(device, "#email")
	you.presses("ada@example.testt" + backspace + tab)
	you.enters("Text to type", "1 Fjord Road")
	you.sees("#audit", "29 characters", "You")
	you.sees("#screen:not(.working)")
	if got := onDevice(`email.value + "|" + address.value`); got != "ada@example.test|1 Fjord Road" {
		t.Errorf("the fields hold %q", got)
	}
	if audit := r.call("GET", "panels/"+device.ID()+"/audit", "", `"tap":`); strings.Contains(audit, "Fjord") {
		t.Errorf("the audit holds typed text: %s", audit)
	}

	onDevice(`document.activeElement.blur(), document.body.style.height = "5000px"`)
	eventually(t, "a drag scrolls", func() bool {
		you.drags([2]float64{.5, .8}, [2]float64{.5, .4})
		return onDevice(`String(scrollY > 100)`) == "true"
	})

	you.enters("Address", site.URL+"/todos/")
	eventually(t, "the device navigates", func() bool { return strings.HasSuffix(device.Info(panel.User).URL, "/todos/") })
	you.clicks("button", "Back")
	you.sees("#panel-list", "Checkout")

	you.clicks("button", "Landscape")
	you.sees("#orientation-status", "Landscape, verified")
	eventually(t, "the picture turns", func() bool {
		return evaluate[bool](t, you.Page, `(img => img.naturalWidth > img.naturalHeight)(document.querySelector("#screen"))`)
	})

	onDevice(`document.title = ` + "`" + markup + "`" + `, setTimeout(() => window.answer = prompt(document.title), 500), ""`)
	you.sees("#page-dialog", markup)
	you.looks("dialog")
	you.enters("Answer", "42")
	you.sees("#panel-list", markup)
	if got := onDevice(`answer`); got != "42" {
		t.Errorf("the prompt got %q", got)
	}

	you.clicks("button", "Hand back")
	check(t, device.AwaitHandoff(t.Context(), agent, request))
	check(t, agentReload(t, device))

	you.clicks("button", "Take over")
	you.sees("#handoff", "You have control")
	you.sees("#facts", "You")
	if err := agentReload(t, device); !errors.Is(err, panel.ErrHandoffPending) {
		t.Errorf("after Take over an agent got %v", err)
	}

	you.clicks("link", "Remote browsers")
	you.sees("#providers", "Local grid")
	time.Sleep(time.Second) // for a screenshot that was under way
	before := hub.Count("GET /session/*/screenshot")
	time.Sleep(4 * time.Second)
	if after := hub.Count("GET /session/*/screenshot"); before == 0 || after > before+1 {
		t.Errorf("screenshots went from %d to %d while nobody watched", before, after)
	}

	you.clicks("link", "Panels")
	you.clicks("button", "Close")
	you.clicks("button", "Close panel")
	you.sees("#outcome", "This panel is closed")
	if live := hub.LiveSessions(); len(live) != 0 {
		t.Errorf("%d devices are still held", len(live))
	}
}

func TestStatesOfThePanelsView(t *testing.T) {
	t.Parallel()
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	t.Cleanup(hub.Close)
	r := newRig(t, gridConfig(hub, browsertest.IOS), nil)
	you := r.person(browsertest.Firefox)
	you.sees("#no-panels", "No browser is open")
	you.looks("empty")
	if address := you.State().URL + evaluate[string](t, you.Page, `document.cookie`); strings.Contains(address, "token") || strings.Contains(address, "horizon") {
		t.Errorf("the token can be seen in %q", address)
	}

	queued := make(chan struct{})
	hub.Inject(webdrivertest.Fault{
		Command: "POST /session", NotRun: true, Hold: queued, Status: http.StatusInternalServerError,
		Body: fmt.Sprintf(`{"value":{"error":"session not created","message":%q}}`, "Our racks are full "+markup),
	})
	_, err := r.host.Create(agent, panel.Request{Target: "ios_phone"})
	check(t, err)
	you.sees("#outcome", "Getting a device")
	you.looks("allocating")
	close(queued)
	you.sees("#outcome blockquote", "Our racks are full", "<img")
	you.looks("failed")

	r.open(panel.Request{Target: "ios_phone"})
	you.sees("#panel-state", "Ready")

	r.stop()
	you.sees("#offline", "not answering")
}

var pictureNumber = regexp.MustCompile(`^200 OK picture=(\d+)`)

func (r *rig) tap(p *panel.Panel, picture string, at [2]float64, want ...string) string {
	r.t.Helper()
	return r.call("POST", "panels/"+p.ID()+"/input", fmt.Sprintf(`{"kind":"tap","picture":%s,"x":%f,"y":%f}`, picture, at[0], at[1]), want...)
}

func (r *rig) picture(p *panel.Panel, after string) string {
	r.t.Helper()
	return pictureNumber.FindStringSubmatch(r.call("GET", "panels/"+p.ID()+"/picture?after="+after, "", "200 OK"))[1]
}

func TestATapOnIOSLandsOrIsRefused(t *testing.T) {
	r, device, _, _ := phoneRig(t, browsertest.IOS, "checkout.html")
	terms, nothing := centre(t, device, "#terms"), [2]float64{.5, .98}
	accepted := func() bool { return evaluate[bool](t, device.Browser().Page, `terms.checked`) }

	first := r.picture(device, "0")
	r.tap(device, first, nothing, "204")
	r.tap(device, first, terms, "204")
	if !accepted() {
		t.Fatal("the tap missed the checkbox")
	}

	second := r.picture(device, first)
	r.call("POST", "panels/"+device.ID()+"/hand-back", "", "204")
	check(t, agentReload(t, device))
	was := accepted()
	r.tap(device, second, terms, "coordinates_unreliable")
	r.tap(device, "9999", terms, "coordinates_unreliable")
	if accepted() != was {
		t.Error("a tap on an outdated picture reached the page")
	}
}

// localRig has a panel on a local browser, showing the shop's checkout.
func localRig(t *testing.T) (*rig, *panel.Panel) {
	browsertest.Require(t, launch.Chromium)
	site := fixture.Start()
	t.Cleanup(site.Close)
	r := newRig(t, "", nil)
	return r, r.open(panel.Request{URL: site.URL + "/shop/checkout.html"})
}

func TestAPersonPastesAndUsesTheWheel(t *testing.T) {
	t.Parallel()
	r, local := localRig(t)
	holds := func(expression string) func() bool {
		return func() bool { return evaluate[bool](t, local.Browser().Page, expression) }
	}
	evaluate[string](t, local.Browser().Page, `document.body.style.height = "5000px"`)
	you := r.person(browsertest.Chromium)
	turnsWheel := func() {
		t.Helper()
		you.sees("#screen:not(.stale)")
		screen, err := you.driver.Find(t.Context(), webdriver.ByCSS("#screen"))
		check(t, err)
		check(t, you.driver.Perform(t.Context(), webdriver.Wheel(webdriver.Scroll(screen, 0, 0, 0, 200))))
	}

	turnsWheel()
	you.clicks("button", "Show") // A hidden text cannot be cut.
	check(t, you.Fill(t.Context(), page.Name("Text to type"), "Åsa Lind"))
	you.pressesWith(webdriver.KeyControl, "a")
	you.pressesWith(webdriver.KeyControl, "x")
	you.taps(local, "#name")
	if !holds(`scrollY == 0`)() {
		t.Error("a wheel that passed over the picture scrolled the page")
	}

	you.returnsFromAnotherTab()
	you.sees("#screen:not(.stale):focus")
	you.pressesWith(webdriver.KeyControl, "v")
	eventually(t, "the text is pasted", holds(`document.querySelector("#name").value == "Åsa Lind"`))
	turnsWheel()
	eventually(t, "the wheel scrolls", holds(`scrollY > 100`))
}

func TestAPersonFollowsAPopup(t *testing.T) {
	t.Parallel()
	r, local := localRig(t)
	evaluate[string](t, local.Browser().Page, `Object.assign(document.querySelector("a"), {href: "/todos/", target: "_blank"}).href`)

	you := r.person(browsertest.Firefox)
	you.taps(local, "a")
	you.sees("#tabs-toggle", "New")
	you.presses(webdriver.KeyEnd)
	time.Sleep(1500 * time.Millisecond) // for the next list of panels
	you.sees("#tabs-toggle", "New")
	check(t, you.Click(t.Context(), page.CSS("#tabs-toggle")))
	you.sees("#tabs-toggle:not(:has(.badge))")
	you.sees("#tabs [aria-pressed=true]", "Checkout")
	you.looks("tabs")
	check(t, you.Click(t.Context(), page.CSS("#tabs [aria-pressed=false]")))
	eventually(t, "the new tab is selected", func() bool { return strings.HasSuffix(local.Info(panel.User).URL, "/todos/") })
}

func TestInputToALocalBrowser(t *testing.T) {
	r, local := localRig(t)
	input := "panels/" + local.ID() + "/input"

	r.tap(local, r.picture(local, "0"), centre(t, local, "#name"), "204")
	r.call("POST", input, `{"kind":"type","text":"Åsa"}`, "204")
	if got := evaluate[string](t, local.Browser().Page, `document.querySelector("#name").value`); got != "Åsa" {
		t.Errorf("the field holds %q", got)
	}
	if err := agentReload(t, local); !errors.Is(err, panel.ErrUserActive) {
		t.Errorf("just after a person's input an agent got %v", err)
	}

	for _, mayScroll := range []string{`{"kind":"press","text":"PageDown"}`, `{"kind":"type","text":" "}`} {
		var before string
		eventually(t, "a picture is up to date", func() bool {
			before = r.picture(local, "0")
			return strings.Contains(r.tap(local, before, [2]float64{.99, .99}), "204")
		})
		r.call("POST", input, mayScroll, "204")
		r.tap(local, before, [2]float64{.99, .99}, "coordinates_unreliable")
	}

	for body, want := range map[string]string{
		`{"kind":"tap","picture":1,"x":1.5}`:                            "invalid_request",
		`{"kind":"scroll","picture":1,"delta_y":1e300}`:                 "invalid_request",
		`{"kind":"evaluate","text":"1"}`:                                "invalid_request",
		`{"kind":"orientation","text":"sideways"}`:                      "invalid_request",
		`{"kind":"type","txet":"a"}`:                                    "invalid_request",
		`{"kind":"navigate","text":"javascript:alert(1)"}`:              "invalid_input",
		`{"kind":"press","text":"NoSuchKey"}`:                           "invalid_input",
		`{"kind":"dismiss_dialog"}`:                                     "no_dialog",
		`{"kind":"type","text":"` + strings.Repeat("a", 200<<10) + `"}`: "over 128 KiB",
	} {
		r.call("POST", input, body, want)
	}
	r.call("POST", input, `{"kind":"navigate","text":"file://`+filepath.ToSlash(r.configPath)+`"}`, "outside the working directory")
	r.call("GET", "panels/nope/picture?after=0", "", "404", "panel_unknown")
	r.call("POST", "panels/"+local.ID()+"/close", "", "202")
	eventually(t, "the panel closes", func() bool { return local.Info(panel.User).State == panel.Closed })
	r.call("GET", "panels/"+local.ID()+"/picture?after=0", "", "panel_closed")
}
