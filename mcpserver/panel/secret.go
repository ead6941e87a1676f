package panel

import (
	"maps"
	"net/url"
	"slices"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/internal/redact"
)

// Failures of secrets, for [errors.Is].
var (
	// ErrSecretInvalid means that a secret has no value, or no proper origin.
	ErrSecretInvalid error = fault.Code("secret_invalid")
	// ErrSecretUnknown means that the host was given no secret of that name.
	ErrSecretUnknown error = fault.Code("secret_unknown")
)

// A Secret is a value, such as a test account's password, that may be typed
// into the documents of one origin.
type Secret struct {
	Value credentials.Secret
	// Origin is such as https://shop.example.net.
	Origin string
}

func (h *Host) keepSecrets(secrets map[string]Secret) error {
	h.secrets = map[string]Secret{}
	var values []string
	for name, secret := range secrets {
		u, err := url.Parse(secret.Origin)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || len(u.RequestURI()) > 1 {
			return fault.Errorf(ErrSecretInvalid, "secret %s needs an origin such as https://shop.example.net, without a path", name)
		}
		if secret.Value.Reveal() == "" {
			return fault.Errorf(ErrSecretInvalid, "secret %s is empty or not set", name)
		}
		h.secrets[name] = Secret{secret.Value, originhttp.Origin(u)}
		values = append(values, secret.Value.Reveal())
	}
	h.masker, h.wholeMasker = redact.New(values...), redact.Whole(values...)
	return nil
}

// Secret returns the secret of that name, or [ErrSecretUnknown].
func (h *Host) Secret(name string) (Secret, error) {
	secret, ok := h.secrets[name]
	if !ok {
		return secret, fault.Errorf(ErrSecretUnknown, "that secret is not among the host's, %v; start the host with --secret NAME=ORIGIN",
			slices.Sorted(maps.Keys(h.secrets)))
	}
	return secret, nil
}

// Mask returns text without the host's secrets, without any run of six of their
// characters, and without what the Mask of [Options.Browser] takes out. Whatever
// comes from a page must pass through it before it is shown or stored, as the
// text of a panel's browser already has.
func (h *Host) Mask(text string) string {
	if h.browser.Mask != nil {
		text = h.browser.Mask(text)
	}
	return h.masker.String(text)
}

// MaskWhole takes out only whole secrets of the host. It is for text of a
// program's own, such as a path, which may share a word with a secret.
func (h *Host) MaskWhole(text string) string { return h.wholeMasker.String(text) }
