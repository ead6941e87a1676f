// Package redact takes secrets out of text that will be shown or stored.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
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
// may repeat them: URL-encoded, in Base64, and escaped for JSON or HTML.
func New(secrets ...string) *Redactor {
	var forms []string
	for _, secret := range secrets {
		if secret != "" {
			forms = append(forms, spellings(secret)...)
		}
	}
	if len(forms) == 0 {
		return nil
	}
	// Longest first, so that a secret which begins with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mask)
	}
	return &Redactor{replace: strings.NewReplacer(pairs...).Replace}
}

func spellings(secret string) []string {
	query, encoded := url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret))
	quoted, _ := json.Marshal(secret) // a string always marshals
	inJSON := string(quoted[1 : len(quoted)-1])
	return []string{
		secret, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret), url.User(secret).String(),
		encoded, url.QueryEscape(encoded), strings.TrimRight(encoded, "="),
		inJSON, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret), html.EscapeString(secret),
	}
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
