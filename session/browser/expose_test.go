package browser_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

type opener func(t *testing.T, origins ...string) *page.Page

func openLocally(backend launch.Backend) opener {
	return func(t *testing.T, origins ...string) *page.Page {
		browsertest.Require(t, backend)
		opts := browser.Options{Expose: origins, FilesDir: t.TempDir(), Local: launch.Options{Backend: backend}}
		if backend == launch.Chromium {
			opts.Local.Args = []string{browsertest.LoopbackOnly}
		}
		b, err := browser.Open(t.Context(), "", opts)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { b.Close(context.Background()) })
		return b.Page
	}
}

// openAsPhone gives a remote page without BiDi, whose browser has the gateway where a tunnel or a lab's network would put it.
func openAsPhone(engine browsertest.Engine, platform string, mode gateway.Mode, caps webdriver.Capabilities) opener {
	return func(t *testing.T, origins ...string) *page.Page {
		g, err := gateway.Listen(gateway.Options{Mode: mode, Address: "127.0.0.1"})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(g.Close)
		exposed, err := g.NewSession(origins...)
		if err != nil {
			t.Fatal(err)
		}
		var session *webdriver.Session
		switch {
		case mode == gateway.LAN:
			session, _ = browsertest.OpenWith(t, engine, caps)
		case engine == browsertest.WebKit:
			session, _ = browsertest.OpenWith(t, engine, webdriver.Capabilities{"proxy": map[string]string{"proxyType": "manual", "httpProxy": g.Addr()}})
		default:
			session = browsertest.NewSession(t, browsertest.HubBehind(t, engine, g.Addr(), webdrivertest.Options{}), caps)
		}
		driver := struct {
			page.Driver
			gateway.Handle
		}{page.Direct(session), exposed.Handle()}
		return page.New(driver, page.Options{Remote: true, Platform: platform, Dir: t.TempDir(), DownloadDir: t.TempDir()})
	}
}

// TestExposed expects the same of a local browser and of a phone.
func TestExposed(t *testing.T) {
	openers := map[string]opener{"local": openLocally(launch.Chromium), "tunnel": openAsPhone(browsertest.Chromium, "", gateway.Proxy, nil)}
	if testenv.All() {
		openers["firefox"] = openLocally(launch.Firefox)
		openers["webkit"] = openAsPhone(browsertest.WebKit, "", gateway.Proxy, nil)
		openers["ios"] = openAsPhone(browsertest.AppiumIOS, "iOS", gateway.Proxy, nil)
		openers["android"] = openAsPhone(browsertest.AppiumAndroid, "Android", gateway.LAN, nil)
	}
	for name, open := range openers {
		t.Run(name, func(t *testing.T) {
			site := newExposedSite(t)
			p := open(t, site.origins()...)
			for _, part := range []struct {
				name string
				run  func(exposedRig)
			}{
				{"addresses", exposedRig.addresses}, {"cookies", exposedRig.cookies}, {"tls", exposedRig.tls}, {"capture", exposedRig.capture},
				{"routes", exposedRig.routes}, {"login", exposedRig.login}, {"console", exposedRig.console}, {"downloads", exposedRig.downloads},
			} {
				t.Run(part.name, func(t *testing.T) { part.run(exposedRig{t, t.Context(), p, site}) })
			}
		})
	}
}

type exposedRig struct {
	t   *testing.T
	ctx context.Context
	*page.Page
	*exposedSite
}

func (r exposedRig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r exposedRig) same(what string, got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r exposedRig) open(address string) page.Navigation {
	r.t.Helper()
	nav, err := r.Navigate(r.ctx, address, page.UntilDOMContentLoaded)
	r.ok(err)
	return nav
}

func (r exposedRig) wait(target page.Target, conditions ...page.Condition) {
	r.t.Helper()
	_, err := r.Wait(r.ctx, target, conditions...)
	r.ok(err)
}

// eval returns a string as it is, and anything else as JSON.
func (r exposedRig) eval(expression string) string {
	r.t.Helper()
	value, err := r.Evaluate(r.ctx, expression)
	r.ok(err)
	text := string(value)
	_ = json.Unmarshal(value, &text)
	return text
}

func (r exposedRig) fetch(address string) string {
	r.t.Helper()
	return r.eval(`fetch(` + address + `, {credentials: "include"}).then(async (r) => r.status + " " + await r.text(), (e) => e.name)`)
}

