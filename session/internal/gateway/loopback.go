package gateway

import (
	"net/url"

	"github.com/horizon-browser/sdk/internal/originhttp"
)

// LoopbackOrigin returns the origin of address if that is a web one on this machine, or else "".
func LoopbackOrigin(address string) string {
	start, _ := splitOrigin(address)
	u, err := url.Parse(start)
	if err != nil || !isWeb(u) || !isLoopback(u.Hostname()) {
		return ""
	}
	return originhttp.Origin(u)
}

// ExposeOpened makes [Session.Opens] expose loopback origins. It is for a
// browser that only a test's own code drives, never a tool call.
func (s *Session) ExposeOpened() {
	if s != nil {
		s.exposesOpened.Store(true)
	}
}

// Opens is told each address that the caller asks to load, route or log in to. One that came from a page must not get here.
func (s *Session) Opens(address string) error {
	if origin := LoopbackOrigin(address); origin != "" && s != nil && s.exposesOpened.Load() {
		return s.Expose(origin)
	}
	return nil
}
