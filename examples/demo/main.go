// Command demo runs a checkout plan the way it would run in a device cloud,
// with every part on this machine: an embedded shop, an HTTPS hub that asks for
// a token, and behind it a Chromium that emulates a phone. Run `make demo`.
package main

import (
	"bytes"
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
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var (
	//go:embed checkout.json
	checkoutPlan []byte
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
	report, err := runCheckout(ctx, host, root, shop.URL+"/shop/", out)
	if err := errors.Join(err, host.Close()); err != nil {
		if report != nil {
			return fmt.Errorf("%w; see %s", err, report.HTMLReport)
		}
		return err
	}

	var created struct{ Panel panel.Info }
	var screenshot struct{ Path string }
	first, last := report.Steps[0], report.Steps[len(report.Steps)-1]
	if err := errors.Join(json.Unmarshal(first.Result, &created), json.Unmarshal(last.Result, &screenshot)); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nDevice      %s\n", created.Panel.RemoteDevice)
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
	checkout, err := plan.Read(bytes.NewReader(checkoutPlan))
	if err != nil {
		return nil, err
	}
	if err := checkout.Set("shop", shopURL); err != nil {
		return nil, err
	}
	runner := plan.Runner{
		Jobs:    plan.Jobs{Dir: filepath.Join(root, "browser-jobs")},
		Connect: func(ctx context.Context, _ string) (*mcp.ClientSession, error) { return connect(ctx, host) },
		OnEvent: func(e plan.Event) {
			if step := e.Step; step != nil {
				fmt.Fprintf(out, "[%d/%d] %-11s %-19s %5d ms  %s\n", e.Number, e.Total, step.ID, step.Tool, step.ElapsedMillis, cmp.Or(step.Error, "ok"))
			}
		},
	}
	return runner.Run(ctx, checkout, "")
}

// connect joins a plan's MCP client to the host's tools, in memory.
func connect(ctx context.Context, host *panel.Host) (*mcp.ClientSession, error) {
	serverSide, clientSide := mcp.NewInMemoryTransports()
	go func() {
		// It ends when the client hangs up, and the client reports what went wrong.
		_ = mcpserver.Serve(context.WithoutCancel(ctx), host, serverSide, mcpserver.Options{})
	}()
	client := mcp.NewClient(&mcp.Implementation{Name: "demo", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Experimental: map[string]any{"horizon-browser/plan": struct{}{}}},
	})
	return client.Connect(ctx, clientSide, nil)
}
