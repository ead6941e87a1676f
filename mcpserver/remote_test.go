package mcpserver_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var phone = args{"target": hubconfig.Target}

func eventually(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// slowHub holds New Session's reply until the returned function is called.
func slowHub() (hub *webdrivertest.Hub, allocating <-chan struct{}, arrive func()) {
	hub, hold := webdrivertest.NewHub(webdrivertest.Options{}), make(chan struct{})
	return hub, hub.Inject(webdrivertest.Fault{Command: "POST /session", Hold: hold}), func() { close(hold) }
}

func TestAnAgentHearsOfASlowAllocationAndGoesOn(t *testing.T) {
	t.Parallel()
	hub, _, arrive := slowHub()
	progress := make(chan string, 100)
	c := connect(t, hostOn(t, hub), mcpserver.Options{}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { progress <- n.Params.Message },
	})
	params := &mcp.CallToolParams{Name: "browser_create", Arguments: args{"target": hubconfig.Target, "timeout_millis": 1}}
	params.SetProgressToken("token")
	r, err := c.CallTool(t.Context(), params)
	if err != nil || (result{r}).at("panel/state") != "allocating" {
		t.Fatalf("got %s, %v", result{r}.text(), err)
	}
	contains(t, <-progress, " for ")

	c.panelID = result{r}.at("panel/panel_id")
	time.AfterFunc(100*time.Millisecond, arrive)
	c.fail("resize", args{"reset": true}, "remote_viewport_fixed") // it waited for the device
	c.call("panel", nil, "state=ready", "remote_device=unverified hardware", "protocol=web_driver", "support/network_capture=unsupported")
}

func TestALateRefusalHasTheCodeOfACreate(t *testing.T) {
	t.Parallel()
	hub, hold := webdrivertest.NewHub(webdrivertest.Options{}), make(chan struct{})
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Hold: hold, Status: 429})
	c := connect(t, hostOn(t, hub), mcpserver.Options{}, nil)
	c.panelID = c.call("create", args{"target": hubconfig.Target, "timeout_millis": 1}, "panel/state=allocating").at("panel/panel_id")
	close(hold)
	c.fail("snapshot", nil, "remote_allocation_failed")
	c.fail("panel", nil, "remote_allocation_failed")
}

func TestACreateThatIsGivenUpReleasesItsDevice(t *testing.T) {
	t.Parallel()
	for name, giveUp := range map[string]func(*client, <-chan struct{}){
		"cancelled": func(c *client, allocating <-chan struct{}) {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { <-allocating; cancel() }()
			_, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "browser_create", Arguments: phone})
		},
		"a plan's timeout": func(c *client, _ <-chan struct{}) {
			c.fail("create", args{"target": hubconfig.Target, "timeout_millis": 1}, "create_timeout")
		},
	} {
		hub, allocating, arrive := slowHub()
		c := connect(t, hostOn(t, hub), mcpserver.Options{}, asPlan)
		giveUp(c, allocating)
		eventually(t, name+" leaves no panel", func() bool { return c.call("list", nil).at("panels") == "[]" })
		arrive()
		eventually(t, name+" releases the device", func() bool { return len(hub.LiveSessions()) == 0 })
	}
}

func TestRemoteFailuresHaveTheToolsCodes(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	host := hostOn(t, hub)
	c := connect(t, host, mcpserver.Options{}, nil)
	shown := c.fail("create", args{"target": "phnoe"}, "target_unknown", hubconfig.Target)
	for status, code := range map[int]string{401: "remote_authentication_failed", 429: "remote_allocation_failed", 500: "remote_allocation_failed"} {
		hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: status, Body: "the provider's words"})
		shown += c.fail("create", phone, code)
	}
	c.panelID = c.call("create", phone).at("panel/panel_id")
	shown += c.fail("create", args{"target": hubconfig.Target, "allow_additional": true}, "remote_session_limit_reached")
	id := hub.LiveSessions()[0].ID
	hub.Expire(id)
	shown += c.fail("snapshot", nil, "session_expired", "browser_create")
	eventually(t, "the slot is free", func() bool { return strings.Contains(c.call("list", nil).text(), "[]") })

	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 504})
	shown += c.fail("create", phone, "remote_allocation_unknown", "browser_remote_allocations")
	listed := c.call("remote_allocations", args{"operation": "list"})
	rows := listed.StructuredContent.(args)["allocations"].([]any)
	reconcile := args{"operation": "reconcile", "reference": rows[len(rows)-1].(args)["reference"]}
	if status := c.call("remote_allocations", reconcile).at("allocations/0/status"); status == "released" {
		t.Error("an allocation without a session id counts as released")
	}
	stranger := connect(t, host, mcpserver.Options{Caller: panel.Caller{Actor: "stranger"}}, nil)
	stranger.call("remote_allocations", args{"operation": "list"}, "allocations=[]")
	stranger.fail("remote_allocations", reconcile, "allocation_not_found")

	for _, private := range []string{id, "127.0.0.1", "provider's words"} {
		if strings.Contains(shown+listed.text(), private) {
			t.Errorf("%q shows in: %s", private, shown+listed.text())
		}
	}
}

