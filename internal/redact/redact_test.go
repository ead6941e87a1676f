package redact_test

import (
	"testing"

	"github.com/horizon-browser/sdk/internal/redact"
)

func TestString(t *testing.T) {
	r := redact.New("", "p@ss", `p@ss w/"rd<`)
	for _, text := range []string{
		`p@ss`, `p@ss w/"rd<`, `p%40ss+w%2F%22rd%3C`, `p%40ss%20w%2F%22rd%3C`, `cEBzcw==`, `cEBzcw%3D%3D`,
		`p@ss w/\"rd\u003c`, `p@ss w/\"rd<`, `p@ss w/&#34;rd&lt;`,
	} {
		if got := r.String("[" + text + "]"); got != "[<redacted>]" {
			t.Errorf("%s became %s", text, got)
		}
	}
	if got := redact.New("").String("kept"); got != "kept" {
		t.Errorf("without secrets the text became %q", got)
	}
}

func TestURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://ada:pw@shop.test/a?k=v#f": "https://<redacted>@shop.test/a?<redacted>#<redacted>",
		"wss://shop.test/live":             "wss://shop.test/live",
		"shop.test/a?k=v":                  "shop.test/a?<redacted>",
		"shop.test:8443/a#f":               "shop.test:8443/a#<redacted>",
		"127.0.0.1:8443/a?k=v":             "127.0.0.1:8443/a?<redacted>",
		"localhost:3000/a?k=v":             "localhost:3000/a?<redacted>",
		"about:blank":                      "about:blank",
		"data:text/html,secret":            "data:<redacted>",
		"mailto:ada@shop.test":             "mailto:<redacted>",
		"https://shop.test/%zz?k=v":        "<redacted>",
		"":                                 "",
	} {
		if got := redact.URL(address); got != want {
			t.Errorf("URL(%q) = %q, want %q", address, got, want)
		}
	}
}
