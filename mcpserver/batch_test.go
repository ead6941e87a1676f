package mcpserver_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func steps(list ...args) args { return args{"steps": list} }

func clickOn(name string) args { return args{"action": "click", "name": name} }

func TestABatchIsCheckedBeforeItBegins(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	c := connect(t, hostOn(t, hub), mcpserver.Options{First: &panel.Request{Target: hubconfig.Target}}, nil)
	for says, bad := range map[string]args{
		"action is required":                  {"name": "Pay"},
		"one of navigate, wait, query, click": {"action": "dialog", "operation": "accept"},
		"javascript:":                         {"action": "navigate", "url": "javascript:1"},
		"colour":                              {"action": "wait", "text": "Paid", "colour": "red"},
		"a key is":                            {"action": "press", "key": "Nope"},
		"one panel":                           {"action": "click", "name": "Pay", "panel_id": "other"},
		"--secret":                            {"action": "fill", "name": "Pin", "secret": "PIN"},
	} {
		r := c.try("batch", steps(clickOn("Pay"), bad))
		if contains(t, r.text(), "steps[1]", says); !r.IsError {
			t.Errorf("%v was accepted", bad)
		}
	}
	c.fail("batch", steps(), "invalid_input", "steps")
	c.fail("batch", steps(slices.Repeat([]args{clickOn("Pay")}, 51)...), "invalid_input", "50")
	if hub.Count("") != 0 {
		t.Errorf("the hub got %v", hub.Requests())
	}
}

func TestBatch(t *testing.T) {
	t.Parallel()
	var (
		mu       sync.Mutex
		recorded []string
		after    func() // the next call
	)
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{})
	host, caller := hostOn(t, hub), panel.Caller{Actor: "agent"}
	c := connect(t, host, mcpserver.Options{Caller: caller, First: &panel.Request{Target: hubconfig.Target}, OnCall: func(call mcpserver.Call) {
		mu.Lock()
		defer mu.Unlock()
		if recorded = append(recorded, fmt.Sprint(call.Tool, " ", string(call.Arguments), " ", call.Failed)); after != nil {
			after()
			after = nil
		}
	}}, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			<-r.Context().Done()
		}
		fmt.Fprint(w, `<!doctype html><input type=password aria-label=Pin><p id=log></p>
			<button onclick="log.append(1)">One</button><button onclick="log.append(2)">Two</button>`)
	}))
	defer site.Close()
	defer site.CloseClientConnections()
	open := args{"action": "navigate", "url": site.URL}
	clicked := func(want string) {
		t.Helper()
		c.call("evaluate", args{"expression": "log.textContent"}, "value="+want)
	}

	t.Run("each step is a call", func(t *testing.T) {
		arguments := steps(open, args{"action": "fill", "name": "Pin", "value": "hunter22"}, clickOn("One"), args{"action": "wait", "text": "1"}, args{"action": "query", "selector": "#log"})
		arguments["observe"] = true
		r := c.call("batch", arguments, "completed=true", "results/0/committed_url="+site.URL+"/", "results/4/nodes/0/text=1")
		contains(t, r.at("changes"), `button "Two"`)
		contains(t, strings.Join(recorded, "\n"), "browser_navigate {", `"value":"<redacted>"`, `browser_act {"action":"click"`, "browser_wait {", "browser_query {")
		var audited []string
		for _, record := range host.Panels(caller)[0].Audit(panel.AuditQuery{}).Entries {
			if record.Status == "completed" {
				audited = append(audited, record.Action.Type)
			}
		}
		if contains(t, strings.Join(audited, " "), "navigate fill click wait_for_selector query"); len(recorded) != 5 {
			t.Errorf("recorded %q", recorded)
		}
	})
	t.Run("a failure keeps the results before it", func(t *testing.T) {
		r := c.try("batch", steps(open, clickOn("One"), args{"action": "click", "name": "Three", "timeout_millis": 1000}, clickOn("Two")))
		contains(t, r.text(), "(no_such_element)", "step 3 of 4 failed, after 2 done and with 1 not begun", `"results":[{`)
		if !r.IsError || r.at("completed") != "false" || len(r.StructuredContent.(args)["results"].([]any)) != 2 {
			t.Error(r.text())
		}
		clicked("1")
	})
	t.Run("a first step that fails is observed too", func(t *testing.T) {
		c.call("evaluate", args{"expression": "log.textContent = 'Sold out'"})
		r := c.try("batch", args{"observe": true, "steps": []args{{"action": "wait", "text": "Paid", "timeout_millis": 200}}})
		contains(t, r.text(), "(wait_timeout)")
		contains(t, r.at("changes"), "Sold out")
	})
	t.Run("the journey", func(t *testing.T) {
		journey := fixture.Start()
		defer journey.Close()
		before := hub.Count("")
		r := c.call("batch", args{"observe": true, "steps": journey.JourneySteps()})
		if contains(t, r.at("changes"), fixture.JourneyResult); hub.Count("")-before > 15 || journey.Charges() != 1 {
			t.Errorf("%d charges after %v", journey.Charges(), hub.Requests()[before:])
		}
	})
	t.Run("a page that does not load in time stops it", func(t *testing.T) {
		r := c.try("batch", steps(open, args{"action": "navigate", "url": site.URL + "/slow", "timeout_millis": 1000}, clickOn("One")))
		contains(t, r.text(), "(navigation_failed)", "step 2 of 3")
		site.CloseClientConnections()
	})
	t.Run("a person takes over between two steps", func(t *testing.T) {
		c.call("navigate", args{"url": site.URL})
		p := host.Panels(caller)[0]
		asPerson := func(do func(context.Context, *browser.Browser) error) {
			if err := p.Start(t.Context(), panel.User, panel.Action{Type: "click"}, do).Wait(); err != nil {
				t.Error(err)
			}
		}
		after = func() { asPerson(func(context.Context, *browser.Browser) error { return nil }) }
		contains(t, c.try("batch", steps(clickOn("One"), clickOn("Two"))).text(), "step 2 of 2 failed, after 1 done")
		asPerson(func(ctx context.Context, b *browser.Browser) error {
			log, err := b.Evaluate(ctx, "log.textContent")
			if string(log) != `"1"` {
				t.Errorf("the page got %s", log)
			}
			return err
		})
	})
}