func (r exposedRig) addresses() {
	app := r.app.URL
	nav := r.open(app + "/start")
	r.same("navigation", []any{*nav.CommittedURL, nav.Redirected}, []any{app + "/home?from=start", true})
	r.same("Host", "http://"+r.last("/home").Host, app)
	r.same("location", r.eval("location.origin"), app)
	r.wait(page.CSS("#own"), page.HasText(app), page.HasURL(strings.TrimPrefix(app, "http://127.0.0.1")+"/home"), page.Not(page.HasURL(".test")))
	r.wait(page.CSS("a"), page.HasAttribute("href", app+"/next"))

	r.same("a second origin", r.eval(`fetch(api + "/data", {method: "POST", headers: {"content-type": "application/json"}, body: "1"}).then((r) => r.text())`), `{"items":3}`)
	r.same("its Origin", r.last("/data").Header.Get("Origin"), app)
	r.same("an event stream", r.eval(`new Promise((got) => { const s = new EventSource("/events"); s.onmessage = (e) => (s.close(), got(e.data)) })`), "first")

	if err := r.Fill(r.ctx, page.CSS("[name=pass]"), "s3cret-word", page.Secret(r.api.URL)); !errors.Is(err, page.ErrSecretOrigin) || !strings.Contains(err.Error(), "on "+app) {
		r.t.Errorf("another origin's secret: %v", err)
	}
	r.ok(r.Fill(r.ctx, page.CSS("[name=pass]"), "s3cret-word", page.Secret(app)))
	r.ok(r.Click(r.ctx, page.Role("button", "Send")))
	r.wait(page.CSS("h1"), page.HasURL(app+"/posted"))
	posted := r.last("/posted")
	r.same("the form", []string{posted.Form.Get("back"), posted.Form.Get("pass"), posted.Header.Get("Origin"), posted.Referer()},
		[]string{app + "/home", "s3cret-word", app, app + "/home?from=start"})
	tabs, err := r.Tabs(r.ctx)
	r.ok(err)
	r.same("the tab", tabs[0].URL, app+"/posted")
}

// sent returns the cookies that the page's next request to address carries.
func (r exposedRig) sent(address string) []string {
	r.t.Helper()
	r.fetch(fmt.Sprintf("%q", address+"/sent"))
	return slices.Sorted(strings.SplitSeq(r.last("/sent").Header.Get("Cookie"), "; "))
}

func (r exposedRig) cookies() {
	defer func() { r.ok(r.ClearCookies(r.ctx)) }()
	r.open(r.app.URL + "/home")
	r.fetch(`api + "/data"`)
	r.same("the API's cookie in the page", r.eval(`document.cookie.includes("csrf=7")`), "true")
	r.eval(`document.cookie = "flash=; path=/; max-age=0", document.cookie = "theme=dark; path=/", localStorage.back = location.href`)
	r.ok(r.SetCookie(r.ctx, webdriver.Cookie{Name: "ours", Value: "2", Domain: "127.0.0.1"}))
	r.ok(r.DeleteCookie(r.ctx, "csrf"))
	want := []string{"ours=2", "sid=1", "theme=dark"}
	r.same("sent to the API", r.sent(r.api.URL), want)
	cookies, err := r.Cookies(r.ctx)
	r.ok(err)
	for _, cookie := range cookies {
		r.same("the domain of "+cookie.Name, cookie.Domain, "127.0.0.1")
	}

	saved, err := r.SaveStorage(r.ctx)
	r.ok(err)
	path := r.t.TempDir() + "/login.json"
	r.ok(saved.WriteFile(path))
	if file, _ := os.ReadFile(path); strings.Contains(string(file), ".test") || !strings.Contains(string(file), r.app.URL+"/home") {
		r.t.Errorf("the file has a name of the gateway's: %s", file)
	}
	r.ok(r.ClearCookies(r.ctx))
	r.eval("localStorage.clear()")
	r.same("after clearing", r.sent(r.app.URL), []string{""})
	r.open("about:blank")
	_, err = r.LoadStorage(r.ctx, saved)
	r.ok(err)
	r.open(r.app.URL + "/other")
	r.same("after loading", r.sent(r.app.URL), want)
	r.same("the stored link", r.eval(`localStorage.back.startsWith(location.origin)`), "true")
}

