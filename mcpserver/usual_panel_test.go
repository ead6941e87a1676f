package mcpserver_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// roomyHost has slots to spare, so that no quota hides a second device.
func roomyHost(t *testing.T) (*webdrivertest.Hub, *panel.Host) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	t.Cleanup(hub.Close)
	return hub, newHost(t, panel.Options{Browser: browser.Options{Config: hubconfig.For(hub, 8), TLS: hub.TLSConfig()}})
}

func onPhone(actor string) mcpserver.Options {
	return mcpserver.Options{Caller: panel.Caller{Actor: actor}, First: &panel.Request{Target: hubconfig.Target}}
}

// reachesDevice makes a call that needs a browser and sends it nothing.
func (c *client) reachesDevice() {
	c.t.Helper()
	c.fail("resize", args{"reset": true}, "remote_viewport_fixed")
}

func rented(t *testing.T, hub *webdrivertest.Hub, want int) {
	t.Helper()
	if got := len(hub.Sessions()); got != want {
		t.Fatalf("%d devices were rented, want %d", got, want)
	}
}

func TestOnlyACallThatCanUseABrowserOpensOne(t *testing.T) {
	hub, host := roomyHost(t)
	c := connect(t, host, onPhone("ada"), nil)
	for tool, arguments := range map[string]args{"panel": nil, "close": nil, "audit": nil, "visibility": {"visible": true}, "handoff": {"reason": "Log in"}} {
		c.fail(tool, arguments, "panel_unknown")
	}
	c.fail("navigate", args{"ulr": "a"}, "invalid_input")
	c.fail("snapshot", args{"panel_id": "absent"}, "panel_unknown")
	c.fail("act", args{"action": "fill", "selector": "a", "secret": "PIN"}, "secret_unknown")
	c.fail("fill_form", args{"fields": []args{{"ref": "a1", "value": "x"}}}, "stale_reference")
	rented(t, hub, 0)

	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 429})
	c.fail("snapshot", nil, "remote_allocation_failed")
	c.reachesDevice()
	id := c.call("panel", nil, "state=ready").at("panel_id")
	c.call("close", nil, "panel_id="+id)
	c.call("audit", nil, "panel_id="+id)
	c.fail("snapshot", nil, "panel_closed", "browser_create")
	rented(t, hub, 1)
}

func TestFirstCallsShareOneDevice(t *testing.T) {
	hub, host := roomyHost(t)
	var calls sync.WaitGroup
	for i := range 4 {
		c := connect(t, host, onPhone(fmt.Sprint("agent", i/2)), nil)
		calls.Go(func() { c.try("resize", args{"reset": true}) })
		calls.Go(func() { c.try("resize", args{"reset": true}) })
		calls.Go(func() { c.try("list", nil) })
	}
	calls.Wait()
	rented(t, hub, 1)
}

func TestTheCallThatOpensTheBrowserRunsFirst(t *testing.T) {
	_, host := roomyHost(t)
	raw := connectRaw(t, host, onPhone("ada"))
	raw.send(1, "browser_resize", args{"reset": true})
	raw.send(2, "browser_console", nil)
	for range 2 {
		if reply := raw.receive(); strings.Contains(reply, `"id":1`) != strings.Contains(reply, "action a2 ") { // a1 is the opening
			t.Error(reply)
		}
	}
}

func TestALostDeviceIsNotReplacedUnasked(t *testing.T) {
	hub, host := roomyHost(t)
	c := connect(t, host, onPhone("ada"), nil)
	c.reachesDevice()
	hub.Expire(hub.LiveSessions()[0].ID)
	c.fail("snapshot", nil, "session_expired")
	eventually(t, "the panel has ended", func() bool { return c.call("list", nil).at("panels") == "[]" })
	c.fail("snapshot", nil, "session_expired", "browser_create")
	connect(t, host, onPhone("ada"), nil).fail("snapshot", nil, "session_expired")
	rented(t, hub, 1)

	connect(t, host, onPhone("bob"), nil).reachesDevice()
	c.fail("snapshot", nil, "session_expired") // not Bob's page either
	id := c.call("create", nil).at("panel/panel_id")
	p, _ := host.Panel(panel.User, id)
	if err := p.StartClose(t.Context(), panel.User, nil).Wait(); err != nil {
		t.Fatal(err)
	}
	c.fail("snapshot", nil, "panel_closed", id)
	rented(t, hub, 3)
}

func TestAnAllocationOfUnknownOutcomeIsNotRepeated(t *testing.T) {
	hub, host := roomyHost(t)
	c := connect(t, host, onPhone("ada"), nil)
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 504})
	c.fail("snapshot", nil, "remote_allocation_unknown")
	c.fail("snapshot", nil, "remote_allocation_unknown")
	rented(t, hub, 0)
}

func TestSeveralPanelsNeedAnID(t *testing.T) {
	_, host := roomyHost(t)
	c := connect(t, host, onPhone("ada"), nil)
	first := c.call("create", nil).at("panel/panel_id")
	second := c.call("create", args{"allow_additional": true}).at("panel/panel_id")
	c.fail("snapshot", nil, "panel_ambiguous", first, second)
	c.fail("close", nil, "panel_ambiguous")
	c.call("close", args{"panel_id": second})
	c.call("panel", nil, "panel_id="+first)
}
