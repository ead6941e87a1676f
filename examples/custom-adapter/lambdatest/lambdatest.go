// Package lambdatest adapts the real devices of LambdaTest, with nothing but
// the SDK's public packages. Copy it to start an adapter of your own.
//
// This file is all that an adapter must have. The methods of api.go and
// tunnel.go are optional.
package lambdatest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// Adapter is the adapter named "lambdatest". Its one option is region: us, eu or ap.
type Adapter struct{}

// A misspelt optional method is silently not used, so have the compiler check.
var _ interface {
	remote.Adapter
	remote.APILocator
	remote.OptionsChecker
	remote.IdleLimiter
	remote.Identifier
	remote.StatusReader
	remote.Finder
	remote.Stopper
	remote.Marker
	remote.ArtifactLister
	remote.UsageReader
	remote.CatalogReader
	remote.Tunneler
	remote.TunnelDownloader
} = Adapter{}

// Name implements [remote.Adapter].
func (Adapter) Name() string { return "lambdatest" }

// Capabilities implements [remote.Adapter].
func (Adapter) Capabilities(request remote.Request) (webdriver.Capabilities, error) {
	capabilities := request.Capabilities()
	options, err := remote.VendorOptions(capabilities, "lt:options")
	if err != nil {
		return nil, err
	}
	target, limits := request.Target, request.Provider.Limits
	for key, value := range map[string]string{
		"deviceName":        target.Device.Model,
		"platformName":      target.PlatformName,
		"platformVersion":   target.Device.OSVersion,
		"deviceOrientation": string(target.Orientation),
		"name":              request.Name,
		"build":             request.Build,
		"region":            strings.ToUpper(request.Provider.Options["region"]),
	} {
		if value != "" {
			options[key] = value
		}
	}
	options["w3c"] = true
	options["isRealMobile"] = target.Device.Kind != remote.DeviceEmulated
	options["idleTimeout"] = int(limits.IdleRelease().Seconds())
	options["queueTimeout"] = min(max(int(limits.AllocationTimeout().Seconds()), 300), 900)
	return capabilities, nil
}

// Classify implements [remote.Adapter]. The provider documents no other texts.
func (Adapter) Classify(err *webdriver.Error) remote.Refusal {
	return remote.Phrases{{Text: "401 Unauthorized", Means: remote.RefusalAuthentication}}.Classify(err)
}

// CheckOptions implements [remote.OptionsChecker].
func (Adapter) CheckOptions(options map[string]string) error {
	for name, value := range options {
		if name != "region" || !slices.Contains([]string{"us", "eu", "ap"}, value) {
			return fmt.Errorf("%s: the only option is region, which is us, eu or ap", name)
		}
	}
	return nil
}

// APIEndpoint implements [remote.APILocator]. An account whose sessions are in
// the EU's API, or in that of web sessions, sets api_endpoint.
func (Adapter) APIEndpoint(endpoint string) string {
	if hub, err := url.Parse(endpoint); err != nil || hub.Scheme != "https" || hub.Hostname() != "mobile-hub.lambdatest.com" {
		return "" // the credential is not LambdaTest's
	}
	return "https://mobile-api.lambdatest.com/mobile-automation/api/v1"
}

// IdleLimit implements [remote.IdleLimiter]: newCommandTimeout applies besides idleTimeout.
func (Adapter) IdleLimit(provider remote.Provider) time.Duration {
	return min(provider.Limits.IdleRelease(), time.Minute)
}
