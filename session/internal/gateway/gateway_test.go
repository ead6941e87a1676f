package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A network stands in for everything but loopback, and records what is dialled there.
type network struct {
	hosts  map[string][]string
	public string // the loopback address that answers for any other

	mu     sync.Mutex
	dialed []string
}

func (n *network) lookup(_ context.Context, host string) (addrs []netip.Addr, err error) {
	for _, text := range n.hosts[host] {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if addrs == nil {
		return nil, errors.New("no such host")
	}
	return addrs, nil
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialed = append(n.dialed, address)
	if n.public == "" {
		return nil, errors.New("no route")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", n.public)
}

// A rig is a gateway with one session, and a client that uses it as a browser would.
type rig struct {
	*Session
	t      testing.TB
	client *http.Client
}

func newRig(t testing.TB, opts Options, origins ...string) *rig {
	t.Helper()
	if opts.Lookup == nil {
		opts.Lookup = new(network).lookup
	}
	g, err := Listen(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return join(t, g, origins...)
}

func join(t testing.TB, g *Gateway, origins ...string) *rig {
	t.Helper()
	s, err := g.NewSession(origins...)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{DisableCompression: true}
	if g.Addr() != "" {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: g.Addr()})
	}
	t.Cleanup(transport.CloseIdleConnections)
	return &rig{s, t, &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send takes headers as names and values in turn.
func (r *rig) send(method, address, body string, headers ...string) reply {
	r.t.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	response, err := r.client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(read)}
}

func (r *rig) get(address string, headers ...string) reply {
	r.t.Helper()
	return r.send(http.MethodGet, address, "", headers...)
}

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func echoHost(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, " ", r.RequestURI) }

func TestNamesBelongToOneSession(t *testing.T) {
	app := serve(t, echoHost)
	a := newRig(t, Options{}, app.URL)
	b := join(t, a.gateway)
	if err := b.Expose(app.URL + "/"); err != nil {
		t.Fatal(err)
	}
	address := app.URL + "/a%2Fb?x=1;y"
	if a.Entry(address) == b.Entry(address) || strings.Contains(a.Entry(address), "127.0.0.1") {
		t.Fatalf("the names are %s and %s", a.Entry(address), b.Entry(address))
	}
	if got := a.ToCaller(a.Entry(address)); got != address {
		t.Errorf("translated back: %s", got)
	}
	if got, want := a.get(a.Entry(address)).body, app.Listener.Addr().String()+" /a%2Fb?x=1;y"; got != want {
		t.Errorf("the application saw %q, want %q", got, want)
	}
	if got := a.get(address); got.status != http.StatusForbidden {
		t.Errorf("under its own name, which anyone can guess: %v", got)
	}
	a.Close()
	if closed, open := a.get(a.Entry(address)), b.get(b.Entry(address)); closed.status != http.StatusForbidden || open.status != http.StatusOK {
		t.Errorf("the closed session: %v; the other: %v", closed, open)
	}
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	n := &network{hosts: map[string][]string{
		"localhost": {"127.0.0.1"}, "intranet.example": {"10.1.2.3"}, "mixed.example": {"203.0.113.9", "192.168.0.1"},
		"public.example": {"203.0.113.9"},
	}}
	r := newRig(t, Options{Lookup: n.lookup, Dial: n.dial})
	for host := range strings.FieldsSeq(`localhost intranet.example mixed.example guess.test 127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1
		192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [fd00:ec2::254]
		[fe80::1] [64:ff9b::a00:1] [2002:a00:1::] [::10.0.0.1]`) {
		if got := r.get("http://" + host + "/"); got.status != http.StatusForbidden {
			t.Errorf("http://%s: %v", host, got)
		}
		if got := r.get("https://" + host + "/"); !strings.Contains(got.body, "Forbidden") {
			t.Errorf("https://%s: %v", host, got)
		}
	}
	if len(n.dialed) > 0 {
		t.Fatalf("dialled %q", n.dialed)
	}
	if own := []netip.Prefix{netip.MustParsePrefix("2001:db8:1::5/64")}; isPublic(netip.MustParseAddr("2001:db8:1::9"), own) {
		t.Error("a neighbour with a global address counts as public")
	}

	n.public = serve(t, echoHost).Listener.Addr().String()
	if got := r.get("http://public.example/x"); got.body != "public.example /x" {
		t.Errorf("a public site: %v", got)
	}
	secure := httptest.NewTLSServer(http.HandlerFunc(echoHost))
	defer secure.Close()
	n.public, n.hosts["example.com"] = secure.Listener.Addr().String(), []string{"203.0.113.10"}
	r.client.Transport.(*http.Transport).TLSClientConfig = secure.Client().Transport.(*http.Transport).TLSClientConfig
	if got := r.get("https://example.com/y"); got.body != "example.com /y" {
		t.Errorf("a public site over TLS: %v", got)
	}
	if want := []string{"203.0.113.9:80", "203.0.113.10:443"}; !slices.Equal(n.dialed, want) {
		t.Errorf("dialled %q, want the judged addresses %q", n.dialed, want)
	}
}

func TestExposedOnlyVariable(t *testing.T) {
	t.Setenv(ExposedOnlyVariable, "1")
	n := new(network)
	for _, mode := range []Mode{Proxy, Local} {
		g, err := Listen(Options{Mode: mode, Dial: n.dial})
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		if got := join(t, g).get("http://203.0.113.9/"); got.status == http.StatusOK || len(n.dialed) > 0 {
			t.Errorf("mode %d: %v, after dialling %q", mode, got, n.dialed)
		}
	}
}

func TestLANServesOnlyTheDeviceThatEntered(t *testing.T) {
	app, other := serve(t, echoHost), serve(t, echoHost)
	r := newRig(t, Options{Mode: LAN, Address: "127.0.0.1"}, app.URL)
	entry, shown := r.Entry(app.URL+"/a?b"), r.ToBrowser(app.URL+"/a?b")
	for _, address := range []string{shown, r.ToBrowser(app.URL) + ownPath + "guess/a"} {
		if got := r.get(address); got.status != http.StatusForbidden {
			t.Errorf("%s before entering: %v", address, got)
		}
	}
	if got := r.get(entry).header.Get("Location"); got != shown || r.Entry(app.URL+"/a?b") != shown {
		t.Errorf("entering leads to %q, want %q", got, shown)
	}
	if got := r.get(shown); got.body != app.Listener.Addr().String()+" /a?b" {
		t.Errorf("after entering: %v", got)
	}

	port, _ := url.Parse(shown)
	r.client.Transport = &http.Transport{Proxy: http.ProxyURL(port), DisableKeepAlives: true}
	if got := r.get(other.URL); got.status != http.StatusForbidden {
		t.Errorf("used as a proxy: %v", got)
	}
	neighbour := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	r.client.Transport = &http.Transport{DialContext: neighbour.DialContext, DisableKeepAlives: true}
	if got := r.get(shown); got.status != http.StatusForbidden && got.status != 0 { // macOS has no 127.0.0.2.
		t.Errorf("another client: %v", got)
	}
	for _, address := range []string{"", "0.0.0.0", "lab.example", "127.0.0.1:80"} {
		if _, err := Listen(Options{Mode: LAN, Address: address}); !errors.Is(err, errInvalidInput) {
			t.Errorf("the address %q: %v", address, err)
		}
	}
}

func TestBadOrigins(t *testing.T) {
	for _, text := range []string{"", "localhost:3000", "ftp://a", "http://", "http://a/b", "http://u:secret@a", "http://a?b", "http://a:0", "http://a:70000", "http://*.a"} {
		if err := Check(text); !errors.Is(err, errInvalidInput) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
