package page

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// A cookieJar is the way to a browser's cookies, for a saved login.
type cookieJar interface {
	list(ctx context.Context) ([]webdriver.Cookie, error)
	// add fails only if the browser cannot be asked. A refusal's words may repeat the value, and are dropped.
	add(ctx context.Context, cookie webdriver.Cookie) (cookieOutcome, error)
}

// A cookieOutcome heads the list of the cookies that it applies to.
type cookieOutcome string

const (
	cookieKept    cookieOutcome = "restored"
	cookieExposed cookieOutcome = "restored without HttpOnly, which iOS cannot set"
	cookieExpired cookieOutcome = "not restored, as they have expired"
	cookieRefused cookieOutcome = "not restored, as the browser refused them"
	cookieForeign cookieOutcome = "not restored, as this browser takes only the cookies of the saved site"
)

// cookieJar returns the way to the cookies of origin's login.
func (p *Page) cookieJar(b *browser, origin string) cookieJar {
	if link := p.monitor.liveLink(); link != nil && !b.platform.cookiesByScript {
		return browserJar{link, b.known, b.gateway(), origin}
	}
	return pageJar{b}
}

// A browserJar holds the cookies of every site, through BiDi.
type browserJar struct {
	link    *eventLink
	known   *known
	gateway *gateway.Session
	origin  string
}

type bidiCookie struct {
	Name  string `json:"name"`
	Value struct {
		Type  string `json:"type"`
		Value string `json:"value"`
	} `json:"value"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
	Expiry   float64 `json:"expiry,omitempty"`
}

var sameSiteOfBiDi = map[string]string{"strict": "Strict", "lax": "Lax", "none": "None"}

func (j browserJar) list(ctx context.Context) ([]webdriver.Cookie, error) {
	var listed struct{ Cookies []bidiCookie }
	if err := j.link.Do(ctx, "storage.getCookies", nil, &listed); err != nil {
		return nil, err
	}
	cookies := make([]webdriver.Cookie, len(listed.Cookies))
	for i, c := range listed.Cookies {
		if decoded, err := base64.StdEncoding.DecodeString(c.Value.Value); c.Value.Type == "base64" && err == nil {
			c.Value.Value = string(decoded)
		}
		cookies[i] = webdriver.Cookie{
			Name: c.Name, Value: c.Value.Value, Domain: c.Domain, Path: c.Path, HTTPOnly: c.HTTPOnly, Secure: c.Secure,
			SameSite: sameSiteOfBiDi[c.SameSite], Expiry: max(c.Expiry, 0),
		}
	}
	return cookiesForCaller(j.gateway, j.origin, cookies), nil
}

func (j browserJar) add(ctx context.Context, cookie webdriver.Cookie) (cookieOutcome, error) {
	cookie = cookieForBrowser(j.gateway, j.origin, settable(cookie))
	c := bidiCookie{
		Name: cookie.Name, Domain: cookie.Domain, Path: cookie.Path, HTTPOnly: cookie.HTTPOnly, Secure: cookie.Secure,
		SameSite: strings.ToLower(cookie.SameSite), Expiry: cookie.Expiry,
	}
	c.Value.Type, c.Value.Value = "string", cookie.Value
	err := j.link.Do(ctx, "storage.setCookie", map[string]bidiCookie{"cookie": c}, nil)
	var found struct{ Cookies []struct{} }
	if err == nil { // Chromium drops some without a word.
		filter := map[string]any{"name": c.Name, "path": c.Path, "value": c.Value}
		err = j.link.Do(ctx, "storage.getCookies", map[string]any{"filter": filter}, &found)
	}
	if _, refused := errors.AsType[*bidi.Error](err); refused || (err == nil && len(found.Cookies) == 0) {
		return cookieRefused, nil
	}
	if cookie.HTTPOnly {
		j.known.learn(err, httpOnlyCookies)
	}
	return cookieKept, err
}

// settable returns a listed cookie in a form that every browser takes.
func settable(cookie webdriver.Cookie) webdriver.Cookie {
	cookie.Path, cookie.Expiry = cmp.Or(cookie.Path, "/"), float64(int64(cookie.Expiry))
	if cookie.SameSite == "None" && !cookie.Secure { // how some list a cookie that said nothing
		cookie.SameSite = ""
	}
	return cookie
}

// A pageJar holds the cookies of the current page's site, through the driver.
type pageJar struct{ *browser }

func (j pageJar) list(ctx context.Context) ([]webdriver.Cookie, error) {
	return listCookies(ctx, j.browser)
}

// leastMasked is the length from which a value is taken for a token, not a word that a page may well show.
const leastMasked = 16

func (j pageJar) add(ctx context.Context, cookie webdriver.Cookie) (cookieOutcome, error) {
	cookie = settable(cookie)
	here, err := url.Parse(j.known.raw().URL)
	if err != nil {
		return cookieForeign, nil
	}
	switch host := here.Hostname(); {
	case strings.Trim(cookie.Domain, "[]") == host:
		cookie.Domain = "" // Naming it would let subdomains have the cookie.
	case !strings.HasPrefix(cookie.Domain, ".") || !strings.HasSuffix("."+host, cookie.Domain):
		return cookieForeign, nil
	}
	outcome := cookieKept
	if cookie.HTTPOnly && j.platform.cookiesByScript {
		if outcome, cookie.HTTPOnly = cookieExposed, false; len(cookie.Value) >= leastMasked {
			j.secrets.add(cookie.Value)
		}
		j.known.learn(ErrUnsupported, httpOnlyCookies)
		// A script cannot replace an HttpOnly cookie that the site has set since.
		if err := j.wd.DeleteCookie(ctx, j.cookieName(cookie.Name)); err != nil {
			return "", err
		}
	}
	err = addCookie(ctx, j.browser, cookie)
	if isAny(err, ErrInputFailed, ErrInvalidInput, webdriver.ErrInvalidArgument, webdriver.ErrUnknown, fault.Code("invalid_cookie_domain"), fault.Code("unable_to_set_cookie")) {
		return cookieRefused, nil
	}
	return outcome, err
}
