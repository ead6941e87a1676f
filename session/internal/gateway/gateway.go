// Package gateway is the HTTP proxy through which a browser reaches the origins
// that its caller has exposed, and through which we see and steer that traffic.
//
//	g, err := gateway.Listen(gateway.Options{}) // a tunnel program's proxy is g.Addr()
//	s, err := g.NewSession("http://127.0.0.1:3000")
//	s.Entry("http://127.0.0.1:3000/cart") // http://p3000.UNGUESSABLE.test/cart
//
// A [Gateway] may serve many browsers. Names, routes, credentials and records
// belong to the [Session] of one. A page gets its Session through a [Handle].
package gateway

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

// ExposedOnlyVariable makes every gateway refuse public sites too, when it
// is 1. Tests set it, so that no browser's background traffic leaves the machine.
const ExposedOnlyVariable = "HORIZON_BROWSER_EXPOSED_ONLY"

var (
	errInvalidInput = fault.Code("invalid_input")
	errFailed       = fault.Code("gateway_failed")
)

// A Mode says who the gateway's clients are.
type Mode int

const (
	// Proxy serves a tunnel program on loopback. Exposed origins have unguessable
	// names, public sites pass, and the rest of this machine and its network is refused.
	Proxy Mode = iota
	// LAN serves a phone that has no proxy and cannot resolve our names. Each
	// exposed origin gets a port of [Options.Address], which answers only a client
	// that has come through [Session.Entry]. Nothing else is served.
	LAN
	// Local is the proxy of one browser on this machine. Origins keep their own
	// names, and what is not exposed passes, as the browser could reach it anyway.
	Local
)

// Options configure [Listen]. The zero value is a tunnel's proxy.
type Options struct {
	Mode Mode
	// Address is the IP address at which a phone reaches this machine, for [LAN].
	Address string
	// RenameTLS gives https origins a name of ours in the mode [Local] too, for
	// a browser that cannot be told to trust [Gateway.KeyHash].
	RenameTLS bool
	// Lookup and Dial replace the system's resolver and dialer. For what is not
	// exposed, Dial is given the very address that was judged.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Gateway is safe for concurrent use.
type Gateway struct {
	opts     Options
	lan      netip.Addr
	listener net.Listener // nil in the mode LAN
	server   *http.Server
	outside  *outside
	identity func() (*tls.Certificate, error)
	// alive ends at Close, and with it every request, hijacked or not.
	alive context.Context
	end   context.CancelFunc

	mu       sync.Mutex
	sessions map[*Session]struct{}
}

var silent = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)

// Listen starts a gateway, which the caller must close.
func Listen(opts Options) (*Gateway, error) {
	if opts.Dial == nil {
		opts.Dial = (&net.Dialer{Timeout: 15 * time.Second}).DialContext
	}
	g := &Gateway{opts: opts, sessions: map[*Session]struct{}{}, identity: sync.OnceValues(newIdentity)}
	address := "127.0.0.1:0"
	if opts.Mode == LAN {
		var err error
		if g.lan, err = netip.ParseAddr(opts.Address); err != nil || g.lan.IsUnspecified() || g.lan.IsMulticast() || g.lan.Zone() != "" {
			return nil, fault.Errorf(errInvalidInput, "the address must be one IP address of this machine, such as 192.168.1.20")
		}
		address = netip.AddrPortFrom(g.lan, 0).String()
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.Errorf(errFailed, "the gateway cannot listen: %w", err)
	}
	g.alive, g.end = context.WithCancel(context.Background())
	g.outside = newOutside(opts, os.Getenv(ExposedOnlyVariable) == "1")
	g.server = newServer(g.alive, http.HandlerFunc(g.serveProxy))
	if opts.Mode == LAN {
		return g, listener.Close() // It has shown that the address is ours.
	}
	g.listener = listener
	go func() { _ = g.server.Serve(listener) }()
	return g, nil
}

func newServer(alive context.Context, handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: silent, DisableGeneralOptionsHandler: true,
		BaseContext: func(net.Listener) context.Context { return alive },
	}
}

// Addr returns the proxy's host and port, or "" in the mode [LAN].
func (g *Gateway) Addr() string {
	if g.listener == nil {
		return ""
	}
	return g.listener.Addr().String()
}

// Close ends every session and connection. It may be called more than once.
func (g *Gateway) Close() {
	g.end()
	_ = g.server.Close()
	for _, s := range g.allSessions() {
		s.Close()
	}
	g.outside.transport.CloseIdleConnections()
}

func (g *Gateway) allSessions() (sessions []*Session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for s := range g.sessions {
		sessions = append(sessions, s)
	}
	return sessions
}

// find returns the exposed origin that a browser means by host and port.
func (g *Gateway) find(host, port string) *origin {
	for _, s := range g.allSessions() {
		if o := s.names.Load().find(strings.ToLower(host), port); o != nil {
			return o
		}
	}
	return nil
}

func (g *Gateway) serveProxy(w http.ResponseWriter, r *http.Request) {
	if r.URL.Scheme == "ws" { // WebKitGTK asks so, where others send CONNECT.
		r.URL.Scheme = "http"
	}
	connects := r.Method == http.MethodConnect
	if !connects && r.URL.Scheme != "http" {
		refuse(w, "this is a proxy for HTTP")
		return
	}
	switch o := g.find(r.URL.Hostname(), portOf(r.URL)); {
	case o != nil && connects:
		g.serveInside(w, o)
	case o != nil && !o.keepsTLS():
		o.ServeHTTP(w, r)
	case connects:
		g.outside.connect(w, r)
	default:
		g.outside.forward(w, r)
	}
}

// serveInside answers a CONNECT to an exposed origin itself, which is how
// browsers ask a proxy for WebSockets and for TLS.
func (g *Gateway) serveInside(w http.ResponseWriter, o *origin) {
	conn, err := establish(w)
	if err != nil {
		return
	}
	if o.keepsTLS() {
		conn = tls.Server(conn, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return g.identity() }})
	}
	alive := o.session.alive
	stop := context.AfterFunc(alive, func() { conn.Close() })
	server := newServer(alive, o)
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			stop()
		}
	}
	_ = server.Serve(&oneConn{conn: conn, addr: conn.LocalAddr()}) // The connection outlives this.
}

func refuse(w http.ResponseWriter, why string) {
	http.Error(w, "horizon-browser's gateway refused this request: "+why, http.StatusForbidden)
}
