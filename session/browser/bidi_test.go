package browser_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestARemoteTargetHasBiDiOnlyIfItAsks(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{})
	for _, asks := range []bool{false, true} {
		config, err := remote.Parse(fmt.Appendf(nil, `browser:
  remote:
    providers:
      grid: { endpoint: %q }
    targets:
      desk: { provider: grid, browser_name: chrome, platform_name: linux, device: { kind: any }, bidi: %t }
`, hub.URL, asks))
		if err != nil {
			t.Fatal(err)
		}
		opts := optionsFor(t, hub)
		opts.Config = &config
		b, err := browser.Open(t.Context(), "desk", opts)
		if err != nil {
			t.Fatal(err)
		}
		_, err = b.Console(t.Context(), page.ConsoleOptions{})
		advised := errors.Is(err, page.ErrUnsupported) && strings.Contains(err.Error(), "bidi: true")
		if (asks && err != nil) || (!asks && !advised) {
			t.Errorf("with bidi: %t, Console: %v", asks, err)
		}
		if err := b.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}
