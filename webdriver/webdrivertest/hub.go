// Package webdrivertest is a WebDriver hub for tests, in the manner of
// [net/http/httptest].
//
//	hub := webdrivertest.NewHub(webdrivertest.Options{Token: "secret"})
//	defer hub.Close()
//	hub.Inject(webdrivertest.Fault{Command: "POST /session", Drop: true})
//	// Run the code under test against hub.URL, trusting hub.TLSConfig().
//	if n := hub.Count("POST /session"); n != 1 {
//		t.Errorf("New Session was sent %d times", n)
//	}
//
// On its own a hub keeps sessions, remembers each one's URL and timeouts, and
// answers whatever else [Hub.Handle] scripts. With [Options.Upstream] it stands
// in front of a real driver, as a device cloud's hub does.
//
// # Command patterns
//
// A command is a method and a path below the hub's URL, such as
// "POST /session/*/element/*/click". A pattern has the syntax of [path.Match],
// so * stands for one path segment or the method. The empty pattern matches
// every command.
package webdrivertest

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// basePath is where hubs customarily serve. Commands are accepted without it too.
const basePath = "/wd/hub"

// maxBody bounds a request; an upload is the largest.
const maxBody = 128 << 20

// Options configure a [Hub]. The zero value is a scripted HTTPS hub that asks
// for no credentials.
type Options struct {
	// Upstream is the URL of a real driver that runs the commands.
	Upstream string
	// UpstreamCapabilities, if set, start each upstream session in place of the
	// client's, as a cloud turns a device's name into a real browser. Only the
	// client's timeouts, page load strategy, prompt behaviour, proxy and choice of
	// BiDi and insecure certificates are kept.
	UpstreamCapabilities map[string]any
	// Phone makes an upstream chromedriver behave as that kind of device.
	Phone Phone
	// Capabilities are added to each New Session reply.
	Capabilities map[string]any

	// Username and Password admit Basic authentication, and Token admits
	// Bearer. With none of them, everyone is admitted.
	Username, Password, Token string
	// PlainHTTP serves without TLS.
	PlainHTTP bool

	// Latency is added to every request.
	Latency time.Duration
	// IdleExpiry ends a session that has had no command for so long.
	IdleExpiry time.Duration
	// MaxSessions, if positive, refuses New Session while so many are live.
	MaxSessions int
}

// A Hub is a WebDriver server on loopback. It is safe for concurrent use.
type Hub struct {
	// URL is the endpoint, of the form https://127.0.0.1:port/wd/hub.
	URL string

	opts     Options
	server   *httptest.Server
	backend  func(Request) Response
	upstream *upstream // nil when scripted

	// ctx ends at Close. Commands run under it, not under their request's
	// context, because a real hub finishes what a departed client began.
	ctx       context.Context
	cancel    context.CancelFunc
	closeOnce sync.Once

	mu       sync.Mutex
	log      []Request
	faults   []*armedFault
	handlers []handler
	sessions []*session
	byID     map[string]*session
	occupied int // live sessions, and those being created
	peak     int
}

type handler struct {
	command string
	answer  func(Request) Response
}

// NewHub starts a hub. The caller must close it.
func NewHub(opts Options) *Hub {
	h := &Hub{opts: opts, byID: map[string]*session{}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.backend = newScripted().do
	if opts.Upstream != "" {
		h.upstream = newUpstream(h.ctx, opts)
		h.backend = h.upstream.do
	}
	if opts.Phone != "" {
		h.backend = newPhone(opts.Phone, h.backend).do
	}
	h.server = httptest.NewUnstartedServer(h)
	h.server.Config.ErrorLog = log.New(io.Discard, "", 0) // tests refuse the certificate on purpose
	if opts.PlainHTTP {
		h.server.Start()
	} else {
		h.server.StartTLS()
	}
	h.URL = h.server.URL + basePath
	return h
}

// Close ends the live sessions and stops the hub. The log and the sessions'
// records stay readable.
func (h *Hub) Close() {
	h.closeOnce.Do(func() {
		h.cancel()
		h.server.CloseClientConnections()
		h.server.Close()
		for _, s := range h.LiveSessions() {
			h.Expire(s.ID)
		}
		if h.upstream != nil {
			h.upstream.transport.CloseIdleConnections()
		}
	})
}

// TLSConfig returns a client configuration that trusts the hub, or nil for
// plain HTTP. All hubs and all httptest servers share one certificate.
func (h *Hub) TLSConfig() *tls.Config {
	if h.opts.PlainHTTP {
		return nil
	}
	roots := x509.NewCertPool()
	roots.AddCert(h.server.Certificate())
	return &tls.Config{RootCAs: roots}
}

// CertificatePEM returns the hub's certificate, for a child process's
// SSL_CERT_FILE, or nil for plain HTTP.
func (h *Hub) CertificatePEM() []byte {
	if h.opts.PlainHTTP {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.server.Certificate().Raw})
}

// Handle answers the commands that match a pattern, in place of the built-in
// answer or the upstream driver. The latest matching handler wins. Credentials,
// faults and session accounting still apply: a command for a session that has
// ended never reaches answer.
func (h *Hub) Handle(command string, answer func(Request) Response) {
	mustBePattern(command)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.handlers = append(h.handlers, handler{command, answer})
}

// ServeHTTP lets a hub be mounted in another server, beside a simulated
// provider's API for example.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		Error(http.StatusBadRequest, "invalid argument", err.Error()).write(w)
		return
	}
	req := Request{Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, basePath), Header: r.Header.Clone(), Body: body}
	entry := h.record(req)
	h.pause(h.opts.Latency, nil)

	var resp Response
	switch {
	case !h.admits(r):
		resp = Response{Status: http.StatusUnauthorized, Body: "Authorization required"}
	case h.upstream != nil && strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		h.serveSocket(w, r, req)
		return
	default:
		resp = h.runWithFault(req)
	}
	resp.Status = cmp.Or(resp.Status, http.StatusOK)
	h.recordReply(entry, resp)
	resp.write(w)
}

func (h *Hub) admits(r *http.Request) bool {
	o := h.opts
	if username, password, ok := r.BasicAuth(); ok && o.Username+o.Password != "" {
		return username == o.Username && password == o.Password
	}
	if o.Token != "" {
		return r.Header.Get("Authorization") == "Bearer "+o.Token
	}
	return o.Username+o.Password == ""
}

// answer gives a command to its handler, or else to the backend.
func (h *Hub) answer(req Request) Response {
	answer := h.backend
	h.mu.Lock()
	for _, handler := range h.handlers {
		if req.Is(handler.command) {
			answer = handler.answer
		}
	}
	h.mu.Unlock()
	return answer(req)
}

// pause waits for d and then for until, if there is one. Close cuts it short.
func (h *Hub) pause(d time.Duration, until <-chan struct{}) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-h.ctx.Done():
		}
	}
	if until != nil {
		select {
		case <-until:
		case <-h.ctx.Done():
		}
	}
}
