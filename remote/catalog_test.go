package remote_test

import (
	"testing"

	"github.com/horizon-browser/sdk/remote"
)

var iPhoneOffer = remote.Offer{OS: "ios", OSVersion: "18", Browser: "iphone", Device: "iPhone 16", RealMobile: true}

func TestCatalogReferences(t *testing.T) {
	// Plans hold references, so this one may never change.
	const want = "catalog.eu.cloud.71a5e4c07114a7d2187c0147d8d48d29b4dee8aedff1bd157dd4643498aba805"
	if got := iPhoneOffer.Reference("eu.cloud"); got != want {
		t.Errorf("reference %s", got)
	}
	for name, provider := range map[string]string{want: "eu.cloud", "catalog.cloud.phone": "", "catalog.": "", want[len("catalog.eu"):]: ""} {
		if got, ok := remote.CatalogProvider(name); got != provider || ok != (provider != "") {
			t.Errorf("%s has the provider %q", name, got)
		}
	}
}

func TestOfferMatchesEveryWord(t *testing.T) {
	for search, want := range map[string]bool{"": true, " 16\tIPHONE ": true, "ios 18": true, "iphone 17": false, ".*": false} {
		if iPhoneOffer.Matches(search) != want {
			t.Errorf("%q: want %t", search, want)
		}
	}
}
