package panel_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestTheCallersMaskAndListenerAreKept(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Android, webdrivertest.Options{})
	var ready atomic.Bool
	host, err := panel.NewHost(panel.Options{
		Secrets: map[string]panel.Secret{"PIN": {Value: credentials.NewSecret("314159"), Origin: "https://shop.test"}},
		Browser: browser.Options{
			Config: hubconfig.For(hub, 1), TLS: hub.TLSConfig(), Root: t.TempDir(),
			Mask:    func(text string) string { return strings.ReplaceAll(text, "Ada", "***") },
			Session: session.Request{OnEvent: func(e session.Event) { ready.CompareAndSwap(false, e.State == session.StateReady) }},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	var value json.RawMessage
	err = open(t, host, ada, phone).Start(t.Context(), ada, panel.Action{}, func(ctx context.Context, b *browser.Browser) (err error) {
		value, err = b.Evaluate(ctx, `"Ada 314159"`)
		return err
	}).Wait()
	if err != nil || string(value) != `"*** <redacted>"` || !ready.Load() {
		t.Errorf("the page gave %s, %v; the listener heard of the session: %t", value, err, ready.Load())
	}
}

func TestWhatAPanelOffersDoesNotDependOnTheBrowsersName(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	t.Cleanup(hub.Close)
	config := hubconfig.For(hub, 2)
	for _, name := range []string{"safari", "chrome"} {
		config.Targets[name] = remote.Target{Provider: hubconfig.Provider, BrowserName: name, PlatformName: "iOS", Device: config.Targets[hubconfig.Target].Device}
	}
	host, err := panel.NewHost(panel.Options{Browser: browser.Options{Config: config, TLS: hub.TLSConfig(), Root: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	safari := open(t, host, ada, panel.Request{Target: "safari"}).Info(ada).Capabilities
	chrome := open(t, host, bob, panel.Request{Target: "chrome"}).Info(bob).Capabilities
	if !slices.Equal(safari, chrome) || !slices.Contains(safari, "set_files") || slices.Contains(safari, "resize") {
		t.Errorf("on iOS, Safari offers %v and Chrome %v", safari, chrome)
	}
}