func TestHandoffTool(t *testing.T) {
	host := hostOn(t, webdrivertest.NewHub(webdrivertest.Options{}))
	c := connect(t, host, mcpserver.Options{}, nil)
	c.panelID = c.call("create", phone).at("panel/panel_id")
	id := c.call("handoff", args{"reason": "Log in", "wait": false}, "handoff_pending=true").at("request_id")
	c.fail("snapshot", nil, "handoff_pending", id)
	c.fail("handoff", args{"resume_request_id": id, "timeout_millis": 1}, "handoff_timeout", id)
	time.AfterFunc(50*time.Millisecond, host.Panels(panel.User)[0].HandBack)
	c.call("handoff", args{"resume_request_id": id}, "handoff_pending=false")
	c.call("handoff", args{"resume_request_id": id, "wait": false}, "handoff_pending=false")
}

func TestAHandoffThatNobodyCouldAnswerIsRefused(t *testing.T) {
	c := connect(t, hostOn(t, webdrivertest.NewHub(webdrivertest.Options{})), mcpserver.Options{Unattended: true}, nil)
	c.panelID = c.call("create", phone).at("panel/panel_id")
	c.fail("handoff", args{"reason": "Log in"}, "handoff_unavailable", "--console")
	c.call("panel", nil, "handoff_pending=false")
}

func TestAListThatAllocatesIsNotReadOnly(t *testing.T) {
	for target, readOnly := range map[string]bool{"": true, hubconfig.Target: false} {
		c := connect(t, newHost(t, panel.Options{}), mcpserver.Options{First: &panel.Request{Target: target}}, nil)
		for tool, err := range c.Tools(t.Context(), nil) {
			if err != nil || tool.Name == "browser_list" && tool.Annotations.ReadOnlyHint != readOnly {
				t.Errorf("with the target %q: %+v, %v", target, tool, err)
			}
		}
	}
}

func TestProviderToolsOnASimulatedCloud(t *testing.T) {
	cloud := providersim.BrowserStack(providersim.Options{})
	t.Cleanup(cloud.Close)
	config := hubconfig.For(cloud.Hub, 1)
	config.Providers = map[string]remote.Provider{hubconfig.Provider: cloud.Provider()}
	c := connect(t, newHost(t, panel.Options{Browser: browser.Options{Config: config, TLS: cloud.Hub.TLSConfig()}}), mcpserver.Options{}, nil)

	target := c.call("provider_devices", args{"provider": hubconfig.Provider, "search": "IPHONE 16"}, "capacity_reserved=false").at("catalog/devices/0/target")
	created := c.call("create", args{"target": target}, "panel/backend=safari")
	contains(t, created.at("panel/remote_device"), "iPhone 16", "physical device")
	c.call("provider_usage", nil, "providers/0/running=1", `providers/0/targets=["phone"]`, "providers/0/local_session_limit=null", "providers/0/error=null")
	c.fail("provider_usage", args{"provider": "absent"}, "provider_unknown")
	c.fail("provider_devices", args{"provider": hubconfig.Provider, "offset": 50001}, "provider_catalog_invalid_request")

	c.call("close", args{"panel_id": created.at("panel/panel_id"), "result": "failed", "reason": "No receipt"}, "closed=true", "release=released")
	if mark := cloud.Mark(cloud.Hub.Sessions()[0].ID); mark.Status != "failed" || mark.Reason != "No receipt" || len(cloud.Hub.LiveSessions()) != 0 {
		t.Errorf("the dashboard shows %+v", mark)
	}
}

func TestInputThatAScriptMadeIsCalledSynthetic(t *testing.T) {
	hub, work := browsertest.Hub(t, browsertest.IOS, webdrivertest.Options{}), t.TempDir()
	if err := os.WriteFile(filepath.Join(work, "a.txt"), []byte("Ada"), 0o600); err != nil {
		t.Fatal(err)
	}
	config := hubconfig.For(hub, 1)
	iPhone := config.Targets[hubconfig.Target]
	iPhone.PlatformName, iPhone.BrowserName = "iOS", "safari"
	config.Targets[hubconfig.Target] = iPhone
	c := connect(t, newHost(t, panel.Options{WorkDir: work, Browser: browser.Options{Config: config, TLS: hub.TLSConfig()}}), mcpserver.Options{}, nil)
	c.panelID = c.call("create", args{"target": hubconfig.Target, "url": "data:text/html,<input type=file>"}).at("panel/panel_id")
	c.call("act", args{"action": "set_files", "selector": "input", "files": []string{"a.txt"}, "observe": true}, "synthetic=true")
	c.call("evaluate", args{"expression": "document.querySelector('input').files[0].text()"}, "value=Ada")
	c.call("act", args{"action": "reload"}, "synthetic=null")
}
