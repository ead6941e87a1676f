// Package browserstack adapts BrowserStack Automate.
//
//	config, err := remote.Load("config.yaml", browserstack.New())
//
// A provider selects it with `adapter: browserstack`, the endpoint
// https://hub-cloud.browserstack.com/wd/hub, and basic authentication with the
// user name and the access key. BrowserStack queues sessions by itself, so
// max_sessions is ignored.
package browserstack

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// New returns the adapter named "browserstack".
func New() remote.Adapter { return adapter{} }

type adapter struct{}

const (
	optionsKey = "bstack:options"

	// The provider's default and its maximum. It accepts more, and then does not honor it.
	minIdle = 90 * time.Second
	maxIdle = 300 * time.Second
)

func (adapter) Name() string { return "browserstack" }

func (adapter) OwnsCapacity() bool { return true }

func (adapter) APIEndpoint(endpoint string) string {
	hub, err := url.Parse(strings.ToLower(endpoint))
	if err != nil || hub.Scheme != "https" || !strings.HasSuffix(hub.Hostname(), ".browserstack.com") {
		return ""
	}
	return "https://api.browserstack.com"
}

func (adapter) IdleLimit(provider remote.Provider) time.Duration {
	return min(max(provider.Limits.IdleRelease(), minIdle), maxIdle)
}

func (a adapter) Capabilities(request remote.Request) (webdriver.Capabilities, error) {
	capabilities := request.Capabilities()
	options, err := remote.VendorOptions(capabilities, optionsKey)
	if err != nil {
		return nil, err
	}
	device := request.Target.Device
	for key, value := range map[string]string{
		"deviceName":        device.Model,
		"osVersion":         device.OSVersion,
		"deviceOrientation": string(request.Target.Orientation),
		"sessionName":       sessionLabel(request.Name),
		"buildName":         buildLabel(request.Build),
	} {
		if value != "" {
			options[key] = value
		}
	}
	if device.Kind == remote.DevicePhysical {
		options["realMobile"] = "true"
	}
	// Its log of commands cannot be turned off, and would keep each typed password.
	if _, chosen := options["maskCommands"]; !chosen {
		options["maskCommands"] = "setValues, getValues, setCookies, getCookies"
	}
	options["idleTimeout"] = int(a.IdleLimit(request.Provider).Seconds())
	return capabilities, nil
}

var droppedFromLabels = regexp.MustCompile(`[^A-Za-z0-9.:\-\[\]/@&'_]+`)

// sessionLabel returns name as the provider will keep it, so that a lookup can
// compare the two. A long name loses its middle, since the request id is at an end.
func sessionLabel(name string) string {
	const maxLabel = 255
	label := strings.TrimSpace(droppedFromLabels.ReplaceAllString(name, " "))
	if len(label) > maxLabel {
		return label[:maxLabel/2] + "_" + label[len(label)-maxLabel/2:]
	}
	return label
}

// buildLabel has no spaces, which are documented for session names only.
func buildLabel(build string) string {
	return strings.ReplaceAll(sessionLabel(build), " ", "_")
}

var phrases = remote.Phrases{
	{Text: "Invalid username or password", Means: remote.RefusalAuthentication},
	{Text: "testing time expired", Means: remote.RefusalEntitlement},
	{Text: "Could not find device", Means: remote.RefusalDeviceUnavailable},
	{Text: "All parallel tests are currently in use", Means: remote.RefusalDeviceUnavailable},
	{Text: "BROWSERSTACK_QUEUE_SIZE_EXCEEDED", Means: remote.RefusalDeviceUnavailable},
	{Text: "BROWSERSTACK_ALL_PARALLELS_IN_USE", Means: remote.RefusalDeviceUnavailable},
}

func (adapter) Classify(err *webdriver.Error) remote.Refusal { return phrases.Classify(err) }
