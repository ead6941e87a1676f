package webdriver

import (
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/redact"
)

// descriptive capabilities decide how a browser is driven, and must survive a password such as "chrome".
var descriptive = []string{"browserName", "browserVersion", "platformName", "pageLoadStrategy"}

// echoMasker returns what takes the credential out of the capabilities that a hub echoes.
// An echo is never cut short, so only the whole secret is looked for.
func (c credential) echoMasker() func(Capabilities) {
	secret := redact.Whole(c.secret, c.header, c.user+":"+c.secret)
	var mask func(key string, value any) any
	mask = func(key string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				value[key] = mask(key, member)
			}
		case []any:
			for i, item := range value {
				value[i] = mask(key, item)
			}
		case string:
			if c.user != "" && value == c.user && strings.Contains(strings.ToLower(key), "user") {
				return redact.Mask
			}
			return secret.String(value)
		}
		return value
	}
	return func(capabilities Capabilities) {
		for key, value := range capabilities {
			if c.header != "" && !slices.Contains(descriptive, key) {
				capabilities[key] = mask(key, value)
			}
		}
	}
}
