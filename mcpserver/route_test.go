package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/record"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func TestToolsForAnExposedOrigin(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	const password = "staging-Pa55-word"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, _ := r.BasicAuth()
		switch r.URL.Path {
		case "/private":
			fmt.Fprint(w, given == password)
		case "/big":
			fmt.Fprint(w, strings.Repeat("\"", 30_000))
		default:
			fmt.Fprint(w, `<!doctype html><title>Shop</title><button onclick="fetch('/cart').then((r) => (document.title = r.status))">Cart</button>`)
		}
	}))
	defer site.Close()
	recorder := new(record.Recorder)
	listen := func(call mcpserver.Call) {
		if recorder.Add(call); strings.Contains(string(call.Arguments), "another-typed-one") {
			t.Errorf("a listener was told %s", call.Arguments)
		}
	}
	c := connect(t, newHost(t, panel.Options{
		Browser: browser.Options{Expose: []string{site.URL}},
		Secrets: map[string]panel.Secret{"STAGING": {Value: credentials.NewSecret(password), Origin: site.URL}},
	}), mcpserver.Options{OnCall: listen}, nil)
	c.panelID = c.call("create", args{"url": site.URL}, "panel/support/exposed=supported").at("panel/panel_id")
	fetch := func(path, want string) {
		t.Helper()
		c.call("evaluate", args{"expression": `fetch("` + path + `").then(async (r) => [r.status, r.headers.get("x-mock"), await r.text()].join(), () => "offline")`}, "value="+want)
	}

	c.call("route", args{"operation": "add", "url_pattern": "/cart", "status": 503, "body": "busy", "headers": []string{"X-Mock: yes"}, "delay_millis": 1})
	fetch("/cart", "503,yes,busy")
	c.call("network", args{"operation": "recent", "only_failed": true}, "requests/0/url="+site.URL+"/cart", "requests/0/status=503", "requests/0/mocked=true")
	c.call("route", args{"operation": "add", "url_pattern": "*", "abort": true})
	fetch("/cart", "offline")
	c.call("route", args{"operation": "clear", "url_pattern": "*"})
	fetch("/cart", "503,yes,busy")
	c.call("route", args{"operation": "clear"})
	c.fail("route", args{"operation": "add", "url_pattern": "https://elsewhere.example/", "abort": true}, "origin_not_exposed", "--expose")
	for _, bad := range []args{{}, {"abort": true, "status": 200}, {"status": 101}, {"headers": []string{"X: a\r\nY: b"}}} {
		bad["operation"], bad["url_pattern"] = "add", "/cart"
		c.fail("route", bad, "invalid_input")
	}

	c.fail("http_auth", args{"operation": "set", "username": "ada", "secret": "STAGING", "origin": "https://elsewhere.example"}, "secret_origin_mismatch")
	c.fail("http_auth", args{"operation": "set", "username": "ada"}, "invalid_input", "password or secret")
	c.call("http_auth", args{"operation": "set", "username": "ada", "secret": "STAGING"}, "active=true", "origin="+site.URL)
	fetch("/private", "200,,true")
	c.fail("http_auth", args{"operation": "set", "username": "a:da", "password": "another-typed-one"}, "invalid_input", "colon")
	c.call("http_auth", args{"operation": "set", "username": "ada", "password": "another-typed-one"}, "origin="+site.URL)
	fetch("/private", "200,,false")
	c.call("http_auth", args{"operation": "clear"}, "active=false")
	plan, _ := recorder.Plan()
	recording, _ := json.Marshal(plan)
	for what, text := range map[string]string{"audit": c.call("audit", nil).text(), "recording": string(recording)} {
		if !strings.Contains(text, "http_auth") || strings.Contains(text, "another-typed-one") || strings.Contains(text, password) {
			t.Errorf("the %s: %s", what, text)
		}
	}

	c.call("network", args{"operation": "start", "include_http": true, "include_http_bodies": true})
	c.call("evaluate", args{"expression": `Promise.all([1, 2].map((n) => fetch("/big?" + n).then((r) => r.text()))).then(() => 1)`})
	watch := args{"event_kinds": []string{"http_response_body"}, "include_payload": true, "max_payload_bytes": 65536}
	for range 2 {
		batch := c.call("network_watch", watch, "records/0/truncated=true", "records/0/payload_bytes=30000")
		if size := len(batch.text()); size > 21_000 || size < 15_000 {
			t.Errorf("a watch gave %d bytes", size)
		}
		watch["after_sequence"] = json.Number(batch.at("next_sequence"))
	}
	if har, err := os.ReadFile(c.call("network", args{"operation": "har"}).at("har_path")); err != nil || strings.Count(string(har), site.URL+"/big") != 2 {
		t.Errorf("the HAR file: %.200s, %v", har, err)
	}
}
