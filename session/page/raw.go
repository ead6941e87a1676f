package page

import (
	"context"

	"github.com/horizon-browser/sdk/webdriver"
)

// WebDriver lends the browser's session for what this package does not do, on
// a local browser as on a device. The session starts at the top of the current
// tab. Nothing that use sends is verified, and what it reads is not masked.
//
// The page waits meanwhile, so use must not call it. Afterwards the page goes
// on in the tab that use selected, at its top document.
func (p *Page) WebDriver(ctx context.Context, use func(context.Context, *webdriver.Session) error) error {
	return p.act(ctx, func(ctx context.Context, b *browser) error {
		b.scripts.ForgetEarly(ctx)
		if b.known.raw().Dialog == nil { // use may be there to answer it
			if err := b.scripts.ToTop(ctx); err != nil {
				return err
			}
		}
		defer func() {
			b.tabs.current = ""
			b.scripts.Lent()
			b.dialogs.mayOpen()
		}()
		return use(ctx, b.wd)
	})
}
