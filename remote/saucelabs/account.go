package saucelabs

import (
	"context"
	"strings"

	"github.com/horizon-browser/sdk/remote"
)

// Usage is the organization's. The API has no count of queued sessions.
func (adapter) Usage(ctx context.Context, api *remote.API) (remote.Usage, error) {
	var reply struct {
		Organization struct {
			Current *int `json:"current"`
			Maximum *int `json:"maximum"`
		} `json:"organization"`
	}
	if err := api.Do(ctx, remote.APIRequest{Path: "/v1/rdc/concurrency"}, &reply); err != nil {
		return remote.Usage{}, err
	}
	if reply.Organization.Current == nil {
		return remote.Usage{}, remote.ErrMalformedReply
	}
	return remote.Usage{Running: reply.Organization.Current, Allowed: reply.Organization.Maximum}, nil
}

type device struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	OS        string `json:"os"`
	OSVersion string `json:"osVersion"`
}

func listDevices(ctx context.Context, api *remote.API) ([]device, error) {
	var devices []device
	if err := api.Do(ctx, remote.APIRequest{Path: "/v1/rdc/devices", MaxReplyBytes: 16 << 20}, &devices); err != nil {
		return nil, err
	}
	return devices, nil
}

func (adapter) Catalog(ctx context.Context, api *remote.API) ([]remote.Offer, error) {
	devices, err := listDevices(ctx, api)
	var offers []remote.Offer
	for _, d := range devices {
		var platform, browser string
		switch strings.ToUpper(d.OS) {
		case "IOS":
			platform, browser = "iOS", "safari"
		case "ANDROID":
			platform, browser = "Android", "chrome"
		case "":
			return nil, remote.ErrMalformedReply
		default:
			continue // we know no browser for it
		}
		offers = append(offers, remote.Offer{
			OS: platform, OSVersion: d.OSVersion, Browser: browser, Device: d.Name, RealMobile: true,
			// By name, not by id, so that any free device of the kind will do.
			Target: remote.Target{
				BrowserName: browser, PlatformName: platform,
				Device: remote.Device{Kind: remote.DevicePhysical, Model: d.Name, OSVersion: d.OSVersion},
			},
		})
	}
	return offers, err
}
