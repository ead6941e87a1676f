package mcpserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

const sessionValue = "c00kie-of-a-login"

const officePage = `<!doctype html><meta charset=utf-8><title>Office</title><h1>%s</h1>
<a href="data:text/csv,a%%2Cb" download=report.csv>Export</a>`

// TestToolsForASuite uses what a team's tests need beyond clicking and typing, on a real Chromium.
func TestToolsForASuite(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: sessionValue, HttpOnly: true})
		}
		fmt.Fprintf(w, officePage, map[bool]string{true: "Signed in", false: "Stranger"}[r.Header.Get("Cookie") == "session="+sessionValue])
	}))
	defer site.Close()
	work := t.TempDir()
	c := connect(t, newHost(t, panel.Options{WorkDir: work}), mcpserver.Options{}, nil)
	c.panelID = c.call("create", args{"url": site.URL, "latitude": -33.5, "longitude": 151, "color_scheme": "dark", "locale": "en-AU", "time_zone": "Australia/Sydney"},
		"panel/support/time_zone=supported", "panel/support/downloads=supported").at("panel/panel_id")

	t.Run("surroundings in a new tab", func(t *testing.T) {
		c.t = t
		c.call("tabs", args{"operation": "open", "url": site.URL}, "tab/id=t2", "tab/title=Office")
		c.call("evaluate", args{"expression": `[navigator.language, new Date(0).getHours(), matchMedia("(prefers-color-scheme: dark)").matches,
			await new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.latitude)))].join()`}, "value=en-AU,10,true,-33.5")
		c.call("tabs", args{"operation": "close"})
		c.fail("tabs", args{"operation": "open", "url": "file:///absent.html"}, "attachment_policy")
		c.fail("create", args{"latitude": 1}, "invalid_input", "both")
	})

	t.Run("downloads", func(t *testing.T) {
		c.t = t
		c.call("downloads", nil, "downloads=[]")
		c.call("act", args{"action": "click", "name": "Export"})
		got := c.call("downloads", args{"wait": true}, "download/file_name=report.csv", "downloads/0/state=completed", "downloads/0/received_bytes=3")
		if data, _ := os.ReadFile(got.at("download/path")); string(data) != "a,b" || !strings.HasPrefix(got.at("download/path"), got.at("directory")) {
			t.Errorf("the file holds %q: %s", data, got.text())
		}
		if file := c.call("downloads", args{"fetch": "report.csv"}).Content[1].(*mcp.EmbeddedResource).Resource; file.Text != "a,b" {
			t.Errorf("attached %+v", file)
		}
		c.fail("downloads", args{"fetch": "../report.csv"}, "invalid_input")
		c.fail("downloads", args{"wait": true, "timeout_millis": 500}, "wait_timeout")
	})

	t.Run("a saved login", func(t *testing.T) {
		c.t = t
		c.call("navigate", args{"url": site.URL + "/login"})
		notes := filepath.Join(work, "notes.txt")
		if err := os.WriteFile(notes, []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
		c.fail("storage", args{"operation": "save", "path": "notes.txt"}, "storage_invalid", "not replaced")
		c.fail("storage", args{"operation": "load", "path": "notes.txt"}, "storage_invalid")
		c.fail("storage", args{"operation": "save", "path": filepath.Join(t.TempDir(), "login.json")}, "attachment_policy")
		c.fail("storage", args{"operation": "save", "path": ".."}, "invalid_input")
		c.call("storage", args{"operation": "save", "path": "login.json"})
		shown := c.call("storage", args{"operation": "save", "path": "login.json"}, "cookies=1").text() + c.call("audit", nil).text()

		c.panelID = c.call("create", args{"allow_additional": true}).at("panel/panel_id")
		shown += c.call("storage", args{"operation": "load", "path": "login.json"}, "cookies=1", "gaps=null").text() + c.call("audit", nil).text()
		c.call("navigate", args{"url": site.URL})
		c.call("wait", args{"text": "Signed in"})
		if kept, _ := os.ReadFile(notes); strings.Contains(shown, sessionValue) || string(kept) != "mine" {
			t.Errorf("the notes hold %q, and the caller saw %s", kept, shown)
		}
	})
}
