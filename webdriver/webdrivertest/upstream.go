package webdrivertest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

// portable are the capabilities that mean the same to every browser, so the
// client's values survive [Options.UpstreamCapabilities].
var portable = []string{"acceptInsecureCerts", "pageLoadStrategy", "proxy", "timeouts", "unhandledPromptBehavior", "webSocketUrl"}

// deleteTimeout bounds the hub's own DELETE, which drivers queue behind a stuck command.
const deleteTimeout = 5 * time.Second

// upstream is a real driver.
type upstream struct {
	ctx          context.Context
	url          string
	capabilities map[string]any
	transport    *http.Transport
}

func newUpstream(ctx context.Context, opts Options) *upstream {
	return &upstream{
		ctx:          ctx,
		url:          strings.TrimSuffix(opts.Upstream, "/"),
		capabilities: opts.UpstreamCapabilities,
		// A fresh connection each time, so that a driver's closing of an idle
		// one is never mistaken for an injected fault.
		transport: &http.Transport{DisableKeepAlives: true},
	}
}

func (u *upstream) do(req Request) Response {
	if req.Is("POST /session") && u.capabilities != nil {
		requested, _ := requestedCapabilities(req)
		capabilities := maps.Clone(u.capabilities)
		for _, name := range portable {
			if value, ok := requested[name]; ok {
				capabilities[name] = value
			}
		}
		req.Body = mustJSON(map[string]any{"capabilities": map[string]any{"alwaysMatch": capabilities}})
	}
	return u.send(u.ctx, req)
}

// deleteSession works after Close too, which is when leaked sessions are ended.
func (u *upstream) deleteSession(id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), deleteTimeout)
	defer cancel()
	u.send(ctx, Request{Method: http.MethodDelete, Path: "/session/" + id})
}

func (u *upstream) send(ctx context.Context, req Request) Response {
	path := url.URL{Path: req.Path}
	out, err := http.NewRequestWithContext(ctx, req.Method, u.url+path.EscapedPath(), bytes.NewReader(req.Body))
	if err != nil {
		return badGateway(err)
	}
	out.Header.Set("Content-Type", "application/json; charset=utf-8")
	resp, err := u.transport.RoundTrip(out)
	if err != nil {
		return badGateway(err)
	}
	defer resp.Body.Close()
	var body strings.Builder
	if _, err := io.Copy(&body, resp.Body); err != nil {
		return badGateway(err)
	}
	return Response{Status: resp.StatusCode, Body: body.String()}
}

func badGateway(err error) Response {
	return Response{Status: http.StatusBadGateway, Body: "Bad Gateway: " + err.Error()}
}

// serveSocket joins a client to its session's BiDi socket, until either side
// or the hub closes.
func (h *Hub) serveSocket(w http.ResponseWriter, r *http.Request, req Request) {
	s := h.enter(req.SessionID())
	if s == nil {
		invalidSession().write(w)
		return
	}
	h.leave(s) // an open socket is not activity
	target, err := url.Parse(s.socketURL)
	if err != nil || s.socketURL == "" {
		unknownCommand(req).write(w)
		return
	}
	target.Scheme = strings.Replace(target.Scheme, "ws", "http", 1)
	proxy := httputil.ReverseProxy{
		Transport: h.upstream.transport,
		ErrorLog:  h.server.Config.ErrorLog,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = target, target.Host
			p.Out.Header.Del("Authorization")
		},
	}
	proxy.ServeHTTP(w, r.WithContext(h.ctx))
}
