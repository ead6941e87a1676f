package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

const (
	cookieName = "horizon_browser_console"

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// A guard admits only a browser on this machine that has opened the console's link.
type guard struct {
	token string
	// folder is the random path under which the console lives. Browsers send a
	// cookie to every port of a host, so without it each local site under test
	// would be handed ours.
	folder      string
	crossOrigin http.CrossOriginProtection
	next        http.Handler
}

func newGuard(next http.Handler) *guard {
	folder := "/" + strings.ToLower(rand.Text())
	return &guard{token: rand.Text(), folder: folder + "/", next: http.StripPrefix(folder, next)}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")

	switch {
	// The Host check stops a site whose own name resolves to this machine.
	case !isLoopback(r.RemoteAddr) || !isLoopback(r.Host):
		http.Error(w, "The console answers only on this machine, at 127.0.0.1 or localhost.", http.StatusForbidden)
	case g.crossOrigin.Check(r) != nil:
		http.Error(w, "The console takes no requests from other sites.", http.StatusForbidden)
	case r.URL.Path == "/" && g.isToken(r.URL.Query().Get("token")):
		// Lax, because Strict would drop the cookie when the link is clicked in a web page.
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: g.token, Path: g.folder, HttpOnly: true, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, g.folder, http.StatusSeeOther)
	case !strings.HasPrefix(r.URL.Path, g.folder) || !g.hasCookie(r):
		http.Error(w, "Open the link that the console printed when it started. Each start has a new one.", http.StatusUnauthorized)
	default:
		g.next.ServeHTTP(w, r)
	}
}

func (g *guard) isToken(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(g.token)) == 1
}

// hasCookie tries every cookie of our name, since another local site can set one too.
func (g *guard) hasCookie(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if g.isToken(cookie.Value) {
			return true
		}
	}
	return false
}

func isLoopback(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
