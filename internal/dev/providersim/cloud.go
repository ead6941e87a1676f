// Package providersim simulates device clouds on loopback: a test hub, and
// beside it the provider's API as it is documented. No simulator has been
// compared with a live account.
package providersim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const hubPath = "/wd/hub"

// Options hold what a provider's documentation leaves open.
type Options struct {
	// Hub configures the hub. Its user name and password guard the API too.
	Hub webdrivertest.Options
	// MaxPage caps the rows of a list, whatever limit was asked for. The default is 100.
	MaxPage int
	// IgnoreFilters makes lists ignore a filter by name.
	IgnoreFilters bool
	// RecordLag is how many reads of a new session's record answer 404.
	RecordLag int
	// MarkChangesStatus makes marking a live Sauce Labs job change its status.
	MarkChangesStatus bool
	// LegacyStatus is the HTTP status of BrowserStack's JSON-wire errors. The default is 500.
	LegacyStatus int
}

// Cloud is one simulated account.
type Cloud struct {
	// Hub takes the WebDriver commands, and accounts for the sessions.
	Hub *webdrivertest.Hub
	// URL is the base of the API; the hub is at /wd/hub below it.
	URL string

	adapter string
	opts    Options
	server  *httptest.Server
	api     *http.ServeMux
	// refuse answers New Session in place of the hub, unless its status is zero.
	refuse func(requested map[string]any) (status int, body string)
	// granted returns the capabilities that the provider adds to a new session's.
	granted func(sessionID string) map[string]any
	// deadSession replaces the hub's "invalid session id", unless it is nil.
	deadSession http.HandlerFunc

	mu        sync.Mutex
	calls     []string
	intercept http.HandlerFunc
	marks     map[string]Mark
	reads     map[string]int
}

// Mark is the result that a client recorded for a session.
type Mark struct{ Status, Reason string }

func newCloud(adapter string, opts Options) *Cloud {
	return &Cloud{
		Hub: webdrivertest.NewHub(opts.Hub), adapter: adapter, opts: opts,
		api: http.NewServeMux(), marks: map[string]Mark{}, reads: map[string]int{},
	}
}

// start serves with the hub's certificate, so Hub.TLSConfig trusts the cloud too.
func (c *Cloud) start() *Cloud {
	c.api.HandleFunc("GET /video/", serveText("a video"))
	c.server = httptest.NewUnstartedServer(c)
	if c.opts.Hub.PlainHTTP {
		c.server.Start()
	} else {
		c.server.StartTLS()
	}
	c.URL = c.server.URL
	return c
}

// Close ends the live sessions and stops the cloud.
func (c *Cloud) Close() {
	c.Hub.Close()
	c.server.CloseClientConnections()
	c.server.Close()
}

// Provider returns the configuration that reaches the cloud, without authentication.
func (c *Cloud) Provider() remote.Provider {
	return remote.Provider{Adapter: c.adapter, Endpoint: c.URL + hubPath, APIEndpoint: c.URL}
}

// Intercept answers every API call in place of the simulator, until it is called with nil.
func (c *Cloud) Intercept(handler http.HandlerFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = handler
}

// Calls returns the method and path of each API call so far.
func (c *Cloud) Calls() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// Mark returns what the session was marked as.
func (c *Cloud) Mark(sessionID string) Mark {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.marks[sessionID]
}

func (c *Cloud) setMark(sessionID string, mark Mark) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.marks[sessionID] = mark
}

func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, hubPath+"/") {
		c.serveHub(w, r)
		return
	}
	c.mu.Lock()
	c.calls = append(c.calls, r.Method+" "+r.URL.Path)
	intercept := c.intercept
	c.mu.Unlock()
	switch {
	case !c.admits(r):
		http.Error(w, "<html><body>HTTP Basic: Access denied.</body></html>", http.StatusUnauthorized)
	case intercept != nil:
		intercept(w, r)
	default:
		c.api.ServeHTTP(w, r)
	}
}

func (c *Cloud) admits(r *http.Request) bool {
	username, password, _ := r.BasicAuth()
	return c.opts.Hub.Username == "" || username == c.opts.Hub.Username && password == c.opts.Hub.Password
}

// newestFirst returns the sessions in the order of the providers' lists.
func (c *Cloud) newestFirst() []webdrivertest.Session {
	sessions := c.Hub.Sessions()
	slices.Reverse(sessions)
	return sessions
}

// record finds the session whose key is id, or answers 404.
func (c *Cloud) record(w http.ResponseWriter, id string, key func(sessionID string) string) (webdrivertest.Session, bool) {
	c.mu.Lock()
	c.reads[id]++
	listed := c.reads[id] > c.opts.RecordLag
	c.mu.Unlock()
	for _, session := range c.Hub.Sessions() {
		if listed && key(session.ID) == id {
			return session, true
		}
	}
	http.Error(w, `{"message":"Not found"}`, http.StatusNotFound)
	return webdrivertest.Session{}, false
}

// page cuts rows by the request's limit and offset; first is the offset of rows[0].
func (c *Cloud) page(r *http.Request, rows []object, first int) (page []object, more bool) {
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	start := min(max(offset-first, 0), len(rows))
	end := min(start+min(cmp.Or(limit, 10), cmp.Or(c.opts.MaxPage, 100)), len(rows))
	return append([]object{}, rows[start:end]...), end < len(rows)
}

type object = map[string]any

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

func serveText(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }
}

// text returns the string at a path of keys, or "".
func text(values object, path ...string) string {
	for _, key := range path[:len(path)-1] {
		values, _ = values[key].(object)
	}
	found, _ := values[path[len(path)-1]].(string)
	return found
}

func w3cError(code, message string) string {
	return fmt.Sprintf(`{"value":{"error":%q,"message":%q}}`, code, message)
}

// A phone is a row of every simulator's catalog.
type phone struct{ id, model, os, version string }

var phones = []phone{
	{"iPhone_16_real", "iPhone 16", "iOS", "18.6"},
	{"iPhone_16_Pro_real", "iPhone 16 Pro", "iOS", "18.6"},
	{"Google_Pixel_9_real", "Google Pixel 9", "Android", "16.0"},
}

// findPhone resolves a version's prefix, as the clouds do.
func findPhone(model, version string) (phone, bool) {
	for _, p := range phones {
		if (model == p.model || model == p.id) && (version == "" || strings.HasPrefix(p.version+".", version+".")) {
			return p, true
		}
	}
	return phone{}, false
}

func merged(a, b object) object {
	both := object{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}
