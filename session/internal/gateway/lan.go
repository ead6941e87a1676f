package gateway

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

// ownPath starts the paths of a renamed origin that the gateway answers itself.
const ownPath = "/.horizon-browser/"

// listenFor gives o a port of the machine's address.
func (s *Session) listenFor(o *origin) error {
	listener, err := net.Listen("tcp", netip.AddrPortFrom(s.gateway.lan, 0).String())
	if err != nil {
		return fault.Errorf(errFailed, "the gateway cannot listen: %w", err)
	}
	o.shown = &url.URL{Scheme: "http", Host: listener.Addr().String()}
	o.server = newServer(s.alive, http.HandlerFunc(o.serveLAN))
	o.server.ReadHeaderTimeout = time.Minute // Anyone on the network can connect.
	go func() { _ = o.server.Serve(listener) }()
	return nil
}

// serveLAN keeps out the rest of the network, to which a port is no secret. It
// admits a client by its address, since a page's requests to a second origin
// carry no cookie.
func (o *origin) serveLAN(w http.ResponseWriter, r *http.Request) {
	s := o.session
	client, _ := netip.ParseAddrPort(r.RemoteAddr)
	after, own := strings.CutPrefix(r.RequestURI, ownPath)
	ticket, rest, _ := strings.Cut(after, "/")
	enters := own && subtle.ConstantTimeCompare([]byte(ticket), []byte(s.ticket)) == 1
	s.mu.Lock()
	if enters {
		s.admitted[client.Addr()] = true
	}
	admitted := s.admitted[client.Addr()]
	s.mu.Unlock()
	switch {
	case !admitted || r.Host != o.shown.Host || r.Method == http.MethodConnect:
		refuse(w, "only a session's own device is served, and only its exposed origins")
	case enters:
		w.Header().Set("Location", o.shown.String()+"/"+rest)
		w.WriteHeader(http.StatusTemporaryRedirect)
	default:
		o.ServeHTTP(w, r)
	}
}

func (s *Session) awaitsTicket() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gateway.opts.Mode == LAN && len(s.admitted) == 0
}
