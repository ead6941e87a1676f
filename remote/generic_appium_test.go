//go:build unix

package remote_test

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// TestGenericAgainstAppium runs a real Appium 3 server, whose Chromium driver stands in for a phone's.
func TestGenericAgainstAppium(t *testing.T) {
	ctx, adapter := t.Context(), remote.Generic()
	provider := remote.Provider{Endpoint: startAppium(t)}
	hub, err := webdriver.NewRemote(provider.Endpoint, webdriver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	api, err := remote.NewAPI(adapter, provider, remote.Credentials{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	request := remote.Request{Provider: provider, Name: "appium abc123", Build: "nightly", Target: remote.Target{
		BrowserName: "chrome", PlatformName: "linux", Orientation: remote.Portrait,
		Device: remote.Device{Model: "Pixel 9", OSVersion: "16"},
		CapabilityExtensions: map[string]any{
			"appium:automationName":      "Chromium",
			"appium:executable":          testenv.Program(t, "chromedriver"),
			"appium:autodownloadEnabled": false,
			"appium:chromedriverPort":    freePort(t),
			"goog:chromeOptions": map[string]any{
				"binary": testenv.Program(t, "chromium", "chromium-browser", "google-chrome"),
				"args": []any{
					"--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--disable-background-networking",
					"--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
				},
			},
		},
	}}
	capabilities, err := adapter.Capabilities(request)
	if err != nil {
		t.Fatal(err)
	}
	session, err := hub.NewSession(ctx, capabilities)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Delete(context.WithoutCancel(ctx)) //nolint:errcheck // the test deletes it too, unless it fails first

	if err := session.Navigate(ctx, "data:text/html,<title>Through Appium</title>"); err != nil {
		t.Fatal(err)
	}
	if title, err := session.Title(ctx); title != "Through Appium" {
		t.Errorf("title %q, error %v", title, err)
	}

	identity, err := remote.Identify(ctx, adapter, api, remote.Grant{Request: request, Capabilities: session.Capabilities()})
	if err != nil || !errors.Is(identity.Check(request.Target.Device), remote.ErrDeviceMismatch) {
		t.Errorf("a desktop browser passes for a phone: %s, error %v", identity, err)
	}

	found, err := adapter.(remote.Finder).Find(ctx, api, request.Name, request.Build)
	if !slices.Equal(found, []remote.Allocation{{SessionID: session.ID()}}) {
		t.Fatalf("found %v, error %v", found, err)
	}
	if err := hub.Attach(found[0].SessionID).Delete(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := session.URL(ctx); !errors.Is(err, webdriver.ErrInvalidSession) {
		t.Errorf("after the release: %v", err)
	}
	if found, err := adapter.(remote.Finder).Find(ctx, api, request.Name, request.Build); len(found) > 0 || err != nil {
		t.Errorf("after the release: found %v, error %v", found, err)
	}
}

func startAppium(t *testing.T) (endpoint string) {
	t.Helper()
	node := testenv.Program(t, "node")
	modules := filepath.Join(testenv.NodeProject(t, "appium", "appium-chromium-driver"), "node_modules")
	// Not t.TempDir, whose path is too long for Chromium's socket.
	home, err := os.MkdirTemp("", "appium")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	// Appium kills drivers by name with pkill, which could hit another test's.
	if err := os.Symlink(testenv.Program(t, "true"), filepath.Join(home, "pkill")); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	port := strconv.Itoa(freePort(t))
	cmd := exec.Command(node, filepath.Join(modules, "appium", "index.js"),
		"--address", "127.0.0.1", "--port", port, "--use-drivers", "chromium", "--allow-insecure", "*:session_discovery")
	cmd.Env = []string{
		"PATH=" + home + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home,
		"APPIUM_HOME=" + filepath.Dir(modules), "DBUS_SESSION_BUS_ADDRESS=disabled:",
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("Appium's log:\n%s", output)
		}
	})

	address := net.JoinHostPort("127.0.0.1", port)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address
		}
	}
	t.Fatal("Appium did not start")
	return ""
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
