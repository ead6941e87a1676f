package webdrivertest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
)

// A Phone is a kind of device that a hub imitates, quirks included, over an
// upstream chromedriver that does no mobile emulation of its own. The quirks
// follow reports from real devices; passing here does not prove passing there.
//
// Both kinds have a touch screen, an on-screen keyboard that shrinks
// visualViewport, the /orientation route, and a fixed window. They start in
// landscape if appium:orientation or a vendor's deviceOrientation asks. File
// inputs take only paths that /se/file returned. Neither offers BiDi or CDP.
type Phone string

const (
	// IOS is Safari on an iPhone 16. Screenshots show the whole screen, so the
	// page is offset in them. Key actions type nothing, wheel actions fail, and
	// pointer actions land above their target. The keyboard shrinks the
	// viewport every second time only. Switch To Parent Frame and cross-origin
	// frames are refused.
	IOS Phone = "ios"
	// Android is Chrome on a Pixel 9. Screenshots start at the page's corner
	// but are taller than the viewport, and innerWidth is far too large. Swipes
	// and wheel actions do nothing, coordinates must be whole numbers, and a
	// mouse action closes the keyboard and misses. Elements come back under the
	// legacy ELEMENT key.
	Android Phone = "android"
)

//go:embed phone.js
var phoneScript string

const (
	elementKey       = `"element-6066-11e4-a52e-4f735466cecf":`
	legacyElementKey = `"ELEMENT":`
)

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
	prepared  map[string]bool // windows that have the page script
	uploaded  map[string]bool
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
	if p.kind == IOS {
		return d.do(req)
	}
	// A quote inside a JSON string is escaped, so these match only keys.
	if body := string(req.Body); !strings.Contains(body, elementKey) {
		req.Body = []byte(strings.ReplaceAll(body, "{"+legacyElementKey, "{"+elementKey))
	}
	resp := d.do(req)
	resp.Body = strings.ReplaceAll(resp.Body, "{"+elementKey, "{"+legacyElementKey)
	return resp
}

func (p *phone) create(req Request) Response {
	requested, _ := requestedCapabilities(req)
	resp := p.driver(req)
	var created newSession
	if !resp.decode(&created) {
		return resp
	}
	d := &device{
		phone: p, path: "/session/" + created.SessionID, landscape: asksForLandscape(requested),
		prepared: map[string]bool{}, uploaded: map[string]bool{},
	}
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

func (d *device) do(req Request) Response {
	switch {
	case req.Is("* /session/*/orientation"):
		return d.orientation(req)
	case req.Is("GET /session/*/screenshot"):
		return d.screenshot(req)
	case req.Is("POST /session/*/actions"):
		return d.performActions(req)
	case d.kind == IOS && req.Is("POST /session/*/execute/sync") && strings.Contains(string(req.Body), `"script":"mobile: tap"`):
		return d.tap(req)
	case req.Is("POST /session/*/se/file"):
		return d.upload(req)
	case req.Is("POST /session/*/element/*/value"):
		return d.sendKeys(req)
	case req.Is("POST /session/*/window"):
		resp := d.driver(req)
		d.emulate() // emulation is per window
		return resp
	case req.Is("POST /session/*/window/rect"), req.Is("POST /session/*/window/m??imize"), req.Is("POST /session/*/window/fullscreen"):
		return Error(http.StatusInternalServerError, "unsupported operation", "a phone's window is fixed")
	case req.Is("POST /session/*/goog/cdp/*"), d.kind == IOS && req.Is("POST /session/*/frame/parent"):
		return unknownCommand(req)
	case d.kind == IOS && req.Is("POST /session/*/frame") && d.isCrossOriginFrame(req):
		return Error(http.StatusNotFound, "no such frame", "Blocked a frame from accessing a cross-origin frame")
	}
	return d.driver(req)
}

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

func (d *device) upload(req Request) Response {
	req.Path = d.path + "/file" // chromedriver's name for it
	resp := d.driver(req)
	var path string
	if resp.decode(&path) {
		d.uploaded[path] = true
	}
	return resp
}

// sendKeys refuses the caller's own files, which Chromium can read here and a device could not.
func (d *device) sendKeys(req Request) Response {
	var body struct{ Text string }
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return invalidArgument(err)
	}
	for path := range strings.SplitSeq(body.Text, "\n") {
		if !filepath.IsAbs(path) || d.uploaded[path] {
			continue
		}
		element := strings.TrimSuffix(strings.TrimPrefix(req.Path, d.path), "/value")
		var inputType string
		if d.send(http.MethodGet, element+"/property/type", nil).decode(&inputType) && inputType == "file" {
			return invalidArgument(fmt.Errorf("file not found: %s", path))
		}
	}
	return d.driver(req)
}

func (d *device) isCrossOriginFrame(req Request) bool {
	var body struct{ ID json.RawMessage }
	return json.Unmarshal(req.Body, &body) == nil && d.holds(`const [id] = arguments;
		try { if (id !== null) (typeof id === "number" ? frames[id] : id.contentWindow)?.document; } catch { return true; }`, body.ID)
}

// holds reports whether a script returns true.
func (d *device) holds(script string, args ...json.RawMessage) bool {
	var result bool
	body := map[string]any{"script": script, "args": append([]json.RawMessage{}, args...)}
	return d.send(http.MethodPost, "/execute/sync", body).decode(&result) && result
}

// send runs a command of the hub's own, which is not logged.
func (d *device) send(method, path string, body any) Response {
	req := Request{Method: method, Path: d.path + path}
	if body != nil {
		req.Body = mustJSON(body)
	}
	return d.driver(req)
}
