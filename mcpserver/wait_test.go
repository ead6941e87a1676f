package mcpserver_test

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestALongWaitHoldsUpNeitherPicturesNorAClose(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{}) // a phone's screenshots are slow to crop under -race
	host := hostOn(t, hub)
	c := connect(t, host, mcpserver.Options{}, nil)
	c.panelID = c.call("create", phone).at("panel/panel_id")
	p := host.Panels(panel.User)[0]
	lastRecordIs := func(want string) func() bool {
		return func() bool {
			last := p.Audit(panel.AuditQuery{Limit: 1}).Entries[0]
			return last.Action.Type+" "+last.Status == want
		}
	}
	raw := connectRaw(t, host, mcpserver.Options{})
	raw.send(1, "browser_wait", args{"panel_id": c.panelID, "text": "Never", "timeout_millis": 60000})
	eventually(t, "the wait runs", lastRecordIs("wait_for_selector dispatched"))

	for range 3 { // as the console takes them
		if frame, err := p.Browser().LiveFrame(t.Context()); err != nil || len(frame.PNG) == 0 || !lastRecordIs("wait_for_selector dispatched")() {
			t.Fatalf("a picture during the wait: %d bytes, %v", len(frame.PNG), err)
		}
	}

	// A call that is cancelled behind the wait says so, and not that the page is busy.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go c.CallTool(ctx, &mcp.CallToolParams{Name: "browser_snapshot", Arguments: args{"panel_id": c.panelID}}) //nolint:errcheck // it is cancelled
	eventually(t, "the snapshot is queued", lastRecordIs("snapshot queued"))
	cancel()
	eventually(t, "the snapshot is given up", lastRecordIs("snapshot rejected"))
	if code := p.Audit(panel.AuditQuery{Limit: 1}).Entries[0].Code; code != "cancelled" {
		t.Errorf("the cancelled call has the code %q", code)
	}

	raw.send(2, "browser_act", args{"panel_id": c.panelID, "action": "reload"})
	raw.send(3, "browser_close", args{"panel_id": c.panelID})
	replies := raw.receive() + raw.receive() + raw.receive()
	contains(t, replies, `"closed":true,"release":"released_unverified"`)
	c.call("remote_allocations", args{"operation": "list"}, "allocations/0/status=released", "allocations/0/release=released_unverified")
	if strings.Count(replies, "failed (panel_closed)") != 2 || len(hub.LiveSessions()) != 0 || hub.Count("POST /session/*/refresh") != 0 {
		t.Errorf("%d devices are left after: %s", len(hub.LiveSessions()), replies)
	}
}
