package mcpserver_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	_ "image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/record"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

const secret = `s3cr"et <&> é`

const formPage = `<!doctype html><meta charset=utf-8><title>Form</title>
<form onsubmit="event.preventDefault(); out.textContent = 'Sent ' + q.value">
<label>Query <input id=q></label></form><label>Password <input id=pw type=password></label>
<label>Size <select id=size><option>S<option>L</select></label><label><input type=checkbox id=gift> Gift</label>
<input type=file id=upload><button disabled>Off</button><p id=out onmouseover="this.title='hovered'">Nothing</p>
<button onclick="out.textContent = prompt('Who?')">Ask</button><a href=/other target=_blank>Other</a>
<button onclick="console.log(pw.value); document.title = out.textContent = pw.value; fetch('/echo/' + encodeURIComponent(pw.value))">Leak</button>
<div style="height:3000px"></div>`

// TestTools uses each page tool on a real Chromium.
func TestTools(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if echo, ok := strings.CutPrefix(r.URL.Path, "/echo/"); ok {
			fmt.Fprint(w, echo)
		} else {
			fmt.Fprint(w, formPage)
		}
	}))
	defer site.Close()
	work := t.TempDir()
	host := newHost(t, panel.Options{WorkDir: work, Secrets: map[string]panel.Secret{
		"PASSWORD": {Value: credentials.NewSecret(secret), Origin: site.URL},
		"TOKEN":    {Value: credentials.NewSecret("Zq8vKw3xPj5mTy7u-committed"), Origin: site.URL},
		"BANK":     {Value: credentials.NewSecret("314159"), Origin: "https://bank.test"},
	}})
	opts := mcpserver.Options{First: &panel.Request{}}
	agent, plan := connect(t, host, opts, nil), connect(t, host, opts, asPlan)
	agent.panelID = agent.call("list", nil, "panels/0/state=ready", "panels/0/backend=chromium", "panels/0/protocol=web_driver_bidi").at("panels/0/panel_id")
	plan.panelID = plan.call("list", nil, "panels/0/panel_id="+agent.panelID).at("panels/0/panel_id")

	for name, test := range map[string]func(t *testing.T, agent, plan *client){
		"looking": testLooking, "acting": testActing, "windows": testWindows, "secrets": testSecrets, "parts of a secret": testPartsOfASecret,
		"files": func(t *testing.T, c, _ *client) { testFiles(t, c, work) },
	} {
		t.Run(name, func(t *testing.T) {
			agent.t, plan.t = t, t
			agent.call("navigate", args{"url": site.URL + "/?token=1"}, "completed=true", "state=committed", "title=Form")
			test(t, agent, plan)
		})
	}
}

