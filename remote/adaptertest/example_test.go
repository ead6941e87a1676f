package adaptertest_test

import (
	"net/http"
	"testing"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// lab is the least that an adapter can be.
type lab struct{ remote.Phrases }

func (lab) Name() string { return "lab" }

func (lab) Capabilities(request remote.Request) (webdriver.Capabilities, error) {
	capabilities := request.Capabilities()
	options, err := remote.VendorOptions(capabilities, "lab:options")
	if err != nil {
		return nil, err
	}
	options["name"], options["build"], options["orientation"] = request.Name, request.Build, request.Target.Orientation
	options["model"], options["version"] = request.Target.Device.Model, request.Target.Device.OSVersion
	return capabilities, nil
}

func checkLab(t *testing.T) {
	adaptertest.Run(t, adaptertest.Harness{
		Adapter: lab{remote.Phrases{{Text: "all phones are busy", Means: remote.RefusalDeviceUnavailable}}},
		Provider: func(t *testing.T) http.Handler {
			hub := webdrivertest.NewHub(webdrivertest.Options{})
			t.Cleanup(hub.Close)
			return hub
		},
		Target:   remote.Target{BrowserName: "safari", PlatformName: "iOS", Device: remote.Device{Kind: remote.DeviceAny}},
		Refusals: []adaptertest.Refusal{{Status: 500, Body: "All phones are busy", Want: remote.RefusalDeviceUnavailable}},
	})
}

// Run needs a running test, so call checkLab from one.
func Example() {
	_ = func(t *testing.T) { checkLab(t) }
}
