// Package originhttp is the one network policy of the SDK: which endpoints are
// acceptable, and an HTTP client that speaks to a single origin.
package originhttp

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// UserAgent names the SDK to hubs and provider APIs.
const UserAgent = "horizon-browser/1 (Go)"

// ErrOtherOrigin refuses a request that would carry a credential elsewhere.
var ErrOtherOrigin = errors.New("the request is for another origin than the client's")

// Parse checks an endpoint and drops its trailing slashes. Its errors complete
// the sentence "the endpoint …" and never quote it, as it may hold a password.
func Parse(endpoint string) (*url.URL, error) {
	u, err := url.Parse(endpoint)
	switch {
	case strings.Contains(endpoint, "@"):
		return nil, errors.New("must not hold a user name or password")
	case strings.ContainsAny(endpoint, "?#"):
		return nil, errors.New("must not have a query or a fragment")
	case err != nil || u.Hostname() == "" || !validPort(u.Port()):
		return nil, errors.New("must be a URL such as https://grid.example.net/wd/hub")
	case u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u)):
		return nil, errors.New("must be https; plain http is allowed only for localhost or a loopback address")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	return u, nil
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && n > 0
}

// IsLoopback reports whether u names this machine.
func IsLoopback(u *url.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || err == nil && addr.IsLoopback()
}

// Origin returns u's scheme, host and port in one canonical spelling.
func Origin(u *url.URL) string {
	defaultPort := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	host := strings.TrimSuffix(strings.TrimSuffix(u.Host, defaultPort), ":")
	return u.Scheme + "://" + strings.ToLower(host)
}

// NewClient returns a client that sends authorization, if any, to endpoint's
// origin, refuses every other origin and follows no redirect. It obeys the
// standard proxy variables, which exempt loopback. A nil config means the
// system's roots.
func NewClient(endpoint *url.URL, authorization string, config *tls.Config) *http.Client {
	// HTTP/1.1 only: Go's HTTP/2 transport resends a POST after some stream errors.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	if config = config.Clone(); config != nil {
		config.NextProtos = nil
	}
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &transport{
			origin:        Origin(endpoint),
			authorization: func() string { return authorization },
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
				TLSClientConfig:     config,
				TLSHandshakeTimeout: 15 * time.Second,
				Protocols:           &protocols,
				MaxIdleConnsPerHost: 4,
				// Under the minute at which load balancers close an idle connection,
				// since a request that races that close has an unknown outcome.
				IdleConnTimeout: 50 * time.Second,
			},
		},
	}
}

type transport struct {
	*http.Transport
	origin        string
	authorization func() string // a func, so that no printer can reach the value
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if Origin(req.URL) != t.origin {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, ErrOtherOrigin
	}
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", UserAgent)
	if value := t.authorization(); value != "" {
		req.Header.Set("Authorization", value)
	}
	return t.Transport.RoundTrip(req)
}
