package seleniumgrid

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// The adapter is no remote.StatusReader. A Grid keeps no record of an ended
// session, and forgets a running one whose node has left.

const maxListBytes = 16 << 20

func query[Data any](ctx context.Context, api *remote.API, text string, maxBytes int64) (*Data, error) {
	var reply struct {
		Data   *Data             `json:"data"`
		Errors []json.RawMessage `json:"errors"`
	}
	request := remote.APIRequest{Method: http.MethodPost, Path: "/graphql", Body: map[string]string{"query": text}, MaxReplyBytes: maxBytes}
	if err := api.Do(ctx, request, &reply); err != nil {
		return nil, err
	}
	if reply.Data == nil || len(reply.Errors) > 0 { // GraphQL fails with HTTP 200
		return nil, remote.ErrMalformedReply
	}
	return reply.Data, nil
}

func (adapter) Usage(ctx context.Context, api *remote.API) (remote.Usage, error) {
	data, err := query[struct {
		Grid struct {
			Running *int `json:"sessionCount"`
			Allowed *int `json:"maxSession"`
			Queued  *int `json:"sessionQueueSize"`
		} `json:"grid"`
	}](ctx, api, "{grid{maxSession sessionCount sessionQueueSize}}", 0)
	if err != nil {
		return remote.Usage{}, err
	}
	if data.Grid.Running == nil {
		return remote.Usage{}, remote.ErrMalformedReply
	}
	return remote.Usage(data.Grid), nil
}

func (adapter) Find(ctx context.Context, api *remote.API, name, _ string) ([]remote.Allocation, error) {
	data, err := query[struct {
		Info struct {
			Sessions []struct {
				ID           string `json:"id"`
				Capabilities string `json:"capabilities"` // JSON in a string
			} `json:"sessions"`
		} `json:"sessionsInfo"`
	}](ctx, api, "{sessionsInfo{sessions{id capabilities}}}", maxListBytes)
	if err != nil {
		return nil, err
	}
	var found []remote.Allocation
	for _, session := range data.Info.Sessions {
		var capabilities webdriver.Capabilities
		if json.Unmarshal([]byte(session.Capabilities), &capabilities) != nil || session.ID == "" {
			return nil, remote.ErrMalformedReply
		}
		if name != "" && capabilities.Text(nameCapability) == name {
			found = append(found, remote.Allocation{SessionID: session.ID})
		}
	}
	return found, nil
}

// Catalog lists the slots of the nodes that are up.
func (adapter) Catalog(ctx context.Context, api *remote.API) ([]remote.Offer, error) {
	var reply struct {
		Value struct {
			Nodes []struct {
				Availability string `json:"availability"`
				Slots        []struct {
					Stereotype webdriver.Capabilities `json:"stereotype"`
				} `json:"slots"`
			} `json:"nodes"`
		} `json:"value"`
	}
	if err := api.Do(ctx, remote.APIRequest{Path: "/status", MaxReplyBytes: maxListBytes}, &reply); err != nil {
		return nil, err
	}
	if reply.Value.Nodes == nil {
		return nil, remote.ErrMalformedReply
	}
	var offers []remote.Offer
	for _, node := range reply.Value.Nodes {
		for _, slot := range node.Slots {
			// A slot without a browser is for native apps.
			if node.Availability == "UP" && slot.Stereotype.Text("browserName") != "" {
				offers = append(offers, offerOf(slot.Stereotype))
			}
		}
	}
	return offers, nil
}

// offerOf promises no real device, since a stereotype is only a label.
func offerOf(stereotype webdriver.Capabilities) remote.Offer {
	offer := remote.Offer{
		OS:        cmp.Or(stereotype.Text("platformName"), "any"),
		OSVersion: stereotype.Text("appium:platformVersion"),
		Browser:   stereotype.Text("browserName"),
		Device:    stereotype.Text("appium:deviceName"),
	}
	offer.Target = remote.Target{
		BrowserName: offer.Browser, PlatformName: offer.OS,
		Device:               remote.Device{Kind: remote.DeviceAny, Model: offer.Device, OSVersion: offer.OSVersion},
		CapabilityExtensions: map[string]any{},
	}
	if name := stereotype.Text("appium:automationName"); name != "" {
		offer.Target.CapabilityExtensions["appium:automationName"] = name
	}
	return offer
}
