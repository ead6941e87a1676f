package browserstack_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/remote/browserstack"
	"github.com/horizon-browser/sdk/webdriver"
)

var (
	adapter = browserstack.New()
	iPhone  = remote.Target{
		BrowserName: "safari", PlatformName: "iOS",
		Device: remote.Device{Kind: remote.DevicePhysical, Model: "iPhone 16", OSVersion: "18"},
	}
)

func TestConformance(t *testing.T) {
	for name, opts := range map[string]providersim.Options{
		"as documented":  {LegacyStatus: 500},
		"at its vaguest": {LegacyStatus: 200, MaxPage: 1, IgnoreFilters: true},
	} {
		legacy := func(message string, want remote.Refusal) adaptertest.Refusal {
			return adaptertest.Refusal{Status: opts.LegacyStatus, Want: want, Body: fmt.Sprintf(`{"sessionId":"","status":13,"value":{"message":%q}}`, message)}
		}
		t.Run(name, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Harness{
				Adapter: adapter, Target: iPhone, Hardware: remote.HardwarePhysical,
				Provider: func(t *testing.T) http.Handler {
					return providersim.Connect(t, providersim.BrowserStack(opts), adapter)
				},
				Refusals: []adaptertest.Refusal{
					legacy("Invalid username or password", remote.RefusalAuthentication),
					legacy("Automate testing time expired.", remote.RefusalEntitlement),
					legacy("Could not find device: iPhone 99", remote.RefusalDeviceUnavailable),
					legacy("All parallel tests are currently in use, including the queued tests.", remote.RefusalDeviceUnavailable),
				},
			})
		})
	}
}

func TestCapabilities(t *testing.T) {
	request := remote.Request{Target: iPhone, Name: "Kjøp #1 abc123", Build: "PR 7"}
	request.Provider.Limits.IdleReleaseSeconds = 900
	request.Target.Orientation = remote.Landscape
	request.Target.CapabilityExtensions = map[string]any{"bstack:options": map[string]any{"local": true, "sessionName": "lost to lookups"}}
	got, err := adapter.Capabilities(request)
	want := webdriver.Capabilities{"browserName": "safari", "platformName": "iOS", "bstack:options": map[string]any{
		"deviceName": "iPhone 16", "osVersion": "18", "realMobile": "true", "deviceOrientation": "landscape",
		"idleTimeout": 300, "sessionName": "Kj p 1 abc123", "buildName": "PR_7", "local": true,
		"maskCommands": "setValues, getValues, setCookies, getCookies",
	}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, diff:\n%s", err, diff)
	}

	request.Target.CapabilityExtensions = map[string]any{"bstack:options": "local"}
	if _, err := adapter.Capabilities(request); !errors.Is(err, remote.ErrConfigInvalid) {
		t.Errorf("options that are no map: %v", err)
	}
}

func TestOnlyTheVendorsHubsHaveItsAPI(t *testing.T) {
	for endpoint, want := range map[string]string{
		"https://hub-cloud.browserstack.com/wd/hub":   "https://api.browserstack.com",
		"https://HUB.BrowserStack.com:443/wd/hub":     "https://api.browserstack.com",
		"https://hub.browserstack.com.invalid/wd/hub": "",
		"https://grid.invalid/hub.browserstack.com":   "",
		"http://localhost:4444":                       "",
	} {
		if got := remote.APIEndpoint(adapter, remote.Provider{Endpoint: endpoint}); got != want {
			t.Errorf("%s has the API %q, want %q", endpoint, got, want)
		}
	}
}