func (r exposedRig) tls() {
	r.same("the address", *r.open(r.secure.URL + "/tls").CommittedURL, r.secure.URL+"/tls")
	r.same("document.cookie", r.eval("document.cookie"), "__Host-token=abc")
	r.ok(r.Click(r.ctx, page.Role("link", "Next")))
	r.wait(page.CSS("h1"), page.HasURL(r.secure.URL+"/tls-next"))
	next := r.last("/tls-next")
	r.same("the request", []any{next.TLS != nil, next.Header.Get("Cookie"), next.Referer()}, []any{true, "__Host-token=abc", r.secure.URL + "/tls"})
	r.ok(r.DeleteCookie(r.ctx, "__Host-token"))
	r.same("after deleting", r.eval("document.cookie"), "")
}

func (r exposedRig) capture() {
	r.open(r.app.URL + "/home")
	r.ok(r.ForgetEvents(r.ctx))
	r.fetch(`"/missing?token=1"`)
	r.fetch(`api + "/data"`)
	r.same("recent", r.recent(page.RequestOptions{}), []string{"GET " + r.app.URL + "/missing?<redacted> 404 failed", "GET " + r.api.URL + "/data 200"})
	r.same("failed", len(r.recent(page.RequestOptions{OnlyFailed: true, SoFar: true})), r.State().FailedRequests)

	_, err := r.StartCapture(r.ctx, page.CaptureOptions{IncludeHTTP: true, IncludeHTTPBodies: true, URLPatterns: []string{"/data", "/echo"}, MaxPayloadBytes: 16})
	r.ok(err)
	r.fetch(`api + "/data"`)
	r.eval(`(async () => {
		const socket = new WebSocket(location.origin.replace("http", "ws") + "/echo");
		const next = (type) => new Promise((got) => socket.addEventListener(type, got, {once: true}));
		await next("open");
		for (const data of ["ab".repeat(100000), new Uint8Array([0, 255])]) socket.send(data), await next("message");
		socket.close(), await next("close");
	})()`)
	_, err = r.WatchCapture(r.ctx, page.WatchOptions{Kinds: []string{"websocket_closed"}})
	r.ok(err)
	_, err = r.StopCapture(r.ctx)
	r.ok(err)
	batch, err := r.WatchCapture(r.ctx, page.WatchOptions{IncludePayload: true})
	r.ok(err)
	var records []string
	for _, record := range batch.Records {
		records = append(records, strings.TrimSpace(fmt.Sprint(record.Kind, " ", record.URL, " ", record.Payload)))
	}
	data, socket := " "+r.api.URL+"/data", " ws"+strings.TrimPrefix(r.app.URL, "http")+"/echo"
	r.same("records", records, []string{
		"capture_started", "http_request" + data, "http_response" + data, "http_completed" + data, "http_response_body" + data + ` {"items":3}`,
		"websocket_created" + socket, "websocket_opened" + socket,
		"websocket_frame_sent" + socket + " abababababababab", "websocket_frame_received" + socket + " abababababababab",
		"websocket_frame_sent" + socket + " AP8=", "websocket_frame_received" + socket + " AP8=", "websocket_closed" + socket, "capture_stopped",
	})

	path, err := r.ExportHAR(r.ctx)
	r.ok(err)
	var har struct {
		Log struct {
			Entries []struct {
				Request  struct{ URL string }
				Response struct {
					Status  int
					Content struct{ Text string }
				}
				Frames []struct{ Type string } `json:"_webSocketMessages"`
			}
		}
	}
	file, _ := os.ReadFile(path)
	r.ok(json.Unmarshal(file, &har))
	r.same("HAR", fmt.Sprint(har.Log.Entries), fmt.Sprintf(`[{{%s} {200 {{"items":3}}} []} {{%s} {101 {}} [{send} {receive} {send} {receive}]}]`, data[1:], socket[1:]))
}

func (r exposedRig) recent(opts page.RequestOptions) (lines []string) {
	r.t.Helper()
	requests, err := r.RecentRequests(r.ctx, opts)
	r.ok(err)
	for _, q := range requests {
		lines = append(lines, fmt.Sprint(q.Method, " ", q.URL, " ", q.Status, map[bool]string{true: " failed"}[q.Failed], map[bool]string{true: " mocked"}[q.Mocked]))
	}
	return lines
}

