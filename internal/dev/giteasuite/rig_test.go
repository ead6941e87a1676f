package giteasuite

import (
	"context"
	"net/http"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// TestGitea signs in once, on Chromium, and starts a warm Chromium and a warm iPhone from that login.
func TestGitea(t *testing.T) {
	if !testenv.All() {
		t.Skip("runs under `make test-all`")
	}
	browsertest.Require(t, launch.Chromium)
	g := startGitea(t)
	opts := browser.Options{Root: t.TempDir(), Timeout: time.Minute, Local: launch.Options{Args: []string{browsertest.LoopbackOnly}}}
	opts.Storage = logInOnce(t, g, opts)

	for _, target := range []string{"local", "iphone"} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			pool := sessiontest.Pool{Options: opts}
			if target == "iphone" {
				pool.Options = withIPhone(t, opts)
			}
			t.Cleanup(func() {
				if err := pool.Close(); err != nil {
					t.Error(err)
				}
			})
			for _, test := range tests {
				name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
				name = name[strings.LastIndex(name, ".")+1:]
				t.Run(name, func(t *testing.T) {
					test(&visitor{T: t, Browser: pool.Open(t, target), ctx: t.Context(), gitea: g, repo: target + "-" + name})
				})
			}
		})
	}
}

func logInOnce(t *testing.T, g gitea, opts browser.Options) *page.Storage {
	b, err := browser.Open(t.Context(), "", opts)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close(t.Context())
	v := &visitor{T: t, Browser: b, ctx: t.Context(), gitea: g}
	v.visit("/user/login")
	v.signIn(password)
	v.expect(page.Role("main", "Dashboard").Partial())
	return must(v.SaveStorage(v.ctx))(v)
}

// withIPhone adds the target "iphone": Appium's own iOS driver, over WebKit.
func withIPhone(t *testing.T, opts browser.Options) browser.Options {
	hub := browsertest.Hub(t, browsertest.AppiumIOS, webdrivertest.Options{})
	opts.Config, opts.TLS = hubconfig.For(hub, 1), hub.TLSConfig()
	opts.Config.Targets["iphone"] = remote.Target{
		Provider: hubconfig.Provider, BrowserName: "Safari", PlatformName: "iOS", Device: remote.Device{Kind: remote.DeviceAny},
	}
	return opts
}

// A visitor is one test, its browser, and a repository name of its own.
type visitor struct {
	*testing.T
	*browser.Browser
	ctx   context.Context
	gitea gitea
	repo  string
}

func (v *visitor) ok(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

// must returns a read's value, or ends the test.
func must[T any](value T, err error) func(*visitor) T {
	return func(v *visitor) T {
		v.Helper()
		v.ok(err)
		return value
	}
}

func (v *visitor) equal(got, want any) {
	v.Helper()
	if !reflect.DeepEqual(got, want) {
		v.Errorf("got %#v, want %#v", got, want)
	}
}

func (v *visitor) visit(path string) {
	v.Helper()
	v.equal(must(v.Navigate(v.ctx, v.gitea.url+path))(v).Completed, true)
}

// openAsStranger drops the login and the language first, on a page that makes no request meanwhile.
func (v *visitor) openAsStranger(path string) {
	v.Helper()
	v.visit("/explore/users")
	v.ok(v.ClearCookies(v.ctx))
	v.visit(path)
}

func (v *visitor) click(target page.Target) {
	v.Helper()
	v.ok(v.Click(v.ctx, target))
}

func (v *visitor) expect(target page.Target, conditions ...page.Condition) {
	v.Helper()
	must(v.Wait(v.ctx, target, conditions...))(v)
}

func (v *visitor) signIn(password string) {
	v.Helper()
	v.ok(v.Fill(v.ctx, page.Role("textbox", "Username").Partial(), user))
	v.ok(v.Fill(v.ctx, page.Role("textbox", "Password"), password))
	v.click(page.Role("button", "Sign In"))
}

// path is that of the repository's pages and, after /repos, of its API.
func (v *visitor) path() string { return "/" + user + "/" + v.repo }

// newRepo creates the test's repository, with an issue of each title.
func (v *visitor) newRepo(issues ...string) {
	v.Helper()
	api[object](v.T, v.gitea, http.MethodPost, "/user/repos", object{"name": v.repo, "auto_init": true, "readme": "Default"})
	for _, title := range issues {
		v.create("/issues", object{"title": title, "body": "- [ ] first\n- [ ] second"})
	}
}

func (v *visitor) create(path string, body object) {
	v.Helper()
	api[object](v.T, v.gitea, http.MethodPost, "/repos"+v.path()+path, body)
}

// stored returns a field of what the server has at path.
func (v *visitor) stored(path, field string) any {
	v.Helper()
	return api[object](v.T, v.gitea, http.MethodGet, "/repos"+v.path()+path, nil)[field]
}

// storedList is stored for each of a list.
func (v *visitor) storedList(path, field string) (values []string) {
	v.Helper()
	for _, each := range api[[]object](v.T, v.gitea, http.MethodGet, "/repos"+v.path()+path, nil) {
		values = append(values, each[field].(string))
	}
	return values
}
