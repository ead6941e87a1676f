package seleniumgrid_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/remote/seleniumgrid"
)

var adapter = seleniumgrid.New()

func connect(t *testing.T) *providersim.Client {
	return providersim.Connect(t, providersim.SeleniumGrid(providersim.Options{}), adapter)
}

func TestConformance(t *testing.T) {
	unavailable := func(message string) adaptertest.Refusal {
		body := fmt.Sprintf(`{"value":{"error":"session not created","message":"Could not start a new session. %s"}}`, message)
		return adaptertest.Refusal{Status: 500, Body: body, Want: remote.RefusalDeviceUnavailable}
	}
	adaptertest.Run(t, adaptertest.Harness{
		Adapter:        adapter,
		Provider:       func(t *testing.T) http.Handler { return connect(t) },
		TrustedDevices: map[string]remote.Device{providersim.UDID: {}},
		Target:         remote.Target{BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Model: "Pixel 9"}},
		Hardware:       remote.HardwarePhysical,
		Refusals: []adaptertest.Refusal{
			unavailable("New session request timed out"),
			unavailable("Timed out creating session"),
			unavailable("Could not find a connected Android device in 20000ms"),
		},
	})
}

func TestGraphQLErrorIsNoAnswer(t *testing.T) {
	cloud := connect(t)
	cloud.Answer(`{"errors":[{"message":"partial"}],"data":{"sessionsInfo":{"sessions":[]}}}`)
	if _, err := adapter.(remote.Finder).Find(t.Context(), cloud.API, "abc123", ""); !errors.Is(err, remote.ErrMalformedReply) {
		t.Errorf("error %v", err)
	}
}

func ExampleNew() {
	provider := remote.Provider{Adapter: "seleniumgrid", Endpoint: "http://localhost:4444/wd/hub"}
	fmt.Println(remote.APIEndpoint(seleniumgrid.New(), provider))
	// Output: http://localhost:4444
}
