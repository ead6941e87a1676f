// Package redact takes secrets out of text that will be shown or stored.
package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where something was taken out.
const Mask = "<redacted>"

// A Redactor masks known secrets. The nil Redactor masks nothing.
type Redactor struct {
	replace func(string) string // a func, so that no printer can reach the secrets
}

// New returns a Redactor of the secrets as they are and as a server or a page
// may repeat them: URL-encoded, in Base64, and escaped for JSON or HTML. It also
// masks any run of six or more of a secret's characters, which is what remains
// of one that was cut short or logged key by key.
func New(secrets ...string) *Redactor { return Mixed(secrets, nil) }

// Whole is [New] without the runs. It is for user names, hosts and ids, whose
// parts are ordinary words that a message needs.
func Whole(texts ...string) *Redactor { return Mixed(nil, texts) }

// Mixed returns a Redactor that treats secrets as [New] does, and whole as [Whole] does.
func Mixed(secrets, whole []string) *Redactor {
	m := newMatcher()
	for _, secret := range secrets {
		for _, form := range forms(secret) {
			m.add(form, minRun)
		}
	}
	for _, text := range whole {
		for _, form := range forms(text) {
			m.add(form, len(form))
		}
	}
	if len(m.characters) == 0 {
		return nil
	}
	return &Redactor{replace: m.replace}
}

// String returns text with every secret masked.
func (r *Redactor) String(text string) string {
	if r == nil {
		return text
	}
	return r.replace(text)
}

// hasScheme tells "data:…" and "https://…" from a host and a port.
var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:(?:\D|\d+[^\d/?#])`)

// URL masks the user information, query and fragment of an address, and all
// but the scheme of one that embeds its content, such as data:.
func URL(address string) string {
	address = strings.TrimSpace(address)
	if !hasScheme.MatchString(address) {
		return strings.TrimPrefix(strings.TrimPrefix(URL("https://"+address), "https:"), "//")
	}
	u, err := url.Parse(address)
	if err != nil {
		return Mask
	}
	if !slices.Contains([]string{"http", "https", "ws", "wss", "file", "about"}, u.Scheme) {
		return u.Scheme + ":" + Mask
	}
	bare := *u
	bare.User, bare.RawQuery, bare.ForceQuery, bare.Fragment, bare.RawFragment = nil, "", false, "", ""
	text := bare.String()
	if u.User != nil {
		text = strings.Replace(text, "//", "//"+Mask+"@", 1)
	}
	if u.RawQuery != "" {
		text += "?" + Mask
	}
	if u.Fragment != "" {
		text += "#" + Mask
	}
	return text
}