func testLooking(t *testing.T, agent, plan *client) {
	outline := agent.call("snapshot", nil)
	contains(t, outline.text(), `title: "Form"`, `textbox "Query"`, outline.at("outline")[:40])
	plan.call("snapshot", args{"max_nodes": 2}, "truncated=true", "nodes/0/visible=true")
	first := agent.call("snapshot", args{"max_bytes": 256})
	contains(t, first.text(), "continue with cursor")
	contains(t, agent.call("snapshot", args{"cursor": first.at("next_cursor")}).text(), `"Leak"`)
	agent.call("query", args{"role": "button", "name": "Off"}, "nodes/0/enabled=false")
	agent.call("wait", args{"selector": "#out", "text": "Nothing", "url": "token"}, "state=visible")
	agent.fail("wait", args{"selector": "#out", "text": "Never", "timeout_millis": 1}, "wait_timeout")
	agent.call("evaluate", args{"expression": "Promise.resolve({a: [1, null]})"}, `value={"a":[1,null]}`)
	agent.fail("evaluate", args{"expression": "nope()"}, "javascript_error")

	long := args{"expression": "'x'.repeat(30000)"}
	spilled := agent.call("evaluate", long)
	if saved, err := os.ReadFile(spilled.at("path")); len(saved) != 30002 || len(spilled.text()) > 3000 || len(plan.call("evaluate", long).at("value")) != 30000 {
		t.Errorf("an agent got %d bytes and a file of %d, %v", len(spilled.text()), len(saved), err)
	}

	agent.call("evaluate", args{"expression": "[...Array(40)].forEach(() => console.log(document.body.appendChild(document.createElement('h2')).textContent = 'long '.repeat(400)))"})
	for tool, arguments := range map[string]args{"query": {"selector": "h2"}, "snapshot": {"format": "nodes"}, "wait": {"selector": "h2"}} {
		if size := len(agent.call(tool, arguments, "truncated=true").text()); size > 21_000 {
			t.Errorf("%s gave an agent %d bytes", tool, size)
		}
	}
	plan.call("query", args{"selector": "h2"}, "truncated=null", "nodes/39/role=heading")
	logged := agent.call("console", nil, "more=true")
	last := len(logged.StructuredContent.(args)["messages"].([]any)) - 1
	if len(logged.text()) > 21_000 || logged.at("next_sequence") != logged.at(fmt.Sprintf("messages/%d/sequence", last)) {
		t.Errorf("the console gave %d bytes, to go on after %s", len(logged.text()), logged.at("next_sequence"))
	}

	agent.call("resize", args{"width": 2000, "height": 500}, "applied/width=2000")
	shot := agent.call("screenshot", nil)
	inline, _, err := image.DecodeConfig(bytes.NewReader(shot.Content[1].(*mcp.ImageContent).Data))
	if err != nil || inline.Width != 1568 || shot.StructuredContent != nil {
		t.Errorf("an agent's picture is %d wide, %v, with %v", inline.Width, err, shot.StructuredContent)
	}
	if file, err := os.Stat(plan.call("screenshot", nil, "width=2000").at("path")); err != nil || file.Mode().Perm() != 0o600 {
		t.Errorf("a plan's picture: %v, %v", file, err)
	}
	plan.call("screenshot", args{"role": "textbox", "name": "Query", "mask": []args{{"role": "textbox"}}}, "orientation=landscape", "browser=chromium-"+runtime.GOOS)
	masked, err := png.Decode(bytes.NewReader(agent.call("screenshot", args{"name": "Query", "role": "textbox", "within": args{"selector": "body"}, "mask": []args{{"selector": "input"}}}).Content[1].(*mcp.ImageContent).Data))
	if err != nil || masked.Bounds().Dy() > 40 || masked.At(5, 5) != (color.RGBA{R: 255, B: 255, A: 255}) {
		t.Errorf("the picture of a masked field is not that: %v", err)
	}
	plan.call("screenshot", args{"full_page": true}, "height="+plan.call("evaluate", args{"expression": "document.documentElement.scrollHeight"}).at("value"))
	agent.fail("screenshot", args{"selector": "input", "within": args{"test_id": "none"}, "timeout_millis": 1000}, "no_such_element")
	agent.fail("screenshot", args{"full_page": true, "selector": "input"}, "invalid_input")
	agent.call("resize", args{"reset": true}, "requested=null")
	agent.fail("orientation", args{"orientation": "landscape"}, "orientation_unsupported")
	agent.call("visibility", args{"visible": false}, "panel/visible=false", "panel/title=Form")
}

