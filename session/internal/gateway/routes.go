package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

var (
	errPassedOn = errors.New("passed on by a route")
	errAborted  = errors.New("aborted by a route")
)

type route struct {
	pattern string
	handler http.Handler
}

// Route has handler answer the requests whose URL holds pattern, in which * is
// any text. It comes before all earlier routes, and replaces one of that pattern.
func (s *Session) Route(pattern string, handler http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes = append(slices.DeleteFunc(s.routes, func(r route) bool { return r.pattern == pattern }), route{pattern, handler})
}

// ClearRoutes removes the routes of those patterns, or with none all.
func (s *Session) ClearRoutes(patterns ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes = slices.DeleteFunc(s.routes, func(r route) bool { return len(patterns) == 0 || slices.Contains(patterns, r.pattern) })
}

func (s *Session) routeFor(address string) http.Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range slices.Backward(s.routes) {
		if matches(r.pattern, address) {
			return r.handler
		}
	}
	return nil
}

func matches(pattern, address string) (found bool) {
	for part := range strings.SplitSeq(pattern, "*") {
		if _, address, found = strings.Cut(address, part); !found {
			break
		}
	}
	return found
}

type routedKey struct{}

// PassOn sends r on to the application. A route's handler calls it in place of an answer.
func PassOn(r *http.Request) {
	if w, ok := r.Context().Value(routedKey{}).(*routeWriter); ok && w.response == nil {
		w.passedOn = r
	}
}

// A routeWriter turns what a handler writes into a response, as it is written.
type routeWriter struct {
	header   http.Header
	status   int
	body     *io.PipeWriter
	draft    *http.Response
	response *http.Response // the draft, once it has been handed over
	passedOn *http.Request
	ready    chan error
}

// answer runs handler, so that its answer is recorded and translated like the
// application's. After errPassedOn, r is as the handler wants it sent.
func answer(handler http.Handler, r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "" {
		handler = http.HandlerFunc(allowPreflight)
	}
	body, held := holdBody(r)
	reader, writer := io.Pipe()
	w := &routeWriter{header: http.Header{}, body: writer, draft: &http.Response{Request: r, Body: reader, ContentLength: -1}, ready: make(chan error, 1)}
	shown := r.Clone(context.WithValue(r.Context(), routedKey{}, w))
	if shown.RequestURI = r.URL.RequestURI(); shown.Body == nil {
		shown.Body = http.NoBody
	}
	stop := context.AfterFunc(r.Context(), func() { writer.CloseWithError(errCanceled) })
	go func() {
		err := errors.New("the route's handler did not return") // as after t.Fatal
		defer func() {
			if value := recover(); value == http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
				err = errAborted
			} else if value != nil {
				err = fmt.Errorf("the route's handler panicked: %v", value)
			}
			stop()
			w.end(err)
		}()
		handler.ServeHTTP(w, shown)
		err = nil
	}()
	select {
	case <-r.Context().Done():
		return nil, errCanceled
	case err := <-w.ready:
		if errors.Is(err, errPassedOn) {
			if r.Header = w.passedOn.Header; held {
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
		}
		return w.response, err
	}
}

func allowPreflight(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.Header().Set("Access-Control-Max-Age", "0")
	w.WriteHeader(http.StatusNoContent)
}

func (w *routeWriter) Header() http.Header { return w.header }

func (w *routeWriter) WriteHeader(status int) {
	if status < 100 || status > 999 {
		panic(fmt.Sprint("invalid status ", status))
	}
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *routeWriter) Write(p []byte) (int, error) {
	if _, set := w.header["Content-Type"]; !set && w.response == nil {
		w.header.Set("Content-Type", http.DetectContentType(p))
	}
	if w.Flush(); w.status == http.StatusNoContent || w.status == http.StatusNotModified {
		return 0, http.ErrBodyNotAllowed
	}
	return w.body.Write(p)
}

func (w *routeWriter) Flush() {
	if w.response != nil {
		return
	}
	w.WriteHeader(http.StatusOK)
	w.response = w.draft
	w.response.StatusCode, w.response.Header = w.status, w.header.Clone()
	// A mock must not outlive its route in the cache, and should not have to think of CORS.
	defaults := map[string]string{"Cache-Control": "no-store"}
	if origin := w.draft.Request.Header.Get("Origin"); origin != "" && w.header.Get("Access-Control-Allow-Origin") == "" {
		defaults["Access-Control-Allow-Origin"], defaults["Access-Control-Allow-Credentials"] = origin, "true"
	}
	for name, value := range defaults {
		if w.header.Get(name) == "" {
			w.response.Header.Set(name, value)
		}
	}
	w.ready <- nil
}

func (w *routeWriter) end(err error) {
	switch {
	case w.response != nil:
	case err != nil:
		w.ready <- err
	case w.passedOn != nil:
		w.ready <- errPassedOn
	default:
		w.Flush()
	}
	w.body.CloseWithError(err)
}
