package gateway

import (
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
)

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n := o.session.names.Load()
	proxy := newReverseProxy(w, o.transport, o.session.gateway.outside.fail)
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		keepAsSent(r)
		r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = o.real.Scheme, o.real.Host, o.real.Host
		r.Out.Header.Del("Accept-Encoding")
		for _, values := range r.Out.Header {
			for i := range values {
				values[i] = n.toCaller(values[i])
			}
		}
	}
	proxy.ModifyResponse = func(r *http.Response) error {
		for _, values := range r.Header {
			for i := range values {
				values[i] = n.toBrowser(values[i])
			}
		}
		if n.renames() && strings.HasPrefix(r.Header.Get("Content-Type"), "text/") {
			r.Header.Del("Content-Length")
			r.Body = struct {
				io.Reader
				io.Closer
			}{&translator{names: n, source: r.Body}, r.Body}
		}
		return nil
	}
	proxy.ServeHTTP(w, r)
}
