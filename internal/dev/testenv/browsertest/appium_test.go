package browsertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/webdriver"
)

const rigPage = `<!doctype html><title>Rig</title><meta name="viewport" content="width=device-width"><body style="margin: 0">
<button style="width: 100%; height: 400px"></button><input><input type="file">
<script>
seen = [];
for (const type of ["click", "dblclick"]) addEventListener(type, e => seen.push([type, e.isTrusted, e.clientY].join(" ")));
</script>`

// A rig sends raw commands to a phone that shows rigPage.
type rig struct {
	*testing.T
	session *webdriver.Session
	site    string
}

func newRig(t *testing.T, session *webdriver.Session) rig {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, rigPage) }))
	t.Cleanup(site.Close)
	r := rig{t, session, site.URL}
	r.send("POST /url", `{"url": "`+site.URL+`"}`)
	return r
}

func (r rig) try(command, body string) (value json.RawMessage, err error) {
	method, path, _ := strings.Cut(command, " ")
	var params any
	if body != "" {
		params = json.RawMessage(body)
	}
	err = r.session.Do(r.Context(), method, path, params, &value)
	return value, err
}

func (r rig) send(command, body string) string {
	r.Helper()
	value, err := r.try(command, body)
	if err != nil {
		r.Fatalf("%s %s: %v", command, body, err)
	}
	return string(value)
}

func (r rig) refuses(command, body string, want error) {
	r.Helper()
	if value, err := r.try(command, body); !errors.Is(err, want) {
		r.Errorf("%s %s: %s, %v; want %v", command, body, value, err, want)
	}
}

func script(text string, args ...json.RawMessage) string {
	body, _ := json.Marshal(map[string]any{"script": text, "args": append([]json.RawMessage{}, args...)})
	return string(body)
}

// await polls a command, since input reaches a page after the driver has answered.
func (r rig) await(command, body, want string) {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		got, err := r.try(command, body)
		if string(got) == want {
			return
		}
		if time.Now().After(deadline) {
			r.Fatalf("%s %s: %s, %v; want %s", command, body, got, err, want)
		}
	}
}

func (r rig) shows(expression, want string) {
	r.Helper()
	r.await("POST /execute/sync", script("return "+expression), want)
}

// received checks the page's events since the last call.
func (r rig) received(want string) {
	r.Helper()
	r.shows("seen.join()", `"`+want+`"`)
	r.send("POST /execute/sync", script("seen = []"))
}

func (r rig) element(selector string) (path string) {
	r.Helper()
	var element map[string]string
	if err := json.Unmarshal([]byte(r.send("POST /element", `{"using": "css selector", "value": "`+selector+`"}`)), &element); err != nil {
		r.Fatal(err)
	}
	return "/element/" + element["element-6066-11e4-a52e-4f735466cecf"]
}

func (r rig) click(selector string) {
	r.Helper()
	r.send("POST "+r.element(selector)+"/click", "{}")
}

func (r rig) screenshotIs(width, height int) {
	r.Helper()
	data, err := r.session.Screenshot(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); size.Width != width || size.Height != height {
		r.Errorf("the screenshot is %dx%d, %v; want %dx%d", size.Width, size.Height, err, width, height)
	}
}

