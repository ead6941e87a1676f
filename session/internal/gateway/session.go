package gateway

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
)

// A Session is one browser's part of a gateway. It is safe for concurrent use.
// A nil Session exposes nothing and translates nothing.
type Session struct {
	gateway *Gateway
	names   atomic.Pointer[names]
	alive   context.Context
	end     context.CancelFunc
	// ticket is the secret of [Session.Entry] in the mode LAN.
	ticket string
	// exposesOpened is set by [Session.ExposeOpened].
	exposesOpened atomic.Bool

	mu       sync.Mutex
	sites    map[string]string // the unguessable domain that stands for each site
	admitted map[netip.Addr]bool
	routes   []route

	watcher   atomic.Pointer[Watcher]
	exchanges atomic.Uint64
	reporting sync.Mutex
	reported  map[string]int // how many messages of each document have been passed on
}

// An origin is an exposed one. It serves the browser's requests for it.
type origin struct {
	session *Session
	real    *url.URL
	// shown is what the browser calls it, which is real unless it is renamed.
	shown *url.URL
	// domain stands for real's host, whatever the port, in a name of ours.
	domain    string
	transport *http.Transport
	server    *http.Server // of its own port, in the mode LAN

	login  atomic.Pointer[func() string] // a func, so that no printer can reach the value
	pinned sync.Map                      // the paths of files that must not be translated
}

func (o *origin) renamed() bool  { return o.shown != o.real }
func (o *origin) keepsTLS() bool { return o.shown.Scheme == "https" }

// NewSession returns a new browser's part, which the caller must close.
func (g *Gateway) NewSession(origins ...string) (*Session, error) {
	s := &Session{gateway: g, ticket: token(), sites: map[string]string{}, admitted: map[netip.Addr]bool{}, reported: map[string]int{}}
	s.Watch(Watcher{Sink: unwatched{}})
	s.alive, s.end = context.WithCancel(g.alive)
	s.names.Store(newNames(nil))
	g.mu.Lock()
	g.sessions[s] = struct{}{}
	g.mu.Unlock()
	if err := s.Expose(origins...); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func token() string { return strings.ToLower(rand.Text()) }

// Close withdraws the session's names and ends its requests. It may be called more than once.
func (s *Session) Close() {
	if s == nil {
		return
	}
	s.gateway.mu.Lock()
	delete(s.gateway.sessions, s)
	s.gateway.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end()
	for _, o := range s.names.Load().origins {
		o.transport.CloseIdleConnections()
		if o.server != nil {
			_ = o.server.Close()
		}
	}
}

// Check returns the error that [Session.Expose] would give for how origins are written.
func Check(origins ...string) error {
	for _, text := range origins {
		if _, err := parseOrigin(text); err != nil {
			return err
		}
	}
	return nil
}

// parseOrigin never quotes text, which may hold a password.
func parseOrigin(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !isWeb(u) || u.User != nil || (u.Path != "" && u.Path != "/") || strings.ContainsAny(text, "?#") {
		return nil, fault.Errorf(errInvalidInput, "an exposed origin is a scheme, a host and a port alone, such as http://localhost:3000")
	}
	return url.Parse(originhttp.Origin(u))
}

func isWeb(u *url.URL) bool {
	port, err := net.LookupPort("tcp", portOf(u))
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && authorityLength([]byte(u.Host)) == len(u.Host) && err == nil && port > 0
}

// Expose lets the browser reach origins from now on. One that is exposed again
// keeps its name, and becomes the latest, which counts when a port has changed its scheme.
func (s *Session) Expose(origins ...string) error {
	if err := Check(origins...); err != nil {
		return err
	}
	if s == nil {
		return fault.Errorf(errFailed, "the browser was opened without a gateway")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive.Err() != nil {
		return fault.Errorf(errFailed, "the browser's gateway has been closed")
	}
	for _, text := range origins {
		address, _ := parseOrigin(text)
		known := s.names.Load()
		o := known.byReal[address.String()]
		if o == nil {
			var err error
			if o, err = s.newOrigin(address); err != nil {
				return err
			}
		}
		if last := len(known.origins) - 1; last < 0 || known.origins[last] != o {
			others := slices.DeleteFunc(slices.Clone(known.origins), func(each *origin) bool { return each == o })
			s.names.Store(newNames(append(others, o)))
		}
	}
	return nil
}

func (s *Session) newOrigin(address *url.URL) (*origin, error) {
	opts := s.gateway.opts
	o := &origin{session: s, real: address, shown: address}
	o.transport = &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return opts.Dial(ctx, network, loopbackByName(address))
		},
		// Nobody stands between us and loopback, and no root signs a test server's certificate.
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: isLoopback(address.Hostname())},
		TLSHandshakeTimeout: 15 * time.Second,
		MaxIdleConnsPerHost: 16,
		// Under the 5 s after which Node closes a connection, as a POST that races that is lost.
		IdleConnTimeout: 4 * time.Second,
	}
	switch {
	case opts.Mode == LAN:
		return o, s.listenFor(o)
	case opts.Mode == Proxy || (opts.RenameTLS && address.Scheme == "https"):
		s.rename(o)
	}
	return o, nil
}

