//go:build unix

package tunnelsuite

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
)

type args = map[string]any

const stagingPassword = "tr0ub4dor-and-3"

// newStaging returns an application behind a login, and its API, which has TLS.
func newStaging(t *testing.T) (app, api *httptest.Server) {
	api = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		switch r.URL.Path {
		case "/events":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data: first\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/echo":
			if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
				defer func() { _ = socket.CloseNow() }() // The page may have closed it.
				_, message, _ := socket.Read(r.Context())
				_ = socket.Write(r.Context(), websocket.MessageText, append(message, " back"...))
			}
		case "/big":
			fmt.Fprint(w, strings.Repeat("x", 60_000))
		default:
			fmt.Fprint(w, "real cart", r.Header.Get("Authorization"))
		}
	}))
	t.Cleanup(api.Close)
	app = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "ada" || password != stagingPassword:
			w.Header().Set("WWW-Authenticate", `Basic realm="staging"`)
			http.Error(w, "who are you", http.StatusUnauthorized)
		case r.URL.Path == "/report":
			w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
			fmt.Fprint(w, "lamp,3")
		default:
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Security-Policy", "script-src 'nonce-abc'")
			fmt.Fprintf(w, `<!doctype html><script nonce=abc>console.warn("first line"); window.api = %q; throw new Error("boom")</script>`+
				"<meta charset=windows-1251><title>\xcf\xe8\xf0</title>"+`<meta name=viewport content="width=device-width">`+
				`<script>document.title = "forbidden"</script><a href=/report>Report</a>`, api.URL)
		}
	}))
	t.Cleanup(app.Close)
	return app, api
}

// An agent calls the tools of a real `horizon-browser mcp`.
type agent struct {
	t        *testing.T
	requests io.Writer
	replies  *json.Decoder
}

func startAgent(t *testing.T, cmd *exec.Cmd) (a agent, stop func()) {
	requests, errIn := cmd.StdinPipe()
	replies, errOut := cmd.StdoutPipe()
	must(t, errors.Join(errIn, errOut, cmd.Start()))
	a = agent{t, requests, json.NewDecoder(replies)}
	a.send("initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": "test", "version": "1"}})
	must(t, json.NewEncoder(requests).Encode(args{"jsonrpc": "2.0", "method": "notifications/initialized"}))
	return a, func() { must(t, errors.Join(requests.Close(), cmd.Wait())) }
}

type toolResult struct {
	Content []struct{ Text string }
	IsError bool
}

func (a agent) send(method string, params args) toolResult {
	a.t.Helper()
	must(a.t, json.NewEncoder(a.requests).Encode(args{"jsonrpc": "2.0", "id": rand.Text(), "method": method, "params": params}))
	for {
		var reply struct {
			ID     string
			Result toolResult
			Error  json.RawMessage
		}
		if must(a.t, a.replies.Decode(&reply)); reply.Error != nil {
			a.t.Fatalf("%s: %s", method, reply.Error)
		} else if reply.ID != "" {
			return reply.Result
		}
	}
}

var gatewayName = regexp.MustCompile(`\w\.test\b`)

// call expects success, and each of want in the result's JSON, which it returns.
func (a agent) call(tool string, arguments args, want ...string) string {
	a.t.Helper()
	result := a.send("tools/call", args{"name": "browser_" + tool, "arguments": arguments})
	text := result.Content[0].Text
	if result.IsError || strings.Contains(text, stagingPassword) || gatewayName.MatchString(text) {
		a.t.Fatalf("%s %v: %s", tool, arguments, text)
	}
	for _, word := range want {
		if !strings.Contains(text, word) {
			a.t.Errorf("%s %v lacks %s: %.1500s", tool, arguments, word, text)
		}
	}
	return text
}

func (a agent) evaluates(expression, want string) {
	a.t.Helper()
	a.call("evaluate", args{"expression": expression}, fmt.Sprintf(`"value":%q`, want))
}

// fileAt returns the content of the file that the first field of that name in result names.
func (a agent) fileAt(result, field string) string {
	a.t.Helper()
	_, rest, _ := strings.Cut(result, `"`+field+`":`)
	var path string
	must(a.t, json.NewDecoder(strings.NewReader(rest)).Decode(&path))
	content, err := os.ReadFile(path)
	must(a.t, err)
	return string(content)
}

