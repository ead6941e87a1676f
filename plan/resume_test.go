package plan_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/plan"
)

// runUntil cancels a job between two steps.
func (s *server) runUntil(t *testing.T, steps int, p *plan.Plan) string {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.runner.OnEvent = func(e plan.Event) {
		if e.Number == steps {
			cancel()
		}
	}
	report, err := s.runner.Run(ctx, p, "")
	wantError(t, err, plan.ErrCancelled, "")
	s.runner.OnEvent = nil
	return report.JobID
}

func TestResumeContinuesOnASharedPanel(t *testing.T) {
	s := newServer(t)
	s.runner.Shared = true
	id := s.runUntil(t, 2, planOf(t, list, navigate, pay))
	s.before = func(_ context.Context, tool string) error {
		if tool == "browser_panel" {
			return nil
		}
		return errors.New("browser action a1 failed (panel_owned): another agent has it")
	}
	_, err := s.runner.Resume(t.Context(), id, plan.ResumeOptions{})
	wantError(t, err, plan.ErrJobLive, "not free")

	s.before = nil
	report, err := s.runner.Resume(t.Context(), id, plan.ResumeOptions{})
	if err != nil || report.CompletedSteps != 3 || report.Notes != nil || s.issued != 1 ||
		len(s.called("browser_navigate")) != 1 || len(s.called("browser_act")) != 1 || len(s.called("browser_close")) != 0 {
		t.Fatalf("%+v, %v; calls %v", report, err, s.calls)
	}
	_, err = s.runner.Resume(t.Context(), id, plan.ResumeOptions{})
	wantError(t, err, plan.ErrNotResumable, "already succeeded")
}

func TestResumeNeverRepeatsAnUncertainStep(t *testing.T) {
	s := newServer(t)
	s.runner.Shared = true
	report, _ := s.runner.Run(t.Context(), planOf(t, list, miss, navigate), "")
	before := readFile(t, report.StatePath)
	_, err := s.runner.Resume(t.Context(), report.JobID, plan.ResumeOptions{})
	wantError(t, err, plan.ErrUncertain, `"miss"`)
	if readFile(t, report.StatePath) != before {
		t.Error("a refusal changed the state")
	}
	for range 2 {
		report, err = s.runner.Resume(t.Context(), report.JobID, plan.ResumeOptions{SkipUncertain: true})
		wantError(t, err, plan.ErrStepFailed, "skipped miss")
		if report.OK || len(s.called("browser_act")) != 1 || len(s.called("browser_navigate")) != 1 {
			t.Errorf("%+v; calls %v", report, s.calls)
		}
	}
}

func TestResumeWhenTheBrowserIsGone(t *testing.T) {
	again := strings.Replace(navigate, `"open"`, `"again"`, 1)
	byRef := `{"id":"tap","tool":"browser_act","arguments":{` + onPanel + `,"ref":{"$ref":"open#/completed"}}}`
	for refusal, rest := range map[string][]string{"": {again, pay}, "the page as it was left": {pay}, "its ref": {again, byRef}} {
		s := newServer(t)
		id := s.runUntil(t, 2, planOf(t, append([]string{list, navigate}, rest...)...))
		report, err := s.runner.Resume(t.Context(), id, plan.ResumeOptions{})
		if refusal != "" {
			wantError(t, err, plan.ErrNotResumable, refusal)
			if s.issued != 1 {
				t.Error("a refusal opened a browser")
			}
		} else if err != nil || !strings.Contains(report.Notes[0], "a new one") || !strings.Contains(s.called("browser_act")[0], `"p2"`) || len(s.panels) != 0 {
			t.Errorf("%+v, %v; calls %v", report, err, s.calls)
		}
	}
}

