package webdriver

import (
	"context"
	"net/http"
	"net/url"
)

// A Cookie is one of the current document's.
type Cookie struct {
	Name     string `json:"name"`
	Value    string `json:"value"`
	Path     string `json:"path,omitempty"`
	Domain   string `json:"domain,omitempty"`
	Secure   bool   `json:"secure,omitempty"`
	HTTPOnly bool   `json:"httpOnly,omitempty"`
	// Expiry is in seconds since 1970; 0 means the end of the session.
	// It is a float because Safari reports fractions.
	Expiry float64 `json:"expiry,omitempty"`
	// SameSite is "Lax", "Strict" or "None".
	SameSite string `json:"sameSite,omitempty"`
}

// Cookies returns the cookies that the current document's address would be sent.
func (s *Session) Cookies(ctx context.Context) ([]Cookie, error) {
	return get[[]Cookie](ctx, s, "/cookie")
}

// Cookie returns the cookie of that name, or [ErrNoSuchCookie].
func (s *Session) Cookie(ctx context.Context, name string) (Cookie, error) {
	return get[Cookie](ctx, s, "/cookie/"+url.PathEscape(name))
}

// AddCookie sets a cookie for the current document's domain.
func (s *Session) AddCookie(ctx context.Context, cookie Cookie) error {
	return s.post(ctx, "/cookie", map[string]Cookie{"cookie": cookie})
}

// DeleteCookie removes the cookie of that name.
func (s *Session) DeleteCookie(ctx context.Context, name string) error {
	if name == "" {
		return nil // the path would be that of DeleteCookies
	}
	return s.Do(ctx, http.MethodDelete, "/cookie/"+url.PathEscape(name), nil, nil)
}

// DeleteCookies removes the current document's cookies.
func (s *Session) DeleteCookies(ctx context.Context) error {
	return s.Do(ctx, http.MethodDelete, "/cookie", nil, nil)
}
