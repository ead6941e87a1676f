package remote

import (
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// Capabilities returns what every adapter starts from: the browser, the
// platform, BiDi if it is wanted, and a deep copy of the target's extensions.
func (r Request) Capabilities() webdriver.Capabilities {
	capabilities := webdriver.Capabilities{}
	for key, value := range r.Target.CapabilityExtensions {
		capabilities[key] = cloneJSON(value)
	}
	capabilities["browserName"] = r.Target.BrowserName
	capabilities["platformName"] = r.Target.PlatformName
	if r.Target.BiDi {
		capabilities["webSocketUrl"] = true
	}
	return capabilities
}

// VendorOptions returns the object that capabilities holds under key, such as
// "bstack:options", and adds an empty one if there is none. An adapter writes
// its own values into it, beside the target's.
func VendorOptions(capabilities webdriver.Capabilities, key string) (map[string]any, error) {
	if capabilities[key] == nil {
		capabilities[key] = map[string]any{}
	}
	options, ok := capabilities[key].(map[string]any)
	if !ok {
		return nil, fault.Errorf(ErrConfigInvalid, "capability_extensions: %s must be a map of options", key)
	}
	return options, nil
}
