package webdrivertest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver"
)

// A probe is raw commands on a page, with the answers of Appium's real driver.
type probe struct {
	name, page string
	steps      []step
}

// A step's command may name an element as <selector>, and its body the site as SITE.
type step struct {
	command, body string
	// want matches the whole value, or "error: CODE". In it, * stands for any text.
	want string
	// soon repeats the command until it gives that answer.
	soon bool
}

func post(path, body, want string) step { return step{command: "POST " + path, body: body, want: want} }
func get(path, want string) step        { return step{command: "GET " + path, want: want, soon: true} }
func click(selector string) step        { return post("/element/<"+selector+">/click", "{}", "null") }

func keys(selector, text, want string) step {
	return post("/element/<"+selector+">/value", fmt.Sprintf(`{"text": "%s"}`, text), want)
}

func run(mode, script, want string, args ...string) step {
	return post("/execute/"+mode, fmt.Sprintf(`{"script": %q, "args": [%s]}`, script, strings.Join(args, ",")), want)
}

func shows(expression, want string) step {
	s := run("sync", "return "+expression, want)
	s.soon = true
	return s
}

func nativeTaps(on bool) step {
	return post("/appium/settings", fmt.Sprintf(`{"settings": {"nativeWebTap": %t}}`, on), "null")
}

const (
	// probeHead lets handlers report with saw(text).
	probeHead = `<!doctype html><meta name=viewport content="width=device-width"><script>seen = []; saw = text => void seen.push(text)</script>`
	bigButton = `<button style="width: 100%; height: 400px" onpointerdown="saw('press')" onclick="saw(event.isTrusted)"></button>`
	enter     = `\uE007`
)

var asks = []step{run("sync", "setTimeout(() => saw(confirm('Sure?')), 300)", "null"), get("/alert/text", `"Sure?"`)}

var iosProbes = []probe{
	{"the timeouts capability is ignored", "", []step{
		run("async", "setTimeout(arguments[0], 200)", "error: script timeout"),
		post("/timeouts", `{"script": 5000, "pageLoad": 2000}`, "null"),
		run("async", "setTimeout(arguments[0], 200, 7)", "7"),
		get("/timeouts", `{"command":60000,"implicit":0}`),
	}},
	{"results lose keys and promises", "", []step{
		run("sync", "return {scale: 1, round: 1, kept: {scale: 2}}", `{"kept":{"scale":2}}`),
		run("async", "arguments[0]({scale: 1, kept: 2})", `{"kept":2}`),
		run("sync", "return Promise.resolve(1)", "{}"),
	}},
	{"a failing script is an unknown error", "", []step{
		run("sync", "null.key", "error: unknown error"),
		run("sync", "return )", "error: unknown error"),
		run("async", "null.key", "error: unknown error"),
	}},
	{"a click is made by script unless taps are native", bigButton, []step{
		click("button"), shows("seen", "[false]"),
		nativeTaps(true), click("button"), nativeTaps(false), shows("seen", `[false,"press",true]`),
	}},
	{"taps are placed on the screen", `<body onclick="saw(event.clientY)">` + bigButton, []step{
		run("sync", "mobile: tap", "null", `{"x": 100, "y": 159}`), shows("seen", `["press",true,100]`),
		post("/actions", `{"actions": [{"type": "wheel", "id": "wheel", "actions": []}]}`, "error: unknown error"),
	}},
	{"keys click first, and Tab moves no focus", `<input type=checkbox><input id=a><input id=b>`, []step{
		keys("input", `\uE00C`, "null"), shows("document.querySelector('input').checked", "true"),
		keys("#a", `\uE004`, "null"), shows("document.activeElement.id", `"a"`),
	}},
	{"email and number fields are added to", `<input id=a value=old><input id=b type=email value=old><input id=c type=number value=7>`, []step{
		run("sync", "a.focus(); a.select()", "null"), keys("#a", "new", "null"),
		run("sync", "b.focus(); b.select()", "null"), keys("#b", "new", "null"),
		run("sync", "c.focus(); c.select()", "null"), keys("#c", "1", "null"),
		shows("[a.value, b.value, c.value]", `["new","oldnew","71"]`),
	}},
	{"an editor can refuse a script's edit", `<p id=a contenteditable>old</p><script>a.onbeforeinput = e => (saw(e.inputType), false)</script>`, []step{
		run("sync", "a.focus(); document.execCommand('insertText', false, 'new')", "null"),
		shows("[seen, a.textContent]", `[["insertText"],"old"]`),
	}},
	{"Enter overlooks a button", `<body onsubmit="saw(event.target.id); return false"><form id=two><input><input><button></button></form>
		<form id=one><input></form><form id=classic><input><input type=submit></form>`, []step{
		keys("#two input", enter, "null"), keys("#one input", enter, "null"), keys("#classic input", enter, "null"),
		shows("seen", `["one","classic"]`),
	}},
	{"keys that remove their field arrive and fail", `<input onkeyup="saw('key'); this.remove()">`, []step{
		keys("input", "a", "error: stale element reference"), shows("seen", `["key"]`),
	}},
	{"a script that a dialog refused runs later", "", append(asks,
		run("sync", "saw('late')", "error: unexpected alert open"),
		post("/alert/accept", "{}", "null"), shows("seen", `[true,"late"]`),
	)},
	{"a page that never comes is a success", "", []step{post("/url", `{"url": "SITE/never"}`, "null")}},
	{"a slow page goes on loading", "", []step{post("/url", `{"url": "SITE/slow"}`, "null"), shows("location.pathname", `"/slow"`)}},
	{"cookies lose their flags and their expiry's name", "", []step{
		post("/cookie", `{"cookie": {"name": "a", "value": "b%20c%3A", "httpOnly": true}}`, "null"),
		shows("document.cookie", `"a=b%20c%3A"`), get("/cookie", `[{*"value":"b c%3A"*}]`),
		post("/cookie", fmt.Sprintf(`{"cookie": {"name": "a", "value": "b", "expiry": %d}}`, tomorrow), "null"),
		get("/cookie", fmt.Sprintf(`[{*"expires":%d000,*}]`, tomorrow)),
	}},
	{"files, frames and the window are out of reach", `<iframe id=own src="about:blank"></iframe><iframe id=other></iframe>
		<script>other.onload = () => saw("loaded"); other.src = location.origin.replace("127.0.0.1", "localhost")</script>`, []step{
		post("/se/file", `{"file": ""}`, "error: unknown command"),
		post("/window/rect", `{"width": 500, "height": 500}`, "error: unknown method"),
		shows("seen", `["loaded"]`), post("/frame", `{"id": 0}`, "null"), post("/frame/parent", "{}", "error: unknown method"),
		post("/frame", `{"id": null}`, "null"), post("/frame", `{"id": 1}`, "error: unknown error"),
	}},
	// Closing it is not probed: Appium ignores news of tabs while it moves to one, so its answer depends on timing.
	{"commands follow a new tab", "", []step{
		run("sync", "open('/popup')", "null"), shows("location.pathname", `"/popup"`),
	}},
}

