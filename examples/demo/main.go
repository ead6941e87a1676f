// Command demo runs a checkout flow the way it would run in a device cloud,
// with every part on this machine: an embedded shop, an HTTPS hub that asks for
// a token, and behind it a Chromium that emulates a phone. Run `make demo`.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var (
	//go:embed checkout.yaml
	checkoutFlow []byte
	//go:embed config.yaml
	configText []byte
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root, err := os.MkdirTemp("", "horizon-browser-demo-")
	if err == nil {
		err = run(ctx, root, os.Stdout)
	}
	stop()
	if err != nil {
		_ = os.Remove(root) // fails if there is a report to keep
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, root string, out io.Writer) error {
	shop := fixture.Start()
	defer shop.Close()
	driver, err := launch.StartDriver(ctx, launch.Options{Phone: true, Args: []string{"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"}})
	if err != nil {
		return err
	}
	defer driver.Close()
	token := rand.Text()
	hub := webdrivertest.NewHub(webdrivertest.Options{
		Upstream: driver.URL, UpstreamCapabilities: driver.Capabilities, Token: token,
		Capabilities: map[string]any{"realMobile": false},
	})
	defer hub.Close()
	fmt.Fprintf(out, "Shop  %s/shop/\nHub   %s, in front of a phone-sized Chromium\n\n", shop.URL, hub.URL)

	host, err := newHost(root, hub, token)
	if err != nil {
		return err
	}
	report, err := runCheckout(ctx, host, root, shop.URL, out)
	if err := errors.Join(err, host.Close()); err != nil {
		if report != nil {
			return fmt.Errorf("%w; see %s", err, report.HTMLReport)
		}
		return err
	}

	var screenshot struct{ Path string }
	if err := json.Unmarshal(report.Steps[len(report.Steps)-1].Result, &screenshot); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nDevice      %s\n", host.Panels(panel.User)[0].Info(panel.User).RemoteDevice)
	fmt.Fprintf(out, "Shop        %d order received\n", len(shop.Orders()))
	fmt.Fprintf(out, "Hub         %d requests, %d sessions left open\n", hub.Count(""), len(hub.LiveSessions()))
	fmt.Fprintf(out, "Report      %s\nScreenshot  %s\n", report.HTMLReport, screenshot.Path)
	return nil
}

// newHost configures the hub as a provider, just as a real one would be.
func newHost(root string, hub *webdrivertest.Hub, token string) (*panel.Host, error) {
	config, err := remote.Parse(configText, browser.Adapters()...)
	if err != nil {
		return nil, err
	}
	provider := config.Providers["demo"]
	provider.Endpoint = hub.URL
	config.Providers["demo"] = provider
	if err := os.Setenv("DEMO_HUB_TOKEN", token); err != nil {
		return nil, err
	}
	return panel.NewHost(panel.Options{Browser: browser.Options{Root: root, FilesDir: root, Config: &config, TLS: hub.TLSConfig()}})
}

func runCheckout(ctx context.Context, host *panel.Host, root, shopURL string, out io.Writer) (*plan.Report, error) {
	path := filepath.Join(root, "checkout.yaml") // the report points into it
	if err := os.WriteFile(path, checkoutFlow, 0o600); err != nil {
		return nil, err
	}
	checkout, err := plan.Load(path)
	if err != nil {
		return nil, err
	}
	if err := checkout.Set("base", shopURL); err != nil {
		return nil, err
	}
	runner := planhost.Runner(host, mcpserver.Options{Unattended: true})
	runner.Jobs.Dir = filepath.Join(root, "browser-jobs")
	lines := strings.Split(string(checkoutFlow), "\n  - ") // the header, and then each step
	runner.OnEvent = func(e plan.Event) {
		if step := e.Step; step != nil {
			fmt.Fprintf(out, "%-70s %5d ms  %s\n", strings.TrimSpace(lines[e.Number]), step.ElapsedMillis, cmp.Or(step.Error, "ok"))
		}
	}
	return runner.Run(ctx, checkout, "demo_phone")
}