func testActing(t *testing.T, c, _ *client) {
	ref := regexp.MustCompile(`textbox "Query".*\[ref=(\w+)]`).FindStringSubmatch(c.call("snapshot", nil).text())[1]
	fill := c.call("act", args{"action": "fill", "ref": ref, "value": "lamp", "submit": true, "observe": true}, "completed=true", "synthetic=null")
	contains(t, fill.at("changes"), "Sent lamp")
	c.call("act", args{"action": "press", "ref": ref, "key": "Backspace", "count": 2})
	c.call("fill_form", args{"fields": []args{{"name": "Gift", "value": "true"}, {"selector": "#size", "value": "L"}}})
	state := args{"expression": "[q.value, size.value, gift.checked, out.title].join()"}
	c.call("evaluate", state, "value=la,L,true,")
	for _, action := range []args{
		{"action": "uncheck", "name": "Gift"}, {"action": "select", "selector": "#size", "value": "S"},
		{"action": "fill", "ref": ref, "value": ""}, {"action": "hover", "selector": "#out"},
	} {
		c.call("act", action)
	}
	c.call("evaluate", state, "value=,S,false,hovered")
	c.call("act", args{"action": "scroll", "delta_y": 200}, "scrolled/y=200")
	c.call("act", args{"action": "swipe", "direction": "up"})
	c.call("evaluate", args{"expression": "scrollY > 200"}, "value=true")
	c.fail("act", args{"action": "click", "name": "Off", "timeout_millis": 3000}, "element_disabled")
	c.call("act", args{"action": "reload"})
	c.fail("act", args{"action": "click", "ref": ref}, "stale_reference", "browser_snapshot")

	c.call("audit", args{"action_id": fill.at("action_id")},
		"entries/0/status=queued", "entries/1/status=dispatched", "entries/2/status=completed",
		`entries/2/action={"characters":4,"target":"`+ref+`","type":"fill"}`)
	if all := c.call("audit", args{"limit": 500}).text(); regexp.MustCompile(`lamp|token|#size|q\.value`).MatchString(all) {
		t.Errorf("the audit holds what was typed or asked: %s", all)
	}
}

func testWindows(_ *testing.T, c, _ *client) {
	c.call("act", args{"action": "click", "name": "Ask", "observe": true}, "dialog/text=Who?")
	c.fail("snapshot", nil, "dialog_open", "browser_dialog")
	c.call("dialog", args{"operation": "accept", "text": "Ada"}, "message=Who?")
	c.call("wait", args{"selector": "#out", "text": "Ada"})

	c.call("act", args{"action": "click", "name": "Other"})
	other := c.call("tabs", nil, "tabs/0/current=true").at("tabs/1/id")
	c.call("tabs", args{"operation": "select", "tab_id": other}, "tab/id="+other)
	c.call("wait", args{"url": "/other"})
	c.call("tabs", args{"operation": "close"}, "closed=true")
	c.call("wait", args{"url": "token"})
}

func testSecrets(t *testing.T, c, _ *client) {
	capture := c.call("network", args{"operation": "start", "include_http": true, "include_http_bodies": true}, "active=true")
	c.fail("act", args{"action": "fill", "selector": "#pw", "secret": "BANK"}, "secret_origin_mismatch")
	c.fail("act", args{"action": "fill", "selector": "#pw", "secret": "HOME"}, "secret_unknown", "PASSWORD")
	c.call("act", args{"action": "fill", "selector": "#pw", "secret": "PASSWORD"})
	c.call("evaluate", args{"expression": "pw.value.length"}, fmt.Sprint("value=", len([]rune(secret))))
	shown := []result{
		c.call("act", args{"action": "click", "name": "Leak", "observe": true}),
		c.call("network_watch", args{"event_kinds": []string{"http_response_body"}, "url_patterns": []string{"/echo/"}, "include_payload": true}, "records/0/payload=<redacted>"),
		c.call("console", nil), c.call("snapshot", nil), c.call("panel", nil, "title=<redacted>"),
		c.call("evaluate", args{"expression": "({[pw.value]: [btoa('314159'), 314159, 27]})"}, `value/<redacted>/1=<redacted>`, `value/<redacted>/2=27`),
		c.try("evaluate", args{"expression": "(() => { throw pw.value })()"}),
		c.call("network", args{"operation": "stop"}, "active=false"),
	}
	file, err := os.ReadFile(capture.at("path"))
	all, _ := json.Marshal(shown)
	if text := string(all) + string(file); err != nil || strings.Contains(text, "s3cr") || strings.Contains(text, "MzE0MTU5") {
		t.Errorf("a secret shows: %s, %v", text, err)
	}
}

