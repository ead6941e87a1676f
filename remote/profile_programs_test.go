package remote_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/remote"
)

func TestAProfileNamesNoProgramToAHubOnThisMachine(t *testing.T) {
	withCapability := func(endpoint, key, value string) remote.Config {
		return remote.Config{
			Providers: map[string]remote.Provider{"hub": {Endpoint: endpoint}},
			Targets: map[string]remote.Target{"desk": {
				Provider: "hub", BrowserName: "chrome", PlatformName: "linux", CapabilityExtensions: map[string]any{key: json.RawMessage(value)},
			}},
		}
	}
	for _, each := range []struct {
		key, value string
		refused    bool
	}{
		{"goog:chromeOptions", `{"binary": "/opt/program"}`, true},
		{"goog:chromeOptions", `{"args": ["--renderer-cmd-prefix=program"]}`, true},
		{"moz:firefoxOptions", `{"env": {"LD_PRELOAD": "library.so"}}`, true},
		{"appium:options", `{"chromedriverExecutable": "program"}`, true},
		{"future:launcher", `"program"`, true},
		{"goog:chromeOptions", `{"mobileEmulation": {"deviceMetrics": {"width": 390, "touch": true}}}`, false},
		{"goog:loggingPrefs", `{"browser": "ALL"}`, false},
		{"appium:automationName", `"UiAutomator2"`, false},
		{"appium:language", `"nb"`, false},
		{"grid:options", `{"team": "shop"}`, false},
		{"goog:chromeOptions", `{"mobileEmulation": {"userAgent": "shop-tests"}}`, false},
		{"appium:noReset", `true`, false},
	} {
		for _, endpoint := range []string{"http://localhost:4444", "https://127.0.0.1:4444", "http://[::1]:4444"} {
			profile := withCapability(endpoint, each.key, each.value)
			for _, local := range []remote.Config{{}, withCapability(endpoint, each.key, `"the user's own"`)} {
				_, _, err := local.Merge(profile)
				if refused := errors.Is(err, remote.ErrConfigInvalid) && strings.Contains(err.Error(), each.key); refused != each.refused || (!refused && err != nil) {
					t.Errorf("%s: %s at %s: %v", each.key, each.value, endpoint, err)
				}
			}
			if _, _, err := profile.Merge(profile); err != nil {
				t.Errorf("%s, which the machine already has: %v", each.key, err)
			}
		}
		if _, _, err := (remote.Config{}).Merge(withCapability("https://hub.example.test", each.key, each.value)); err != nil {
			t.Errorf("%s for a cloud: %v", each.key, err)
		}
	}
}
