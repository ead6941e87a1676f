package redact_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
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

// The spellings are what Chromium, Python and PHP make of the secret.
func TestEveryEncodersSpellingIsMasked(t *testing.T) {
	r := redact.New("p@ss!w*rd~(é/😀)  '100%\n")
	for _, text := range []string{
		`p%40ss!w*rd~(%C3%A9%2F%F0%9F%98%80)%20%20'100%25%0A`,       // encodeURIComponent
		`p%40ss%21w*rd%7E%28%C3%A9%2F%F0%9F%98%80%29++%27100%25%0A`, // a form
		`p@ss!w*rd~(%c3%a9/%f0%9f%98%80)%20%20%27100%25%0a`,         // a path, in lower case
		`p%2540ss!w*rd~(%25C3%25A9%252F😀)%2520%2520'100%2525%250A`,  // a URL in a URL
		`p@ss!w*rd~(\u00e9\/\ud83d\ude00)  '100%\n`,
		`p@ss!w*rd~(&#233;/&#x1F600;)  &#039;100%&#10;`,
		`p@ss!w*rd~(é/😀) '100%`, // as rendered text
	} {
		if got := r.String("[" + text + "]"); got != "[<redacted>]" {
			t.Errorf("%s became %s", text, got)
		}
	}
	if text := `p@ss! w*rd 100% \u &#`; r.String(text) != text {
		t.Errorf("%s became %s", text, r.String(text))
	}
}

func TestASecretInsideLongerBase64IsMasked(t *testing.T) {
	const secret = "correct>horse?"
	for _, user := range []string{"a:", "ab:", "abc:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			got := redact.New(secret).String(encoding.EncodeToString([]byte(user + secret + "!")))
			if before, after, ok := strings.Cut(got, redact.Mask); !ok || len(before) > 6 || len(after) > 5 {
				t.Errorf("after %q: %s", user, got)
			}
		}
	}
}

func TestARunOfASecretIsMasked(t *testing.T) {
	r := redact.Mixed([]string{"Tr0ub4dor&3-redactor"}, []string{"device-lab"})
	for text, want := range map[string]string{
		"T Tr0ub Tr0ub4 Tr0ub4dor&3-redacto.": "T Tr0ub <redacted> <redacted>.",
		"…4dor%263-r…":                        "…<redacted>…",
		"no device for device-lab":            "no device for <redacted>",
		"masked <redacted> already":           "masked <redacted> already",
	} {
		if got := r.String(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestNoRunSurvivesAndNothingElseIsLost(t *testing.T) {
	testenv.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.SliceOfN(rapid.SampledFrom([]rune(`ab25%&+\"é😀`)), 6, 40).Draw(t, "secret")
		start := rapid.IntRange(0, len(secret)-6).Draw(t, "start")
		part := string(secret[start:rapid.IntRange(start+6, len(secret)).Draw(t, "end")])
		for _, text := range []string{part, url.QueryEscape(part), url.QueryEscape(url.QueryEscape(part))} {
			if got := redact.New(string(secret)).String("[" + text + "]"); got != "[<redacted>]" {
				t.Fatalf("%s became %s", text, got)
			}
		}
	})
}

// The time for each byte must not grow with the secret, even where the text nearly matches everywhere.
func BenchmarkString(b *testing.B) {
	for name, unit := range map[string]string{"prose": "The quick brown fox jumps. ", "near": "a"} {
		for _, length := range []int{28, 4096} {
			r, text := redact.New(strings.Repeat("a", length)+"Tr0ub4dor&3"), strings.Repeat(unit, 1<<20/len(unit))
			b.Run(fmt.Sprint(name, length), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.String(text)
				}
			})
		}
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
