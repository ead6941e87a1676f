package browser_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// startOffice serves a page that shows the headers it was asked with, and has files to download.
func startOffice(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		asked, _ := json.Marshal(map[string]string{"cookie": r.Header.Get("Cookie"), "language": r.Header.Get("Accept-Language")})
		fmt.Fprintf(w, `<!doctype html><script>asked = %s</script><a href="/report?key=1">Report</a> <a href=/broken>Broken</a> <button>Nothing</button>
			<button onclick="Object.assign(document.createElement('a'), {download: 'made.txt', href: window.URL.createObjectURL(new Blob(['made']))}).click()">Export</button>`, asked)
	})
	mux.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		fmt.Fprint(w, "a,b\n")
	})
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="broken.bin"`)
		w.Header().Set("Content-Length", "1000000")
		fmt.Fprint(w, strings.Repeat("x", 10_000))
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "of-" + strings.Split(r.Host, ":")[0], Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/", http.StatusFound)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func openLocal(t *testing.T, backend launch.Backend, opts browser.Options) *browser.Browser {
	t.Helper()
	browsertest.Require(t, backend)
	if opts.Local.Backend = backend; backend == launch.Chromium {
		opts.Local.Args = []string{browsertest.LoopbackOnly}
	}
	b, err := browser.Open(t.Context(), "", opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, b.Close(context.Background())) })
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantValue(t *testing.T, b *browser.Browser, expression, want string) {
	t.Helper()
	if got, err := b.Evaluate(t.Context(), expression); err != nil || string(got) != want {
		t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
	}
}

const surroundingsSeen = `[asked.language.slice(0, 5), navigator.language, (1234.5).toLocaleString(), new Date(0).getHours(),
	await new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.latitude), (error) => done(error.message)))].join(" ")`

func TestALocalBrowserForASuite(t *testing.T) {
	for _, backend := range []launch.Backend{launch.Chromium, launch.Firefox} {
		t.Run(string(backend), func(t *testing.T) {
			office, files := startOffice(t), t.TempDir()
			tokyo := page.Surroundings{Location: &page.Location{Latitude: 35.5, Longitude: 139.5}, Locale: "de-DE", TimeZone: "Asia/Tokyo"}
			b := openLocal(t, backend, browser.Options{URL: office, Surroundings: tokyo, FilesDir: files})

			t.Run("surroundings", func(t *testing.T) {
				ctx := t.Context()
				const want, isDark = `"de-DE de-DE 1.234,5 9 35.5"`, `matchMedia("(prefers-color-scheme: dark)").matches`
				wantValue(t, b, surroundingsSeen, want)
				if err := b.SetSurroundings(ctx, page.Surroundings{TimeZone: "Mars/Olympus"}); !errors.Is(err, page.ErrInvalidInput) {
					t.Errorf("an unknown time zone gave %v", err)
				}
				dark := tokyo
				dark.ColorScheme = "dark"
				if backend == launch.Firefox {
					dark.TimeZone = "Europe/Oslo" // which must be undone
				}
				err := b.SetSurroundings(ctx, dark)
				if can := backend == launch.Chromium; (err == nil) != can || (b.Support().ColorScheme == page.Supported) != can || (!can && !errors.Is(err, page.ErrUnsupported)) {
					t.Errorf("the color scheme is %s: %v", b.Support().ColorScheme, err)
				}
				must(t, errOf(b.OpenTab(ctx, office)))
				wantValue(t, b, surroundingsSeen, want)
				wantValue(t, b, isDark, fmt.Sprint(err == nil))
				must(t, b.SetSurroundings(ctx, page.Surroundings{}))
				must(t, b.CloseTab(ctx, ""))
				must(t, b.Reload(ctx))
				wantValue(t, b, `[`+isDark+`, navigator.language == "de-DE"]`, `[false,false]`)
				if backend == launch.Firefox { // chromedriver's profile always allows it.
					wantValue(t, b, `(await navigator.permissions.query({name: "geolocation"})).state`, `"prompt"`)
				}
			})

			t.Run("downloads", func(t *testing.T) {
				ctx := t.Context()
				for _, c := range [][2]string{{"Report", "a,b\n"}, {"Export", "made"}, {"Report", "a,b\n"}} {
					file, err := b.Download(ctx, page.Name(c[0]))
					data, _ := os.ReadFile(file.Path)
					if err != nil || string(data) != c[1] || file.Bytes != 4 || !strings.HasPrefix(file.Path, files) || strings.Contains(file.URL, "key=1") {
						t.Fatalf("%s: %+v holds %q, %v", c[0], file, data, err)
					}
				}
				must(t, b.Click(ctx, page.Name("Nothing")))
				short, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				if _, err := b.NextDownload(short); !errors.Is(err, page.ErrWaitTimeout) {
					t.Errorf("without a download: %v", err)
				}
				list, err := b.Downloads(ctx)
				if err != nil || len(list) != 3 || list[0].FileName != "report.csv" || list[0].Path == list[2].Path {
					t.Errorf("Downloads = %+v, %v", list, err)
				}
				if backend == launch.Chromium { // Firefox waits for the user to try again.
					if file, err := b.Download(ctx, page.Name("Broken")); !errors.Is(err, page.ErrDownloadFailed) || file.State != page.DownloadCanceled {
						t.Errorf("a broken download gave %+v, %v", file, err)
					}
				}
			})

			t.Run("a login of two sites", func(t *testing.T) {
				ctx, other := t.Context(), strings.Replace(office, "127.0.0.1", "localhost", 1)
				must(t, errOf(b.Navigate(ctx, other+"/login")))
				must(t, errOf(b.Navigate(ctx, office+"/login")))
				wantValue(t, b, `localStorage.token = "t"`, `"t"`)
				saved, err := b.SaveStorage(ctx)
				must(t, err)
				second := openLocal(t, backend, browser.Options{URL: office, Storage: saved})
				wantValue(t, second, `[asked.cookie, document.cookie, localStorage.token]`, `["session=of-127.0.0.1","","t"]`)
				must(t, errOf(second.Navigate(ctx, other)))
				wantValue(t, second, `asked.cookie`, `"session=of-localhost"`)
				if got := second.Restored(); got.Cookies != 2 || got.Items != 1 || got.Gaps != nil {
					t.Errorf("Restored = %+v", got)
				}
			})
		})
	}
}

func TestALocalBrowserLeavesNoEmptyFolder(t *testing.T) {
	files := filepath.Join(t.TempDir(), "files")
	must(t, openLocal(t, launch.Chromium, browser.Options{FilesDir: files}).Close(t.Context()))
	if _, err := os.Stat(files); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder: %v", err)
	}
}

func TestImpossibleSurroundingsRentNoDevice(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	defer hub.Close()
	opts := optionsFor(t, hub)
	phone := opts.Config.Targets[hubconfig.Target]
	phone.PlatformName = "iOS"
	opts.Config.Targets[hubconfig.Target] = phone
	for surroundings, want := range map[page.Surroundings]error{
		{TimeZone: "Europe/Oslo"}:                page.ErrUnsupported,
		{ColorScheme: "blue"}:                    page.ErrInvalidInput,
		{Locale: "nb_NO"}:                        page.ErrInvalidInput,
		{Location: &page.Location{Latitude: 91}}: page.ErrInvalidInput,
	} {
		opts.Surroundings = surroundings
		if _, err := browser.Open(t.Context(), hubconfig.Target, opts); !errors.Is(err, want) || hub.Count("") != 0 {
			t.Errorf("%+v: %v, after %d requests", surroundings, err, hub.Count(""))
		}
	}
}
