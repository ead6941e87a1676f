package page

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/webdriver"
)

// IsPrivate reports whether text has been filled into a password, card or
// one-time-code field, so that whoever logs or records calls can leave it out.
func (p *Page) IsPrivate(text string) (private bool) {
	p.update(func() { private = slices.Contains(p.private, text) })
	return private
}

func (p *Page) notePrivate(text string) {
	if text != "" && !p.IsPrivate(text) {
		p.update(func() { p.private = append(p.private, text) })
	}
}

// originOf returns address's origin as a browser writes it.
func originOf(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fault.Errorf(ErrInvalidInput, "a secret needs an origin such as https://shop.example.net")
	}
	return originhttp.Origin(u), nil
}

// checkOrigin fails unless element is in a document of origin. The library
// shares its world with the page, so it is not asked. The element cannot
// change documents: if the page navigates after this, typing into it fails.
func (c *command) checkOrigin(ctx context.Context, element *webdriver.Element, origin string) error {
	var address string
	var err error
	if c.inFrame {
		// A page cannot replace location, and a foreign element would be refused as the argument.
		err = c.script(ctx, &address, "return location.origin", element)
	} else {
		address, err = c.wd.URL(ctx)
	}
	if err != nil {
		return err
	}
	if actual, err := originOf(address); err != nil {
		return fault.Errorf(ErrSecretOrigin, "the secret is for %s, and the field's document has no origin; nothing was typed", origin)
	} else if actual != origin {
		return fault.Errorf(ErrSecretOrigin, "the secret is for %s, and the field is on %s; nothing was typed", origin, actual)
	}
	return nil
}
