// Package devicecheck tries on a user's own device what the tests can try only
// on stand-ins. Each page but the tunnel's is built in place, and keeps a
// record of what it received, by which the action is judged.
package devicecheck

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// ReportVersion is that of a [Report]'s JSON.
const ReportVersion = 1

// checkTime bounds one check, so that a stuck one does not use up the session.
const checkTime = time.Minute

// address matches what a hub's message may say of the user's own network.
var address = regexp.MustCompile(`(?:http|ws)s?://\S+`)

// A Report is meant for a bug report. It holds no credential, endpoint or session id.
type Report struct {
	Version   int             `json:"version"`
	Program   string          `json:"program"` // the CLI's version, which it fills in
	Device    remote.Identity `json:"device"`
	UserAgent string          `json:"user_agent"`
	Support   page.Support    `json:"support"`
	Results   []Result        `json:"results"`
}

// A Result is the outcome of one check.
type Result struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	// Detail says what held, or else what happened instead.
	Detail        string `json:"detail"`
	ElapsedMillis int64  `json:"elapsed_millis"`
}

// A Status is the verdict of a check.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Limited Status = "warn" // the device cannot do it, and the SDK said so
	Failed  Status = "fail"
	Skipped Status = "skip"
)

// Passed reports whether no check failed.
func (r Report) Passed() bool {
	return !slices.ContainsFunc(r.Results, func(result Result) bool { return result.Status == Failed })
}

// A check returns nil if its claim holds.
type check struct {
	name, claim string
	run         func(context.Context, device) error
}

// A remark is an outcome that is no failure.
type remark struct {
	status Status
	text   string
}

func (r remark) Error() string { return r.text }

// Run opens one session of target, runs the checks and releases the device,
// also when ctx is cancelled. An error means that there was no session.
func Run(ctx context.Context, target string, opts browser.Options) (Report, error) {
	if target == "" {
		return Report{}, errors.New("a device check needs a target")
	}
	opts.Session.Name = "device check"
	local, err := startSite()
	if err != nil {
		return Report{}, err
	}
	defer local.server.Close()
	if opts.Manager == nil {
		if opts.Manager, err = browser.NewManager(opts); err != nil {
			return Report{}, err
		}
		defer opts.Manager.Close(context.WithoutCancel(ctx)) // It could only repeat what Open or the check of the release says.
	}
	b, err := local.open(ctx, target, opts)
	if err != nil {
		return Report{}, err
	}
	defer b.Close(ctx) // in case of a panic
	d := device{b}
	report := Report{Version: ReportVersion, Device: b.Session().Identity()}
	_ = d.read(ctx, "navigator.userAgent", &report.UserAgent) // the checks say what is wrong with scripts

	for _, c := range slices.Concat([]check{identity}, pageChecks, local.checks()) {
		report.Results = append(report.Results, d.try(ctx, c))
	}
	report.Support = b.Support()
	report.Results = append(report.Results, d.try(ctx, mark(report.Passed())))
	report.Results = append(report.Results, d.judge(context.WithoutCancel(ctx), release))
	return report, nil
}

// try judges c, unless the run is over.
func (d device) try(ctx context.Context, c check) Result {
	if ctx.Err() != nil {
		return Result{Check: c.name, Status: Skipped, Detail: "interrupted"}
	}
	if err := d.Err(); err != nil {
		c.run = func(context.Context, device) error { return err }
	}
	return d.judge(ctx, c)
}

func (d device) judge(ctx context.Context, c check) Result {
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	err := c.run(limited, d)
	result := Result{Check: c.name, Status: OK, Detail: c.claim, ElapsedMillis: time.Since(start).Milliseconds()}
	if note, ok := errors.AsType[remark](err); ok {
		result.Status, result.Detail = note.status, note.text
	} else if err != nil && ctx.Err() != nil {
		result.Status, result.Detail = Skipped, "interrupted"
	} else if errors.Is(err, page.ErrUnsupported) || errors.Is(err, page.ErrOrientationUnsupported) {
		result.Status, result.Detail = Limited, err.Error()
	} else if err != nil {
		result.Status, result.Detail = Failed, err.Error()
	}
	result.Detail = address.ReplaceAllString(result.Detail, "[address]")
	return result
}

var identity = check{"identity", "the device is the one that the target asks for", func(_ context.Context, d device) error {
	// Open has compared the identity with the target; what remains is whether it told anything.
	switch identity := d.Session().Identity(); {
	case identity.Hardware == remote.HardwareUnknown:
		return remark{Skipped, "the target accepts unverified hardware, and the provider gave no evidence"}
	case identity.Model == "" || identity.OSVersion == "":
		return errors.New("the evidence lacks the model or the OS version, so they were not compared; for a trusted device, add them to the map")
	}
	return nil
}}

func mark(passed bool) check {
	return check{"mark", "the provider's dashboard took the result", func(ctx context.Context, d device) error {
		err := d.Session().Mark(ctx, passed, "device check")
		if errors.Is(err, remote.ErrNoAPI) {
			return remark{Skipped, "the provider has no dashboard"}
		}
		return err
	}}
}

var release = check{"release", "the provider's record shows the session as ended", func(ctx context.Context, d device) error {
	if err := d.Close(ctx); err != nil {
		return err
	}
	state := d.Session().State()
	if state == session.StateReleased {
		return nil
	}
	if _, err := d.Session().Artifacts(ctx); errors.Is(err, remote.ErrNoAPI) {
		return remark{OK, "the hub acknowledged the release; the provider has no record to confirm it"}
	}
	return fmt.Errorf("the state is %s: the provider keeps a record of the session, which did not show it as ended", state)
}}
