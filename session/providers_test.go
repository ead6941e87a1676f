package session_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
	"github.com/horizon-browser/sdk/remote/saucelabs"
	"github.com/horizon-browser/sdk/remote/seleniumgrid"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

type simulator func(providersim.Options) *providersim.Cloud

var (
	deviceClouds = map[string]simulator{"browserstack": providersim.BrowserStack, "saucelabs": providersim.SauceLabs}
	simulators   = map[string]simulator{
		"browserstack": providersim.BrowserStack, "saucelabs": providersim.SauceLabs,
		"seleniumgrid": providersim.SeleniumGrid, "appium": providersim.Appium,
	}
)

// cloudOptions has the target "phone", a physical Pixel 9, at provider.
func cloudOptions(provider remote.Provider, slots int) session.Options {
	provider.Authentication = remote.Authentication{Kind: remote.AuthBasic, UsernameRef: "user", PasswordRef: "key"}
	provider.CredentialBindings = map[string]credentials.Binding{"user": {Store: credentials.StoreSession}, "key": {Store: credentials.StoreSession}}
	provider.Limits.MaxSessions = slots
	provider.TrustedDevices = map[string]remote.Device{providersim.UDID: {Kind: remote.DevicePhysical}}
	return session.Options{
		Config: remote.Config{
			Providers: map[string]remote.Provider{"cloud": provider},
			Targets:   map[string]remote.Target{"phone": {Provider: "cloud", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Model: "Google Pixel 9"}}},
		},
		Adapters: []remote.Adapter{browserstack.New(), saucelabs.New(), seleniumgrid.New()},
		Stores:   credentials.Stores{Session: token(canary)},
	}
}

func cloudRig(t *testing.T, start simulator, slots int, options providersim.Options) (*rig, *providersim.Cloud) {
	options.Hub = webdrivertest.Options{Username: canary, Password: canary, PlainHTTP: true}
	cloud := start(options)
	t.Cleanup(cloud.Close)
	cloud.Hub.Handle(click, func(webdrivertest.Request) webdrivertest.Response { return webdrivertest.Value(nil) })
	return rigOn(t, cloud.Hub, cloudOptions(cloud.Provider(), slots)), cloud
}

func forEach(t *testing.T, clouds map[string]simulator, test func(*testing.T, *rig, *providersim.Cloud)) {
	for name, start := range clouds {
		t.Run(name, func(t *testing.T) {
			r, cloud := cloudRig(t, start, 1, providersim.Options{})
			test(t, r, cloud)
		})
	}
}

func TestACloudProvesTheDeviceAndItsRelease(t *testing.T) {
	for name, start := range deviceClouds {
		t.Run(name, func(t *testing.T) {
			r, cloud := cloudRig(t, start, 1, providersim.Options{RecordLag: 2})
			s := r.open(r.manager(session.Limits{}))
			if identity := s.Identity(); identity.Hardware != remote.HardwarePhysical || !strings.Contains(identity.Model, "Pixel 9") {
				t.Errorf("identity = %v", identity)
			}
			r.wantErr(s.Mark(t.Context(), false, "no receipt"), nil)
			r.wantErr(s.Release(t.Context()), nil)
			r.wantStates("validating allocating connecting ready releasing released")
			if mark := cloud.Mark(r.hub.Sessions()[0].ID); mark.Status != "failed" {
				t.Errorf("mark = %+v", mark)
			}
			if artifacts, err := s.Artifacts(t.Context()); err != nil || len(artifacts) == 0 {
				t.Errorf("Artifacts = %v, %v", artifacts, err)
			}
		})
	}
}

func TestAPlainGridHasNoDashboard(t *testing.T) {
	r := newRig(t, 1)
	s := r.open(r.manager(session.Limits{}))
	r.wantErr(s.Mark(t.Context(), true, ""), remote.ErrNoAPI)
	_, err := s.Artifacts(t.Context())
	r.wantErr(err, remote.ErrNoAPI)
}

