package planhost_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// barePlan returns each "tool arguments" as a step without panel_id.
func barePlan(t *testing.T, steps ...string) *plan.Plan {
	for i, step := range steps {
		tool, arguments, _ := strings.Cut(step, " ")
		steps[i] = fmt.Sprintf(`{"id":"s%d","tool":"browser_%s","arguments":{%s}}`, i+1, tool, arguments)
	}
	p, err := plan.Read(strings.NewReader(`{"version":1,"steps":[` + strings.Join(steps, ",") + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAPlanWithoutPanelIDs(t *testing.T) {
	const open, look = `navigate "url":"data:text/html,<h1>Paid</h1>"`, `wait "text":"Paid"`
	hub := browsertest.Hub(t, browsertest.Android, webdrivertest.Options{})
	runner := runnerOn(t, hub)
	used := func(want int) {
		t.Helper()
		if len(hub.Sessions()) != want || len(hub.LiveSessions()) != 0 {
			t.Fatalf("%d sessions, want %d; %d still live", len(hub.Sessions()), want, len(hub.LiveSessions()))
		}
	}
	stopAfterOne := func(p *plan.Plan) string {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		runner.OnEvent = func(event plan.Event) {
			if event.Number == 1 {
				cancel()
			}
		}
		report, err := runner.Run(ctx, p, hubconfig.Target)
		if !errors.Is(err, plan.ErrCancelled) {
			t.Fatal(err)
		}
		return report.JobID
	}

	report, err := runner.Run(t.Context(), barePlan(t, `query "selector":"<"`), hubconfig.Target)
	if !errors.Is(err, plan.ErrStepFailed) || report.Evidence == nil {
		t.Errorf("a first step that fails: %+v, %v", report, err)
	}
	used(1)
	if _, err := runner.Resume(t.Context(), report.JobID, plan.ResumeOptions{}); !errors.Is(err, plan.ErrUncertain) {
		t.Error(err)
	}

	if !testenv.All() { // each run starts a browser
		return
	}
	if _, err := runner.Resume(t.Context(), stopAfterOne(barePlan(t, open, look)), plan.ResumeOptions{}); !errors.Is(err, plan.ErrNotResumable) {
		t.Errorf("a step that needs the old page: %v", err)
	}
	used(2)
	if report, err = runner.Resume(t.Context(), stopAfterOne(barePlan(t, open, open, look)), plan.ResumeOptions{}); err != nil || len(report.Notes) != 1 {
		t.Errorf("a step that navigates: %+v, %v", report, err)
	}
	used(4)
}

func TestEvidenceOfAFailedOpeningRentsNothing(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 401})
	_, err := runnerOn(t, hub).Run(t.Context(), barePlan(t, "snapshot"), hubconfig.Target)
	if !errors.Is(err, session.ErrAuthentication) || len(hub.Sessions()) != 0 {
		t.Errorf("%d sessions, %v", len(hub.Sessions()), err)
	}
}
