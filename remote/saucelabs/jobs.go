package saucelabs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// job is the provider's record of a session on a real device.
type job struct {
	ID         string `json:"id"`
	SessionID  string `json:"appium_session_id"`
	DeviceType string `json:"device_type"`
	Device     string `json:"device_name"`
	OSVersion  string `json:"os_version"`
	Status     string `json:"status"`
	EndTime    int64  `json:"end_time"`

	Video      string `json:"video_url"`
	DeviceLog  string `json:"device_log_url"`
	AppiumLog  string `json:"framework_log_url"`
	NetworkLog string `json:"network_log_url"`
	CrashLog   string `json:"crash_log_url"`
}

// Handle returns the job id, which is not the WebDriver session id.
func (adapter) Handle(granted webdriver.Capabilities) string {
	for _, prefix := range []string{"", "appium:"} {
		if id := granted.Text(prefix + "jobUuid"); id != "" {
			return id
		}
		if report, err := url.Parse(granted.Text(prefix + "testobject_test_report_api_url")); err == nil && len(report.Path) > 1 {
			return path.Base(report.Path)
		}
	}
	return ""
}

// callJob sends a request whose path is relative to the allocation's job.
func callJob(ctx context.Context, api *remote.API, allocation remote.Allocation, request remote.APIRequest, reply *job) error {
	if allocation.Handle == "" {
		return fault.Errorf(remote.ErrNoAPI, "the hub named no job for this session; only real devices have one")
	}
	request.Path = "/v1/rdc/jobs/" + url.PathEscape(allocation.Handle) + request.Path
	if reply == nil {
		return api.Do(ctx, request, nil)
	}
	return api.Do(ctx, request, reply)
}

func readJob(ctx context.Context, api *remote.API, allocation remote.Allocation) (job, error) {
	var record job
	if err := callJob(ctx, api, allocation, remote.APIRequest{}, &record); err != nil {
		return job{}, err
	}
	if record.ID != allocation.Handle {
		return job{}, remote.ErrMalformedReply
	}
	return record, nil
}

func (adapter) Identify(ctx context.Context, api *remote.API, grant remote.Grant) (remote.Identity, error) {
	record, err := readJob(ctx, api, grant.Allocation)
	if err != nil {
		return remote.Identity{}, err
	}
	identity := remote.Identity{Hardware: remote.HardwareUnknown, Model: record.Device, OSVersion: record.OSVersion}
	if record.DeviceType == "real_device" {
		identity.Hardware = remote.HardwarePhysical
	}
	// The target may name the device by its id, which only the catalog can translate.
	model := grant.Request.Target.Device.Model
	if identity.Check(remote.Device{Kind: remote.DeviceAny, Model: model}) != nil {
		devices, _ := listDevices(ctx, api) // without it the names differ, which the caller reports
		if slices.ContainsFunc(devices, func(d device) bool { return d.ID == model && d.Name == record.Device }) {
			identity.Alias = model
		}
	}
	return identity, nil
}

// Status wants an end time too, in case marking a live job changes its status.
func (adapter) Status(ctx context.Context, api *remote.API, allocation remote.Allocation) (remote.Status, error) {
	record, err := readJob(ctx, api, allocation)
	switch record.Status {
	case "complete", "passed", "failed", "error":
		if record.EndTime > 0 {
			return remote.StatusEnded, nil
		}
		return remote.StatusRunning, nil
	case "new", "queued", "in progress":
		return remote.StatusRunning, nil
	}
	return remote.StatusUnknown, err
}

func (a adapter) Stop(ctx context.Context, api *remote.API, allocation remote.Allocation) error {
	err := callJob(ctx, api, allocation, remote.APIRequest{Method: http.MethodPut, Path: "/stop"}, nil)
	// A 400 stands both for a job that has finished and for one still in setup.
	if refused, ok := errors.AsType[*remote.APIError](err); ok && refused.Status == http.StatusBadRequest {
		if status, _ := a.Status(ctx, api, allocation); status == remote.StatusEnded {
			return nil
		}
	}
	return err
}

// Mark has no place for the reason.
func (adapter) Mark(ctx context.Context, api *remote.API, allocation remote.Allocation, passed bool, _ string) error {
	return callJob(ctx, api, allocation, remote.APIRequest{Method: http.MethodPut, Body: map[string]bool{"passed": passed}}, nil)
}

func (adapter) Artifacts(ctx context.Context, api *remote.API, allocation remote.Allocation) ([]remote.Artifact, error) {
	record, err := readJob(ctx, api, allocation)
	return slices.DeleteFunc([]remote.Artifact{
		{Kind: "dashboard", URL: dashboardOf(api.Endpoint(), record.ID)},
		{Kind: "video", URL: record.Video},
		{Kind: "device_log", URL: record.DeviceLog},
		{Kind: "appium_log", URL: record.AppiumLog},
		{Kind: "network_log", URL: record.NetworkLog},
		{Kind: "crash_log", URL: record.CrashLog},
	}, func(a remote.Artifact) bool { return a.URL == "" }), err
}

var apiAddress = regexp.MustCompile(`^https://api\.([a-z0-9-]+)\.saucelabs\.com$`)

// dashboardOf returns a job's page, which its record does not name, or "" behind an API of no known region.
func dashboardOf(api, job string) string {
	match := apiAddress.FindStringSubmatch(api)
	if match == nil || job == "" {
		return ""
	}
	host := "app." + match[1] + ".saucelabs.com"
	if match[1] == "us-west-1" {
		host = "app.saucelabs.com"
	}
	return "https://" + host + "/tests/" + url.PathEscape(job)
}

// A lookup is bounded, because an account may make 3,500 calls an hour.
const (
	pageSize       = 100
	maxLookupPages = 20
)

// Find reads the jobs from the newest on, since the list has no filter. It
// stops at the page that has the name, which no other request has.
func (adapter) Find(ctx context.Context, api *remote.API, name, _ string) ([]remote.Allocation, error) {
	offset := 1 // the provider's first
	for range maxLookupPages {
		var page struct {
			Jobs []struct {
				ID   string `json:"id"`
				Name string `json:"name"`
			} `json:"entities"`
			Meta struct {
				More bool `json:"moreAvailable"`
			} `json:"metaData"`
		}
		query := url.Values{"limit": {strconv.Itoa(pageSize)}, "offset": {strconv.Itoa(offset)}}
		if err := api.Do(ctx, remote.APIRequest{Path: "/v1/rdc/jobs", Query: query, MaxReplyBytes: 4 << 20}, &page); err != nil {
			return nil, err
		}
		var found []remote.Allocation
		for _, row := range page.Jobs {
			if name == "" || row.Name != name {
				continue
			}
			record, err := readJob(ctx, api, remote.Allocation{Handle: row.ID})
			if err != nil {
				return nil, err
			}
			found = append(found, remote.Allocation{SessionID: record.SessionID, Handle: record.ID})
		}
		if len(found) > 0 || !page.Meta.More || len(page.Jobs) == 0 {
			return found, nil
		}
		offset += len(page.Jobs)
	}
	return nil, fmt.Errorf("the session is not among the account's %d newest jobs; look for it on the dashboard", offset-1)
}
