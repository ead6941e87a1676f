package cli

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestTheTypeScriptSDKDrivesTheServer(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	project := testenv.NodeProject(t, "@modelcontextprotocol/sdk")
	shop := fixture.Start()
	defer shop.Close()
	cmd := exec.Command(testenv.Program(t, "node"), filepath.Join("testdata", "typescript_client.mjs"), project, shop.URL+"/shop/")
	cmd.Env = newTestUser(t).env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// useHub makes hub the provider of the user's configuration.
func (u *testUser) useHub(hub *webdrivertest.Hub) {
	config, err := json.Marshal(hubconfig.For(hub, 2))
	if err != nil {
		u.t.Fatal(err)
	}
	u.write("root/config.yaml", `{"browser":{"remote":`+string(config)+`}}`)
}

// An agent is an MCP client of the real program.
type agent struct {
	t       *testing.T
	cmd     *exec.Cmd
	stdin   io.Closer
	session *mcp.ClientSession
}

func (u *testUser) agent(args ...string) *agent {
	cmd := u.command(args...)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(u.t.Context(), &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil)
	if err != nil {
		u.t.Fatal(err)
	}
	return &agent{u.t, cmd, stdin, session}
}

// call fails the test unless the result's text holds want.
func (a *agent) call(tool, arguments, want string) string {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: "browser_" + tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if !strings.Contains(text, want) {
		a.t.Fatalf("%s gave %s, want %s", tool, text, want)
	}
	return text
}

func TestHoweverAServerEndsItsDevicesAreReleased(t *testing.T) {
	for name, end := range map[string]func(*agent) error{
		"stdin closed": func(a *agent) error { return a.stdin.Close() },
		"SIGINT":       func(a *agent) error { return a.cmd.Process.Signal(os.Interrupt) },
		"SIGTERM":      func(a *agent) error { return a.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(a *agent) error { return a.cmd.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
			defer hub.Close()
			u := newTestUser(t)
			u.useHub(hub)
			a := u.agent("mcp", "--target", hubconfig.Target)
			if hub.Count("") != 0 {
				t.Error("the server allocated before it was asked to")
			}
			a.call("list", `{}`, `"remote_target":"phone"`)
			a.call("create", `{"allow_additional":true}`, `"state":"ready"`)
			if err := end(a); err != nil {
				t.Fatal(err)
			}
			wantLive := 0
			if err := a.cmd.Wait(); name == "SIGKILL" {
				u.agent("mcp", "--target", hubconfig.Target).call("list", `{}`, `"state":"ready"`)
				wantLive = 1 // the next start's own
			} else if err != nil {
				t.Error(err)
			}
			if deleted := hub.Count("DELETE /session/*"); deleted != 2 || len(hub.LiveSessions()) != wantLive {
				t.Errorf("%d sessions were deleted, and %d live", deleted, len(hub.LiveSessions()))
			}
		})
	}
}

func TestAgentsAndPlansShareAWarmDevice(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Android, webdrivertest.Options{PlainHTTP: true})
	shop := fixture.Start()
	defer shop.Close()
	u := newTestUser(t)
	u.env = append(u.env, "HORIZON_BROWSER_ACTOR=") // each process is another caller
	u.useHub(hub)
	serve := u.command("serve")
	u.start(serve, "Serving")
	defer func() { _ = serve.Process.Kill() }()
	if _, stderr := u.run(1, "serve"); !strings.Contains(stderr, "host_running") {
		t.Errorf("a second serve said: %s", stderr)
	}

	first, second := u.agent("mcp", "--connect"), u.agent("mcp", "--connect")
	first.call("list", `{}`, `{"panels":[]}`)
	id := captured(`"panel_id":"([^"]+)"`, first.call("create", `{"target":"phone"}`, `"state":"ready"`))
	second.call("snapshot", `{"panel_id":"`+id+`"}`, "(panel_owned)")
	if first.stdin.Close(); first.cmd.Wait() != nil {
		t.Error("the agent's server did not exit cleanly")
	}

	u.writePlan(`open navigate "url":"` + shop.URL + `/shop/"`)
	if _, stderr := u.run(0, "run", "plan.json"); !strings.Contains(stderr, "shared host") {
		t.Errorf("run did not say where it ran: %s", stderr)
	}
	if stdout, _ := u.run(0, "orientation", id, "landscape"); !strings.Contains(stdout, `"applied": "landscape"`) {
		t.Errorf("orientation printed %s", stdout)
	}
	second.call("snapshot", `{"panel_id":"`+id+`"}`, "Desk lamp")
	second.call("resize", `{"panel_id":"`+id+`","reset":true}`, "(remote_viewport_fixed)")

	if err := serve.Process.Signal(syscall.SIGTERM); err != nil || serve.Wait() != nil {
		t.Errorf("serve did not exit cleanly: %v", err)
	}
	if len(hub.Sessions()) != 1 || len(hub.LiveSessions()) != 0 || second.cmd.Wait() == nil {
		t.Errorf("%d sessions, %d still live, and the agent's server ended with %v", len(hub.Sessions()), len(hub.LiveSessions()), second.cmd.ProcessState)
	}
}
