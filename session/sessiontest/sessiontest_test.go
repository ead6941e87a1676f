package sessiontest_test

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// startCloud simulates a provider with one slot and the targets a and b, whose devices are real Chromiums.
func startCloud(t *testing.T) (*providersim.Cloud, browser.Options) {
	return startCloudOf(t, providersim.SauceLabs)
}

func startCloudOf(t *testing.T, provider func(providersim.Options) *providersim.Cloud) (*providersim.Cloud, browser.Options) {
	devices := browsertest.Hub(t, browsertest.Android, webdrivertest.Options{PlainHTTP: true})
	cloud := provider(providersim.Options{Hub: webdrivertest.Options{PlainHTTP: true, Upstream: devices.URL}})
	t.Cleanup(cloud.Close)
	phone := remote.Target{Provider: "cloud", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: "any", Model: "Google Pixel 9"}}
	return cloud, browser.Options{Root: t.TempDir(), Config: &remote.Config{
		Providers: map[string]remote.Provider{"cloud": cloud.Provider()},
		Targets:   map[string]remote.Target{"a": phone, "b": phone},
	}}
}

func marks(cloud *providersim.Cloud) string {
	var all []string
	for _, s := range cloud.Hub.Sessions() {
		all = append(all, fmt.Sprint(cloud.Mark(s.ID).Status, " live=", s.Live()))
	}
	return strings.Join(all, ", ")
}

// failing is a test that has failed, without failing the real one.
type failing struct {
	testing.TB
	cleanups []func()
}

func (f *failing) Failed() bool           { return true }
func (f *failing) Cleanup(cleanup func()) { f.cleanups = append(f.cleanups, cleanup) }
func (f *failing) end() {
	for _, cleanup := range slices.Backward(f.cleanups) {
		cleanup()
	}
}

func evaluate(t *testing.T, b *browser.Browser, expression string) string {
	t.Helper()
	value, err := b.Evaluate(t.Context(), expression)
	if err != nil {
		t.Fatal(err)
	}
	return string(value)
}

func TestAFailureKeepsEvidenceAndMarksTheDashboard(t *testing.T) {
	cloud, opts := startCloudOf(t, providersim.BrowserStack)
	shop := fixture.Start()
	defer shop.Close()
	opts.URL = shop.URL + "/shop/"
	t.Setenv("HORIZON_BROWSER_TARGET", "a")
	test := &logged{failing: failing{TB: t}, name: t.Name(), failed: true}
	_, _ = sessiontest.Open(test, "", opts).Evaluate(t.Context(), "alert('in the way')")
	test.end()

	dirs, _ := filepath.Glob(filepath.Join(opts.Root, "test-evidence", t.Name()+"-*"))
	if len(dirs) != 1 || marks(cloud) != "failed live=false" {
		t.Fatalf("evidence in %v; sessions: %s", dirs, marks(cloud))
	}
	outline, _ := os.ReadFile(filepath.Join(dirs[0], "outline.txt"))
	screenshot, _ := os.ReadFile(filepath.Join(dirs[0], "screenshot.png"))
	if _, err := png.Decode(strings.NewReader(string(screenshot))); err != nil || !strings.Contains(string(outline), "Desk lamp") {
		t.Errorf("%v; outline: %s", err, outline)
	}
	dashboard := cloud.URL + "/dashboard/" + cloud.Hub.Sessions()[0].ID
	wantParts(t, test.output, dashboard, `A dialog was open: "in the way"`)
	wantParts(t, readText(t, filepath.Join(dirs[0], "report.html")), dashboard+`">Video and logs`)
}

// unfinished is a test whose clean-ups and fatal error the real one can watch.
type unfinished struct{ failing }

func (*unfinished) Failed() bool                      { return false }
func (*unfinished) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// run calls test and then the clean-ups as the testing package does, and returns what it panicked with.
func (u *unfinished) run(test func()) (panicked any) {
	defer func() { panicked = recover() }()
	defer u.end()
	test()
	return nil
}

func TestAPanicIsAFailureAndLeavesNoDevice(t *testing.T) {
	cloud, opts := startCloud(t)
	pool := sessiontest.Pool{Options: opts}
	defer pool.Close()
	test := &unfinished{failing{TB: t}}
	panicked := test.run(func() {
		pool.Open(test, "a")
		pool.Open(test, "a")
	})
	if !strings.Contains(fmt.Sprint(panicked), "would wait for ever") || marks(cloud) != "failed live=false" {
		t.Errorf("a second Open gave %v; sessions: %s", panicked, marks(cloud))
	}
}

func TestEachQueuesForTheQuota(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	defer hub.Close()
	opts := browser.Options{Config: hubconfig.For(hub, 1), TLS: hub.TLSConfig(), Root: t.TempDir()}
	ran := make(chan string, 3)
	t.Run("matrix", func(t *testing.T) {
		sessiontest.Each(t, slices.Repeat([]string{hubconfig.Target}, 3), func(t *testing.T, _ *browser.Browser) { ran <- t.Name() }, opts)
	})
	if len(ran) != 3 || hub.PeakSessions() != 1 || len(hub.LiveSessions()) != 0 {
		t.Errorf("%d tests ran, on %d devices at once, and left %d", len(ran), hub.PeakSessions(), len(hub.LiveSessions()))
	}
}

func TestTwentyTestsPayForOneDevice(t *testing.T) {
	cloud, opts := startCloud(t)
	shop := fixture.Start()
	defer shop.Close()
	opts.URL = shop.URL + "/shop/"
	pool := sessiontest.Pool{Options: opts}
	defer pool.Close()
	const state = `[document.cookie, localStorage.a, sessionStorage.a, (await indexedDB.databases()).length,
		(await caches.keys()).length, screen.height > screen.width].join()`
	for i := range 20 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b := pool.Open(t, "a")
			tabs, err := b.Tabs(t.Context())
			if got := evaluate(t, b, state); got != `",,,0,0,true"` || len(tabs) != 1 {
				t.Fatalf("an earlier test left %s and %d tabs, %v", got, len(tabs), err)
			}
			switch i {
			case 0:
				evaluate(t, b, `(document.cookie = localStorage.a = sessionStorage.a = "a=1", indexedDB.open("a"), void await caches.open("a"))`)
			case 1:
				evaluate(t, b, `void open("/todos/")`)
			case 2:
				if _, err := b.Rotate(t.Context(), page.Landscape); err != nil {
					t.Fatal(err)
				}
			case 3:
				_, _ = b.Evaluate(t.Context(), `alert("left open")`)
			}
		})
	}
	if got := marks(cloud); got != " live=true" {
		t.Errorf("after twenty tests: %s", got)
	}

	test := &failing{TB: t}
	pool.Open(test, "a")
	test.end()
	t.Run("after a failure", func(t *testing.T) { pool.Open(t, "a") })
	t.Run("another target, which needs the warm device's slot", func(t *testing.T) { pool.Open(t, "b") })
	if err := pool.Close(); err != nil || marks(cloud) != "failed live=false, passed live=false, passed live=false" {
		t.Errorf("%v; sessions: %s", err, marks(cloud))
	}
}
