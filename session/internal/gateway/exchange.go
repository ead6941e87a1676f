package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

var errCanceled = errors.New("canceled by the browser")

// An exchange is one request to an exposed origin, and its answer.
type exchange struct {
	*origin
	names   *names
	watcher *Watcher
	in      *http.Request
	began   time.Time
	// alive is the context of the application's side. It ends with the browser's
	// request, unless a download has called outlive.
	alive   context.Context
	cancel  context.CancelFunc
	outlive func() bool

	record   traffic.Request
	length   int64 // of the response's body, or -1
	finished atomic.Bool
}

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if o.renamed() && strings.HasPrefix(r.URL.Path, ownPath) {
		o.serveScript(w, r)
		return
	}
	s := o.session
	x := &exchange{origin: o, names: s.names.Load(), watcher: s.watcher.Load(), in: r, began: time.Now()}
	x.record = traffic.Request{
		ID: fmt.Sprint("gateway-", s.exchanges.Add(1)), URL: o.real.String() + x.names.toCaller(r.URL.RequestURI()),
		Method: r.Method, Type: resourceType(r),
	}
	x.alive, x.cancel = context.WithCancel(s.alive)
	x.outlive = context.AfterFunc(r.Context(), x.cancel)
	if x.isSocket() {
		x.tellSocket(traffic.Socket{Kind: "created"})
	} else {
		x.tell(traffic.Sent)
	}
	proxy := newReverseProxy(w, x, x.fail)
	proxy.Rewrite, proxy.ModifyResponse = x.prepareRequest, x.prepareResponse
	proxy.ServeHTTP(w, r.WithContext(x.alive))
}

func (x *exchange) isSocket() bool { return strings.EqualFold(x.in.Header.Get("Upgrade"), "websocket") }

func (x *exchange) tell(stage traffic.Stage) {
	x.record.Stage, x.record.Duration = stage, time.Since(x.began)
	x.watcher.Request(x.record)
}

// finish tells of the end, and reports whether it was the first to.
func (x *exchange) finish(err error) bool {
	if x.finished.Swap(true) {
		return false
	}
	if err == nil {
		x.tell(traffic.Completed)
		return true
	}
	if x.record.Canceled = x.alive.Err() != nil || errors.Is(err, errCanceled); x.record.Canceled {
		err = errCanceled
	}
	x.record.Error = err.Error()
	x.tell(traffic.Failed)
	return true
}

// resourceType guesses where it must, as browsers name it only to secure origins.
func resourceType(r *http.Request) string {
	switch dest, accept := r.Header.Get("Sec-Fetch-Dest"), r.Header.Get("Accept"); {
	case dest == "iframe", dest == "frame", dest == "" && r.Header.Get("Upgrade-Insecure-Requests") == "1":
		return traffic.Document
	case dest == "empty":
		return "fetch"
	case dest != "":
		return dest
	case strings.HasPrefix(accept, "text/css"):
		return "style"
	case strings.HasPrefix(accept, "image/"):
		return "image"
	case path.Ext(r.URL.Path) == ".js", path.Ext(r.URL.Path) == ".mjs":
		return "script"
	}
	return "fetch"
}

// maxHeldBody is the largest request body that is read whole, to translate it or to show it to a route.
const maxHeldBody = 1 << 20

// holdBody returns r's body if it is small, and leaves it to be read again.
func holdBody(r *http.Request) (body []byte, held bool) {
	if r.ContentLength <= 0 || r.ContentLength > maxHeldBody {
		return nil, false
	}
	body, err := io.ReadAll(r.Body) // After an error the transport finds the body short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body, err == nil
}

// prepareRequest makes the request that the application would have got from a browser beside it.
func (x *exchange) prepareRequest(proxied *httputil.ProxyRequest) {
	x.session.gateway.outside.keepAsSent(proxied)
	r := proxied.Out
	r.URL.Scheme, r.URL.Host, r.Host = x.real.Scheme, x.real.Host, x.real.Host
	// What is compressed can be neither recorded nor translated. The transport asks for gzip, and undoes it.
	r.Header.Del("Accept-Encoding")
	r.Header.Del("Sec-WebSocket-Extensions")
	r.Header.Del(downloadHeader)
	if !x.names.renames() {
		return
	}
	r.URL.RawQuery = x.names.toCaller(r.URL.RawQuery)
	for name, values := range r.Header {
		for i := range values {
			if values[i] = x.names.toCaller(values[i]); name == "Cookie" {
				values[i] = cookieHeaderForCaller(values[i])
			}
		}
	}
	switch kind := mediaType(r.Header); {
	case kind == "multipart/form-data":
		x.translateFields(r)
	case kind == "application/x-www-form-urlencoded" || isText(kind):
		if body, held := holdBody(r); held {
			text := x.names.toCaller(string(body))
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
		}
	}
}

// RoundTrip asks a route, or else the application.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	if handler := x.session.routeFor(x.record.URL); handler != nil {
		response, err := answer(handler, r)
		if x.record.Mocked = !errors.Is(err, errPassedOn); x.record.Mocked {
			return response, err
		}
	}
	login := x.login.Load()
	signs := login != nil && r.Header.Get("Authorization") == ""
	if signs {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", (*login)())
	}
	response, err := x.transport.RoundTrip(r)
	if err == nil && (signs || x.renamed()) && strings.HasPrefix(strings.ToLower(response.Header.Get("WWW-Authenticate")), "basic") {
		response.Header.Del("WWW-Authenticate") // A phone would show a prompt that no driver can answer.
	}
	return response, err
}

func (x *exchange) prepareResponse(r *http.Response) error {
	x.record.Status, x.length = r.StatusCode, r.ContentLength
	if x.names.renames() {
		x.translateHeaders(r.Header)
	}
	if x.isSocket() {
		x.watchSocket(r)
		return nil
	}
	x.tell(traffic.Answered)
	if r.StatusCode == http.StatusSwitchingProtocols {
		x.finish(nil)
		return nil
	}
	if r.Body == http.NoBody {
		x.finish(nil)
	}
	r.Body = &recordedBody{ReadCloser: r.Body, x: x, limit: x.watcher.BodyLimit(x.record.URL)}
	if !x.takeDownload(r) && x.names.renames() {
		x.translateBody(r)
	}
	return nil
}

// refusedPort is one of those that every browser refuses without trying.
const refusedPort = "1"

// fail gives the browser a network error, as nearly as can be done from here.
func (x *exchange) fail(w http.ResponseWriter, _ *http.Request, err error) {
	if x.isSocket() {
		x.endSocket(err)
	} else {
		x.finish(err)
	}
	switch {
	case x.session.gateway.opts.Mode == Local:
		breakOff(w)
	case x.isSocket() || x.record.Type == traffic.Document:
		http.Error(w, "horizon-browser's gateway got no answer from the application", http.StatusBadGateway)
	default:
		// A tunnel would turn a broken connection into a page of its own.
		w.Header().Set("Location", "http://"+net.JoinHostPort(x.shown.Hostname(), refusedPort)+"/")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusTemporaryRedirect)
	}
}

// SetLogin has the gateway add basic authentication to the requests for address's
// origin, and reports whether that is exposed. The browser never sees it.
func (s *Session) SetLogin(address, username, password string) bool {
	o := s.originOf(address)
	if o != nil {
		login := func() string { return basic(username, password) }
		o.login.Store(&login)
	}
	return o != nil
}

// ClearLogins forgets those of every origin.
func (s *Session) ClearLogins() {
	if s != nil {
		for _, o := range s.names.Load().origins {
			o.login.Store(nil)
		}
	}
}
