package page

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// Cookies returns the cookies that the page's address would be sent.
func (p *Page) Cookies(ctx context.Context) (cookies []webdriver.Cookie, err error) {
	err = p.doAtTop(ctx, func(ctx context.Context, b *browser) error {
		cookies, err = listCookies(ctx, b)
		return err
	})
	return cookies, err
}

func listCookies(ctx context.Context, b *browser) ([]webdriver.Cookie, error) {
	var listed []struct {
		webdriver.Cookie
		// Expires is how iOS gives the expiry, in milliseconds.
		Expires float64 `json:"expires"`
	}
	err := b.wd.Do(ctx, http.MethodGet, "/cookie", nil, &listed)
	cookies := make([]webdriver.Cookie, len(listed))
	for i, each := range listed {
		cookies[i] = each.Cookie
		cookies[i].Expiry = cmp.Or(each.Expiry, max(each.Expires/1000, 0))
	}
	return cookiesForCaller(b.gateway(), b.known.raw().URL, cookies), err
}

// SetCookie sets a cookie for the page's domain, so navigate there first. On
// iOS an HTTPOnly one is [ErrUnsupported].
func (p *Page) SetCookie(ctx context.Context, cookie webdriver.Cookie) error {
	if cookie.Name == "" {
		return fault.Errorf(ErrInvalidInput, "a cookie needs a name")
	}
	return p.doAtTop(ctx, func(ctx context.Context, b *browser) error { return addCookie(ctx, b, cookie) })
}

func addCookie(ctx context.Context, b *browser, cookie webdriver.Cookie) (err error) {
	cookie = cookieForBrowser(b.gateway(), b.known.raw().URL, cookie)
	if b.platform.cookiesByScript {
		err = setCookieByScript(ctx, b, cookie)
	} else {
		err = b.wd.AddCookie(ctx, cookie)
	}
	if cookie.HTTPOnly {
		b.known.learn(err, httpOnlyCookies)
	}
	return err
}

func httpOnlyCookies(s *Support) *Level { return &s.HTTPOnlyCookies }

type cookieArgs struct {
	Pair       string `json:"pair"`
	Attributes string `json:"attributes"`
}

var setCookie = script.Op[cookieArgs, bool]{Name: "setCookie", Once: true}

func setCookieByScript(ctx context.Context, b *browser, cookie webdriver.Cookie) error {
	if cookie.HTTPOnly {
		return fault.Errorf(ErrUnsupported, "on iOS only a server can set an HttpOnly cookie; sign in, or set it without HTTPOnly")
	}
	if strings.ContainsAny(cookie.Name+cookie.Value+cookie.Path+cookie.Domain+cookie.SameSite, ";\r\n") || strings.Contains(cookie.Name, "=") {
		return fault.Errorf(ErrInvalidInput, "a cookie can hold no semicolon or line end, and its name no equals sign")
	}
	path := cmp.Or(cookie.Path, "/")
	args := cookieArgs{cookie.Name + "=" + cookie.Value, "; path=" + path + "; domain=" + cookie.Domain + "; samesite=" + cookie.SameSite}
	expiry := time.Unix(int64(cookie.Expiry), 0)
	if cookie.Expiry != 0 {
		args.Attributes += "; expires=" + expiry.UTC().Format(http.TimeFormat)
	}
	if cookie.Secure {
		args.Attributes += "; secure"
	}
	var kept bool
	if err := b.scripts.Resume(ctx, setCookie.With(args, &kept)); err != nil {
		return err
	}
	// The page cannot see a cookie of another path, and one that has expired is meant to go.
	here, _ := url.Parse(b.known.raw().URL)
	if !kept && here != nil && strings.HasPrefix(here.Path, path) && (cookie.Expiry == 0 || expiry.After(time.Now())) {
		return fault.Errorf(ErrInputFailed, "the browser refused the cookie %q; check its domain, and that a secure one is for an https page", cookie.Name)
	}
	return nil
}

// DeleteCookie removes the page's cookie of that name.
func (p *Page) DeleteCookie(ctx context.Context, name string) error {
	if name == "" {
		return fault.Errorf(ErrInvalidInput, "name the cookie, or use ClearCookies")
	}
	return p.doAtTop(ctx, func(ctx context.Context, b *browser) error { return b.wd.DeleteCookie(ctx, b.cookieName(name)) })
}

// ClearCookies removes all of the page's cookies.
func (p *Page) ClearCookies(ctx context.Context) error {
	return p.doAtTop(ctx, func(ctx context.Context, b *browser) error { return b.wd.DeleteCookies(ctx) })
}

// doAtTop is do for a command that begins with a request of the driver's own.
func (p *Page) doAtTop(ctx context.Context, cmd command) error {
	return p.do(ctx, func(ctx context.Context, b *browser) error {
		if err := b.ready(ctx); err != nil {
			return err
		}
		return cmd(ctx, b)
	})
}
