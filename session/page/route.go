package page

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/webdriver"
)

// ErrNotExposed means that a call works only for an origin that was exposed when the browser was opened.
var ErrNotExposed error = fault.Code("origin_not_exposed")

func notExposed(what string) error {
	return fault.Errorf(ErrNotExposed, "%s; expose the site's origin when the browser is opened, with Options.Expose or --expose", what)
}

var (
	// leadingOrigin matches as much of an origin as a pattern starts with.
	leadingOrigin  = regexp.MustCompile(`^https?://[^*/]+/?`)
	originWithPort = regexp.MustCompile(`^https?://[^*/]+:\d+(/|$)`)
)

// Route has handler answer, in place of the application, the requests to exposed
// origins whose URL contains pattern. In a pattern, * stands for any text:
//
//	p.Route(ctx, "/api/cart", http.HandlerFunc(emptyCart))
//	p.Route(ctx, "/api/*/prices", page.Delay(2*time.Second))
//	p.Route(ctx, "*", page.Abort()) // offline
//
// The latest route that matches wins, and replaces one of the same pattern. The
// handler sees the request as the application would, and may stream its answer.
// Unless it sets them, it gets the headers that allow CORS and forbid caching.
// What the browser has cached, and a WebSocket that is open, reach no route.
func (p *Page) Route(ctx context.Context, pattern string, handler http.Handler) error {
	session := p.gateway()
	switch {
	case pattern == "" || len(pattern) > maxURL || handler == nil:
		return fault.Errorf(ErrInvalidInput, "a route needs a handler, and a pattern of 1 to %d bytes", maxURL)
	case session == nil:
		return notExposed("only the requests to an exposed origin can be routed")
	}
	// A test may add a route before it opens the page.
	if err := session.Opens(originWithPort.FindString(pattern)); err != nil {
		return err
	}
	start := leadingOrigin.FindString(pattern)
	if start != "" && !slices.ContainsFunc(session.Origins(), func(origin string) bool { return strings.HasPrefix(origin+"/", start) }) {
		return notExposed("the pattern names an origin that is not exposed, so it would never match")
	}
	return p.whileOpen(ctx, func() { session.Route(pattern, handler) })
}

// ClearRoutes removes the routes of those patterns, or all if none is given.
func (p *Page) ClearRoutes(ctx context.Context, patterns ...string) error {
	return p.whileOpen(ctx, func() { p.gateway().ClearRoutes(patterns...) })
}

// whileOpen sends nothing, but fails as any call would once the session has ended.
func (p *Page) whileOpen(ctx context.Context, change func()) error {
	return p.driver.Do(ctx, func(ctx context.Context, _ *webdriver.Session) error {
		if ctx.Err() == nil {
			change()
		}
		return ctx.Err()
	})
}

// Abort returns a handler for [Page.Route] that fails a request as a broken network would.
func Abort() http.Handler {
	return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

// Delay returns a handler for [Page.Route] that sends a request on to the application
// after d. With Delay(0), a handler of your own can pass on a request that it has
// only looked at, or whose headers it has changed.
func Delay(d time.Duration) http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(d):
			gateway.PassOn(r)
		case <-r.Context().Done():
		}
	})
}