func TestAnAgentWatchesAndSteersAPhonesNetwork(t *testing.T) {
	t.Parallel()
	eachPhone(t, func(t *testing.T, engine browsertest.Engine) {
		app, api := newStaging(t)
		c := newCloud(t, browserStack, engine)
		cmd := c.command("mcp", "--target", "phone", "--expose", app.URL, "--expose", api.URL, "--secret", "STAGING="+app.URL)
		cmd.Env, cmd.Stderr = append(cmd.Env, "STAGING="+stagingPassword), t.Output()
		a, stop := startAgent(t, cmd)
		defer stop()

		a.call("create", args{"target": "phone"}, `"exposed":"supported"`)
		a.call("navigate", args{"url": app.URL}, `"failed_requests":1`)
		a.call("http_auth", args{"operation": "set", "username": "ada", "secret": "STAGING"}, `"origin":"`+app.URL+`"`)
		a.call("navigate", args{"url": app.URL}, `"title":"Пир"`)
		a.call("console", nil, "first line", "Error: boom", `"url":"`+app.URL+`/"`)

		const cart = `fetch(api + "/cart").then(async (r) => r.status + " " + await r.text(), () => "offline")`
		a.call("route", args{"operation": "add", "url_pattern": api.URL + "/cart", "status": 503, "body": "busy"})
		a.evaluates(cart, "503 busy")
		a.call("route", args{"operation": "add", "url_pattern": "*", "abort": true})
		a.evaluates(cart, "offline")
		a.call("route", args{"operation": "clear"})
		a.call("network", args{"operation": "recent", "only_failed": true}, `"status":401`, `"status":503`, "aborted by a route", api.URL+"/cart")

		a.call("network", args{"operation": "start", "include_http": true, "include_http_bodies": true})
		a.evaluates(cart, "200 real cart")
		a.evaluates(`new Promise((got) => { const s = new WebSocket(api.replace("http", "ws") + "/echo"); s.onopen = () => s.send("there"); s.onmessage = (e) => got(e.data); s.onerror = () => got("error") })`, "there back")
		a.evaluates(`new Promise((got) => { const s = new EventSource(api + "/events"); s.onmessage = (e) => (s.close(), got(e.data)) })`, "first")
		a.evaluates(`fetch(api + "/big").then(async (r) => "" + (await r.text()).length)`, "60000")
		a.call("network_watch", args{"event_kinds": []string{"websocket_frame_received"}, "include_payload": true}, "there back")
		big := args{"event_kinds": []string{"http_response_body"}, "url_patterns": []string{"/big"}, "include_payload": true, "max_payload_bytes": 65536}
		if size := len(a.call("network_watch", big, `"truncated":true`)); size > 21_000 {
			t.Errorf("a watch gave %d bytes", size)
		}
		if har := a.fileAt(a.call("network", args{"operation": "har"}), "har_path"); !strings.Contains(har, "real cart") || !strings.Contains(har, "there back") || gatewayName.MatchString(har) {
			t.Errorf("the HAR file: %.1500s", har)
		}

		a.call("act", args{"action": "click", "role": "link"})
		if report := a.fileAt(a.call("downloads", args{"wait": true}, `"file_name":"report.csv"`), "path"); report != "lamp,3" {
			t.Errorf("the download: %q", report)
		}
		a.evaluates("location.href", app.URL+"/")

		login := regexp.MustCompile(stagingPassword + "|" + regexp.QuoteMeta(base64.StdEncoding.EncodeToString([]byte("ada:"+stagingPassword))))
		for _, request := range c.hub.Requests() {
			if login.Match(request.Body) {
				t.Errorf("the provider got the login in %s", request)
			}
		}
		if login.MatchString(fmt.Sprint(c.started(1))) {
			t.Error("the tunnel program got the login")
		}
		must(t, filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Type().IsRegular() {
				if content, _ := os.ReadFile(path); login.Match(content) {
					t.Errorf("%s has the login", path)
				}
			}
			return nil
		}))
	})
}
