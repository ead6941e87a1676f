package sessiontest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/session/visual"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const cartPage = `<!doctype html><meta name=viewport content="width=device-width"><title>Cart</title>
<style>
	@keyframes spin { to { transform: rotate(1turn) } }
	body { font: 14px sans-serif; margin: 20px }
	#spinner { width: 24px; height: 24px; border: 4px solid #ddd; border-top-color: #06c; border-radius: 50%; animation: spin .9s linear infinite }
	button { position: relative }
</style>
<h1>Cart</h1><p id=total>Total: $16</p><p><label>Coupon <input></label></p><div id=spinner></div><p id=clock></p><button id=pay>Pay</button>
<p><svg height=40><circle id=disc cx=20 cy=20 r=15 /></svg></p>
<script>setInterval(() => clock.textContent = Date.now(), 50); clock.textContent = "now"</script>`

// onEngine returns the options of a browser whose target, "phone", is that engine.
func onEngine(t *testing.T, engine browsertest.Engine) browser.Options {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(cartPage)) }))
	t.Cleanup(site.Close)
	config := hubconfig.For(browsertest.Hub(t, engine, webdrivertest.Options{PlainHTTP: true}), 1)
	target := config.Targets[hubconfig.Target]
	switch engine {
	case browsertest.AppiumIOS:
		target.BrowserName, target.PlatformName = "safari", "iOS"
	case browsertest.Firefox:
		target.BrowserName = "firefox"
	}
	config.Targets[hubconfig.Target] = target
	return browser.Options{Root: t.TempDir(), Config: config, URL: site.URL}
}

func TestMatchScreenshot(t *testing.T) {
	engines, rounds := []browsertest.Engine{browsertest.Chromium}, 3
	if testenv.All() {
		engines, rounds = append(engines, browsertest.ChromiumPhone, browsertest.Firefox, browsertest.AppiumIOS), 100
	}
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			opts := onEngine(t, engine)
			t.Chdir(t.TempDir())
			t.Setenv("HORIZON_BROWSER_UPDATE_SCREENSHOTS", "")
			test := &failing{TB: t}
			defer test.end()
			b := sessiontest.Open(test, hubconfig.Target, opts)
			if err := b.Fill(t.Context(), page.Name("Coupon"), "SPRING"); err != nil {
				t.Fatal(err)
			}
			look := sessiontest.ScreenshotOptions{Mask: []page.Target{page.CSS("#clock")}, Timeout: time.Millisecond}
			fails := func(look sessiontest.ScreenshotOptions, words ...string) {
				t.Helper()
				fatal := &unfinished{failing{TB: t}}
				message := fmt.Sprint(fatal.run(func() { sessiontest.MatchScreenshot(fatal, b, "cart", look) }))
				for _, word := range words {
					if !strings.Contains(message, word) {
						t.Errorf("missing %q in: %s", word, message)
					}
				}
			}
			fails(look, "has no baseline", "HORIZON_BROWSER_UPDATE_SCREENSHOTS=1")

			t.Setenv("HORIZON_BROWSER_UPDATE_SCREENSHOTS", "1")
			sessiontest.MatchScreenshot(t, b, "cart", look)
			t.Setenv("HORIZON_BROWSER_UPDATE_SCREENSHOTS", "0")
			orientation := map[bool]string{true: "portrait", false: "landscape"}[engine == browsertest.ChromiumPhone || engine == browsertest.AppiumIOS]
			accepted, err := os.ReadFile("testdata/screenshots/cart.phone." + orientation + ".png")
			if err != nil {
				t.Fatal(err)
			}

			// Each must pass on its first picture, or retries would hide a page that is not held still.
			baseline := visual.Baseline{Dir: "testdata/screenshots", Name: "cart"}
			for i := range rounds {
				if _, err := baseline.Match(t.Context(), firstPicture(b, look.Mask)); err != nil {
					t.Fatalf("comparison %d: %v", i+1, err)
				}
			}
			evaluate(t, b, `disc.setAttribute("cx", 20 + .25 / devicePixelRatio)`)
			sessiontest.MatchScreenshot(t, b, "cart", look)
			if smoothed, err := firstPicture(b, look.Mask)(t.Context()); err != nil || bytes.Equal(smoothed.PNG, accepted) {
				t.Errorf("a quarter of a pixel did not change the anti-aliasing: %v", err)
			}

			evaluate(t, b, `total.textContent = "Total: $18"`)
			fails(look, "does not match")
			evaluate(t, b, `total.textContent = "Total: $16", pay.style.left = "2px"`)
			tolerant := look
			tolerant.Tolerance.Pixels = 5000
			sessiontest.MatchScreenshot(t, b, "cart", tolerant)
			fails(look, "does not match", "pixels differ")

			test.end()
			test.cleanups = nil
			reports, _ := filepath.Glob(filepath.Join(opts.Root, "test-evidence", "*", "report.html"))
			if len(reports) != 1 {
				t.Fatalf("the reports are %v", reports)
			}
			report, _ := os.ReadFile(reports[0])
			for _, word := range []string{"compare screenshot", ">expected<", ">actual<", ">difference<"} {
				if !strings.Contains(string(report), word) {
					t.Errorf("the report lacks %q", word)
				}
			}
		})
	}
}

// firstPicture refuses to take a second.
func firstPicture(b *browser.Browser, mask []page.Target) func(context.Context) (visual.Shot, error) {
	taken := false
	return func(ctx context.Context) (visual.Shot, error) {
		if taken {
			return visual.Shot{}, errors.New("the first picture did not match")
		}
		taken = true
		frame, err := b.ScreenshotWith(ctx, page.ScreenshotOptions{Mask: mask})
		return visual.Shot{PNG: frame.PNG, Target: b.Label(), Orientation: string(frame.Orientation)}, err
	}
}
