package sessiontest_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func onHub(t *testing.T, hub *webdrivertest.Hub, quota int) browser.Options {
	return browser.Options{Config: hubconfig.For(hub, quota), TLS: hub.TLSConfig(), Root: t.TempDir()}
}

// together runs n tests at once, whatever -parallel says.
func together(t *testing.T, n int, test func(*testing.T)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { t.Run(fmt.Sprint(i), test) })
	}
	wg.Wait()
}

func TestAPoolUsesAsManyDevicesAsSizeAndQuotaAllow(t *testing.T) {
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{})
	for _, c := range []struct{ size, quota, want int }{{2, 3, 2}, {3, 1, 1}} {
		before := len(hub.Sessions())
		pool := sessiontest.Pool{Options: onHub(t, hub, c.quota), Size: c.size}
		// The first tests end only once each of them has a device.
		var holding sync.WaitGroup
		holding.Add(c.want)
		first := make(chan struct{}, c.want)
		together(t, 5, func(t *testing.T) {
			pool.Open(t, hubconfig.Target)
			select {
			case first <- struct{}{}:
				holding.Done()
				holding.Wait()
			default:
			}
		})
		if err := pool.Close(); err != nil || len(hub.Sessions())-before != c.want || len(hub.LiveSessions()) != 0 {
			t.Errorf("%+v: %d allocations, %d left, %v", c, len(hub.Sessions())-before, len(hub.LiveSessions()), err)
		}
	}
}

func TestWarmAllocatesBeforeATestAsks(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	defer hub.Close()
	pool := sessiontest.Pool{Options: onHub(t, hub, 2), Size: 3}
	pool.Warm(hubconfig.Target)
	if err := pool.Close(); err != nil || len(hub.Sessions()) != 2 || len(hub.LiveSessions()) != 0 {
		t.Fatalf("with no test: %d allocations, %d left, %v", len(hub.Sessions()), len(hub.LiveSessions()), err)
	}

	pool = sessiontest.Pool{Options: onHub(t, hub, 2)}
	pool.Warm(hubconfig.Target, "tablet")
	t.Run("each", func(t *testing.T) { pool.Each(t, []string{hubconfig.Target}, func(*testing.T, *browser.Browser) {}) })
	test := &unfinished{failing{TB: t}}
	fatal := test.run(func() { pool.Open(test, "tablet") })
	if err := pool.Close(); err != nil || len(hub.Sessions()) != 3 || len(hub.LiveSessions()) != 0 || !strings.Contains(fmt.Sprint(fatal), "tablet") {
		t.Errorf("%d allocations, %d left, %v; the unknown target gave %v", len(hub.Sessions()), len(hub.LiveSessions()), err, fatal)
	}
}

func TestAConfiguredTargetMayBeNamedLocal(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	defer hub.Close()
	opts := onHub(t, hub, 1)
	opts.Config.Targets["local"] = opts.Config.Targets[hubconfig.Target]
	t.Run("open", func(t *testing.T) {
		if sessiontest.Open(t, "local", opts).Session() == nil {
			t.Error("got a local browser")
		}
	})
}

func TestALocalPoolForgetsEventsAndSignsInAgain(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><a download=a.txt href="data:,a">Get</a><script>console.log("loaded")</script>`)
	}))
	defer site.Close()
	t.Setenv("HORIZON_BROWSER_TARGET", "local")
	opts := browser.Options{Root: t.TempDir(), URL: site.URL, Local: launch.Options{Args: []string{browsertest.LoopbackOnly}}}
	t.Run("sign in", func(t *testing.T) {
		b := sessiontest.Open(t, "", opts)
		evaluate(t, b, `document.cookie = localStorage.user = "user=ada"`)
		var err error
		if opts.Storage, err = b.SaveStorage(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	pool := sessiontest.Pool{Options: opts}
	defer pool.Close()
	var used []*browser.Browser
	for range 2 {
		t.Run("test", func(t *testing.T) {
			b, ctx := pool.Open(t, ""), t.Context()
			used = append(used, b)
			log, err := b.Console(ctx, page.ConsoleOptions{})
			for _, message := range log.Messages {
				if message.Text != "loaded" || log.Dropped != 0 {
					t.Errorf("the console has %+v", log)
				}
			}
			_, captureErr := b.CaptureStatus(ctx)
			downloads, _ := b.Downloads(ctx)
			state := evaluate(t, b, `[document.cookie, localStorage.user, matchMedia("(prefers-color-scheme: dark)").matches].join()`)
			if err != nil || len(log.Messages) == 0 || !errors.Is(captureErr, page.ErrNoCapture) || len(downloads) != 0 || state != `"user=ada,user=ada,false"` {
				t.Fatalf("found %s, capture %v, downloads %v, console %v, %v", state, captureErr, downloads, log, err)
			}

			evaluate(t, b, `(document.cookie = localStorage.user = "user=eve", setInterval(() => console.log("leak"), 5))`)
			capture, captureErr := b.StartCapture(ctx, page.CaptureOptions{IncludeHTTP: true})
			defer os.Remove(capture.Path)
			file, err := b.Download(ctx, page.Role("link", "Get"))
			if err := errors.Join(err, captureErr, b.SetSurroundings(ctx, page.Surroundings{ColorScheme: "dark"})); err != nil || file.FileName != "a.txt" {
				t.Fatalf("downloaded %+v, %v", file, err)
			}
		})
	}
	if len(used) != 2 || used[0] != used[1] {
		t.Error("the browser was not reused")
	}
}
