package webdrivertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
)

// safari imitates Appium's XCUITest driver, which does nearly everything by script.
type safari struct {
	*device
	nativeTaps     bool
	skipInputEvent bool
	waitsForLoads  bool
	// The limits, in milliseconds. answerLimit is the driver's wait for any script's answer.
	scriptLimit, pageLoadLimit, answerLimit float64
	tabs                                    []string
	// queued is what a dialog has held up. It happens once that is answered.
	queued []func() Response
}

// newSafari also replaces those capabilities that Appium does not apply.
func newSafari(d *device, capabilities map[string]any) *safari {
	answerLimit, _ := capabilities["appium:webviewAtomWaitTimeout"].(float64)
	s := &safari{
		device:         d,
		nativeTaps:     capabilities["appium:nativeWebTap"] == true || capabilities["appium:nativeWebTapStrict"] == true,
		skipInputEvent: capabilities["appium:skipTriggerInputEventAfterSendkeys"] == true,
		waitsForLoads:  capabilities["pageLoadStrategy"] != "none",
		pageLoadLimit:  6000,
		answerLimit:    cmp.Or(answerLimit, 120_000),
	}
	capabilities["timeouts"] = map[string]float64{"script": s.answerLimit}
	capabilities["unhandledPromptBehavior"] = "ignore"
	capabilities["pageLoadStrategy"] = "none" // chromedriver would stop a load that it has waited for in vain
	return s
}

func (s *safari) do(req Request) Response {
	s.followTabs()
	resp := s.route(req)
	switch code, message := resp.failure(); code {
	case "javascript error":
		return unknownError(message)
	case "unexpected alert open":
		return dialogInTheWay()
	}
	return resp
}

func (s *safari) route(req Request) Response {
	switch {
	case req.Is("POST /session/*/execute/sync"):
		return withBody(req, s.executeSync)
	case req.Is("POST /session/*/execute/async"):
		return withBody(req, s.executeAsync)
	case req.Is("POST /session/*/element/*/click"):
		return s.click(reference(req))
	case req.Is("POST /session/*/element/*/value"):
		return withBody(req, func(keys struct{ Text string }) Response { return s.sendKeys(reference(req), keys.Text) })
	case req.Is("POST /session/*/actions"):
		return withBody(req, s.performActions)
	case req.Is("POST /session/*/appium/settings"):
		return withBody(req, s.changeSettings)
	case req.Is("POST /session/*/timeouts"):
		return withBody(req, s.setTimeouts)
	case req.Is("GET /session/*/timeouts"):
		return Value(map[string]int{"command": 60_000, "implicit": 0})
	case req.Is("POST /session/*/url"):
		return s.navigate(req)
	case req.Is("POST /session/*/alert/accept"), req.Is("POST /session/*/alert/dismiss"):
		return s.answerDialog(req)
	case req.Is("GET /session/*/cookie"):
		return s.cookies(req)
	case req.Is("POST /session/*/cookie"):
		return withBody(req, s.addCookie)
	case req.Is("POST /session/*/frame") && s.isCrossOriginFrame(req):
		return unknownError("Blocked a frame from accessing a cross-origin frame")
	case req.Is("POST /session/*/frame/parent"), resizes(req):
		return notImplemented()
	case req.Is("POST /session/*/se/file"), req.Is("POST /session/*/file"):
		return unknownCommand(req)
	}
	return s.device.do(req)
}

// followTabs moves to a tab that has opened, or to the first if the current one has closed.
func (s *safari) followTabs() {
	known := s.tabs
	s.tabs = nil
	if !s.send(http.MethodGet, "/window/handles", nil).decode(&s.tabs) || len(s.tabs) == 0 || slices.Equal(known, s.tabs) {
		return
	}
	next := slices.IndexFunc(s.tabs, func(tab string) bool { return !slices.Contains(known, tab) })
	if next >= 0 || !s.send(http.MethodGet, "/window", nil).ok() {
		s.send(http.MethodPost, "/window", map[string]string{"handle": s.tabs[max(next, 0)]})
		s.emulate()
	}
}

func (s *safari) changeSettings(body struct{ Settings map[string]any }) Response {
	for _, name := range []string{"nativeWebTap", "nativeWebTapStrict"} {
		if on, ok := body.Settings[name].(bool); ok {
			s.nativeTaps = on
		}
	}
	return Value(nil)
}

func (s *safari) setTimeouts(limits struct{ Script, PageLoad *float64 }) Response {
	s.scriptLimit, s.pageLoadLimit = *cmp.Or(limits.Script, &s.scriptLimit), *cmp.Or(limits.PageLoad, &s.pageLoadLimit)
	return Value(nil)
}

