// Package seleniumgrid adapts a Selenium Grid 4 of one's own, whose phones are
// attached through relay nodes in front of Appium.
//
//	config, err := remote.Load("config.yaml", seleniumgrid.New())
//
// A provider selects it with `adapter: seleniumgrid`. A Grid cannot prove that
// a device is physical, so list the phones under trusted_devices.
package seleniumgrid

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// New returns the adapter named "seleniumgrid".
func New() remote.Adapter { return adapter{} }

type adapter struct{}

// The Grid shows capabilities of its own namespace in its UI and its API.
const (
	nameCapability  = "se:name"
	buildCapability = "se:build"
)

func (adapter) Name() string { return "seleniumgrid" }

// APIEndpoint is the Grid itself, whose GraphQL route is not under /wd/hub.
func (adapter) APIEndpoint(endpoint string) string { return strings.TrimSuffix(endpoint, "/wd/hub") }

// IdleLimit is well under a node's default of five minutes, which its operator may have lowered.
func (adapter) IdleLimit(remote.Provider) time.Duration { return time.Minute }

// Capabilities are Appium's, which a relay node passes on. How long a request
// may queue is a setting of the Grid, not a capability.
func (adapter) Capabilities(request remote.Request) (webdriver.Capabilities, error) {
	name, build := request.Name, request.Build
	request.Name, request.Build = "", ""
	capabilities, err := remote.Generic().Capabilities(request)
	if err != nil {
		return nil, err
	}
	capabilities[nameCapability] = name
	if build != "" {
		capabilities[buildCapability] = build
	}
	return capabilities, nil
}

var phrases = remote.Phrases{
	{Text: "New session request timed out", Means: remote.RefusalDeviceUnavailable},
	{Text: "Timed out creating session", Means: remote.RefusalDeviceUnavailable},
	{Text: "No nodes support the capabilities", Means: remote.RefusalDeviceUnavailable},
}

// Classify knows Appium's refusals too, which the Grid passes on.
func (adapter) Classify(err *webdriver.Error) remote.Refusal {
	return cmp.Or(phrases.Classify(err), remote.Generic().Classify(err))
}

func (adapter) Identify(ctx context.Context, api *remote.API, grant remote.Grant) (remote.Identity, error) {
	return remote.Identify(ctx, remote.Generic(), api, grant)
}
