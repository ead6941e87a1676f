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
<a href="data:text/csv,a%%2Cb" download=report.csv>Export</a>
<table onclick="event.target.closest('tr').remove()"><tr><td>Ann<td><button>Delete</button><tr><td>Bob<td><button>Delete</button><tr><td>Cy<td><button>Delete</button></table>
<input data-testid=code oninput="value = value.toUpperCase()"><label><input type=checkbox> Gift wrap</label><button disabled>Off</button>
<select multiple><option>S<option selected>M<option>L</select><input type=range value=0 style="width:200px">
<button onclick="picker.click()">Attach</button><input id=picker type=file hidden>
<p id=pad style="height:60px" oncontextmenu="return false" onpointerdown="down = event"
	onpointerup="textContent = [event.button, event.shiftKey, Math.round(event.offsetY / 10), window.down ? event.timeStamp - down.timeStamp > 800 : 'dropped']; down = null">Pad</p>
<p id=far style="margin-top:3000px">Far</p>`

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

	t.Run("scopes and assertions", func(t *testing.T) {
		c.t = t
		c.fail("act", args{"action": "click", "role": "button", "name": "Delete"}, "ambiguous_target", "Bob")
		c.call("act", args{"action": "click", "role": "button", "name": "Del", "partial": true, "within": args{"role": "row", "has_text": "Bob", "within": args{"selector": "table"}}})
		c.call("wait", args{"role": "row", "count": 2, "without_text": "Bob"})
		c.call("wait", args{"role": "cell", "nth": 0, "within": args{"role": "row", "nth": -1}, "text_is": "Cy"})
		c.fail("wait", args{"role": "row", "count": 3, "timeout_millis": 1}, "wait_timeout", "3", "2")
		c.call("wait", args{"name": "Off", "enabled": false})
		c.call("wait", args{"selector": "#far", "in_viewport": false, "expression": "(el) => el.id === 'far'"})
		c.fail("wait", args{"role": "checkbox", "checked": true, "timeout_millis": 1}, "wait_timeout", "checked")
		c.fail("wait", args{"expression": "1 > 2", "timeout_millis": 1}, "wait_timeout")
		c.call("evaluate", args{"role": "row", "nth": -1, "expression": "async (row) => row.cells[0].textContent"}, "value=Cy")
		c.call("evaluate", args{"expression": "function () { return 7 }"}, "value=7")
		c.call("evaluate", args{"expression": "window.later = () => 7"}, "value=null")
		c.call("query", args{"role": "link"}, "nodes/0/href=data:text/csv,a%2Cb")
	})

	t.Run("forms and gestures", func(t *testing.T) {
		c.t = t
		c.call("act", args{"action": "fill", "test_id": "code", "value": "ab", "becomes": "AB"})
		c.call("fill_form", args{"fields": []args{{"test_id": "code", "value": "cd", "becomes": "CD"}, {"name": "Gift", "partial": true, "value": "true"}}})
		c.call("wait", args{"test_id": "code", "value": "CD"}, "nodes/0/value=CD")
		c.call("wait", args{"role": "checkbox", "checked": true}, "nodes/0/checked=true")
		c.call("act", args{"action": "click", "test_id": "code"})
		c.call("act", args{"action": "hide_keyboard"})
		c.call("act", args{"action": "select", "selector": "select", "values": []string{"S", "L"}})
		if err := os.WriteFile(filepath.Join(work, "a.txt"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		c.call("act", args{"action": "set_files", "name": "Attach", "files": []string{"a.txt"}})
		c.call("act", args{"action": "drag", "role": "slider", "delta_x": 300})
		c.call("evaluate", args{"expression": `[[...document.querySelector("select").selectedOptions].map((o) => o.text), picker.files[0].name,
			document.querySelector("[type=range]").value, document.activeElement.dataset.testid].join()`}, "value=S,L,a.txt,100,")
		for want, gesture := range map[string]args{
			"2,true,1,false":    {"action": "click", "selector": "#pad", "button": "right", "modifiers": []string{"Shift"}, "at": []int{5, 10}},
			"0,false,3,true":    {"action": "long_press", "selector": "#pad"},
			"0,false,3,dropped": {"action": "drag", "selector": "h1", "to": args{"selector": "#pad"}},
		} {
			c.call("evaluate", args{"expression": "getSelection().removeAllRanges()"})
			c.call("act", gesture)
			c.call("wait", args{"selector": "#pad", "text_is": want})
		}
		c.fail("act", args{"action": "pinch", "scale": -1}, "invalid_input", "scale")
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
