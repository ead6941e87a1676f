package gateway

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Domain ends our names. It is reserved, and unlike .local, .localhost or
// .dev it means nothing special to a phone.
const Domain = "test"

const nameSuffix = "." + Domain

// rename gives o an unguessable name on port 80, which every tunnel carries:
// https://api.example.com:8443 becomes http://s8443.api.TOKEN.test. Origins of
// one site stay on one site, so that cookies reach what they would have reached.
func (s *Session) rename(o *origin) {
	host := o.real.Hostname()
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if _, notIP := netip.ParseAddr(host); err != nil || notIP == nil {
		site = host
	}
	if s.sites[site] == "" {
		s.sites[site] = token() + nameSuffix
	}
	o.domain = strings.TrimSuffix(host, site) + s.sites[site]
	label := map[string]string{"http": "p", "https": "s"}[o.real.Scheme] + portOf(o.real)
	o.shown = &url.URL{Scheme: "http", Host: label + "." + o.domain}
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

// names is an unchanging index of a session's origins.
type names struct {
	origins []*origin
	byReal  map[string]*origin // by "scheme://host"
	byShown map[string]*origin // by "host:port"
	// renamed are by the real host, with its port if that is written.
	renamed map[string][]*origin
	back    *strings.Replacer
}

func newNames(origins []*origin) *names {
	n := &names{origins: origins, byReal: map[string]*origin{}, byShown: map[string]*origin{}, renamed: map[string][]*origin{}}
	var pairs []string
	for _, o := range origins {
		n.byReal[o.real.String()] = o
		n.byShown[net.JoinHostPort(o.shown.Hostname(), portOf(o.shown))] = o
		if !o.renamed() {
			continue
		}
		n.renamed[o.real.Host] = append(n.renamed[o.real.Host], o)
		for _, spell := range []func(string) string{strings.Clone, url.QueryEscape, escapeSlashes} {
			pairs = append(pairs,
				spell(o.shown.String()), spell(o.real.String()),
				spell("ws://"+o.shown.Host), spell(socketScheme(o.real)+"://"+o.real.Host),
				spell(o.shown.Host), spell(o.real.Host))
		}
	}
	// A script may join its own host name and a neighbour's port. These come
	// first, as the earlier of two matches wins.
	var neighbours []string
	latest := origins[max(0, len(origins)-maxNeighbours):]
	for _, o := range latest {
		for _, other := range latest {
			if joined := o.shown.Host + ":" + other.real.Port(); o.domain != "" && o.domain == other.domain && other.real.Port() != "" {
				n.byShown[joined] = other
				neighbours = append(neighbours, "http://"+joined, other.real.String(), joined, other.real.Host)
			}
		}
	}
	n.back = strings.NewReplacer(append(neighbours, pairs...)...)
	return n
}

// maxNeighbours keeps the index small for a browser that a long suite has shown many servers.
const maxNeighbours = 16

func escapeSlashes(text string) string { return strings.ReplaceAll(text, "/", `\/`) }

func socketScheme(u *url.URL) string { return strings.Replace(u.Scheme, "http", "ws", 1) }

func (n *names) find(host, port string) *origin { return n.byShown[net.JoinHostPort(host, port)] }

func (n *names) renames() bool { return len(n.renamed) > 0 }

func (n *names) toCaller(text string) string {
	if !n.renames() {
		return text
	}
	return n.back.Replace(text)
}

func (n *names) toBrowser(text string) string {
	if !n.renames() {
		return text
	}
	return string(n.appendForBrowser(nil, []byte(text)))
}

// appendForBrowser appends text to out, with the renamed origins in it replaced.
// It knows them by their two slashes, which JSON may escape, so its time does not
// grow with their number.
func (n *names) appendForBrowser(out, text []byte) []byte {
	copied := 0
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '/')
		if next < 0 {
			return append(out, text[copied:]...)
		}
		slashes := at + next
		at = slashes + 1
		switch {
		case bytes.HasPrefix(text[at:], []byte("/")):
			at++
		case bytes.HasPrefix(text[at:], []byte(`\/`)) && slashes > copied && text[slashes-1] == '\\':
			slashes, at = slashes-1, at+2
		default:
			continue
		}
		end := at + authorityLength(text[at:])
		for _, o := range n.renamed[string(text[at:end])] {
			if old, scheme, ok := o.schemeAtEnd(text[copied:slashes]); ok {
				out = append(append(out, text[copied:slashes-len(old)]...), scheme...)
				out = append(append(out, text[slashes:at]...), o.shown.Host...)
				copied, at = end, end
				break
			}
		}
	}
}

// schemeAtEnd returns the scheme of o's with which text ends, if any, and the browser's for it.
func (o *origin) schemeAtEnd(text []byte) (own, shown string, ok bool) {
	for _, pair := range [][2]string{{o.real.Scheme + ":", "http:"}, {socketScheme(o.real) + ":", "ws:"}} {
		if bytes.HasSuffix(text, []byte(pair[0])) {
			return pair[0], pair[1], true
		}
	}
	return "", "", !bytes.HasSuffix(text, []byte(":"))
}

// authorityLength measures the host and port at the start of text.
func authorityLength(text []byte) int {
	n := 0
	for n < len(text) && (isAuthorityByte(text[n]) && (text[n] != ']' || text[0] == '[')) {
		n++
	}
	return len(bytes.TrimRight(text[:n], ".")) // the end of a sentence
}

func isAuthorityByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte(".-_:[]", c) >= 0
}

// A translator reads a stream with its origins replaced. It holds back only what
// may be the start of one, so a line of an event stream passes at once.
type translator struct {
	names   *names
	source  io.Reader
	held    []byte
	out     []byte
	pending []byte // the part of out that has not been read
	err     error
}

// maxHeld is longer than any origin.
const maxHeld = 4 << 10

func (t *translator) Read(p []byte) (int, error) {
	for len(t.pending) == 0 && t.err == nil && len(p) > 0 {
		var n int
		n, t.err = t.source.Read(p)
		t.held = append(t.held, p[:n]...)
		cut := len(t.held)
		for t.err == nil && cut > 0 && (isAuthorityByte(t.held[cut-1]) || t.held[cut-1] == '/' || t.held[cut-1] == '\\') {
			if cut--; len(t.held)-cut > maxHeld {
				cut = len(t.held)
				break
			}
		}
		t.out = t.names.appendForBrowser(t.out[:0], t.held[:cut])
		t.pending, t.held = t.out, slices.Delete(t.held, 0, cut)
	}
	if len(t.pending) == 0 {
		return 0, t.err
	}
	n := copy(p, t.pending)
	t.pending = t.pending[n:]
	return n, nil
}
