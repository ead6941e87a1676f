package gateway

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

var errNotPublic = errors.New("the address is neither exposed nor public")

// outside passes on what is not exposed, unseen and unchanged.
type outside struct {
	opts        Options
	exposedOnly bool
	// proxyFor gives the proxy that the environment names for a URL, if any.
	proxyFor  func(*url.URL) (*url.URL, error)
	transport *http.Transport
}

func newOutside(opts Options, exposedOnly bool) *outside {
	o := &outside{opts: opts, proxyFor: func(*url.URL) (*url.URL, error) { return nil, nil }}
	if opts.Lookup == nil { // One that was given reaches no network.
		o.exposedOnly, o.proxyFor = exposedOnly, httpproxy.FromEnvironment().ProxyFunc()
		o.opts.Lookup = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	o.transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 6, IdleConnTimeout: 30 * time.Second}
	o.transport.Proxy = func(r *http.Request) (*url.URL, error) { return o.proxyFor(r.URL) }
	o.transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return ctx.Value(passageKey{}).(passage).dial(ctx, address)
	}
	return o
}

// A passage is an allowed way to one host.
type passage struct {
	opts  Options
	proxy *url.URL
	// judged are the only addresses that may be dialled. A second lookup could give others.
	judged []netip.Addr
}

type passageKey struct{}

func (o *outside) passageTo(ctx context.Context, target *url.URL) (p passage, err error) {
	host, local := target.Hostname(), o.opts.Mode == Local
	p.opts = o.opts
	if local && isLoopback(host) {
		return p, nil
	}
	if o.exposedOnly || (!local && strings.HasSuffix(strings.ToLower(host), nameSuffix)) {
		return p, errNotPublic
	}
	if p.proxy, err = o.proxyFor(target); err != nil || local {
		return p, err
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		p.judged = []netip.Addr{addr}
	} else if p.judged, err = o.opts.Lookup(ctx, host); err != nil {
		return p, err
	}
	own := ownNetworks()
	if len(p.judged) == 0 || slices.ContainsFunc(p.judged, func(addr netip.Addr) bool { return !isPublic(addr, own) }) {
		return p, errNotPublic
	}
	return p, nil
}

// dial connects to address, which is the proxy's if there is one.
func (p passage) dial(ctx context.Context, address string) (conn net.Conn, err error) {
	if p.proxy != nil || p.judged == nil {
		return p.opts.Dial(ctx, "tcp", loopbackByName(address))
	}
	_, port, _ := net.SplitHostPort(address)
	for _, addr := range p.judged {
		if conn, err = p.opts.Dial(ctx, "tcp", net.JoinHostPort(addr.Unmap().String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

// tunnelTo returns a connection that leads to address.
func (p passage) tunnelTo(ctx context.Context, address string) (net.Conn, error) {
	if p.proxy == nil {
		return p.dial(ctx, address)
	}
	conn, err := p.dial(ctx, net.JoinHostPort(p.proxy.Hostname(), portOf(p.proxy)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, ok := p.proxy.User.Password(); ok {
		request.Header.Set("Proxy-Authorization", basic(p.proxy.User.Username(), password))
	}
	_ = request.Write(conn) // If it fails, so does the read.
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("this machine's proxy answered HTTP %d", response.StatusCode)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return readAhead{conn, reader}, nil
}

func basic(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}

func (o *outside) connect(w http.ResponseWriter, r *http.Request) {
	p, err := o.passageTo(r.Context(), &url.URL{Scheme: "https", Host: r.URL.Host})
	var server net.Conn
	if err == nil {
		server, err = p.tunnelTo(r.Context(), r.URL.Host)
	}
	if err != nil {
		o.fail(w, r, err)
		return
	}
	defer server.Close()
	if client, err := establish(w); err == nil {
		splice(r.Context(), client, server)
	}
}

func (o *outside) forward(w http.ResponseWriter, r *http.Request) {
	p, err := o.passageTo(r.Context(), r.URL)
	if err != nil {
		o.fail(w, r, err)
		return
	}
	proxy := newReverseProxy(w, o.transport, o.fail)
	proxy.Rewrite = o.keepAsSent
	proxy.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), passageKey{}, p)))
}

func (o *outside) fail(w http.ResponseWriter, _ *http.Request, err error) {
	switch {
	case o.opts.Mode == Local:
		panic(http.ErrAbortHandler) // The browser sees the connection fail, as it would have.
	case errors.Is(err, errNotPublic):
		refuse(w, err.Error())
	default: // The error may name this network's resolver.
		http.Error(w, "horizon-browser's gateway could not reach this site", http.StatusBadGateway)
	}
}

// newReverseProxy returns one for the request that w answers, which holds nothing back.
func newReverseProxy(w http.ResponseWriter, transport http.RoundTripper, fail func(http.ResponseWriter, *http.Request, error)) *httputil.ReverseProxy {
	w.Header()["Content-Type"] = nil // or the server would guess a missing one
	_ = http.NewResponseController(w).EnableFullDuplex()
	return &httputil.ReverseProxy{Transport: transport, ErrorHandler: fail, FlushInterval: -1, BufferPool: copyBuffers{}, ErrorLog: silent}
}

// keepAsSent restores what [httputil.ReverseProxy] drops: the parts of a query that
// net/url cannot parse, and forwarding headers, unless a tunnel may have added them.
func (o *outside) keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for name, values := range r.In.Header {
		if o.opts.Mode == Local && (name == "Forwarded" || strings.HasPrefix(name, "X-Forwarded-")) {
			r.Out.Header[name] = slices.Clone(values)
		}
	}
}

// reserved are the ranges that [netip.Addr] counts as global and that are not the
// public internet, or that carry an IPv4 address which may be a private one.
var reserved = func() (ranges []netip.Prefix) {
	for text := range strings.FieldsSeq(`0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 192.88.99.0/24 198.18.0.0/15 240.0.0.0/4
		::/96 ::ffff:0:0:0/96 64:ff9b:1::/48 100::/64 2001::/32 2002::/16 fec0::/10`) {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
}()

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPublic(addr netip.Addr, own []netip.Prefix) bool {
	if addr = addr.Unmap().WithZone(""); nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	holds := func(p netip.Prefix) bool { return p.Contains(addr) }
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved, holds) && !slices.ContainsFunc(own, holds)
}

// ownNetworks are those that this machine is on. Their addresses may be global, as with IPv6.
func ownNetworks() (networks []netip.Prefix) {
	addrs, _ := net.InterfaceAddrs() // Where they cannot be listed, the fixed ranges still hold.
	for _, addr := range addrs {
		if network, err := netip.ParsePrefix(addr.String()); err == nil {
			networks = append(networks, network)
		}
	}
	return networks
}

// isLoopback reports whether browsers take host for this machine.
func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.HasSuffix("."+strings.ToLower(host), ".localhost") || err == nil && addr.IsLoopback()
}

// loopbackByName resolves NAME.localhost as browsers do, and not every system does.
func loopbackByName(address string) string {
	if host, port, _ := net.SplitHostPort(address); strings.HasSuffix(strings.ToLower(host), ".localhost") {
		return net.JoinHostPort("localhost", port)
	}
	return address
}