func (r exposedRig) routes() {
	r.open(r.app.URL + "/home")
	r.ok(r.ForgetEvents(r.ctx))
	r.ok(r.Route(r.ctx, r.api.URL+"/d*a", http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, "mock for ", q.URL.Query().Get("x"))
	})))
	r.same("mocked", r.fetch(`api + "/data?x=1"`), "418 mock for 1")
	r.same("another origin", r.fetch(`"/data"`), `200 {"items":3}`)
	r.ok(r.Route(r.ctx, "/data", page.Delay(200*time.Millisecond)))
	r.same("delayed", r.eval(`(async (t) => [await (await fetch(api + "/data")).json(), performance.now() - t > 190])(performance.now())`), `[{"items":3},true]`)

	r.ok(r.Route(r.ctx, "*", page.Abort()))
	r.same("offline", r.fetch(`"/never"`), "TypeError")
	r.same("recent", r.recent(page.RequestOptions{OnlyFailed: true}), []string{"GET " + r.api.URL + "/data?<redacted> 418 failed mocked", "GET " + r.app.URL + "/never 0 failed mocked"})
	if _, err := r.Navigate(r.ctx, r.app.URL+"/never"); !errors.Is(err, page.ErrNavigationFailed) || !strings.Contains(err.Error(), r.app.URL+"/never could not be loaded (aborted by a route); clear the route") {
		r.t.Errorf("navigating offline: %v", err)
	}
	r.same("reached the application", r.last("/never").Host, "")
	r.ok(r.ClearRoutes(r.ctx))
	r.open(r.app.URL + "/never")
	for _, pattern := range []string{"https://elsewhere.example/api", "https://elsewhere.example", "https://elsewhere*", "http://127.0.0.1/"} {
		if err := r.Route(r.ctx, pattern, page.Abort()); !errors.Is(err, page.ErrNotExposed) {
			r.t.Errorf("%s, which can never match: %v", pattern, err)
		}
	}
	r.ok(r.Route(r.ctx, "http://127.0.0.1", page.Abort()))
	r.same("by the start of an origin", r.fetch(`"/data"`), "TypeError")
	r.ok(r.ClearRoutes(r.ctx))
}

func (r exposedRig) login() {
	r.ok(r.SetBasicAuth(r.ctx, page.BasicAuth{Origin: r.app.URL, Username: "ada", Password: credentials.NewSecret(exposedPassword)}))
	r.open(r.app.URL + "/private")
	if got := r.fetch(`"/private"`); !strings.HasPrefix(got, "200 ") || !strings.Contains(got, "Basic <redacted>") {
		r.t.Errorf("a page that repeats the header: %s", got)
	}
	r.fetch(fmt.Sprintf("%q", r.api.URL+"/unsigned"))
	r.same("sent to another origin", r.last("/unsigned").Header.Values("Authorization"), []string(nil))
	r.ok(r.SetBasicAuth(r.ctx, page.BasicAuth{Origin: r.app.URL, Username: "ada", Password: credentials.NewSecret("wrong-one")}))
	r.same("a wrong password", r.fetch(`"/private"`)[:3], "401")
	r.ok(r.ClearBasicAuth(r.ctx))
	r.fetch(`"/unsigned"`)
	r.same("after clearing", r.last("/unsigned").Header.Values("Authorization"), []string(nil))
}

func (r exposedRig) console() {
	for _, path := range []string{"/strict", "/strict-meta"} {
		r.ok(r.ForgetEvents(r.ctx))
		r.open(r.app.URL + path)
		r.same(path, r.eval(`[document.title, document.compatMode, scripts, window.forbidden]`), `["Пир","CSS1Compat",1,null]`)
		r.same("a forbidden request", r.fetch(`"/data"`), "TypeError")
		r.eval(`console.log("last")`)
		log, err := r.Console(r.ctx, page.ConsoleOptions{})
		r.ok(err)
		var lines []string
		for _, m := range log.Messages {
			if !strings.Contains(m.Text, "Content-Security-Policy") { // Firefox's own words
				lines = append(lines, fmt.Sprint(m.Level, " ", m.Source, " ", m.Text))
			}
		}
		r.same("console", lines, []string{"warn console first line 2 Array(2) Object(1)", "error javascript Error: boom", "info console last"})
		if len(log.Messages) > 0 {
			r.same("the place", fmt.Sprint(log.Messages[0].URL, ":", log.Messages[0].Line), r.app.URL+path+":2")
		}
	}
	r.ok(r.ForgetEvents(r.ctx))
	for said := 1; said <= 15; said++ { // Each is a chance for the reply to overtake the message.
		r.eval(`console.log("now")`)
		log, err := r.Console(r.ctx, page.ConsoleOptions{})
		r.ok(err)
		r.same("messages right after the call", len(log.Messages), said)
	}
}

