package webdriver

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/internal/redact"
)

// Options configure a [Client]. The zero value is ready to use.
type Options struct {
	// Auth is sent to the endpoint's origin and nowhere else.
	Auth Auth
	// TLS replaces the default configuration, which trusts the system's roots.
	TLS *tls.Config
	// AllocationTimeout bounds New Session. The default is two minutes.
	AllocationTimeout time.Duration
	// CommandTimeout bounds every other request. The default is one minute.
	CommandTimeout time.Duration
	// MaxReplyBytes bounds a reply. The default of 64 MiB holds any screenshot.
	MaxReplyBytes int64
}

// Auth is a credential that cannot be printed. The zero value is no credential.
type Auth struct {
	reveal func() credential
}

type credential struct {
	header, user string
	secret       string // the password or the token
}

// whole returns what is masked only where all of it appears, since its parts are ordinary words.
func (c credential) whole() []string {
	if c.user == "" {
		return nil
	}
	return []string{c.user, c.user + ":" + c.secret}
}

// BasicAuth returns HTTP Basic authentication.
func BasicAuth(username, password string) Auth {
	header := "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
	return Auth{func() credential { return credential{header, username, password} }}
}

// BearerAuth returns authentication by a token.
func BearerAuth(token string) Auth {
	return Auth{func() credential { return credential{header: "Bearer " + token, secret: token} }}
}

// A Client talks to one WebDriver endpoint. It is safe for concurrent use.
type Client struct {
	endpoint *url.URL
	http     *http.Client
	secrets  *redact.Redactor
	maskEcho func(Capabilities)

	allocationTimeout, commandTimeout time.Duration
	maxReplyBytes                     int64
}

// NewLocal returns a client of a driver on this machine. It refuses any
// endpoint that is not on loopback.
func NewLocal(endpoint string, opts Options) (*Client, error) {
	c, err := NewRemote(endpoint, opts)
	if err == nil && !originhttp.IsLoopback(c.endpoint) {
		return nil, fault.Errorf(ErrInvalidEndpoint, "a local endpoint must be on loopback; use NewRemote for a hub")
	}
	return c, err
}

// NewRemote returns a client of a hub. The endpoint must be HTTPS, or plain
// HTTP on loopback (see [Client.Plaintext]), without user information or a
// query. The client follows no redirect and obeys HTTPS_PROXY and NO_PROXY.
func NewRemote(endpoint string, opts Options) (*Client, error) {
	u, err := originhttp.Parse(endpoint)
	if err != nil {
		return nil, fault.Errorf(ErrInvalidEndpoint, "the endpoint %w", err)
	}
	var login credential
	if opts.Auth.reveal != nil {
		login = opts.Auth.reveal()
	}
	return &Client{
		endpoint:          u,
		http:              originhttp.NewClient(u, login.header, opts.TLS),
		secrets:           redact.Mixed([]string{login.secret}, append(login.whole(), u.Host)),
		maskEcho:          login.echoMasker(),
		allocationTimeout: cmp.Or(opts.AllocationTimeout, 2*time.Minute),
		commandTimeout:    cmp.Or(opts.CommandTimeout, time.Minute),
		maxReplyBytes:     cmp.Or(opts.MaxReplyBytes, 64<<20),
	}, nil
}

// Endpoint returns the URL that the client sends its commands to.
func (c *Client) Endpoint() string { return c.endpoint.String() }

// Plaintext reports whether the endpoint is a loopback one without TLS.
func (c *Client) Plaintext() bool { return c.endpoint.Scheme == "http" }

// HTTPClient returns the client underneath, for what is not a command, such as
// a WebSocket. It authenticates to the endpoint's origin and refuses any other.
func (c *Client) HTTPClient() *http.Client { return c.http }

// Close drops idle connections. It ends no session, and the client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Capabilities describe a wanted or a running session. Values are JSON values.
type Capabilities map[string]any

// Text returns the capability of that name if it is a string, and "" otherwise.
func (c Capabilities) Text(name string) string {
	text, _ := c[name].(string)
	return text
}

// NewSession starts a session that has all of caps. If the error's delivery is
// [MayHaveRun], a session may exist and be billed: do not call again blindly.
func (c *Client) NewSession(ctx context.Context, caps Capabilities) (*Session, error) {
	if caps == nil {
		caps = Capabilities{}
	}
	req := request{
		method: http.MethodPost, path: "/session", allocates: true,
		body: map[string]map[string]Capabilities{"capabilities": {"alwaysMatch": caps}},
	}
	reply, err := c.send(ctx, req)
	if err != nil {
		return nil, err
	}
	// Each part is read on its own: an id must not be lost to an odd neighbour.
	var w3c struct {
		SessionID    json.RawMessage `json:"sessionId"`
		Capabilities json.RawMessage `json:"capabilities"`
	}
	_ = json.Unmarshal(reply.Value, &w3c)
	id := cmp.Or(jsonText(w3c.SessionID), jsonText(reply.SessionID))
	if id == "" {
		return nil, req.unreadable(reply.httpStatus, "the reply has no session id")
	}
	if w3c.Capabilities == nil {
		w3c.Capabilities = reply.Value
	}
	s := c.Attach(id)
	_ = json.Unmarshal(w3c.Capabilities, &s.capabilities)
	delete(s.capabilities, "sessionId")
	s.webSocketURL = new(s.capabilities.Text("webSocketUrl"))
	c.maskEcho(s.capabilities)
	return s, nil
}

// Attach returns a handle on an existing session. It sends nothing.
func (c *Client) Attach(id string) *Session {
	return &Session{client: c, id: &id, webSocketURL: new("")}
}

// Status is a server's own account of whether it can start a session.
type Status struct {
	Ready   bool   `json:"ready"`
	Message string `json:"message"`
}

// Status asks whether the server can start a session.
func (c *Client) Status(ctx context.Context) (status Status, err error) {
	err = c.Do(ctx, http.MethodGet, "/status", nil, &status)
	return status, err
}

// Do sends a command that belongs to no session. The path is relative to the
// endpoint, body is encoded as JSON, and the reply's value is decoded into
// result unless that is nil.
func (c *Client) Do(ctx context.Context, method, path string, body, result any) error {
	return c.call(ctx, request{method: method, path: path, body: body}, result)
}
