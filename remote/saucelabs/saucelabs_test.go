package saucelabs_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/remote/saucelabs"
	"github.com/horizon-browser/sdk/webdriver"
)

var (
	adapter = saucelabs.New()
	pixel   = remote.Target{BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Model: "Google Pixel 9", OSVersion: "16"}}
)

func connect(t *testing.T) *providersim.Client {
	return providersim.Connect(t, providersim.SauceLabs(providersim.Options{MaxPage: 1, MarkChangesStatus: true}), adapter)
}

func TestConformance(t *testing.T) {
	refusal := func(message string, want remote.Refusal) adaptertest.Refusal {
		return adaptertest.Refusal{Status: 500, Want: want, Body: fmt.Sprintf(`{"value":{"error":"session not created","message":%q}}`, message)}
	}
	adaptertest.Run(t, adaptertest.Harness{
		Adapter: adapter, Target: pixel, Hardware: remote.HardwarePhysical, Options: map[string]string{"tunnel_region": "eu-central"},
		Provider: func(t *testing.T) http.Handler { return connect(t) },
		Refusals: []adaptertest.Refusal{
			{Status: 500, Body: "failed serving request POST /wd/hub/session: Unauthorized", Want: remote.RefusalAuthentication},
			refusal("Sauce Labs Authentication Error.", remote.RefusalAuthentication),
			refusal("There is no device that matches your criteria", remote.RefusalDeviceUnavailable),
			refusal("We couldn't find a MATCHING device in our data center", remote.RefusalDeviceUnavailable),
			refusal("Unable to find available device within 90000ms", remote.RefusalDeviceUnavailable),
			refusal("Rate limit exceeded", remote.RefusalRateLimited),
		},
	})
}

func TestCapabilities(t *testing.T) {
	request := remote.Request{Target: pixel, Name: "abc123", Build: "PR 7"}
	request.Provider.Limits.AllocationTimeoutSeconds = 300
	request.Target.Orientation = remote.Portrait
	request.Target.CapabilityExtensions = map[string]any{"sauce:options": map[string]any{"tunnelName": "ci"}}
	got, err := adapter.Capabilities(request)
	want := webdriver.Capabilities{
		"browserName": "chrome", "platformName": "Android", "appium:automationName": "UiAutomator2", "appium:newCommandTimeout": 90,
		"appium:deviceName": "Google Pixel 9", "appium:platformVersion": "16", "appium:orientation": "PORTRAIT",
		"sauce:options": map[string]any{
			"name": "abc123", "build": "PR 7", "tunnelName": "ci", "sessionCreationTimeout": int64(135_000),
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, diff:\n%s", err, diff)
	}
}

func TestOnlyTheVendorsHubsHaveItsAPI(t *testing.T) {
	for endpoint, want := range map[string]string{
		"https://ondemand.us-east-4.saucelabs.com:443/wd/hub":     "https://api.us-east-4.saucelabs.com",
		"https://ondemand.us-east-4.saucelabs.com.invalid/wd/hub": "",
		"https://grid.invalid/ondemand.us-east-4.saucelabs.com":   "",
	} {
		if got := remote.APIEndpoint(adapter, remote.Provider{Endpoint: endpoint}); got != want {
			t.Errorf("%s has the API %q, want %q", endpoint, got, want)
		}
	}
}

func TestHandleIsTheJobID(t *testing.T) {
	for key, value := range map[string]string{
		"jobUuid": "0f0f", "appium:jobUuid": "0f0f",
		"testobject_test_report_api_url":        "https://api.invalid/v1/rdc/jobs/0f0f",
		"appium:testobject_test_report_api_url": "https://api.invalid/v1/rdc/jobs/0f0f/?x=1",
	} {
		if got := adapter.(remote.HandleKeeper).Handle(webdriver.Capabilities{key: value}); got != "0f0f" {
			t.Errorf("%s: handle %q", key, got)
		}
	}
}

func TestSessionWithoutAJobAsksNothing(t *testing.T) {
	cloud := connect(t)
	identity, err := remote.Identify(t.Context(), adapter, cloud.API, remote.Grant{Allocation: remote.Allocation{SessionID: "s1"}})
	if identity.Hardware != remote.HardwareUnknown || !errors.Is(err, remote.ErrNoAPI) || len(cloud.Calls()) > 0 {
		t.Errorf("identity %s, error %v, calls %v", identity, err, cloud.Calls())
	}
}

func TestTargetMayNameTheDeviceByID(t *testing.T) {
	cloud := connect(t)
	grant := cloud.Allocate(remote.Request{Target: remote.Target{Device: remote.Device{Model: "iPhone_16_real"}}})
	for id, want := range map[string]error{"iPhone_16_real": nil, "iPhone_16_Pro_real": remote.ErrDeviceMismatch} {
		grant.Request.Target.Device.Model = id
		identity, _ := remote.Identify(t.Context(), adapter, cloud.API, grant)
		if err := identity.Check(grant.Request.Target.Device); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
}

func TestStopTellsAFinishedJobFromOneInSetup(t *testing.T) {
	cloud := connect(t)
	allocation := cloud.Allocate(remote.Request{Target: pixel}).Allocation
	for range 2 {
		if err := adapter.(remote.Stopper).Stop(t.Context(), cloud.API, allocation); err != nil {
			t.Fatal(err)
		}
	}
	cloud.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprintf(w, `{"id":%q,"status":"new"}`, allocation.Handle)
	})
	if adapter.(remote.Stopper).Stop(t.Context(), cloud.API, allocation) == nil {
		t.Error("a job in setup counts as stopped")
	}
}

func TestLookupOfAnEndlessListStops(t *testing.T) {
	cloud := connect(t)
	cloud.Answer(`{"entities":[{"id":"1","name":"another"}],"metaData":{"moreAvailable":true}}`)
	found, err := adapter.(remote.Finder).Find(t.Context(), cloud.API, "abc123", "")
	if calls := len(cloud.Calls()); len(found) > 0 || err == nil || calls != 20 {
		t.Errorf("found %v in %d calls, error %v", found, calls, err)
	}
}

func ExampleNew() {
	provider := remote.Provider{Adapter: "saucelabs", Endpoint: "https://ondemand.eu-central-1.saucelabs.com/wd/hub"}
	fmt.Println(remote.APIEndpoint(saucelabs.New(), provider))
	// Output: https://api.eu-central-1.saucelabs.com
}

func TestTheTunnelIsInTheHubsRegion(t *testing.T) {
	command := func(endpoint string) (remote.TunnelCommand, error) {
		return adapter.(remote.Tunneler).TunnelCommand(remote.TunnelRequest{Provider: remote.Provider{Endpoint: endpoint}})
	}
	if got, err := command("https://ondemand.eu-central-1.saucelabs.com:443/wd/hub"); err != nil || !slices.Equal(got.Args[:3], []string{"run", "--region", "eu-central-1"}) {
		t.Errorf("%q, %v", got.Args, err)
	}
	if _, err := command("https://hub.example.test"); !errors.Is(err, remote.ErrConfigInvalid) {
		t.Errorf("a hub without a region: %v", err)
	}
}