func TestAppiumIOS(t *testing.T) {
	// The button's centre is at 200. Driver 12 measures where that is on the screen, and 7 estimates it.
	for engine, nativeTap := range map[Engine]string{AppiumIOS: "click true 200", AppiumIOS7: "click true 201"} {
		t.Run(string(engine), func(t *testing.T) {
			if engine == AppiumIOS7 && !testenv.All() {
				t.Skip("`make test-all` runs the older driver")
			}
			session, hub := OpenWith(t, engine, webdriver.Capabilities{"timeouts": map[string]int{"script": 30_000}, "appium:webviewAtomWaitTimeout": 4000})
			rig{T: t, session: session}.shows("document.title", `"Health Check"`)
			r := newRig(t, session)
			r.shows("[innerWidth, innerHeight, devicePixelRatio]", "[393,659,3]")
			r.shows("{scale: 1, kept: 2}", `{"kept":2}`)
			r.refuses("POST /execute/async", script("setTimeout(arguments[0], 200)"), webdriver.ErrScriptTimeout)

			r.click("button")
			r.received("click false 200")
			r.send("POST /appium/settings", `{"settings": {"nativeWebTap": true}}`)
			r.click("button")
			r.received(nativeTap)
			r.send("POST /execute/sync", script("mobile: tap", json.RawMessage(`{"x": 50, "y": 100}`)))
			r.received("click true 41")
			r.send("POST /execute/sync", script("mobile: doubleTap", json.RawMessage(`{"x": 50, "y": 200}`)))
			r.received("click true 141,click true 141,dblclick true 141")
			r.send("POST /actions", `{"actions": [{"type": "pointer", "id": "finger", "actions": [
				{"type": "pointerMove", "x": 50, "y": 470}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]}]}`)
			r.received("click true 411")
			r.send("POST /actions", `{"actions": [{"type": "key", "id": "keys", "actions": [{"type": "keyDown", "value": "a"}, {"type": "keyUp", "value": "a"}]}]}`)
			r.shows("document.querySelector('input').value", `"a"`)
			r.refuses("POST /actions", `{"actions": [{"type": "wheel", "id": "wheel", "actions": []}]}`, webdriver.ErrUnknown)

			r.send("POST /execute/sync", script("setTimeout(() => answer = prompt('Name?'), 200)"))
			r.await("GET /alert/text", "", `"Name?"`)
			r.send("POST /alert/text", `{"text": "Ada"}`)
			r.send("POST /alert/accept", "{}")
			r.shows("answer", `"Ada"`)

			r.screenshotIs(1179, 2556)
			r.send("POST /orientation", `{"orientation": "LANDSCAPE"}`)
			r.shows("[innerWidth, innerHeight]", "[734,343]")
			r.screenshotIs(2556, 1179)

			// Another site gets another process, and the script's answer is lost with the old one.
			r.send("POST /timeouts", `{"script": 30000}`)
			elsewhere := strings.Replace(r.site, "127.0.0.1", "localhost", 1)
			r.refuses("POST /execute/async", script("setTimeout(() => location = '"+elsewhere+"', 500)"), webdriver.ErrTimeout)
			r.shows("location.hostname", `"localhost"`)

			r.send("DELETE ", "")
			newRig(t, NewSession(t, hub, nil)).shows("[innerWidth, seen.length]", "[393,0]")
		})
	}
}

func TestAppiumAndroid(t *testing.T) {
	session, hub := OpenWith(t, AppiumAndroid, webdriver.Capabilities{"timeouts": map[string]int{"script": 1000}})
	r := newRig(t, session)
	r.shows("[innerWidth, innerHeight, navigator.maxTouchPoints]", "[411,778,5]")
	r.click("button")
	r.received("click true 200")

	// Neither the timeouts nor the prompt behaviour that Appium echoes has reached chromedriver.
	r.await("GET /timeouts", "", `{"implicit":0,"pageLoad":300000,"script":30000}`)
	r.send("POST /execute/sync", script("setTimeout(() => answer = confirm('Sure?'), 200)"))
	r.await("GET /alert/text", "", `"Sure?"`)
	r.refuses("GET /title", "", webdriver.ErrUnexpectedAlert)
	r.shows("answer", "false")
	r.refuses("POST /execute/sync", script("mobile: getChromeCapabilities"), webdriver.ErrUnknown)

	r.send("POST "+r.element("[type=file]")+"/value", `{"text": "`+os.Args[0]+`"}`)
	r.shows("document.querySelector('[type=file]').files[0].size", "0")
	r.send("POST /execute/sync", script("mobile: pushFile", json.RawMessage(`{"remotePath": "/data/local/tmp/a.txt", "payload": "YWJj"}`)))
	r.send("POST "+r.element("[type=file]")+"/value", `{"text": "/data/local/tmp/a.txt"}`)
	r.shows("document.querySelector('[type=file]').files[0].size", "3")

	r.screenshotIs(1079, 2043)
	r.send("POST /orientation", `{"orientation": "LANDSCAPE"}`)
	r.send("POST /url", `{"url": "`+strings.Replace(r.site, "127.0.0.1", "localhost", 1)+`"}`)
	r.shows("[innerWidth, innerHeight]", "[864,304]")
	r.screenshotIs(2268, 798)

	r.send("DELETE ", "")
	newRig(t, NewSession(t, hub, nil)).shows("[innerWidth, seen.length]", "[411,0]")
}
