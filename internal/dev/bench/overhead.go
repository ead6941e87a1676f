package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const overheadCalls = 300

const overheadConfig = `browser:
  remote:
    providers:
      hub: {endpoint: %q}
    targets:
      desktop: {provider: hub, browser_name: chrome, platform_name: linux, device: {kind: any}}
`

// overhead times a call that goes through every layer, less its time inside
// the hub. What is left still includes the MCP client, the pipes and loopback HTTP.
func (b *bench) overhead(ctx context.Context, binary, dir string) error {
	driver, err := launch.StartDriver(ctx, launch.Options{Backend: launch.Chromium, Args: []string{loopbackOnly}})
	if err != nil {
		return err
	}
	defer driver.Close()
	hub := webdrivertest.NewHub(webdrivertest.Options{Upstream: driver.URL, UpstreamCapabilities: driver.Capabilities})
	defer hub.Close()
	var inHub atomic.Int64
	timed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		hub.ServeHTTP(w, r) // a short reply is sent only when the handler returns
		inHub.Add(int64(time.Since(started)))
	}))
	defer timed.Close()

	config := filepath.Join(dir, "overhead.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, overheadConfig, timed.URL), 0o600); err != nil {
		return err
	}
	session, _, err := spawn(ctx, dir, binary, "mcp", "--config", config)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, err := callText(ctx, session, toolCall{"browser_create", map[string]any{"target": "desktop", "url": b.site.URL + "/todos/"}}); err != nil {
		return err
	}

	own := make([]time.Duration, overheadCalls)
	for i := range own {
		inHub.Store(0)
		started := time.Now()
		if _, err := callText(ctx, session, toolCall{"browser_evaluate", map[string]any{"expression": "1 + 1"}}); err != nil {
			return err
		}
		own[i] = time.Since(started) - time.Duration(inHub.Load())
	}
	fmt.Printf("\nA browser_evaluate on a remote panel spends %.2f ms outside the hub (median of %d).\n", median(own, milliseconds), overheadCalls)
	_, err = callText(ctx, session, toolCall{"browser_close", map[string]any{}})
	return err
}
