package widgets

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
)

// uses are what people do with a library, by name. Each starts on a fresh page.
type uses map[string]func(*user)

// libraries have a page each: testdata/NAME.html, which sets `ready` when the library has started.
var libraries = map[string]uses{
	"ionic": ionic, "shoelace": shoelace, "bootstrap": bootstrap, "mui": mui,
	"select2": select2, "flatpickr": flatpickr, "imask": imask, "swiper": swiper,
	"slate": editor("Story"), "quill": quill, "codemirror": editor("Source"), "monaco": editor("Source"),
}

func TestWidgets(t *testing.T) {
	if !testenv.All() {
		t.Skip("`make test-all` runs this")
	}
	site := serve(t)
	for engine, capabilities := range map[browsertest.Engine]webdriver.Capabilities{
		browsertest.ChromiumPhone: nil,
		browsertest.AppiumIOS:     {"appium:webviewAtomWaitTimeout": 4000}, // as package session asks
	} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			session, _ := browsertest.OpenWith(t, engine, capabilities)
			p := page.New(page.Direct(session), page.Options{})
			for _, library := range slices.Sorted(maps.Keys(libraries)) {
				for _, name := range slices.Sorted(maps.Keys(libraries[library])) {
					t.Run(library+"/"+name, func(t *testing.T) {
						u := &user{T: t, Page: p, ctx: t.Context()}
						u.open(site + "/testdata/" + library + ".html")
						libraries[library][name](u)
					})
				}
			}
		})
	}
}

//go:embed testdata
var pages embed.FS

// serve publishes the pages, the libraries as npm has them, and bundles of those that need one.
func serve(t *testing.T) string {
	modules := filepath.Join(testenv.NodeProjectIn(t, "widgets", "esbuild"), "node_modules")
	bundles := t.TempDir()
	sources, _ := filepath.Glob(filepath.Join("testdata", "*.js*")) // The pattern is well formed.
	bundle := exec.CommandContext(t.Context(), filepath.Join(modules, ".bin", "esbuild"), append(sources, "--bundle", "--minify", "--jsx=automatic", "--outdir="+bundles)...)
	bundle.Env = append(os.Environ(), "NODE_PATH="+modules)
	if output, err := bundle.CombinedOutput(); err != nil {
		t.Fatalf("esbuild: %v\n%s", err, output)
	}
	mux := http.NewServeMux()
	mux.Handle("/testdata/", http.FileServerFS(pages))
	mux.Handle("/npm/", http.StripPrefix("/npm", http.FileServer(http.Dir(modules))))
	mux.Handle("/bundles/", http.StripPrefix("/bundles", http.FileServer(http.Dir(bundles))))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		// Whatever a library would fetch from its makers stays unfetched.
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// A user ends the test at the first call that fails.
type user struct {
	*testing.T
	*page.Page
	ctx context.Context
}

func (u *user) open(address string) {
	u.Helper()
	if nav, err := u.Navigate(u.ctx, address); err != nil || !nav.Completed {
		u.Fatalf("Navigate = %+v, %v", nav, err)
	}
	u.state("window.ready", "true")
}

func (u *user) ok(err error) {
	u.Helper()
	if err != nil {
		u.Fatalf("%v\n%s", err, u.outline())
	}
}

func (u *user) fails(err, want error) {
	u.Helper()
	if !errors.Is(err, want) {
		u.Fatalf("got %v, want %v", err, want)
	}
}

// briefly is for a call that is meant to wait in vain.
func (u *user) briefly() context.Context {
	ctx, cancel := context.WithTimeout(u.ctx, 4*time.Second)
	u.Cleanup(cancel)
	return ctx
}

func (u *user) click(role, name string) {
	u.Helper()
	u.ok(u.Click(u.ctx, page.Role(role, name)))
}

func (u *user) check(role, name string) {
	u.Helper()
	u.ok(u.Check(u.ctx, page.Role(role, name)))
}

func (u *user) fill(role, name, text string, opts ...page.FillOption) {
	u.Helper()
	u.ok(u.Fill(u.ctx, page.Role(role, name), text, opts...))
}

func (u *user) wait(role, name string, state page.WaitState) {
	u.Helper()
	_, err := u.Wait(u.ctx, page.Role(role, name), state)
	u.ok(err)
}

func (u *user) swipe(role, name string, direction page.Direction) {
	u.Helper()
	_, err := u.Swipe(u.ctx, page.Role(role, name), direction)
	u.ok(err)
}

func (u *user) outline() string {
	outline, err := u.Outline(u.ctx, page.OutlineOptions{})
	if err != nil {
		return fmt.Sprint("no outline: ", err)
	}
	return outline.Text
}

// sees checks that the outline has each of parts.
func (u *user) sees(parts ...string) {
	u.Helper()
	outline := u.outline()
	for _, part := range parts {
		if !strings.Contains(outline, part) {
			u.Errorf("missing %s in:\n%s", part, outline)
		}
	}
}

// state waits for an expression to have a JSON value, as libraries update after a frame or an animation.
func (u *user) state(expression, want string) {
	u.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		got, err := u.Evaluate(u.ctx, expression)
		if err == nil && string(got) == want {
			return
		}
		if time.Now().After(deadline) {
			u.Fatalf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}
