// Package traceflag reads the words of --trace and of its variable.
package traceflag

import (
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/session/trace"
)

// Variable holds the words for tests, and the flag's default.
const Variable = "HORIZON_BROWSER_TRACE"

// Parse reads words that commas separate. "steps" asks for no more than the default.
func Parse(text string) (opts trace.Options, err error) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		switch word {
		case "steps":
		case "screenshots":
			opts.Screenshots = true
		case "values":
			opts.Values = true
		default:
			return opts, fmt.Errorf("takes steps, screenshots or values, with commas between them, and not %.40q", word)
		}
	}
	return opts, nil
}