func (r exposedRig) downloads() {
	r.open(r.app.URL + "/files")
	for _, each := range []struct {
		target     page.Target
		name, want string
	}{
		{page.Role("link", "Report"), "report.csv", "link," + r.app.URL}, {page.Role("link", "Items"), "items.json", `{"items":3}`},
		{page.Role("link", "Hi"), "hi.txt", "hi"}, {page.Role("button", "Make"), "made.txt", "made"},
	} {
		download, err := r.Download(r.ctx, each.target)
		if err != nil {
			r.t.Errorf("%s: %v", each.name, err)
			continue
		}
		content, _ := os.ReadFile(download.Path)
		r.same("download", []string{download.FileName, string(content), r.State().URL}, []string{each.name, each.want, r.app.URL + "/files"})
	}
}

// A local browser's page must be what it would be without the gateway.
func TestLocalPageIsUnchanged(t *testing.T) {
	site := newExposedSite(t)
	r := exposedRig{t, t.Context(), openLocally(launch.Chromium)(t, site.api.URL), site}
	r.open(site.api.URL + "/home")
	r.same("the page", r.eval(`[isSecureContext, [...location.hostname].join(" ")]`), `[true,"1 2 7 . 0 . 0 . 1"]`)

	r.open(site.app.URL + "/home") // which is not exposed
	r.ok(r.ForgetEvents(r.ctx))
	r.fetch(`"/missing"`)
	for deadline := time.Now().Add(10 * time.Second); r.State().FailedRequests == 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	r.same("from BiDi", r.recent(page.RequestOptions{OnlyFailed: true}), []string{"GET " + site.app.URL + "/missing 404 failed"})
	for _, each := range [][2]string{{"wrong-one", "401"}, {exposedPassword, "200"}} {
		r.ok(r.SetBasicAuth(r.ctx, page.BasicAuth{Origin: site.app.URL, Username: "ada", Password: credentials.NewSecret(each[0])}))
		r.same("the browser's own login", r.fetch(`"/private"`)[:3], each[1])
	}
}

// Appium's logs cover the sites that are not exposed, and repeat nothing of those that are.
func TestAppiumLogs(t *testing.T) {
	if !testenv.All() {
		t.Skip("part of `make test-all`")
	}
	for name, open := range map[string]opener{
		"ios":     openAsPhone(browsertest.AppiumIOS, "iOS", gateway.LAN, webdriver.Capabilities{"appium:showSafariConsoleLog": false, "appium:showSafariNetworkLog": false}),
		"android": openAsPhone(browsertest.AppiumAndroid, "Android", gateway.LAN, webdriver.Capabilities{"goog:loggingPrefs": map[string]string{"browser": "ALL", "performance": "ALL"}}),
	} {
		t.Run(name, func(t *testing.T) {
			site := newExposedSite(t)
			r := exposedRig{t, t.Context(), open(t, site.api.URL), site}
			var wantRequests, wantMessages, messages []string
			for _, origin := range []string{site.api.URL, site.app.URL} {
				r.open(origin + "/strict")
				r.open(origin + "/home")
				r.fetch(`"/missing"`)
				wantRequests, wantMessages = append(wantRequests, "GET "+origin+"/missing 404 failed"), append(wantMessages, "Error: boom "+origin+"/strict:4")
			}
			r.same("failed requests", r.recent(page.RequestOptions{OnlyFailed: true}), wantRequests)
			log, err := r.Console(r.ctx, page.ConsoleOptions{Level: "error"})
			r.ok(err)
			for _, m := range log.Messages {
				messages = append(messages, fmt.Sprint(m.Text, " ", m.URL, ":", m.Line))
			}
			r.same("errors", messages, wantMessages)
			r.same("support", []page.Level{r.Support().Console, r.Support().NetworkCapture, r.Support().ResponseBodies}, []page.Level{page.Supported, page.Supported, page.Unsupported})
		})
	}
}
