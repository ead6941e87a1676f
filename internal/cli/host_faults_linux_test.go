package cli

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func userWithHub(t *testing.T) (*testUser, *webdrivertest.Hub) {
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	t.Cleanup(hub.Close)
	u := newTestUser(t)
	u.useHub(hub)
	return u, hub
}

func pollUntil(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for deadline := time.Now().Add(35 * time.Second); !reached(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func TestUnreadRepliesKeepNoDevice(t *testing.T) {
	t.Parallel()
	u, hub := userWithHub(t)
	cmd := u.command("mcp", "--target", hubconfig.Target)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	fmt.Fprint(stdin, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_list"}}
`)
	pollUntil(t, "the device is rented", func() bool { return len(hub.LiveSessions()) == 1 })
	for id := 2; id < 20; id++ { // far more than a pipe holds
		fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\n", id)
	}
	pollUntil(t, "the pipe is nearly full", func() bool {
		unread, _ := unix.IoctlGetInt(int(stdout.(*os.File).Fd()), unix.TIOCINQ)
		return unread > 48<<10
	})
	stdin.Close()
	pollUntil(t, "the device is released", func() bool { return len(hub.LiveSessions()) == 0 })
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestServeOutlivesAShortageOfDescriptorsAndItsAuditAKill(t *testing.T) {
	t.Parallel()
	u, hub := userWithHub(t)
	serve := u.command("serve")
	u.start(serve, "Serving")
	defer func() { _ = serve.Process.Kill() }()
	id := captured(`"panel_id":"([^"]+)"`, u.agent("mcp", "--connect").call("create", `{"target":"phone"}`, `"state":"ready"`))

	const limit = 40
	if err := unix.Prlimit(serve.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: limit}, nil); err != nil {
		t.Fatal(err)
	}
	var clients []io.Closer
	for range limit {
		conn, err := net.Dial("unix", filepath.Join(u.dir, "root", "host", "mcp.sock"))
		if err != nil {
			t.Fatal(err)
		}
		clients = append(clients, conn)
	}
	pollUntil(t, "the host has no descriptor left", func() bool {
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", serve.Process.Pid))
		return len(open) >= limit || len(hub.LiveSessions()) == 0
	})
	for _, client := range clients {
		client.Close()
	}
	u.agent("mcp", "--connect").call("list", `{}`, id)

	_, _ = serve.Process.Signal(syscall.SIGKILL), serve.Wait()
	serve = u.command("serve")
	u.start(serve, "Serving")
	u.agent("mcp", "--connect").call("audit", `{"panel_id":"`+id+`"}`, `"status":"completed","action":{"type":"session_created"`)
	_, _ = serve.Process.Kill(), serve.Wait()
}

func TestARunThatCannotConnectLeavesAJob(t *testing.T) {
	u := newTestUser(t)
	u.writePlan()
	stdout, stderr := u.run(1, "run", "plan.json", "--connect")
	if jobs := u.states(u.jobs()); len(jobs) != 1 || !strings.Contains(stdout, jobs[0].JobID) || !strings.Contains(stderr, "host_unavailable") {
		t.Errorf("%+v\n%s\n%s", jobs, stdout, stderr)
	}
}
