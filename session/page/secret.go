package page

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
	"github.com/horizon-browser/sdk/webdriver"
)

// secrets holds what was typed and must not be reported. It is safe for concurrent use.
type secrets struct {
	callerMask func(string) string
	gateway    *gateway.Session // whose names are not reported either

	mu       sync.Mutex
	masked   []string
	private  []string     // what was filled into fields whose values are never shown
	typed    []typedValue // what a trace shows as lengths
	redactor *redact.Redactor
}

// IsPrivate reports whether text has been filled into a password, card or
// one-time-code field, so that whoever logs or records calls can leave it out.
func (p *Page) IsPrivate(text string) bool {
	p.secrets.mu.Lock()
	defer p.secrets.mu.Unlock()
	return slices.Contains(p.secrets.private, text)
}

func (s *secrets) addPrivate(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text != "" && !slices.Contains(s.private, text) {
		s.private = append(s.private, text)
	}
}

// add masks secret in everything that is reported from now on.
func (s *secrets) add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.masked, secret) {
		s.masked = append(s.masked, secret)
		s.redactor = redact.New(s.masked...)
	}
}

func (s *secrets) mask(text string) string {
	s.mu.Lock()
	redactor := s.redactor
	s.mu.Unlock()
	text = s.gateway.ToCaller(text)
	if s.callerMask != nil {
		text = s.callerMask(text)
	}
	return redactor.String(text)
}

// clean makes text from the page fit to report. It masks before it cuts, so that a cut hides no secret from the mask.
func (s *secrets) clean(text string, limit int) string { return textcut.Shorten(s.mask(text), limit) }

// cleanError is clean for an error, in whose message a page or a driver may have repeated a secret.
func (s *secrets) cleanError(err error) error {
	if err == nil {
		return nil
	}
	if text := s.clean(err.Error(), 2*maxMessage); text != err.Error() {
		return &cleanedError{text, err}
	}
	return err
}

// originOf returns address's origin as a browser writes it.
func originOf(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fault.Errorf(ErrInvalidInput, "a secret needs an origin such as https://shop.example.net")
	}
	return originhttp.Origin(u), nil
}

// checkOrigin fails unless element is in a document of origin. Our script
// shares its world with the page, so it is not asked. The element cannot
// change documents: if the page navigates after this, typing into it fails.
func checkOrigin(ctx context.Context, b *browser, element *webdriver.Element, origin string) (err error) {
	var address string
	scripts := b.scripts
	if scripts.DriverInFrame() {
		// A page cannot replace location, and a foreign element would be refused as the argument.
		var raw json.RawMessage
		if raw, err = scripts.Session.Execute(ctx, "return location.origin", element); err == nil && json.Unmarshal(raw, &address) != nil {
			return script.Malformed()
		}
	} else {
		address, err = scripts.Session.URL(ctx)
	}
	if err != nil {
		return script.Harmless(ctx, err)
	}
	if actual, err := originOf(b.gateway().AddressForCaller(address)); err != nil {
		return fault.Errorf(ErrSecretOrigin, "the secret is for %s, and the field's document has no origin; nothing was typed", origin)
	} else if actual != origin {
		return fault.Errorf(ErrSecretOrigin, "the secret is for %s, and the field is on %s; nothing was typed", origin, actual)
	}
	return nil
}
