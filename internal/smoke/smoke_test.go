// Package smoke checks a real device of the user's own account: `make smoke TARGET=ios_phone`.
package smoke

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"os"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestOwnDevice(t *testing.T) {
	target := os.Getenv("HORIZON_BROWSER_SMOKE_TARGET")
	if target == "" {
		t.Skip("this test is billed; run it with `make smoke TARGET=name`")
	}
	check(t, target, browser.Options{ConfigFile: os.Getenv("HORIZON_BROWSER_SMOKE_CONFIG")})
}

// TestSimulatedDevice makes sure that the check works before anyone pays for it.
func TestSimulatedDevice(t *testing.T) {
	if os.Getenv("HORIZON_BROWSER_SMOKE_TARGET") != "" {
		t.Skip("a simulator's results must not be taken for the real device's")
	}
	browsertest.Require(t, launch.Chromium)
	driver, err := launch.StartDriver(t.Context(), launch.Options{Backend: launch.Chromium, Args: []string{browsertest.LoopbackOnly}})
	if err != nil {
		t.Fatal(err)
	}
	defer driver.Close()
	cloud := providersim.BrowserStack(providersim.Options{RecordLag: 1, Hub: webdrivertest.Options{
		Upstream: driver.URL, UpstreamCapabilities: driver.Capabilities, Phone: webdrivertest.IOS,
	}})
	defer cloud.Close()

	check(t, "phone", browser.Options{Root: t.TempDir(), TLS: cloud.Hub.TLSConfig(), Config: &remote.Config{
		Providers: map[string]remote.Provider{"cloud": cloud.Provider()},
		Targets: map[string]remote.Target{"phone": {
			Provider: "cloud", BrowserName: "safari", PlatformName: "iOS", Device: remote.Device{Model: "iPhone 16", OSVersion: "18"},
		}},
	}})
	if billed := cloud.Hub.Sessions(); len(billed) != 1 || !billed[0].Deleted || cloud.Mark(billed[0].ID).Status != "passed" {
		t.Errorf("the cloud has the sessions %+v", billed)
	}
}

// writeForm builds the page in place, so that the phone needs to reach no server.
const writeForm = `(() => {
  document.head.innerHTML = '<meta name="viewport" content="width=device-width, initial-scale=1">';
  document.body.innerHTML = '<label>Name <input></label> <button>Greet</button> <p id="greeting">Nobody yet</p>';
  let clicks = 0;
  document.querySelector('button').onclick = () => {
    document.querySelector('#greeting').textContent = 'Click ' + ++clicks + ' greets ' + document.querySelector('input').value;
  };
})()`

func check(t *testing.T, target string, opts browser.Options) {
	ctx, start := t.Context(), time.Now()
	opts.URL, opts.Session.Name = "about:blank", "smoke test"
	b, err := browser.Open(ctx, target, opts)
	if err != nil {
		t.Fatalf("allocation: %v\n%s", err, session.ProviderNote(err))
	}
	defer b.Close(context.WithoutCancel(ctx))
	t.Logf("allocated in %s: %s", time.Since(start).Round(time.Second), b.Session().Identity())

	t.Run("identity", func(t *testing.T) {
		// Open has compared the identity with the target; what remains is whether it told anything.
		switch identity := b.Session().Identity(); {
		case identity.Hardware == remote.HardwareUnknown:
			t.Skip("the target accepts unverified hardware, and the provider gave no evidence")
		case identity.Model == "" || identity.OSVersion == "":
			t.Error("the evidence lacks the model or the OS version, so they were not compared; for a trusted device, add them to the map")
		}
	})
	t.Run("input", func(t *testing.T) {
		_, err := b.Evaluate(ctx, writeForm)
		must(t, err)
		must(t, b.Fill(ctx, page.Role("textbox", "Name"), "Ada"))
		must(t, b.Click(ctx, page.Role("button", "Greet")))
		_, err = b.Wait(ctx, page.CSS("#greeting"), page.HasText("Click 1 greets Ada"))
		must(t, err)
	})
	t.Run("screenshot", func(t *testing.T) {
		frame, err := b.Screenshot(ctx)
		must(t, err)
		_, err = png.Decode(bytes.NewReader(frame.PNG))
		must(t, err)
		t.Logf("%d by %d pixels", frame.Width, frame.Height)
		if frame.WholeScreen {
			t.Error("the page was not found in the picture, so taps on the live view will be refused")
		}
	})
	t.Run("rotation", func(t *testing.T) {
		for _, orientation := range []page.Orientation{page.Landscape, page.Portrait} {
			rotation, err := b.Rotate(ctx, orientation)
			must(t, err)
			t.Logf("%s: viewport %v", rotation.Applied, rotation.Viewport)
		}
	})
	t.Run("mark", func(sub *testing.T) {
		err := b.Session().Mark(ctx, !t.Failed(), "smoke test")
		if errors.Is(err, remote.ErrNoAPI) {
			sub.Skip(err)
		}
		must(sub, err)
	})
	t.Run("release", func(t *testing.T) {
		must(t, b.Close(ctx))
		state := b.Session().State()
		if _, err := b.Session().Artifacts(ctx); state != session.StateReleased && !errors.Is(err, remote.ErrNoAPI) {
			t.Errorf("the state is %s: the provider keeps a record of the session, which did not show it as ended", state)
		} else if state != session.StateReleased {
			t.Skipf("the state is %s: the hub acknowledged the release, and the provider has no record to confirm it", state)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
