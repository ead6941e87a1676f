//go:build unix

package tunnelsuite

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
)

// A shop takes an order only with its own cookie, Host and Origin.
type shop struct {
	*httptest.Server
	requests, orders atomic.Int32
}

func newShop(t *testing.T) *shop {
	s := new(shop)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		self := "http://" + s.Listener.Addr().String()
		_, noCookie := r.Cookie("cart")
		w.Header().Set("Content-Type", "text/html")
		switch {
		case r.URL.Path == "/done":
			fmt.Fprint(w, "<title>Done</title><h1>Thank you</h1>")
		case r.Method != http.MethodPost:
			http.SetCookie(w, &http.Cookie{Name: "cart", Value: "lamp"})
			fmt.Fprintf(w, `<meta name="viewport" content="width=device-width"><title>Shop</title><form method="post" action="%s/order"><button>Pay</button></form>`, self)
		case noCookie != nil || "http://"+r.Host != self || r.Header.Get("Origin") != self:
			t.Errorf("the order came to %s with %v", r.Host, r.Header)
		default:
			s.orders.Add(1)
			http.Redirect(w, r, self+"/done", http.StatusSeeOther)
		}
	}))
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *shop) order(t *testing.T, b *browser.Browser) {
	t.Helper()
	_, err := b.Navigate(t.Context(), s.URL)
	must(t, err)
	must(t, b.Click(t.Context(), page.Role("button", "Pay")))
	_, err = b.Wait(t.Context(), page.CSS("h1"), page.HasText("Thank you"))
	must(t, err)
	if got := b.State().URL; got != s.URL+"/done" || s.orders.Load() != 1 {
		t.Errorf("the test is told %s, after %d orders", got, s.orders.Load())
	}
}

func eachPhone(t *testing.T, test func(*testing.T, browsertest.Engine)) {
	engines := []browsertest.Engine{browsertest.Chromium}
	if testenv.All() {
		engines = append(engines, browsertest.AppiumIOS)
	}
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) { test(t, engine) })
	}
}

func TestOneVariableMovesATestToAPhone(t *testing.T) {
	eachPhone(t, func(t *testing.T, engine browsertest.Engine) {
		c := newCloud(t, browserStack, engine)
		t.Setenv("HORIZON_BROWSER_ROOT", c.root)
		t.Setenv("HORIZON_BROWSER_TARGET", "phone")
		b := sessiontest.Open(t, "")
		newShop(t).order(t, b)
		c.started(1)

		// Only what the test opens is exposed, and a page can open nothing else.
		private := newShop(t)
		_, err := b.Evaluate(t.Context(), fmt.Sprintf("void setTimeout(() => location.href = %q, 100)", private.URL))
		must(t, err)
		_, err = b.Wait(t.Context(), page.CSS("body"), page.HasText("gateway refused"))
		must(t, errors.Join(err, b.Reload(t.Context())))
		if private.requests.Load() > 0 {
			t.Error("a page reached a server that the test never opened")
		}
	})
}

func TestARouteOrALoginMayComeBeforeItsPage(t *testing.T) {
	t.Parallel()
	app, api := newStaging(t)
	b := sessiontest.Open(t, "phone", browser.Options{Root: newCloud(t, sauceLabs, browsertest.Chromium).root})
	must(t, b.SetBasicAuth(t.Context(), page.BasicAuth{Origin: app.URL, Username: "ada", Password: credentials.NewSecret(stagingPassword)}))
	must(t, b.Route(t.Context(), api.URL+"/cart", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "mock") })))
	_, err := b.Navigate(t.Context(), app.URL)
	must(t, err)
	if got, err := b.Evaluate(t.Context(), `fetch(api + "/cart").then((r) => r.text())`); err != nil || string(got) != `"mock"` {
		t.Errorf("the page got %s: %v", got, err)
	}
}