var tomorrow = time.Now().Add(24 * time.Hour).Unix()

var androidProbes = []probe{
	{"the timeouts capability is ignored", "", []step{get("/timeouts", `{"implicit":0,"pageLoad":300000,"script":30000}`)}},
	{"a click is real", bigButton, []step{click("button"), shows("seen", `["press",true]`)}},
	{"a script dismisses a dialog", "", append(asks, run("sync", "saw('script')", "error: unexpected alert open"), shows("seen", "[false]"))},
	{"a file input takes the phone's paths", `<input id=a type=file>`, []step{
		keys("#a", os.Args[0], "null"), shows("a.files[0].size", "0"),
		run("sync", "mobile: pushFile", "null", `{"remotePath": "/data/local/tmp/a.txt", "payload": "YWJj"}`),
		keys("#a", "/data/local/tmp/a.txt", "null"), shows("a.files[0].text()", `"abc"`),
	}},
}

func TestImitationsAnswerAsAppiumDoes(t *testing.T) {
	engines := map[browsertest.Engine][]probe{
		browsertest.IOS: iosProbes, browsertest.Android: androidProbes,
	}
	if testenv.All() {
		engines[browsertest.AppiumIOS], engines[browsertest.AppiumIOS7], engines[browsertest.AppiumAndroid] = iosProbes, iosProbes, androidProbes
	}
	for engine, probes := range engines {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel() // Appium mostly waits
			session, _ := browsertest.OpenWith(t, engine, webdriver.Capabilities{
				"timeouts": map[string]int{"script": 9000},
				// A script that meets a new document may never be answered.
				"appium:webviewAtomWaitTimeout": 5000,
			})
			for _, p := range probes {
				t.Run(p.name, func(t *testing.T) { p.check(phoneUser{t, session}) })
			}
		})
	}
}

func (p probe) check(u phoneUser) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/never":
			<-u.Context().Done()
		case "/slow":
			time.Sleep(2500 * time.Millisecond) // longer than the first probe's limit
		}
		fmt.Fprint(w, probeHead)
		if r.URL.Path == "/" && strings.HasPrefix(r.Host, "127.") {
			fmt.Fprint(w, p.page)
		}
	}))
	u.Cleanup(site.Close)
	loaded := shows("[location.origin, document.readyState]", `["`+site.URL+`","complete"]`)
	for _, s := range append([]step{post("/url", `{"url": "SITE"}`, "null"), loaded}, p.steps...) {
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(s.want), `\*`, ".*") + "$")
		s.body = strings.ReplaceAll(s.body, "SITE", site.URL)
		for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
			got, err := u.answer(s)
			if want.MatchString(got) {
				break
			}
			if !s.soon || time.Now().After(deadline) {
				u.Fatalf("%s %s: %s (%v); want %s", s.command, s.body, got, err, s.want)
			}
		}
	}
}

var selectorInPath = regexp.MustCompile(`<.*>`)

func (u phoneUser) answer(s step) (string, error) {
	method, path, _ := strings.Cut(s.command, " ")
	path = selectorInPath.ReplaceAllStringFunc(path, func(selector string) string { return string(u.find(strings.Trim(selector, "<>")).ID()) })
	var body any
	if s.body != "" {
		body = json.RawMessage(s.body)
	}
	var value json.RawMessage
	err := u.Do(u.Context(), method, path, body, &value)
	if failure, ok := errors.AsType[*webdriver.Error](err); ok {
		return "error: " + failure.Reason, err
	}
	return string(value), err
}
