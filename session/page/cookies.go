package page

import (
	"context"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// Cookies returns the cookies that the page's address would be sent.
func (p *Page) Cookies(ctx context.Context) (cookies []webdriver.Cookie, err error) {
	err = p.doAtTop(ctx, func(ctx context.Context, c *command) (err error) {
		cookies, err = c.wd.Cookies(ctx)
		return err
	})
	return cookies, err
}

// SetCookie sets a cookie for the page's domain, so navigate there first.
func (p *Page) SetCookie(ctx context.Context, cookie webdriver.Cookie) error {
	if cookie.Name == "" {
		return fault.Errorf(ErrInvalidInput, "a cookie needs a name")
	}
	return p.doAtTop(ctx, func(ctx context.Context, c *command) error { return c.wd.AddCookie(ctx, cookie) })
}

// DeleteCookie removes the page's cookie of that name.
func (p *Page) DeleteCookie(ctx context.Context, name string) error {
	if name == "" {
		return fault.Errorf(ErrInvalidInput, "name the cookie, or use ClearCookies")
	}
	return p.doAtTop(ctx, func(ctx context.Context, c *command) error { return c.wd.DeleteCookie(ctx, name) })
}

// ClearCookies removes all of the page's cookies.
func (p *Page) ClearCookies(ctx context.Context) error {
	return p.doAtTop(ctx, func(ctx context.Context, c *command) error { return c.wd.DeleteCookies(ctx) })
}

// doAtTop is do for a command that does not begin with a script, which would find the top by itself.
func (p *Page) doAtTop(ctx context.Context, fn commandFunc) error {
	return p.do(ctx, func(ctx context.Context, c *command) error {
		if err := c.enter(ctx, ""); err != nil {
			return err
		}
		return fn(ctx, c)
	})
}
