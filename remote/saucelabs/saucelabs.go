// Package saucelabs adapts the real devices of Sauce Labs.
//
//	config, err := remote.Load("config.yaml", saucelabs.New())
//
// A provider selects it with `adapter: saucelabs`, an endpoint such as
// https://ondemand.eu-central-1.saucelabs.com/wd/hub, and basic authentication
// with the user name and the access key. The API is that of the hub's region.
package saucelabs

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// New returns the adapter named "saucelabs".
func New() remote.Adapter { return adapter{} }

type adapter struct{}

const (
	optionsKey = "sauce:options"

	// maxIdle is the provider's maximum; it refuses a session that asks for more.
	maxIdle = 90 * time.Second
	// minQueueWait is the provider's: a shorter wait may fail with a device free.
	minQueueWait = time.Minute
	// queueWaits counts the provider's one retry, which it documents no way to turn off.
	queueWaits = 2
	// startTime is left for the device to start, so that the provider gives up
	// before we do. Its refusal is certain, where our timeout is not.
	startTime = 30 * time.Second
)

func (adapter) Name() string { return "saucelabs" }

var hubHost = regexp.MustCompile(`^ondemand\.([a-z0-9-]+)\.saucelabs\.com$`)

func (adapter) APIEndpoint(endpoint string) string {
	hub, err := url.Parse(strings.ToLower(endpoint))
	if err != nil || hub.Scheme != "https" || !hubHost.MatchString(hub.Hostname()) {
		return ""
	}
	return hubHost.ReplaceAllString(hub.Hostname(), "https://api.${1}.saucelabs.com")
}

func (adapter) IdleLimit(remote.Provider) time.Duration { return maxIdle }

var automationNames = map[string]string{"ios": "XCUITest", "android": "UiAutomator2"}

// Capabilities cannot ask for a real device: the provider goes by the name,
// which ends in Simulator or Emulator for a virtual one.
func (adapter) Capabilities(request remote.Request) (webdriver.Capabilities, error) {
	capabilities := request.Capabilities()
	options, err := remote.VendorOptions(capabilities, optionsKey)
	if err != nil {
		return nil, err
	}
	target := request.Target
	for key, value := range map[string]string{
		"appium:deviceName":      target.Device.Model,
		"appium:platformVersion": target.Device.OSVersion,
		"appium:orientation":     strings.ToUpper(string(target.Orientation)),
	} {
		if value != "" {
			capabilities[key] = value
		}
	}
	if name, ok := automationNames[strings.ToLower(target.PlatformName)]; ok && capabilities["appium:automationName"] == nil {
		capabilities["appium:automationName"] = name
	}
	capabilities["appium:newCommandTimeout"] = int(maxIdle.Seconds())

	options["name"] = request.Name
	if request.Build != "" {
		options["build"] = request.Build
	}
	options["sessionCreationTimeout"] = max((request.Provider.Limits.AllocationTimeout()-startTime)/queueWaits, minQueueWait).Milliseconds()
	return capabilities, nil
}

var phrases = remote.Phrases{
	{Text: "/session: Unauthorized", Means: remote.RefusalAuthentication},
	{Text: "Sauce Labs Authentication Error", Means: remote.RefusalAuthentication},
	{Text: "no device that matches your criteria", Means: remote.RefusalDeviceUnavailable},
	{Text: "find a matching device", Means: remote.RefusalDeviceUnavailable},
	{Text: "Unable to find available device", Means: remote.RefusalDeviceUnavailable},
	{Text: "Rate limit exceeded", Means: remote.RefusalRateLimited},
}

func (adapter) Classify(err *webdriver.Error) remote.Refusal { return phrases.Classify(err) }
