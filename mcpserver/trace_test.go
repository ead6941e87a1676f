package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/trace"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestABatchIsTracedStepByStep(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	site := fixture.Start()
	defer site.Close()
	parts := make(chan *trace.Trace, 8)
	opts := mcpserver.Options{Trace: trace.Options{Screenshots: true}, OnTrace: func(part *trace.Trace) { parts <- part }}
	agent := connect(t, newHost(t, panel.Options{}), opts, nil)
	agent.try("batch", args{"steps": []args{
		{"action": "navigate", "url": site.URL + "/faulty/"},
		{"action": "fill", "name": "Email", "value": "ada@example.test"},
		{"action": "click", "role": "button", "name": "Pay"},
		{"action": "wait", "selector": "#status", "text": "paid", "timeout_millis": 500},
		{"action": "click", "name": "Receipt"},
	}})
	if len(parts) != 1 {
		t.Fatalf("one call made %d parts", len(parts))
	}
	record := <-parts
	var got string
	for _, step := range record.Steps {
		got += fmt.Sprintf("%.4s %d %t, ", step.Description, len(step.Pictures), step.Error != "")
	}
	if want := "open 1 false, fill 1 false, clic 1 false, wait 1 true, "; got != want || record.Scene == nil || record.Scene.Screenshot == nil {
		t.Fatalf("the steps are %q, want %q and a scene with a screenshot", got, want)
	}
	contains(t, record.Summary(), "with 16 characters", "answered 401", "TypeError")
}

func TestATraceCostsNoRequestUntilAFailure(t *testing.T) {
	site := fixture.Start()
	defer site.Close()
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{})
	host := hostOn(t, hub)
	var steps atomic.Int64
	plain := connect(t, host, mcpserver.Options{}, nil)
	traced := connect(t, host, mcpserver.Options{OnTrace: func(part *trace.Trace) { steps.Add(int64(len(part.Steps))) }}, nil)
	plain.panelID = plain.call("create", phone).at("panel/panel_id")
	traced.panelID = plain.panelID
	plain.call("navigate", args{"url": site.URL + "/faulty/"})
	requests := func(c *client) int {
		before := len(hub.Requests())
		c.call("act", args{"action": "fill", "name": "Email", "value": "ada@example.test"})
		c.call("snapshot", args{})
		c.call("wait", args{"selector": "#total"})
		return len(hub.Requests()) - before
	}
	requests(plain) // The page's script is sent once.
	if without, with := requests(plain), requests(traced); with != without || steps.Load() != 3 {
		t.Errorf("%d requests without a trace, and %d with one of %d steps", without, with, steps.Load())
	}
}

func TestATraceSaysWhatWasMocked(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	site := fixture.Start()
	defer site.Close()
	parts := make(chan *trace.Trace, 16)
	host := newHost(t, panel.Options{Browser: browser.Options{Expose: []string{site.URL}}})
	agent := connect(t, host, mcpserver.Options{OnTrace: func(part *trace.Trace) { parts <- part }}, nil)
	agent.call("route", args{"operation": "clear"})
	agent.call("route", args{"operation": "add", "url_pattern": "/slow?key=hidden", "delay_millis": 1500})
	agent.call("route", args{"operation": "add", "url_pattern": "/gone", "abort": true})
	agent.call("route", args{"operation": "add", "url_pattern": "/shop", "status": 500, "body": "locked"})
	agent.call("navigate", args{"url": site.URL + "/shop/"})
	agent.try("wait", args{"text": "Desk lamp", "timeout_millis": 300})
	var record trace.Trace
	for len(parts) > 0 {
		record.Append(<-parts)
	}
	var report strings.Builder
	if err := record.WriteHTML(&report); err != nil {
		t.Fatal(err)
	}
	contains(t, html.UnescapeString(report.String()), `clear the routes of "*"`, `delay requests to "/slow?<redacted>" by 1.5s`, `abort requests to "/gone"`,
		`answer requests to "/shop" with 500`, "/shop/ answered 500 (mocked)", "/shop/  (mocked)")
}

func TestATraceShowsNoFileOutsideTheWorkingDirectory(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	work, outside := t.TempDir(), filepath.Join(t.TempDir(), "notes.txt")
	for path, text := range map[string]string{outside: "for nobody", filepath.Join(work, "a.html"): `<a href="file://` + outside + `">Out</a>`} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	parts := make(chan *trace.Trace, 2)
	opts := mcpserver.Options{Trace: trace.Options{Screenshots: true}, OnTrace: func(part *trace.Trace) { parts <- part }}
	c := connect(t, newHost(t, panel.Options{WorkDir: work}), opts, nil)
	c.call("navigate", args{"url": "file://" + work + "/a.html"})
	<-parts
	c.try("batch", steps(clickOn("Out"), args{"action": "wait", "text": "never", "timeout_millis": 1000}))
	part := <-parts
	if all, _ := json.Marshal(part); strings.Contains(string(all), "for nobody") || part.Steps[len(part.Steps)-1].Error == "" {
		t.Errorf("the trace is %.2000s", all)
	}
}
