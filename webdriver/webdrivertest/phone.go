package webdrivertest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
)

// A Phone is a kind of device that a hub imitates, quirks included, over an
// upstream chromedriver that does no mobile emulation of its own. What Appium's
// drivers do is tested against their real code, and the rest follows reports
// from real devices. Passing here does not prove passing there.
//
// Both kinds have a touch screen, an on-screen keyboard that shrinks
// visualViewport, the /orientation route, and a fixed window. They start in
// landscape if appium:orientation or a vendor's deviceOrientation asks. They
// echo the timeouts and unhandledPromptBehavior capabilities and apply neither.
// Neither offers BiDi or CDP.
type Phone string

const (
	// IOS is Safari on an iPhone 16. Clicks and keys are made by script, unless
	// the setting nativeWebTap makes clicks real, and Send Keys clicks first.
	// Asynchronous scripts have no time until Set Timeouts gives them some.
	// Commands follow a new tab unasked. Screenshots show the whole screen, and
	// actions take its coordinates. Files, Switch To Parent Frame and
	// cross-origin frames are refused.
	IOS Phone = "ios"
	// Android is Chrome on a Pixel 9. A command dismisses an open dialog. File
	// inputs take the paths that "mobile: pushFile" wrote, and any other gives an
	// empty file. Screenshots are taller than the viewport, and innerWidth is far
	// too large. Swipes and wheel actions do nothing, coordinates must be whole
	// numbers, and a mouse action closes the keyboard and misses. Elements come
	// back under the legacy ELEMENT key.
	Android Phone = "android"
)

//go:embed phone.js
var phoneScript string

// phone translates commands for a Chromium so that it behaves as a device.
type phone struct {
	kind   Phone
	model  model
	driver func(Request) Response

	mu      sync.Mutex
	devices map[string]*device
}

// device is the state of one session. Its commands run one at a time, as chromedriver's do.
type device struct {
	sync.Mutex
	*phone
	path      string
	landscape bool
	prepared  map[string]bool        // windows that have the page script
	appium    func(Request) Response // the platform's driver
}

func newPhone(kind Phone, driver func(Request) Response) *phone {
	model, ok := models[kind]
	if !ok {
		panic(fmt.Sprintf("webdrivertest: unknown phone %q", kind))
	}
	return &phone{kind: kind, model: model, driver: driver, devices: map[string]*device{}}
}

func (p *phone) do(req Request) Response {
	if req.Is("POST /session") {
		return p.create(req)
	}
	p.mu.Lock()
	d := p.devices[req.SessionID()]
	p.mu.Unlock()
	if d == nil {
		return p.driver(req)
	}
	d.Lock()
	defer d.Unlock()
	return d.appium(req)
}

func (p *phone) create(req Request) Response {
	requested, _ := requestedCapabilities(req)
	applied := maps.Clone(requested)
	d := &device{phone: p, landscape: asksForLandscape(requested), prepared: map[string]bool{}}
	if p.kind == IOS {
		d.appium = newSafari(d, applied).do
	} else {
		d.appium = newChrome(d, applied).do
	}
	req.Body = mustJSON(map[string]any{"capabilities": map[string]any{"alwaysMatch": applied}})
	resp := p.driver(req)
	var created newSession
	if !resp.decode(&created) {
		return resp
	}
	d.path = "/session/" + created.SessionID
	if resp := d.emulate(); !resp.ok() {
		d.send(http.MethodDelete, "", nil)
		return Error(http.StatusInternalServerError, "session not created", "a phone needs chromedriver upstream: "+resp.Body)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.devices[created.SessionID] = d

	delete(requested, "webSocketUrl")
	requested["browserName"], requested["platformName"] = p.model.browser, p.model.platform
	return Value(newSession{created.SessionID, requested})
}

func asksForLandscape(capabilities map[string]any) bool {
	for name, value := range capabilities {
		if options, ok := value.(map[string]any); ok && asksForLandscape(options) {
			return true
		}
		text, _ := value.(string)
		if (name == "appium:orientation" || name == "deviceOrientation") && strings.EqualFold(text, "landscape") {
			return true
		}
	}
	return false
}

// do carries out what both kinds do alike.
func (d *device) do(req Request) Response {
	switch {
	case req.Is("* /session/*/orientation"):
		return d.orientation(req)
	case req.Is("GET /session/*/screenshot"):
		return d.screenshot(req)
	case req.Is("POST /session/*/window"):
		resp := d.driver(req)
		d.emulate() // emulation is per window
		return resp
	case resizes(req):
		return Error(http.StatusInternalServerError, "unsupported operation", "a phone's window is fixed")
	case req.Is("POST /session/*/goog/cdp/*"):
		return unknownCommand(req)
	}
	return d.driver(req)
}

func resizes(req Request) bool {
	return req.Is("POST /session/*/window/rect") || req.Is("POST /session/*/window/m??imize") || req.Is("POST /session/*/window/fullscreen")
}

func notImplemented() Response {
	return Error(http.StatusMethodNotAllowed, "unknown method", "Method is not implemented")
}

// withBody answers a request whose body must be a T.
func withBody[T any](req Request, answer func(T) Response) Response {
	var body T
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return invalidArgument(err)
	}
	return answer(body)
}

// A script is the body of Execute Script.
type script struct {
	Text string            `json:"script"`
	Args []json.RawMessage `json:"args"`
}

// mobileCommand returns the name of the vendor command that s is, if it is one, and reads its argument.
func (s script) mobileCommand(argument any) (name string, ok bool) {
	name, ok = strings.CutPrefix(s.Text, "mobile:")
	if ok && len(s.Args) > 0 {
		_ = json.Unmarshal(s.Args[0], argument) // each command checks what it needs
	}
	return strings.TrimSpace(name), ok
}

// elementID returns the element of a path such as /session/ID/element/ID/click.
func elementID(req Request) string { return path.Base(path.Dir(req.Path)) }

func (d *device) orientation(req Request) Response {
	if req.Method == http.MethodGet {
		if d.landscape {
			return Value("LANDSCAPE")
		}
		return Value("PORTRAIT")
	}
	var body struct{ Orientation string }
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return invalidArgument(err)
	}
	if body.Orientation != "PORTRAIT" && body.Orientation != "LANDSCAPE" {
		return invalidArgument(fmt.Errorf("orientation %q is neither PORTRAIT nor LANDSCAPE", body.Orientation))
	}
	before := d.landscape
	d.landscape = body.Orientation == "LANDSCAPE"
	resp := d.emulate()
	if !resp.ok() {
		d.landscape = before
	}
	return resp
}

// holds reports whether a script returns true.
func (d *device) holds(text string, args ...json.RawMessage) bool {
	var result bool
	return d.execute(text, args...).decode(&result) && result
}

func (d *device) execute(text string, args ...json.RawMessage) Response {
	return d.send(http.MethodPost, "/execute/sync", script{text, append([]json.RawMessage{}, args...)})
}

// send runs a command of the hub's own, which is not logged.
func (d *device) send(method, path string, body any) Response {
	req := Request{Method: method, Path: d.path + path}
	if body != nil {
		req.Body = mustJSON(body)
	}
	return d.driver(req)
}