func TestRecords(t *testing.T) {
	cloud := providersim.Connect(t, providersim.BrowserStack(providersim.Options{}), adapter)
	grant := remote.Grant{Allocation: remote.Allocation{SessionID: "ab12"}}
	for fields, want := range map[string]string{
		`"device":"iPhone 16","os_version":"18.6","browserstack_status":"queued"`: "iPhone 16, OS 18.6, physical device: running",
		`"device":null,"os_version":"11","browserstack_status":"timeout"`:         "OS 11, unverified hardware: ended",
		`"device":"iPhone 16","status":"done"`:                                    "iPhone 16, unverified hardware: ended",
		`"status":"error","browserstack_status":"running"`:                        "unverified hardware: running",
		`"status":"passed"`: "unverified hardware: ",
		`"hashed_id":"another","device":"iPhone 16","os_version":"18","status":"done"`: "unverified hardware: ",
	} {
		cloud.Answer(`{"automation_session":{"hashed_id":"ab12",` + fields + `}}`)
		identity, _ := remote.Identify(t.Context(), adapter, cloud.API, grant)
		status, _ := adapter.(remote.StatusReader).Status(t.Context(), cloud.API, grant.Allocation)
		if got := fmt.Sprintf("%s: %s", identity, status); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestMarkKeepsTheReason(t *testing.T) {
	cloud := providersim.Connect(t, providersim.BrowserStack(providersim.Options{}), adapter)
	allocation := cloud.Allocate(remote.Request{Target: iPhone}).Allocation
	want := providersim.Mark{Status: "failed", Reason: `no "receipt" på siden`}
	err := adapter.(remote.Marker).Mark(t.Context(), cloud.API, allocation, false, want.Reason)
	if got := cloud.Mark(allocation.SessionID); got != want || err != nil {
		t.Errorf("marked %+v, error %v", got, err)
	}
}

func TestUsageAllowsTheSmallerLimit(t *testing.T) {
	cloud := providersim.Connect(t, providersim.BrowserStack(providersim.Options{}), adapter)
	for limits, want := range map[string]*int{
		`,"parallel_sessions_max_allowed":10,"team_parallel_sessions_max_allowed":4`:    new(4),
		`,"parallel_sessions_max_allowed":3,"team_parallel_sessions_max_allowed":4`:     new(3),
		`,"parallel_sessions_max_allowed":10,"team_parallel_sessions_max_allowed":0`:    new(0),
		`,"parallel_sessions_max_allowed":10,"team_parallel_sessions_max_allowed":null`: new(10),
		`,"team_parallel_sessions_max_allowed":4`:                                       new(4),
		``: nil,
	} {
		cloud.Answer(`{"parallel_sessions_running":2,"queued_sessions":1` + limits + `}`)
		got, err := adapter.(remote.UsageReader).Usage(t.Context(), cloud.API)
		if diff := cmp.Diff(remote.Usage{Running: new(2), Queued: new(1), Allowed: want}, got); diff != "" || err != nil {
			t.Errorf("%s: error %v, diff:\n%s", limits, err, diff)
		}
	}
}

func TestLookupWithoutABuild(t *testing.T) {
	cloud := providersim.Connect(t, providersim.BrowserStack(providersim.Options{}), adapter)
	var sessions []remote.Allocation
	for i := range 6 {
		sessions = append(sessions, cloud.Allocate(remote.Request{Target: iPhone, Name: fmt.Sprint("s", i), Build: fmt.Sprint("b", i)}).Allocation)
	}
	cloud.Hub.Expire(sessions[5].SessionID)
	for _, i := range []int{0, 5} { // running in an old build, and ended in a new one
		found, err := adapter.(remote.Finder).Find(t.Context(), cloud.API, fmt.Sprint("s", i), "")
		if diff := cmp.Diff(sessions[i:i+1], found); diff != "" || err != nil {
			t.Errorf("session %d: error %v, diff:\n%s", i, err, diff)
		}
	}
}

func TestLookupOfAnEndlessListStops(t *testing.T) {
	cloud := providersim.Connect(t, providersim.BrowserStack(providersim.Options{}), adapter)
	cloud.Answer(`[{"automation_build":{"hashed_id":"b1","name":"another"}}]`)
	found, err := adapter.(remote.Finder).Find(t.Context(), cloud.API, "abc123", "nightly")
	if calls := len(cloud.Calls()); len(found) > 0 || err == nil || calls != 50 {
		t.Errorf("found %v in %d calls, error %v", found, calls, err)
	}
}

func ExampleNew() {
	provider := remote.Provider{Adapter: "browserstack", Endpoint: "https://hub-cloud.browserstack.com/wd/hub"}
	fmt.Println(remote.APIEndpoint(browserstack.New(), provider))
	// Output: https://api.browserstack.com
}
