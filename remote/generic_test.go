package remote_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/webdriver"
)

func TestGenericConformance(t *testing.T) {
	adaptertest.Run(t, adaptertest.Harness{
		Adapter: remote.Generic(),
		Provider: func(t *testing.T) http.Handler {
			return providersim.Connect(t, providersim.Appium(providersim.Options{}), remote.Generic())
		},
		TrustedDevices: map[string]remote.Device{providersim.UDID: {}},
		Target:         remote.Target{BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Model: "Google Pixel 9", OSVersion: "16"}},
		Hardware:       remote.HardwarePhysical,
		Refusals: []adaptertest.Refusal{
			{Status: 403, Body: "Forbidden", Want: remote.RefusalEntitlement},
			{Status: 500, Body: `{"value":{"error":"unknown error","message":"Could not find a connected Android device in 20000ms"}}`, Want: remote.RefusalDeviceUnavailable},
		},
	})
}

func TestGenericCapabilities(t *testing.T) {
	got, err := remote.Generic().Capabilities(remote.Request{Name: "abc123", Target: remote.Target{
		BrowserName: "safari", PlatformName: "iOS", Orientation: remote.Landscape,
		Device:               remote.Device{Model: "iPhone 16", OSVersion: "18"},
		CapabilityExtensions: map[string]any{"appium:automationName": "XCUITest"},
	}})
	want := webdriver.Capabilities{
		"browserName": "safari", "platformName": "iOS", "appium:automationName": "XCUITest", "horizon:name": "abc123",
		"appium:deviceName": "iPhone 16", "appium:platformVersion": "18", "appium:orientation": "LANDSCAPE", "appium:newCommandTimeout": 210,
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, diff:\n%s", err, diff)
	}
}

func TestVendorOptionsOfAnyGoType(t *testing.T) {
	type project struct {
		Name string `json:"projectName"`
	}
	for _, typed := range []any{map[string]string{"projectName": "shop"}, webdriver.Capabilities{"projectName": "shop"}, &project{"shop"}} {
		request := remote.Request{Target: remote.Target{CapabilityExtensions: map[string]any{"v:options": typed}}}
		options, err := remote.VendorOptions(request.Capabilities(), "v:options")
		if err != nil || options["projectName"] != "shop" {
			t.Errorf("%T: got %v, error %v", typed, options, err)
		}
	}
}

func TestGenericEvidence(t *testing.T) {
	type object = map[string]any
	provider := remote.Provider{TrustedDevices: map[string]remote.Device{
		"phone": {Model: "iPhone 15", OSVersion: "17.5"},
		"avd":   {Kind: remote.DeviceEmulated},
	}}
	realDevice := object{"tb:options": object{"realDevice": true}}
	for name, c := range map[string]struct {
		sent, granted object
		want          string
	}{
		"silence":            {want: "unverified hardware"},
		"echoed device":      {granted: object{"appium:deviceName": "Pixel 9", "appium:platformVersion": "15"}, want: "Pixel 9, OS 15, unverified hardware"},
		"stated flag":        {granted: object{"realMobile": "true"}, want: "physical device"},
		"stated in options":  {granted: realDevice, want: "physical device"},
		"echoed flag":        {sent: realDevice, granted: realDevice, want: "unverified hardware"},
		"contradicting":      {granted: object{"realMobile": true, "lt:options": object{"isRealMobile": false}}, want: "emulated device"},
		"adb serial":         {granted: object{"deviceName": "R5C", "deviceUDID": "R5C"}, want: "unverified hardware"},
		"echoed udid":        {sent: object{"appium:udid": "phone"}, granted: object{"appium:udid": "phone"}, want: "unverified hardware"},
		"unprefixed echo":    {sent: object{"appium:udid": "phone"}, granted: object{"udid": "phone"}, want: "unverified hardware"},
		"echo of options":    {sent: object{"appium:options": object{"udid": "phone"}}, granted: object{"udid": "phone"}, want: "unverified hardware"},
		"udid found":         {sent: object{"appium:udid": "phone"}, granted: object{"udid": "phone", "deviceUDID": "phone"}, want: "iPhone 15, OS 17.5, physical device"},
		"trusted emulator":   {granted: object{"deviceUDID": "avd", "realMobile": true}, want: "emulated device"},
		"trusted but denied": {granted: object{"udid": "phone", "realMobile": false}, want: "iPhone 15, OS 17.5, emulated device"},
		"map beats echo": {
			sent:    object{"appium:udid": "phone", "appium:automationName": "XCUITest"},
			granted: object{"udid": "phone", "deviceName": "iPhone 16", "platformVersion": "18"},
			want:    "iPhone 15, OS 17.5, physical device",
		},
		"safaridriver": {granted: object{"safari:deviceUDID": "phone", "safari:useSimulator": false}, want: "iPhone 15, OS 17.5, physical device"},
		"safaridriver asked for the phone": {
			sent:    object{"safari:deviceUDID": "phone"},
			granted: object{"safari:deviceUDID": "phone", "safari:deviceName": "Work phone", "safari:platformVersion": "17.7"},
			want:    "iPhone 15, OS 17.7, physical device",
		},
		"echo of safaridriver's udid": {sent: object{"safari:deviceUDID": "phone"}, granted: object{"safari:deviceUDID": "phone"}, want: "unverified hardware"},
		"safaridriver's simulator":    {granted: object{"safari:deviceUDID": "phone", "safari:useSimulator": true}, want: "iPhone 15, OS 17.5, emulated device"},
		"device beats map":            {granted: object{"udid": "phone", "platformVersion": "17.7"}, want: "iPhone 15, OS 17.7, physical device"},
		"unruly text": {
			granted: object{"deviceModel": "A\x1b\r\nB", "platformVersion": strings.Repeat("9", 999)},
			want:    "A B, OS " + strings.Repeat("9", 128) + ", unverified hardware",
		},
	} {
		target := remote.Target{Device: remote.Device{OSVersion: "18"}, CapabilityExtensions: c.sent}
		grant := remote.Grant{Request: remote.Request{Provider: provider, Target: target}, Capabilities: c.granted}
		if got, err := remote.Identify(t.Context(), remote.Generic(), nil, grant); got.String() != c.want || err != nil {
			t.Errorf("%s: got %q, error %v; want %q", name, got, err, c.want)
		}
	}
}
