package remote

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// Generic returns the adapter named "webdriver", for Appium and for any other
// W3C endpoint. It asks for the device with Appium's capabilities.
//
// It takes a device for physical only if the endpoint states so unasked, or
// names a udid that the provider's trusted_devices vouch for. It finds a lost
// session on an Appium server that has session discovery turned on.
func Generic() Adapter { return generic{} }

type generic struct{}

const (
	nameCapability  = "horizon:name"
	buildCapability = "horizon:build"

	// idleMargin lets our watchdog release an idle session before Appium does.
	idleMargin = 30 * time.Second
)

func (generic) Name() string { return defaultAdapter }

func (generic) APIEndpoint(endpoint string) string { return endpoint }

// IdleLimit is the shortest default among the grids we know, since an unknown
// one may ignore appium:newCommandTimeout.
func (generic) IdleLimit(Provider) time.Duration { return time.Minute }

func (generic) Capabilities(request Request) (webdriver.Capabilities, error) {
	capabilities := request.Capabilities()
	for key, value := range map[string]string{
		"appium:deviceName":      request.Target.Device.Model,
		"appium:platformVersion": request.Target.Device.OSVersion,
		"appium:orientation":     strings.ToUpper(string(request.Target.Orientation)),
		nameCapability:           request.Name,
		buildCapability:          request.Build,
	} {
		if value != "" {
			capabilities[key] = value
		}
	}
	capabilities["appium:newCommandTimeout"] = int((request.Provider.Limits.IdleRelease() + idleMargin).Seconds())
	return capabilities, nil
}

var genericPhrases = Phrases{
	{"Rate limit", RefusalRateLimited},
	{"Could not find a connected Android device", RefusalDeviceUnavailable},
	{"was not in the list of connected devices", RefusalDeviceUnavailable},
	{"Unable to find an active device or emulator", RefusalDeviceUnavailable},
	{"Unknown device or simulator UDID", RefusalDeviceUnavailable},
	{"unable to fulfill your request", RefusalDeviceUnavailable},
	{"Waited too long for job to start", RefusalDeviceUnavailable},
}

func (generic) Classify(err *webdriver.Error) Refusal { return genericPhrases.Classify(err) }

func (generic) Find(ctx context.Context, api *API, name, _ string) ([]Allocation, error) {
	var reply struct {
		Value []struct {
			ID           string                 `json:"id"`
			Capabilities webdriver.Capabilities `json:"capabilities"`
		} `json:"value"`
	}
	err := api.Do(ctx, APIRequest{Path: "/appium/sessions", MaxReplyBytes: 4 << 20}, &reply)
	if refused, ok := errors.AsType[*APIError](err); ok {
		switch refused.Status {
		case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusInternalServerError:
			return nil, fault.Errorf(ErrNoAPI, "the endpoint does not list its sessions; Appium does with --allow-insecure '*:session_discovery'")
		}
	}
	if err != nil {
		return nil, err
	}
	var found []Allocation
	for _, session := range reply.Value {
		if name != "" && session.ID != "" && session.Capabilities[nameCapability] == name {
			found = append(found, Allocation{SessionID: session.ID})
		}
	}
	return found, nil
}