func TestParallelTestsShareOneTunnel(t *testing.T) {
	t.Parallel()
	c := newCloud(t, sauceLabs, "")
	t.Run("open", func(t *testing.T) {
		for range 3 {
			sessiontest.Open(t, "phone", browser.Options{Root: c.root})
		}
	})
	if p := c.started(1)[0]; !p.signedOff || p.liveAtSignOff > 0 {
		t.Errorf("after the tests, the tunnel is %+v", p)
	}

	// Tests of public sites go on working with a starter's tunnel that was never installed.
	must(t, os.Remove(c.installed()))
	sessiontest.Open(t, "phone", browser.Options{Root: c.root})
	c.started(1)
}

func TestAPlanReachesWhatItsCommandExposes(t *testing.T) {
	t.Parallel()
	c := newCloud(t, sauceLabs, browsertest.Chromium)
	exposed, private := newShop(t), newShop(t)
	const panel = `"panel_id": {"$ref": "list#/panels/0/panel_id"}`
	must(t, os.WriteFile(filepath.Join(c.root, "plan.json"), fmt.Appendf(nil, `{"version": 1, "steps": [
		{"id": "list", "tool": "browser_list"},
		{"id": "open", "tool": "browser_navigate", "arguments": {%[1]s, "url": %[2]q}},
		{"id": "pay", "tool": "browser_act", "arguments": {%[1]s, "action": "click", "role": "button"}},
		{"id": "paid", "tool": "browser_wait", "arguments": {%[1]s, "selector": "h1"}},
		{"id": "other", "tool": "browser_navigate", "arguments": {%[1]s, "url": %[3]q}}]}`, panel, exposed.URL, private.URL), 0o600))
	output, err := c.command("run", "plan.json", "--target", "phone", "--expose", exposed.URL).CombinedOutput()
	if err == nil || exposed.orders.Load() != 1 || private.requests.Load() > 0 || !strings.Contains(string(output), "expose the origin with --expose") {
		t.Errorf("%d orders, and %d requests to what only a tool named; %v: %s", exposed.orders.Load(), private.requests.Load(), err, output)
	}
	if !c.started(1)[0].signedOff {
		t.Error("the command ended before its tunnel")
	}
}

func TestFlowsReachTheServerThatTheyOpen(t *testing.T) {
	t.Parallel()
	c, site := newCloud(t, sauceLabs, browsertest.Chromium), newShop(t)
	flow := filepath.Join(t.TempDir(), "order.yaml")
	must(t, os.WriteFile(flow, []byte("vars: {base: none}\nsteps:\n  - open: ${base}/\n  - click: Pay\n  - expect: {selector: h1, text: Thank you}\n"), 0o600))
	sessiontest.Flows(t, flow, sessiontest.FlowOptions{Targets: []string{"phone"}, Vars: map[string]string{"base": site.URL}, Browser: browser.Options{Root: c.root}})
	if site.orders.Load() != 1 {
		t.Errorf("%d orders", site.orders.Load())
	}
}

func TestWithoutATunnelLoopbackSaysHowToGetOne(t *testing.T) {
	t.Parallel()
	eachPhone(t, func(t *testing.T, engine browsertest.Engine) {
		c := newCloud(t, browserStack, engine)
		c.change(func(p *remote.Provider) { p.Tunnel = remote.Tunnel{} })
		site := newShop(t)
		_, err := sessiontest.Open(t, "phone", browser.Options{Root: c.root, Expose: []string{site.URL}}).Navigate(t.Context(), site.URL)
		if !errors.Is(err, page.ErrNavigationFailed) || !strings.Contains(err.Error(), "tunnel: {kind: managed}") || site.requests.Load() > 0 {
			t.Errorf("the site got %d requests: %v", site.requests.Load(), err)
		}
		c.started(0)
	})
}

func TestDoctorTriesTheTunnel(t *testing.T) {
	if !testenv.All() {
		t.Skip("package devicecheck tries a tunnel of kind lan")
	}
	eachPhone(t, func(t *testing.T, engine browsertest.Engine) {
		output, _ := newCloud(t, sauceLabs, engine).command("doctor", "--device", "phone").CombinedOutput() // Other checks may fail.
		if len(regexp.MustCompile(`(?m)^ok +tunnel`).FindAll(output, -1)) != 2 {
			t.Errorf("%s", output)
		}
	})
}