// navigate succeeds whatever becomes of the page.
func (s *safari) navigate(req Request) Response {
	began := time.Now()
	resp := s.orQueue(func() Response { return s.driver(req) })
	if code, _ := resp.failure(); code == "unknown error" || code == "unexpected alert open" {
		return Value(nil)
	}
	if resp.ok() && s.waitsForLoads {
		s.awaitLoad(began)
	}
	return resp
}

// commitLimit is how many milliseconds a page has to begin arriving. Unlike
// Safari, Chromium runs no script until then, so the load must be given up.
const commitLimit = 10_000

// awaitLoad returns once a document that is younger than began has loaded, or at the limit.
func (s *safari) awaitLoad(began time.Time) {
	limitScripts := func(millis float64) { s.send(http.MethodPost, "/timeouts", map[string]int{"script": int(millis)}) }
	limitScripts(max(s.pageLoadLimit, commitLimit))
	defer limitScripts(s.answerLimit)
	for elapsed := 0.0; elapsed < s.pageLoadLimit; time.Sleep(20 * time.Millisecond) {
		var age *float64
		resp := s.execute(`return document.readyState === "complete" ? performance.now() : null`)
		elapsed = time.Since(began).Seconds() * 1000
		switch code, _ := resp.failure(); {
		case code == "script timeout", code == "timeout":
			s.send(http.MethodPost, "/goog/cdp/execute", map[string]any{"cmd": "Page.stopLoading", "params": struct{}{}})
			return
		case code == "unexpected alert open", resp.decode(&age) && age != nil && *age <= elapsed:
			return
		}
	}
}

// orQueue runs a command now, or if a dialog refuses it, later.
func (s *safari) orQueue(command func() Response) Response {
	resp := command()
	if code, _ := resp.failure(); code == "unexpected alert open" {
		s.queued = append(s.queued, command)
	}
	return resp
}

func (s *safari) answerDialog(req Request) Response {
	resp, queued := s.driver(req), s.queued
	s.queued = nil
	for _, command := range queued {
		s.orQueue(command)
	}
	return resp
}

func (s *safari) hasDialog() bool { return s.send(http.MethodGet, "/alert/text", nil).ok() }

func dialogInTheWay() Response {
	return Error(http.StatusInternalServerError, "unexpected alert open", "A modal dialog was open, blocking this operation")
}

// cookies answers as Web Inspector does.
func (s *safari) cookies(req Request) Response {
	var cookies []map[string]any
	if resp := s.driver(req); !resp.decode(&cookies) {
		return resp
	}
	for _, cookie := range cookies {
		expiry, _ := cookie["expiry"].(float64)
		cookie["expires"], cookie["session"] = expiry*1000, expiry == 0
		delete(cookie, "expiry")
		cookie["value"] = decodeURI(fmt.Sprint(cookie["value"]))
	}
	return Value(cookies)
}

// reservedEscape matches the escapes of #$&+,/:;=?@.
var reservedEscape = regexp.MustCompile(`(?i)%(2[346BCF]|3[ABDF]|40)`)

// decodeURI is JavaScript's, which leaves reserved characters escaped. Text that it refuses stays as it is.
func decodeURI(text string) string {
	if decoded, err := url.PathUnescape(reservedEscape.ReplaceAllString(text, "%25$1")); err == nil {
		return decoded
	}
	return text
}

type newCookie struct {
	Cookie struct {
		Name, Value, Path, Domain string
		Expiry                    int64
		Secure                    bool
	}
}

// addCookie goes through document.cookie, and so loses httpOnly and sameSite.
func (s *safari) addCookie(body newCookie) Response {
	c := body.Cookie
	text := fmt.Sprintf("%s=%s; path=%s; domain=%s", c.Name, c.Value, cmp.Or(c.Path, "/"), c.Domain)
	if c.Expiry != 0 {
		text += "; expires=" + time.Unix(c.Expiry, 0).UTC().Format(http.TimeFormat)
	}
	if c.Secure {
		text += "; secure"
	}
	return s.execute("document.cookie = arguments[0]", mustJSON(text))
}

func (s *safari) isCrossOriginFrame(req Request) bool {
	var body struct{ ID json.RawMessage }
	return json.Unmarshal(req.Body, &body) == nil && s.holds(`const [id] = arguments;
		try { if (id !== null) (typeof id === "number" ? frames[id] : id.contentWindow)?.document; } catch { return true; }`, body.ID)
}
