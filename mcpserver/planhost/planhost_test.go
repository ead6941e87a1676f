package planhost_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// runnerOn has a quota of one device.
func runnerOn(t *testing.T, hub *webdrivertest.Hub) *plan.Runner {
	t.Cleanup(hub.Close)
	host, err := panel.NewHost(panel.Options{Browser: browser.Options{Config: hubconfig.For(hub, 1), TLS: hub.TLSConfig(), Root: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	runner := planhost.Runner(host, mcpserver.Options{})
	runner.Jobs.Dir = t.TempDir()
	return runner
}

// planOf returns browser_list, and then each "tool arguments" on its panel.
func planOf(t *testing.T, steps ...string) *plan.Plan {
	text := `{"version":1,"steps":[{"id":"panels","tool":"browser_list"}`
	for i, step := range steps {
		tool, arguments, _ := strings.Cut(step, " ")
		text += fmt.Sprintf(`,{"id":"s%d","tool":"browser_%s","arguments":{"panel_id":{"$ref":"panels#/panels/0/panel_id"},%s}}`, i+2, tool, arguments)
	}
	p, err := plan.Read(strings.NewReader(text + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAFailedStepMatchesTheSessionsErrors(t *testing.T) {
	for want, fault := range map[error]webdrivertest.Fault{
		session.ErrAuthentication:    {Status: 401},
		session.ErrRateLimited:       {Status: 429},
		session.ErrAllocationUnknown: {Status: 504},
	} {
		hub := webdrivertest.NewHub(webdrivertest.Options{})
		fault.Command, fault.NotRun = "POST /session", true
		hub.Inject(fault)
		_, err := runnerOn(t, hub).Run(t.Context(), planOf(t), hubconfig.Target)
		for _, sentinel := range []error{session.ErrAuthentication, session.ErrRateLimited, session.ErrAllocationUnknown} {
			if !errors.Is(err, plan.ErrStepFailed) || errors.Is(err, sentinel) != errors.Is(want, sentinel) {
				t.Errorf("http %d, matched against %v: %v", fault.Status, sentinel, err)
			}
		}
	}
}

func TestAStepThatGotNoSlotIsNotUncertain(t *testing.T) {
	runner := runnerOn(t, webdrivertest.NewHub(webdrivertest.Options{}))
	p, err := plan.Read(strings.NewReader(`{"version":1,"steps":[{"id":"one","tool":"browser_create"},
		{"id":"two","tool":"browser_create","arguments":{"allow_additional":true}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	report, err := runner.Run(t.Context(), p, hubconfig.Target)
	if !errors.Is(err, quota.ErrFull) {
		t.Fatal(err)
	}
	if _, err := runner.Resume(t.Context(), report.JobID, plan.ResumeOptions{}); err != nil {
		t.Error(err)
	}
}

func TestEachJobGetsADeviceOfItsOwn(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	runner, p := runnerOn(t, hub), planOf(t, `visibility "visible":false`)
	run := func() {
		if _, err := runner.Run(t.Context(), p, hubconfig.Target); err != nil {
			t.Error(err)
		}
	}
	run()
	var atOnce sync.WaitGroup
	atOnce.Go(run)
	atOnce.Go(run)
	if atOnce.Wait(); len(hub.Sessions()) != 3 || len(hub.LiveSessions()) != 0 {
		t.Errorf("%d sessions, and %d still live", len(hub.Sessions()), len(hub.LiveSessions()))
	}
}

func TestWhatMustFailIsRefusedBeforeADeviceIsRented(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	runner := runnerOn(t, hub)
	for step, says := range map[string]string{
		`act "action":"fill","selector":"#pin","secret":"PIN"`:          `the secret "PIN"`,
		`http_auth "operation":"set","username":"ada","secret":"PIN"`:   `the secret "PIN"`,
		`act "action":"scroll","frame":"#pay"`:                          "frame needs an element",
		`batch "steps":[{"action":"fill","name":"Pin","secret":"PIN"}]`: "--secret",
		`wait "text":"Paid","frame":"#pay"`:                             "frame needs an element",
	} {
		if report, err := runner.Run(t.Context(), planOf(t, step), hubconfig.Target); report != nil || !errors.Is(err, plan.ErrInvalid) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", step, err)
		}
	}
	_, err := runner.RunMatrix(t.Context(), planOf(t), []string{hubconfig.Target, "absent"})
	if jobs, _ := runner.Jobs.List(); !errors.Is(err, plan.ErrInvalid) || len(jobs) != 0 || hub.Count("") != 0 {
		t.Errorf("%d jobs and %d requests, %v", len(jobs), hub.Count(""), err)
	}
}

func TestAFailureToConnectLeavesAJob(t *testing.T) {
	runner := planhost.SharedRunner(t.TempDir(), panel.Caller{})
	report, err := runner.Run(t.Context(), planOf(t), "")
	jobs, _ := runner.Jobs.List()
	if !errors.Is(err, mcpserver.ErrNoHost) || len(jobs) != 1 || jobs[0].Status != plan.Failed || jobs[0].Checkpoint.Intent != nil || report.NotRun[0] != "panels" {
		t.Errorf("%+v, %+v, %v", jobs, report, err)
	}
	if _, err := runner.Run(t.Context(), planOf(t), "phone"); !errors.Is(err, plan.ErrInvalid) {
		t.Errorf("a target on a shared host: %v", err)
	}
}

func TestALiteralPasswordIsPointedOut(t *testing.T) {
	report, err := runnerOn(t, browsertest.Hub(t, browsertest.Android, webdrivertest.Options{})).Run(t.Context(), planOf(t,
		`navigate "url":"data:text/html,<input id=user><input id=word type=password>"`,
		`act "action":"fill","selector":"#user","value":"ada"`,
		`act "action":"fill","selector":"#word","value":"hunter2"`,
		`fill_form "fields":[{"selector":"#word","value":"hunter3"}]`,
		`act "action":"click","selector":"<"`,
	), hubconfig.Target)
	if !errors.Is(err, page.ErrInvalidSelector) {
		t.Fatal(err)
	}
	if len(report.Notes) != 2 || !strings.HasPrefix(report.Notes[0], "step 4 ") || !strings.Contains(report.Notes[1], `"secret"`) {
		t.Errorf("the notes are %q", report.Notes)
	}
}
