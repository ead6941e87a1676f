package panel_test

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var (
	ada, bob = panel.Caller{Actor: "ada"}, panel.Caller{Actor: "bob"}
	phone    = panel.Request{Target: hubconfig.Target}
)

func newHost(t *testing.T, opts panel.Options) (*panel.Host, *webdrivertest.Hub) {
	t.Helper()
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	t.Cleanup(hub.Close)
	opts.Browser = browser.Options{Config: hubconfig.For(hub, 4), TLS: hub.TLSConfig(), Root: t.TempDir()}
	host, err := panel.NewHost(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host, hub
}

func open(t *testing.T, host *panel.Host, c panel.Caller, req panel.Request) *panel.Panel {
	t.Helper()
	p, err := host.Create(c, req)
	if err == nil {
		err = p.Ready(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s gave %v, want %v", what, err, want)
	}
}

func TestAPanelEndsWithItsLocalBrowser(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	host, err := panel.NewHost(panel.Options{Browser: browser.Options{Root: t.TempDir(), Local: launch.Options{Args: []string{browsertest.LoopbackOnly}}}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	p := open(t, host, ada, panel.Request{})
	gone := &webdriver.Error{Reason: "invalid session id"} // what a driver says once its browser has died
	err = p.Start(t.Context(), ada, panel.Action{}, func(context.Context, *browser.Browser) error { return gone }).Wait()
	wantError(t, "the call", err, webdriver.ErrInvalidSession)
	if len(host.Panels(ada)) != 0 || p.Info(ada).Open() {
		t.Errorf("the panel is still %s", p.Info(ada).State)
	}
}

func TestWhoSeesAndClosesAPanel(t *testing.T) {
	host, hub := newHost(t, panel.Options{})
	p := open(t, host, ada, phone)
	elsewhere := panel.Caller{Actor: "ada", Workspace: "other"}
	_, err := host.Panel(elsewhere, p.ID())
	wantError(t, "a look from another workspace", err, panel.ErrUnknown)
	if len(host.Panels(elsewhere)) != 0 || len(host.Panels(bob)) != 1 {
		t.Error("a panel is not listed in exactly its own workspace")
	}
	_, err = host.Create(ada, phone)
	wantError(t, "a second panel", err, panel.ErrAlreadyOpen)
	second := open(t, host, ada, panel.Request{Target: hubconfig.Target, AllowAdditional: true})

	host.Leave(ada)
	wantError(t, "a close by another agent", p.StartClose(t.Context(), bob, nil).Wait(), panel.ErrNotCreator)
	wantError(t, "the creator's close", p.StartClose(t.Context(), ada, nil).Wait(), nil)
	wantError(t, "a second close", p.StartClose(t.Context(), ada, nil).Wait(), nil)
	wantError(t, "the person's close", second.StartClose(t.Context(), panel.User, nil).Wait(), nil)
	wantError(t, "a call after the close", p.Start(t.Context(), ada, panel.Action{}, nil).Wait(), panel.ErrClosed)
	if n := hub.Count("DELETE /session/*"); n != 2 || len(host.Panels(ada)) != 0 || p.Info(ada).State != panel.Closed {
		t.Errorf("%d deletes, and the panel is %s", n, p.Info(ada).State)
	}
}

func TestPanelsRunInParallelAndCloseEndsThemAll(t *testing.T) {
	host, hub := newHost(t, panel.Options{})
	running := make(chan struct{})
	var calls []*panel.Call
	for _, c := range []panel.Caller{ada, bob} {
		calls = append(calls, open(t, host, c, phone).Start(t.Context(), c, panel.Action{}, func(ctx context.Context, _ *browser.Browser) error {
			running <- struct{}{}
			<-ctx.Done()
			return ctx.Err()
		}))
		<-running
	}
	wantError(t, "Close", host.Close(), nil)
	for _, call := range calls {
		wantError(t, "a running call", call.Wait(), panel.ErrClosed)
	}
	_, err := host.Create(ada, phone)
	wantError(t, "Create after Close", err, panel.ErrClosed)
	if live := hub.LiveSessions(); len(live) != 0 {
		t.Errorf("%d devices were left", len(live))
	}
}

func TestFirstPanelOpensOnce(t *testing.T) {
	host, hub := newHost(t, panel.Options{})
	first := func() error {
		p, err := host.CreateFirst(ada, phone)
		if p == nil {
			return errors.Join(err, os.ErrExist)
		}
		return p.Ready(t.Context())
	}
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 401})
	wantError(t, "a refused first panel", first(), session.ErrAuthentication)
	hub.Inject(webdrivertest.Fault{Command: "POST /session", Drop: true})
	wantError(t, "the next try", first(), session.ErrAllocationUnknown)
	wantError(t, "a try while a device may be held", first(), os.ErrExist)
}

func TestAFailedReleaseIsNoSuccess(t *testing.T) {
	host, hub := newHost(t, panel.Options{})
	p := open(t, host, ada, phone)
	hub.Inject(webdrivertest.Fault{Command: "DELETE /session/*", NotRun: true, Status: 401, Times: -1})
	if err := p.StartClose(t.Context(), ada, nil).Wait(); err == nil || p.Info(ada).State != panel.Failed {
		t.Errorf("the close gave %v, and the panel is %s", err, p.Info(ada).State)
	}
	if host.Close() == nil {
		t.Error("the host closed as if no device were left")
	}
}

func TestFilesAreConfined(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	work, outside := filepath.Join(top, "work"), filepath.Join(top, "work-not")
	inside := filepath.Join(work, "a b.html")
	if err := errors.Join(os.Mkdir(work, 0o700), os.WriteFile(inside, nil, 0o600), os.WriteFile(outside, nil, 0o600), os.Symlink(outside, filepath.Join(work, "link"))); err != nil {
		t.Fatal(err)
	}
	host, _ := newHost(t, panel.Options{WorkDir: work})
	if got, err := host.ConfinePath("a b.html"); got != inside {
		t.Errorf("a relative path gave %q, %v", got, err)
	}
	want := (&url.URL{Scheme: "file", Path: inside, Fragment: "top"}).String()
	if got, err := host.ConfineURL("file://localhost" + work + "/./a%20b.html#top"); got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, path := range []string{outside, "../work-not", "link", "absent"} {
		_, err := host.ConfinePath(path)
		wantError(t, path, err, panel.ErrOutsideWorkDir)
	}
	for _, address := range []string{"file://" + outside, " FILE:" + outside, "file://" + work + "/%2e%2e/work-not", "view-source:file://" + outside, "file:link"} {
		_, err := host.ConfineURL(address)
		wantError(t, address, err, panel.ErrOutsideWorkDir)
	}
}

func TestAPanelKeepsEightFiles(t *testing.T) {
	host, _ := newHost(t, panel.Options{})
	p := open(t, host, ada, phone)
	var path string
	for range 10 {
		var err error
		if path, err = p.SaveFile(".png", nil); err != nil {
			t.Fatal(err)
		}
	}
	if files, err := os.ReadDir(filepath.Dir(path)); len(files) != 8 || files[0].Name() != "10.png" || files[1].Name() != "3.png" {
		t.Errorf("kept %v, %v", files, err)
	}
}

func TestIDsSortByAgeAndSurviveMaskingAPIN(t *testing.T) {
	host, _ := newHost(t, panel.Options{Secrets: map[string]panel.Secret{"CVC": {Value: credentials.NewSecret("000"), Origin: "https://shop.test"}}})
	last := ""
	for range 30 {
		p, err := host.Create(ada, panel.Request{Target: "absent", AllowAdditional: true})
		if err != nil || p.ID() <= last || host.Mask(p.ID()) != p.ID() {
			t.Fatalf("after %s came %s, %v", last, p.ID(), err)
		}
		last = p.ID()
	}
}

func TestSecretsNeedAValueAndAnOrigin(t *testing.T) {
	value := credentials.NewSecret("hunter2")
	for _, secret := range []panel.Secret{{Origin: "https://shop.test"}, {Value: value, Origin: "shop.test"}, {Value: value, Origin: "https://shop.test/login"}} {
		_, err := panel.NewHost(panel.Options{Secrets: map[string]panel.Secret{"PASSWORD": secret}})
		wantError(t, secret.Origin, err, panel.ErrSecretInvalid)
	}
}
