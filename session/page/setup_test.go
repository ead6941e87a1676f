package page_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
)

var setupScenarios = []func(*scene){savedLogin, openedTab, rawWebDriver, surroundingsWithoutBiDi, noDownloads}

func savedLogin(s *scene) {
	const token = "a%20long%3Atoken-of-0123456"
	s.mux.HandleFunc("/whoami", func(w http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"session", "theme"} {
			cookie, _ := r.Cookie(name)
			fmt.Fprint(w, "<!doctype html><p>", name, " ", cookie.String() == name+"="+token || cookie.String() == "theme=50%25")
		}
	})
	s.mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "stranger", Path: "/", HttpOnly: true})
		fmt.Fprint(w, "User-agent: *")
	})
	s.open(`<script>localStorage.length || (localStorage.setItem("length", "é"), sessionStorage.b = "2"); document.cookie = "theme=50%25; path=/"</script>`,
		"Set-Cookie", "session="+token+"; Path=/; HttpOnly; SameSite=Lax")
	defer func() { s.ok(s.ClearCookies(s.ctx)) }()
	saved, err := s.SaveStorage(s.ctx)
	s.ok(err)
	s.ok(s.ClearCookies(s.ctx))
	s.run(`localStorage.clear(), sessionStorage.clear()`)

	elsewhere := foreign(s.serve("Elsewhere"))
	s.visit(elsewhere)
	restored, err := s.LoadStorage(s.ctx, saved)
	s.ok(err)
	gaps, level := "", page.Supported
	if s.on(browsertest.IOS) {
		gaps, level = "restored without HttpOnly, which iOS cannot set: session", page.Unsupported
	}
	if strings.Join(restored.Gaps, "\n") != gaps || restored.Items != 2 || s.State().URL != elsewhere || s.Support().HTTPOnlyCookies != level {
		s.Errorf("restored %+v, and went to %s; HttpOnly is %s", restored, s.State().URL, s.Support().HTTPOnlyCookies)
	}
	s.visit(s.site + "/whoami")
	s.has(s.outline(), "session true", "theme true")
	s.is(`[localStorage.getItem("length"), sessionStorage.b]`, `["é","2"]`)
	cookies, err := s.Evaluate(s.ctx, "document.cookie")
	s.ok(err)
	s.lacks(string(cookies), "token-of")
}

func openedTab(s *scene) {
	first := s.open("<title>First</title>")
	second := s.serve("<title>Second</title><button onclick=\"fetch('/hit'); this.textContent = 'Done'\">Go</button>")
	s.fails(errOf(s.OpenTab(s.ctx, "javascript:1")), page.ErrInvalidInput)
	tab, err := s.OpenTab(s.ctx, second)
	s.ok(err)
	if tab != (page.Tab{ID: "t2", URL: second, Title: "Second", Current: true}) || s.Support().OpenTab != page.Supported {
		s.Errorf("opened %+v; support is %s", tab, s.Support().OpenTab)
	}
	s.ok(s.Click(s.ctx, page.Role("button", "Go")))
	s.see("Done")
	s.ok(s.CloseTab(s.ctx, ""))
	s.is("location.href", `"`+first+`"`)
}

func rawWebDriver(s *scene) {
	s.open(`<title>Outer</title><iframe srcdoc="<p>Inner"></iframe>`)
	mine := errors.New("mine")
	var text json.RawMessage
	s.fails(s.WebDriver(s.ctx, func(ctx context.Context, wd *webdriver.Session) (err error) {
		if err = wd.SwitchToFrameIndex(ctx, 0); err == nil {
			text, err = wd.Execute(ctx, "return document.body.textContent")
		}
		return errors.Join(err, mine)
	}), mine)
	s.has(string(text), "Inner")
	s.is("document.title", `"Outer"`)
}

func surroundingsWithoutBiDi(s *scene) {
	s.open("")
	err := s.SetSurroundings(s.ctx, page.Surroundings{ColorScheme: "dark", TimeZone: "Asia/Tokyo", Location: &page.Location{Latitude: 35.5}})
	if s.on(browsertest.IOS, browsertest.Firefox, browsertest.WebKit) || s.engine == browsertest.Android { // That hub passes no DevTools command on.
		s.fails(err, page.ErrUnsupported)
		s.has(fmt.Sprintf("%+v", s.Support()), "Location:unsupported ColorScheme:unsupported", "TimeZone:unsupported")
		return
	}
	s.ok(err)
	const seen = `[matchMedia("(prefers-color-scheme: dark)").matches, Intl.DateTimeFormat().resolvedOptions().timeZone == "Asia/Tokyo"]`
	s.is(`new Promise((done, fail) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.latitude), (e) => fail(e.message)))`, "35.5")
	s.fails(s.SetSurroundings(s.ctx, page.Surroundings{Locale: "de-DE"}), page.ErrUnsupported, "locale")
	s.is(seen, "[true,true]")
	s.ok(s.SetSurroundings(s.ctx, page.Surroundings{}))
	s.is(seen, "[false,false]")
}

func noDownloads(s *scene) {
	sent := s.requests(func() { s.fails(errOf(s.Download(s.ctx, page.CSS("a"))), page.ErrUnsupported) })
	if len(sent) != 0 || s.Support().Downloads != page.Unsupported {
		s.Errorf("sent %v; downloads are %s", sent, s.Support().Downloads)
	}
}

func TestAStorageFileOpensAndShowsNoValue(t *testing.T) {
	saved, err := page.ReadStorage("testdata/storage-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(map[string]any{"login": saved})
	shown := fmt.Sprintf("%v %+v %#v %s %+v", saved, *saved, *saved, encoded, saved.Summary())
	if strings.Contains(shown, "sample-") || !strings.Contains(shown, "Origin:https://shop.example.net Cookies:2 Items:2 Gaps:[the site's") {
		t.Errorf("it shows as %s", shown)
	}

	path := filepath.Join(t.TempDir(), "login.json")
	if err := saved.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	content := func(path string) string {
		var decoded map[string]any
		data, _ := os.ReadFile(path)
		return fmt.Sprint(json.Unmarshal(data, &decoded), decoded)
	}
	if info, _ := os.Stat(path); content(path) != content("testdata/storage-v1.json") || (runtime.GOOS != "windows" && info.Mode().Perm() != 0o600) {
		t.Errorf("wrote %s, as %v", content(path), info.Mode())
	}

	for text, want := range map[string]string{
		`{"version": 2, "origin": 1}`:    "upgrade",
		`{"cookies": [], "origins": []}`: "not a saved login",
		`{"version": 1, "origin": "https://a.example", "cookies": [{"expiry": "sample-"}]}`: "not a saved login",
		`{"version": 1, "origin": "file:///etc"}`:                                           "not a saved login",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := page.ReadStorage(path); !errors.Is(err, page.ErrStorageInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
