package browser_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func optionsFor(t *testing.T, hub *webdrivertest.Hub) browser.Options {
	return browser.Options{Config: hubconfig.For(hub, 1), TLS: hub.TLSConfig(), Root: t.TempDir()}
}

func startShop(t *testing.T) (shop *fixture.Server, url string) {
	shop = fixture.Start()
	t.Cleanup(shop.Close)
	return shop, shop.URL + "/shop/"
}

func TestACheckoutThroughAnAuthenticatedHub(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.ChromiumPhone, webdrivertest.Options{Token: "token"})
	shop, url := startShop(t)
	root := t.TempDir()
	config := fmt.Sprintf(`browser:
  remote:
    providers:
      cloud:
        endpoint: %s
        authentication: { kind: bearer, token_ref: token }
        credential_bindings: { token: { store: environment, slot: CLOUD_TOKEN } }
    targets:
      phone: { provider: cloud, browser_name: chrome, platform_name: linux, device: { kind: any } }
`, hub.URL)
	if err := os.WriteFile(filepath.Join(root, "config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	opts := browser.Options{Root: root, TLS: hub.TLSConfig(), URL: url}
	if _, err := browser.Open(t.Context(), "phone", opts); !errors.Is(err, credentials.ErrMissing) || hub.Count("") != 0 {
		t.Fatalf("without the credential: %v, after %d requests", err, hub.Count(""))
	}

	t.Setenv("CLOUD_TOKEN", "token")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b, err := browser.Open(ctx, "phone", opts)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(
		b.Click(ctx, page.Role("button", "Add Desk lamp to cart")),
		b.Click(ctx, page.Role("link", "Checkout")),
		b.Fill(ctx, page.Role("textbox", "Name"), "Ada"),
		b.Fill(ctx, page.Role("textbox", "Email"), "ada@example.test"),
		b.Fill(ctx, page.Role("textbox", "Address"), "1 Main St"),
		b.Select(ctx, page.Role("combobox", "Country"), "Norway"),
		b.Check(ctx, page.Name("Accept the terms")),
		b.Click(ctx, page.Role("button", "Pay")),
	)
	if _, waitErr := b.Wait(ctx, page.CSS("#receipt")); err != nil || waitErr != nil || len(shop.Orders()) != 1 {
		t.Errorf("%v, %v; orders: %v", err, waitErr, shop.Orders())
	}

	cancel() // as Ctrl-C would
	if err := errors.Join(b.Close(ctx), b.Close(ctx)); err != nil || hub.Count("DELETE /session/*") != 1 || b.Err() == nil {
		t.Errorf("Close gave %v after %d deletes", err, hub.Count("DELETE /session/*"))
	}
}

func TestALocalBrowserNeedsNoConfiguration(t *testing.T) {
	browsertest.Require(t, launch.Firefox)
	_, url := startShop(t)
	b, err := browser.Open(t.Context(), "", browser.Options{URL: url, ConfigFile: "absent.yaml", Local: launch.Options{Backend: launch.Firefox}})
	if err != nil {
		t.Fatal(err)
	}
	first, err := b.FirstPage()
	if err != nil || !first.Completed || b.Backend() != launch.Firefox || b.Session() != nil || !b.CaptureSupport().Supported {
		t.Errorf("%+v, %v on %s", first, err, b.Backend())
	}
	if err := b.Close(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAFirstPageThatFails(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Android, webdrivertest.Options{})
	shop, url := startShop(t)
	shop.Close()
	opts := optionsFor(t, hub)
	opts.URL = url
	if _, err := browser.Open(t.Context(), hubconfig.Target, opts); !errors.Is(err, page.ErrNavigationFailed) || len(hub.LiveSessions()) != 0 {
		t.Errorf("Open gave %v and left %d devices", err, len(hub.LiveSessions()))
	}

	opts.KeepOnFailedURL = true
	b, err := browser.Open(t.Context(), hubconfig.Target, opts)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.FirstPage(); !errors.Is(err, page.ErrNavigationFailed) || b.Close(t.Context()) != nil {
		t.Errorf("the kept browser's first page gave %v", err)
	}

	opts.Session.Orientation = remote.Landscape
	if _, err := browser.Open(t.Context(), hubconfig.Target, opts); !errors.Is(err, page.ErrOrientationUnverified) || len(hub.LiveSessions()) != 0 {
		t.Errorf("with an orientation, Open gave %v and left %d devices", err, len(hub.LiveSessions()))
	}
}

// careless drops the orientation, as a provider that ignores it would.
type careless struct{ remote.Adapter }

func (c careless) Capabilities(r remote.Request) (webdriver.Capabilities, error) {
	r.Target.Orientation = ""
	return c.Adapter.Capabilities(r)
}

func TestTheStartOrientationIsChecked(t *testing.T) {
	_, url := startShop(t)
	for _, engine := range []browsertest.Engine{browsertest.IOS, browsertest.Android} {
		hub := browsertest.Hub(t, engine, webdrivertest.Options{})
		opts := optionsFor(t, hub)
		opts.Session.Orientation = remote.Landscape
		for _, opts.URL = range []string{"", url} {
			b, err := browser.Open(t.Context(), hubconfig.Target, opts)
			if err != nil {
				t.Fatalf("%s on %q: %v", engine, opts.URL, err)
			}
			if got := b.State().Orientation; got != page.Landscape || b.Close(t.Context()) != nil {
				t.Errorf("%s on %q is %q", engine, opts.URL, got)
			}
		}
		if engine == browsertest.Android {
			opts.Adapters = []remote.Adapter{careless{remote.Generic()}}
			if _, err := browser.Open(t.Context(), hubconfig.Target, opts); !errors.Is(err, page.ErrOrientationMismatch) || len(hub.LiveSessions()) != 0 {
				t.Errorf("a device that started upright gave %v and left %d devices", err, len(hub.LiveSessions()))
			}
		}
	}
}

func TestBadInputAllocatesNothing(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	defer hub.Close()
	for want, open := range map[error]func(*browser.Options) string{
		remote.ErrTargetUnknown:        func(*browser.Options) string { return "tablet" },
		page.ErrInvalidInput:           func(o *browser.Options) string { o.URL = "javascript:1"; return hubconfig.Target },
		remote.ErrConfigInvalid:        func(o *browser.Options) string { o.Config, o.ConfigFile = nil, "absent.yaml"; return hubconfig.Target },
		page.ErrOrientationUnsupported: func(o *browser.Options) string { o.Session.Orientation = remote.Portrait; return "" },
	} {
		opts := optionsFor(t, hub)
		target := open(&opts)
		if _, err := browser.Open(t.Context(), target, opts); !errors.Is(err, want) || hub.Count("") != 0 {
			t.Errorf("got %v after %d requests, want %v", err, hub.Count(""), want)
		}
	}
}
