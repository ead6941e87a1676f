package remote

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Offer is a browser and device that a provider's catalog lists. It may be busy.
type Offer struct {
	OS             string `json:"os"`
	OSVersion      string `json:"os_version"`
	Browser        string `json:"browser"`
	BrowserVersion string `json:"browser_version,omitempty"`
	// Device is empty for a desktop browser.
	Device     string `json:"device,omitempty"`
	RealMobile bool   `json:"real_mobile"`

	// Target asks for this offer. Its Provider is left to the caller.
	Target Target `json:"-"`
}

const catalogPrefix = "catalog."

// Reference returns the name by which the offer of that provider is opened, in
// place of a configured target. It is the same in every process.
func (o Offer) Reference(provider string) string {
	fields := fmt.Appendf(nil, "%q %q %q %q %q %t", o.OS, o.OSVersion, o.Browser, o.BrowserVersion, o.Device, o.RealMobile)
	return fmt.Sprintf("%s%s.%x", catalogPrefix, provider, sha256.Sum256(fields))
}

// Matches reports whether each word of search occurs, in any case, in the
// offer's device, OS or browser.
func (o Offer) Matches(search string) bool {
	text := strings.ToLower(strings.Join([]string{o.Device, o.OS, o.OSVersion, o.Browser, o.BrowserVersion}, " "))
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// CatalogProvider returns the provider that an [Offer.Reference] names, and
// false for any other name. No configured target is long enough to look like one.
func CatalogProvider(reference string) (provider string, ok bool) {
	rest, ok := strings.CutPrefix(reference, catalogPrefix)
	dot := strings.LastIndexByte(rest, '.')
	if !ok || dot < 1 || len(rest[dot+1:]) != 2*sha256.Size {
		return "", false
	}
	return rest[:dot], true
}