func TestARunningJobIsNeitherResumedNorPruned(t *testing.T) {
	s := newServer(t)
	s.runner.OnEvent = func(e plan.Event) {
		_, err := s.runner.Resume(t.Context(), e.JobID, plan.ResumeOptions{TakeOver: true, SkipUncertain: true})
		wantError(t, err, plan.ErrJobLive, "still running")
		if removed, err := s.runner.Jobs.Prune(time.Now().Add(time.Hour)); len(removed) > 0 || err != nil {
			t.Errorf("pruned %v, %v", removed, err)
		}
	}
	if _, err := s.runner.Run(t.Context(), planOf(t, list), ""); err != nil {
		t.Fatal(err)
	}
	if removed, _ := s.runner.Jobs.Prune(time.Now().Add(-time.Hour)); len(removed) != 0 {
		t.Error("a young job was pruned")
	}
	removed, err := s.runner.Jobs.Prune(time.Now())
	if left, _ := os.ReadDir(s.runner.Jobs.Dir); len(removed) != 1 || err != nil || len(left) != 0 {
		t.Errorf("pruned %v, %v; left %v", removed, err, left)
	}
}

// The sample is a job of state version 4 whose runner died after one step.
func TestResumeOfTheSampleJob(t *testing.T) {
	const id = "job-00000000-0000-4000-8000-000000000000"
	const past, future = `"deadline_at_millis": 1`, `"deadline_at_millis": 9`
	for _, c := range []struct {
		old, edited string
		options     plan.ResumeOptions
		status      plan.Status
		refusal     error
	}{
		{"", "", plan.ResumeOptions{}, plan.TimedOut, nil},
		{past, future, plan.ResumeOptions{}, plan.Prepared, plan.ErrJobLive},
		{past, future, plan.ResumeOptions{TakeOver: true}, plan.Prepared, nil},
		{`"version": 4`, `"version": 2`, plan.ResumeOptions{}, plan.TimedOut, plan.ErrNotResumable},
		{`"id": "panels"`, `"id": "table"`, plan.ResumeOptions{}, plan.TimedOut, plan.ErrNotResumable},
		{"}", "", plan.ResumeOptions{}, plan.Failed, plan.ErrStorage},
	} {
		s := newServer(t)
		dir := filepath.Join(s.runner.Jobs.Dir, id)
		if err := os.CopyFS(dir, os.DirFS("testdata/job-v4")); err != nil {
			t.Fatal(err)
		}
		edited := strings.Replace(readFile(t, dir, "state.json"), c.old, c.edited, 1)
		if err := os.WriteFile(filepath.Join(dir, "state.json"), []byte(edited), 0o600); err != nil {
			t.Fatal(err)
		}
		if jobs, err := s.runner.Jobs.List(); err != nil || jobs[0].Status != c.status {
			t.Errorf("%q: listed %+v, %v", c.edited, jobs, err)
		}
		report, err := s.runner.Resume(t.Context(), id, c.options)
		if c.refusal != nil {
			wantError(t, err, c.refusal, "")
		} else if err != nil || len(s.calls) != 1 || readFile(t, dir, report.Projection.File) != "name,price\r\nCrème brûlée,4.50\r\n" {
			t.Errorf("%+v, %v; calls %v", report, err, s.calls)
		}
	}
	_, err := newServer(t).runner.Resume(t.Context(), "../..", plan.ResumeOptions{})
	wantError(t, err, plan.ErrUnknownJob, "jobs list")
}

func TestALoginIsNotSaved(t *testing.T) {
	s := newServer(t)
	id := s.runUntil(t, 1, mustRead(t, `{"version":1,"variables":{"pw":"hunter2"},"steps":[`+list+
		`,{"id":"login","tool":"browser_http_auth","arguments":{"username":"ada-l","password":{"$var":"pw"}}}]}`))
	if saved := readFile(t, s.runner.Jobs.Dir, id, "plan.json"); strings.Contains(saved, "hunter2") || strings.Contains(saved, "ada-l") {
		t.Errorf("plan.json: %s", saved)
	}
	_, err := s.runner.Resume(t.Context(), id, plan.ResumeOptions{})
	wantError(t, err, plan.ErrNotResumable, "needs a login")
}
