package browserstack

import (
	"context"
	"strings"

	"github.com/horizon-browser/sdk/remote"
)

// Usage allows the smaller of the plan's and the team's limits.
func (adapter) Usage(ctx context.Context, api *remote.API) (remote.Usage, error) {
	var plan struct {
		Running     *int `json:"parallel_sessions_running"`
		Allowed     *int `json:"parallel_sessions_max_allowed"`
		TeamAllowed *int `json:"team_parallel_sessions_max_allowed"`
		Queued      *int `json:"queued_sessions"`
	}
	if err := api.Do(ctx, remote.APIRequest{Path: "/automate/plan.json"}, &plan); err != nil {
		return remote.Usage{}, err
	}
	if plan.Running == nil {
		return remote.Usage{}, remote.ErrMalformedReply
	}
	if plan.TeamAllowed != nil && (plan.Allowed == nil || *plan.TeamAllowed < *plan.Allowed) {
		plan.Allowed = plan.TeamAllowed
	}
	return remote.Usage{Running: plan.Running, Allowed: plan.Allowed, Queued: plan.Queued}, nil
}

func (adapter) Catalog(ctx context.Context, api *remote.API) ([]remote.Offer, error) {
	// The rows have the very fields of an offer.
	var offers []remote.Offer
	if err := api.Do(ctx, remote.APIRequest{Path: "/automate/browsers.json", MaxReplyBytes: 16 << 20}, &offers); err != nil {
		return nil, err
	}
	for i, offer := range offers {
		if offer.OS == "" || offer.Browser == "" {
			return nil, remote.ErrMalformedReply
		}
		offers[i].Target = targetOf(offer)
	}
	return offers, nil
}

func targetOf(offer remote.Offer) remote.Target {
	target := remote.Target{
		BrowserName:  offer.Browser,
		PlatformName: offer.OS,
		Device:       remote.Device{Kind: remote.DeviceAny, Model: offer.Device, OSVersion: offer.OSVersion},
	}
	if offer.RealMobile {
		target.Device.Kind = remote.DevicePhysical
	}
	// For a phone's own browser, the catalog names the kind of phone.
	switch strings.ToLower(offer.Browser) {
	case "iphone", "ipad":
		target.BrowserName = "safari"
	case "android", "chrome_android":
		target.BrowserName = "chrome"
	}
	if offer.Device == "" {
		options := map[string]any{"os": offer.OS}
		if offer.BrowserVersion != "" {
			options["browserVersion"] = offer.BrowserVersion
		}
		target.CapabilityExtensions = map[string]any{optionsKey: options}
	}
	return target
}
