package browserstack

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/horizon-browser/sdk/remote"
)

// record is the provider's record of a session.
type record struct {
	ID        string `json:"hashed_id"`
	Name      string `json:"name"`
	Device    string `json:"device"`
	OSVersion string `json:"os_version"`
	// Result holds the execution state only until the session is marked.
	Result    string `json:"status"`
	Execution string `json:"browserstack_status"`

	Dashboard   string `json:"browser_url"`
	Video       string `json:"video_url"`
	CommandLog  string `json:"logs"`
	AppiumLog   string `json:"appium_logs_url"`
	SeleniumLog string `json:"selenium_logs_url"`
	ConsoleLog  string `json:"browser_console_logs_url"`
	NetworkLog  string `json:"har_logs_url"`
}

type recordReply struct {
	Session record `json:"automation_session"`
}

func recordPath(allocation remote.Allocation) string {
	return "/automate/sessions/" + url.PathEscape(allocation.SessionID) + ".json"
}

func readRecord(ctx context.Context, api *remote.API, allocation remote.Allocation) (record, error) {
	var reply recordReply
	if err := api.Do(ctx, remote.APIRequest{Path: recordPath(allocation)}, &reply); err != nil {
		return record{}, err
	}
	if reply.Session.ID == "" || reply.Session.ID != allocation.SessionID {
		return record{}, remote.ErrMalformedReply
	}
	return reply.Session, nil
}

// Identify takes a named device with its OS version as physical: the record has
// no flag for it, and names no device for a desktop browser.
func (adapter) Identify(ctx context.Context, api *remote.API, grant remote.Grant) (remote.Identity, error) {
	session, err := readRecord(ctx, api, grant.Allocation)
	identity := remote.Identity{Hardware: remote.HardwareUnknown, Model: session.Device, OSVersion: session.OSVersion}
	if session.Device != "" && session.OSVersion != "" {
		identity.Hardware = remote.HardwarePhysical
	}
	return identity, err
}

func (adapter) Status(ctx context.Context, api *remote.API, allocation remote.Allocation) (remote.Status, error) {
	session, err := readRecord(ctx, api, allocation)
	switch cmp.Or(session.Execution, session.Result) {
	case "done", "timeout", "error":
		return remote.StatusEnded, nil
	case "queued", "running":
		return remote.StatusRunning, nil
	}
	return remote.StatusUnknown, err
}

func (adapter) Mark(ctx context.Context, api *remote.API, allocation remote.Allocation, passed bool, reason string) error {
	body := map[string]string{"status": "failed", "reason": reason}
	if passed {
		body["status"] = "passed"
	}
	return api.Do(ctx, remote.APIRequest{Method: http.MethodPut, Path: recordPath(allocation), Body: body}, nil)
}

func (adapter) Artifacts(ctx context.Context, api *remote.API, allocation remote.Allocation) ([]remote.Artifact, error) {
	session, err := readRecord(ctx, api, allocation)
	if session.CommandLog != "" {
		// The record's link is on the dashboard's origin, to which no credential is sent.
		session.CommandLog = api.Endpoint() + "/automate/sessions/" + url.PathEscape(session.ID) + "/logs"
	}
	return slices.DeleteFunc([]remote.Artifact{
		{Kind: "dashboard", URL: session.Dashboard},
		{Kind: "video", URL: session.Video},
		{Kind: "command_log", URL: session.CommandLog},
		{Kind: "appium_log", URL: session.AppiumLog},
		{Kind: "selenium_log", URL: session.SeleniumLog},
		{Kind: "console_log", URL: session.ConsoleLog},
		{Kind: "network_log", URL: session.NetworkLog},
	}, func(a remote.Artifact) bool { return a.URL == "" }), err
}
