// Package hubconfig makes a test hub the provider of a configuration.
package hubconfig

import (
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// The names in the configuration.
const (
	Provider = "hub"
	Target   = "phone"
)

// For returns a configuration with one target, which takes any device of a hub that asks for no credential.
func For(hub *webdrivertest.Hub, maxSessions int) *remote.Config {
	return &remote.Config{
		Providers: map[string]remote.Provider{Provider: {Endpoint: hub.URL, Limits: remote.Limits{MaxSessions: maxSessions}}},
		Targets: map[string]remote.Target{
			Target: {Provider: Provider, BrowserName: "chrome", PlatformName: "linux", Device: remote.Device{Kind: remote.DeviceAny}},
		},
	}
}
