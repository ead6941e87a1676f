package pagegen

import (
	"bytes"
	"context"
	"embed"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

//go:embed testdata
var site embed.FS

// A stage is a browser that shows recipes. It directs the page over a socket of
// its own, so what it learns does not depend on the code under test.
type stage struct {
	session *webdriver.Session
	site    string
	sockets chan *websocket.Conn

	// These belong to the batch that is loaded.
	page   *page.Page
	socket *websocket.Conn

	// beforeInput, if set, runs once, while a request with input is held up on its way to the driver.
	beforeInput atomic.Pointer[func()]
}

func newStage(t *testing.T, engine browsertest.Engine) *stage {
	s := &stage{sockets: make(chan *websocket.Conn, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("/testdata/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		http.FileServerFS(site).ServeHTTP(w, r)
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		if socket, err := websocket.Accept(w, r, nil); err == nil {
			s.sockets <- socket
		}
	})
	hub := browsertest.Hub(t, engine, webdrivertest.Options{})
	mux.HandleFunc("/wd/hub/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The hub refuses one that was cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if carriesInput(r.URL.Path, body) {
			if hook := s.beforeInput.Swap(nil); hook != nil {
				(*hook)()
			}
		}
		hub.ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(s.hangUp)
	s.site = server.URL

	client, err := webdriver.NewRemote(server.URL+"/wd/hub", webdriver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	if s.session, err = client.NewSession(t.Context(), webdriver.Capabilities{"pageLoadStrategy": "eager"}); err != nil {
		t.Fatalf("starting the browser: %v", err)
	}
	return s
}

func carriesInput(path string, body []byte) bool {
	return strings.HasSuffix(path, "/actions") || strings.HasSuffix(path, "/click") || bytes.Contains(body, []byte(`"mobile: tap"`))
}

func (s *stage) hangUp() {
	if s.socket != nil {
		_ = s.socket.CloseNow() // The page may have closed it.
	}
}

// load opens an empty document for a batch.
func (s *stage) load(t *testing.T, b batch) {
	t.Helper()
	s.hangUp()
	var opts page.Options
	if b.hopeless { // Short patience ends the waiting but no request, so load cannot change the outcome.
		opts.Timeout = 150 * time.Millisecond
	}
	s.page = page.New(page.Direct(s.session), opts)
	if nav, err := s.page.Navigate(t.Context(), s.site+"/testdata/stage.html?viewport="+url.QueryEscape(b.viewport)); err != nil || !nav.Completed {
		t.Fatalf("Navigate = %+v, %v", nav, err)
	}
	select {
	case s.socket = <-s.sockets:
	case <-time.After(time.Minute):
		t.Fatal("the page did not connect")
	}
}

// tell has the page carry out a command, and returns what has been activated since the last "show".
func (s *stage) tell(t *testing.T, command string, r recipe) []string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var reply struct {
		Activated []string
		Error     string
	}
	err := wsjson.Write(ctx, s.socket, struct {
		Command string `json:"command"`
		Recipe  recipe `json:"recipe"`
	}{command, r})
	if err == nil {
		err = wsjson.Read(ctx, s.socket, &reply)
	}
	if err != nil || reply.Error != "" {
		t.Errorf("%s %s: %v %s", command, r, err, reply.Error)
	}
	return reply.Activated
}