// TOKEN ends in a word that our own results use, as in the "state=committed" before each of these tests.
func testPartsOfASecret(t *testing.T, c, _ *client) {
	c.call("evaluate", args{"expression": "void (pw.oninput = () => console.log('now', pw.value))"})
	c.call("act", args{"action": "fill", "selector": "#pw", "secret": "TOKEN"})
	shown := c.call("console", args{"max_messages": 250}).text() + c.call("evaluate", args{"expression": "pw.value.slice(3, 20)"}).text() +
		c.try("evaluate", args{"expression": "(() => { throw pw.value.slice(0, -2) })()"}).text()
	contains(t, shown, `"value":"<redacted>"`)
	if regexp.MustCompile(`Zq8vKw|vKw3xP|5mTy7u`).MatchString(shown) {
		t.Errorf("part of a secret shows: %s", shown)
	}
}

func testFiles(t *testing.T, c *client, work string) {
	outside := filepath.Join(t.TempDir(), "private.txt")
	for path, text := range map[string]string{outside: "private", filepath.Join(work, "a.html"): `<a href="file://` + outside + `">Out</a>`} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c.call("act", args{"action": "set_files", "selector": "#upload", "files": []string{"a.html"}}, "files/0/name=a.html")
	c.fail("act", args{"action": "set_files", "selector": "#upload", "files": []string{outside}}, "attachment_policy")
	c.fail("navigate", args{"url": "file://" + outside}, "attachment_policy")
	c.call("navigate", args{"url": "file://" + work + "/a.html"})
	c.try("act", args{"action": "click", "name": "Out"})
	if text := c.try("evaluate", args{"expression": "document.body.innerText"}).text(); strings.Contains(text, `"value":"private"`) {
		t.Errorf("a link led out of the working directory: %s", text)
	}
}

// TestCallsKeepTheirOrder sends calls without waiting for their answers.
func TestCallsKeepTheirOrder(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	host := newHost(t, panel.Options{})
	c := connect(t, host, mcpserver.Options{}, nil)
	c.panelID = c.call("create", nil, "navigation=not_requested").at("panel/panel_id")
	c.fail("create", nil, "panel_already_open", "allow_additional")

	raw := connectRaw(t, host, mcpserver.Options{})
	var want []string
	go func() {
		for i := range 40 {
			raw.send(i+1, "browser_evaluate", args{"panel_id": c.panelID, "expression": fmt.Sprintf("(window.order ||= []).push(%d)", i)})
		}
	}()
	for i := range 40 {
		want = append(want, fmt.Sprint(i))
		raw.receive()
	}
	c.call("evaluate", args{"expression": "order.join()"}, "value="+strings.Join(want, ","))
}

func TestAListenerIsNotToldAPassword(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	var recorder record.Recorder
	c := connect(t, newHost(t, panel.Options{}), mcpserver.Options{OnCall: recorder.Add}, nil)
	form := "data:text/html,<label>Name <input></label><label>Kennwort <input type=password></label>"
	c.panelID = c.call("create", args{"url": form}).at("panel/panel_id")
	c.call("fill_form", args{"fields": []args{{"name": "Name", "value": "Ada"}, {"name": "Kennwort", "value": "xyzzy"}}})
	recorded, err := recorder.Plan()
	if err != nil {
		t.Fatal(err)
	}
	text, _ := recorded.Encode()
	if !bytes.Contains(text, []byte("Ada")) || bytes.Contains(text, []byte("xyzzy")) || len(recorder.Notes()) == 0 {
		t.Errorf("recorded %s with the notes %q", text, recorder.Notes())
	}
}