// Exposes reports whether address, as the caller writes it, is on an exposed origin.
func (s *Session) Exposes(address string) bool { return s.originOf(address) != nil }

// Renames reports whether the browser knows address's origin by a name of ours.
func (s *Session) Renames(address string) bool {
	o := s.originOf(address)
	return o != nil && o.renamed()
}

// Owns reports whether the browser's address is under a name of ours.
func (s *Session) Owns(address string) bool {
	start, _ := splitOrigin(address)
	u, err := url.Parse(start)
	return s != nil && err == nil && slices.ContainsFunc(s.names.Load().origins, func(o *origin) bool {
		return o.renamed() && o.shown.Hostname() == u.Hostname() && (o.domain != "" || o.shown.Port() == u.Port() || u.Port() == refusedPort)
	})
}

// AddressForCaller is [Session.ToCaller] for a URL. Its origin changes only if
// that is exactly one of ours, so no other site can pass for an exposed one.
func (s *Session) AddressForCaller(address string) string {
	start, rest := splitOrigin(address)
	if u, err := url.Parse(start); s != nil && err == nil && u.Scheme == "http" {
		if o := s.names.Load().find(u.Hostname(), portOf(u)); o != nil && o.renamed() {
			start = o.real.String()
		}
	}
	return start + s.ToCaller(rest)
}

// Done is closed when the session is.
func (s *Session) Done() <-chan struct{} { return s.alive.Done() }

// Names returns each renamed origin as the browser and as the caller write it.
func (s *Session) Names() (pairs [][2]string) {
	if s != nil {
		for _, o := range s.names.Load().origins {
			if o.renamed() {
				pairs = append(pairs, [2]string{o.shown.String(), o.real.String()})
			}
		}
	}
	return pairs
}

// Origins returns the exposed origins, oldest first.
func (s *Session) Origins() (origins []string) {
	if s != nil {
		for _, o := range s.names.Load().origins {
			origins = append(origins, o.real.String())
		}
	}
	return origins
}

func (s *Session) originOf(address string) *origin {
	if s == nil {
		return nil
	}
	start, _ := splitOrigin(address)
	u, err := url.Parse(start)
	if err != nil {
		return nil
	}
	u.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	return s.names.Load().byReal[originhttp.Origin(u)]
}

// splitOrigin cuts address before its path, which browsers accept in more forms than net/url does.
func splitOrigin(address string) (start, rest string) {
	scheme, after, ok := strings.Cut(address, "://")
	if !ok {
		return "", address
	}
	end := len(scheme) + len("://") + strings.IndexAny(after+"/", `/?#\`)
	return address[:end], address[end:]
}

// Entry returns the address that the browser must load to arrive at the caller's address.
func (s *Session) Entry(address string) string {
	o := s.originOf(address)
	if o == nil || !o.renamed() {
		return address
	}
	start, rest := splitOrigin(address)
	shown := *o.shown
	if u, err := url.Parse(start); err == nil {
		shown.User = u.User
	}
	if s.awaitsTicket() {
		return shown.String() + ownPath + s.ticket + "/" + strings.TrimPrefix(rest, "/")
	}
	return shown.String() + rest
}

// ToBrowser replaces the exposed origins in text with the browser's names for them.
func (s *Session) ToBrowser(text string) string {
	if s == nil {
		return text
	}
	return s.names.Load().toBrowser(text)
}

// ToCaller replaces the browser's names in text with the origins that they stand for.
func (s *Session) ToCaller(text string) string {
	if s == nil {
		return text
	}
	return s.names.Load().toCaller(text)
}