func TestWithoutTheProvidersRecordNothingIsProved(t *testing.T) {
	forEach(t, deviceClouds, func(t *testing.T, r *rig, cloud *providersim.Cloud) {
		cloud.Intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
		if err := r.openError(r.manager(session.Limits{}), remote.ErrDeviceMismatch); !strings.Contains(err.Error(), "503") {
			t.Errorf("error = %v, want the reason why there is no evidence", err)
		}
		r.wantStates("validating allocating connecting releasing released_unverified failed")
		r.wantNothingHeld()
	})
}

func TestALookupReleasesASessionWhoseReplyWasLost(t *testing.T) {
	forEach(t, simulators, func(_ *testing.T, r *rig, _ *providersim.Cloud) {
		m := r.manager(session.Limits{})
		r.hub.Inject(webdrivertest.Fault{Command: newSession, Status: 504})
		r.failToOpen(m, session.ErrAllocationUnknown)
		r.eventually("the release", func() bool { return strings.Contains(r.states(), "allocation_unknown released") })
		r.wantCount(newSession, 1)
		r.wantNothingHeld()
	})
}

func TestALookupDoesNotWaitForAReplyThatNeverComes(t *testing.T) {
	r, _ := cloudRig(t, providersim.BrowserStack, 1, providersim.Options{})
	hold, _ := gate(t)
	r.hub.Inject(webdrivertest.Fault{Command: newSession, Hold: hold})
	r.failToOpen(r.manager(session.Limits{Allocation: time.Second}), session.ErrAllocationUnknown)
	r.wantStates("validating allocating allocation_unknown released")
	r.wantNothingHeld()
}

// doubtful finds two sessions for every name.
type doubtful struct{ remote.Adapter }

func (doubtful) Find(context.Context, *remote.API, string, string) ([]remote.Allocation, error) {
	return []remote.Allocation{{SessionID: "one"}, {SessionID: "another"}}, nil
}

func TestAnAmbiguousLookupReleasesNothing(t *testing.T) {
	r := newRig(t, 1)
	r.options.Adapters = []remote.Adapter{doubtful{remote.Generic()}}
	m := r.manager(session.Limits{})
	r.hub.Inject(webdrivertest.Fault{Command: newSession, Drop: true})
	r.failToOpen(m, session.ErrAllocationUnknown)
	r.wantReconciled(m, r.onlyUnreleased(m).Reference, session.StatusIdentityUnavailable)
	r.wantCount(deleteSession, 0)
}

func TestTheProvidersRecordSettlesAVagueAnswer(t *testing.T) {
	forEach(t, deviceClouds, func(t *testing.T, r *rig, _ *providersim.Cloud) {
		s := r.open(r.manager(session.Limits{}))
		r.hub.Expire(r.hub.Sessions()[0].ID)
		if err := r.show(s.Do(t.Context(), look)); !errors.Is(err, session.ErrExpired) {
			t.Errorf("error = %v, want an expiry", err)
		}
		r.wantStates("validating allocating connecting ready releasing released")
	})
}

func TestTheProvidersAPIStopsWhatTheHubWillNot(t *testing.T) {
	r, _ := cloudRig(t, providersim.SauceLabs, 1, providersim.Options{})
	s := r.open(r.manager(session.Limits{}))
	r.hub.Inject(webdrivertest.Fault{Command: deleteSession, NotRun: true, Status: 503, Times: -1})
	r.wantErr(s.Release(t.Context()), nil)
	r.wantNothingHeld()
}

func TestAProviderThatKeepsItsOwnCapacityTakesNoSlot(t *testing.T) {
	r, _ := cloudRig(t, providersim.BrowserStack, 1, providersim.Options{})
	m := r.manager(session.Limits{})
	r.open(m)
	r.open(m)
	if records := r.records(); len(records) != 2 {
		t.Errorf("records = %v", records)
	}
}
