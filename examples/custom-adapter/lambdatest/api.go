package lambdatest

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/horizon-browser/sdk/remote"
)

// record is the provider's record of a session, or of a build.
type record struct {
	SessionID string `json:"session_id"`
	TestID    string `json:"test_id"`
	BuildID   int    `json:"build_id"`
	Name      string `json:"name"`
	Device    string `json:"device"`
	Ended     string `json:"end_timestamp"`
	State     string `json:"status_ind"`
	Video     string `json:"video_url"`
	AppiumLog string `json:"appium_logs_url"`
}

func sessionPath(id string) string { return "/sessions/" + url.PathEscape(id) }

func read(ctx context.Context, api *remote.API, allocation remote.Allocation) (record, error) {
	var reply struct{ Data record }
	if err := api.Do(ctx, remote.APIRequest{Path: sessionPath(allocation.SessionID)}, &reply); err != nil {
		return record{}, err
	}
	if reply.Data.SessionID == "" || reply.Data.SessionID != allocation.SessionID {
		return record{}, remote.ErrMalformedReply
	}
	return reply.Data, nil
}

// Identify implements [remote.Identifier]. The record names the device but does
// not say whether it is a real one, so a target needs `kind: any`.
func (Adapter) Identify(ctx context.Context, api *remote.API, grant remote.Grant) (remote.Identity, error) {
	session, err := read(ctx, api, grant.Allocation)
	return remote.Identity{Hardware: remote.HardwareUnknown, Model: session.Device}, err
}

// Status implements [remote.StatusReader]. Marks share status_ind with the
// execution state, so it takes the end time to tell.
func (Adapter) Status(ctx context.Context, api *remote.API, allocation remote.Allocation) (remote.Status, error) {
	session, err := read(ctx, api, allocation)
	switch {
	case err != nil:
		return remote.StatusUnknown, err
	case session.Ended != "" && session.State != "queued" && session.State != "running":
		return remote.StatusEnded, nil
	}
	return remote.StatusRunning, nil
}

// Stop implements [remote.Stopper].
func (Adapter) Stop(ctx context.Context, api *remote.API, allocation remote.Allocation) error {
	session, err := read(ctx, api, allocation)
	if err != nil {
		return err
	}
	return api.Do(ctx, remote.APIRequest{Method: http.MethodPut, Path: sessionPath(session.TestID) + "/stop"}, nil)
}

// Mark implements [remote.Marker].
func (Adapter) Mark(ctx context.Context, api *remote.API, allocation remote.Allocation, passed bool, _ string) error {
	body := map[string]string{"status_ind": "failed"}
	if passed {
		body["status_ind"] = "passed"
	}
	return api.Do(ctx, remote.APIRequest{Method: http.MethodPatch, Path: sessionPath(allocation.SessionID), Body: body}, nil)
}

// Artifacts implements [remote.ArtifactLister].
func (Adapter) Artifacts(ctx context.Context, api *remote.API, allocation remote.Allocation) ([]remote.Artifact, error) {
	session, err := read(ctx, api, allocation)
	links := []remote.Artifact{{Kind: "video", URL: session.Video}, {Kind: "appium_log", URL: session.AppiumLog}}
	return slices.DeleteFunc(links, func(a remote.Artifact) bool { return a.URL == "" }), err
}

// Find implements [remote.Finder].
func (Adapter) Find(ctx context.Context, api *remote.API, name, build string) ([]remote.Allocation, error) {
	builds, err := list(ctx, api, "/builds", url.Values{})
	if err != nil {
		return nil, err
	}
	var found []remote.Allocation
	for _, b := range builds {
		if len(found) > 0 || build != "" && b.Name != build {
			continue
		}
		sessions, err := list(ctx, api, "/sessions", url.Values{"build_id": {strconv.Itoa(b.BuildID)}})
		if err != nil {
			return nil, err
		}
		for _, session := range sessions {
			if match := (remote.Allocation{SessionID: session.SessionID}); session.Name == name && !slices.Contains(found, match) {
				found = append(found, match)
			}
		}
	}
	return found, nil
}

func list(ctx context.Context, api *remote.API, path string, query url.Values) ([]record, error) {
	const maxPages = 20
	var rows []record
	query.Set("limit", "100")
	for range maxPages {
		var page struct {
			Data []record
			Meta struct {
				Set struct{ Total int } `json:"result_set"`
			}
		}
		query.Set("offset", strconv.Itoa(len(rows)))
		if err := api.Do(ctx, remote.APIRequest{Path: path, Query: query, MaxReplyBytes: 4 << 20}, &page); err != nil {
			return nil, err
		}
		if rows = append(rows, page.Data...); len(page.Data) == 0 || len(rows) >= page.Meta.Set.Total {
			return rows, nil
		}
	}
	return nil, errors.New("the account has too many records to search; look on the dashboard")
}

// Usage implements [remote.UsageReader].
func (Adapter) Usage(ctx context.Context, api *remote.API) (remote.Usage, error) {
	var reply struct {
		Data struct {
			Running *int `json:"running"`
			Allowed *int `json:"max_concurrency"`
			Queued  *int `json:"queued"`
		}
	}
	err := api.Do(ctx, remote.APIRequest{Path: "/org/concurrency"}, &reply)
	if err == nil && reply.Data.Running == nil {
		err = remote.ErrMalformedReply
	}
	return remote.Usage(reply.Data), err
}

// Catalog implements [remote.CatalogReader].
func (Adapter) Catalog(ctx context.Context, api *remote.API) ([]remote.Offer, error) {
	var devices []struct{ DeviceName, PlatformName, PlatformVersion string }
	query := url.Values{"region": {cmp.Or(api.Option("region"), "us")}}
	if err := api.Do(ctx, remote.APIRequest{Path: "/list", Query: query, MaxReplyBytes: 16 << 20}, &devices); err != nil {
		return nil, err
	}
	var offers []remote.Offer
	for _, d := range devices {
		browser := "chrome"
		if strings.EqualFold(d.PlatformName, "ios") {
			browser = "safari"
		}
		offers = append(offers, remote.Offer{
			OS: d.PlatformName, OSVersion: d.PlatformVersion, Browser: browser, Device: d.DeviceName,
			Target: remote.Target{
				BrowserName: browser, PlatformName: d.PlatformName,
				Device: remote.Device{Kind: remote.DeviceAny, Model: d.DeviceName, OSVersion: d.PlatformVersion},
			},
		})
	}
	return offers, nil
}
