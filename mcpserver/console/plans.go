package console

import (
	"net/http"
	"slices"
	"sync"

	"github.com/horizon-browser/sdk/plan"
)

// A PlanView shows a plan's steps and its outcome above the panels. It is safe for concurrent use.
type PlanView struct {
	mask func(string) string

	mu   sync.Mutex
	jobs []jobSummary // one for each target
}

type jobSummary struct {
	Name   string `json:"name"`
	Target string `json:"target,omitempty"`
	// Outcome is "running", "passed" or "failed".
	Outcome string        `json:"outcome"`
	Error   string        `json:"error,omitempty"`
	Report  string        `json:"report,omitempty"`
	Steps   []stepSummary `json:"steps"`
}

// A stepSummary has no arguments and no result, which may be private.
type stepSummary struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Outcome is "passed", "failed", "skipped", or "" for a step that has none.
	Outcome string `json:"outcome,omitempty"`
}

// ShowPlan shows p under name, as running on each of targets; "" is a local
// browser. Give the view the runner's events, and then the outcome.
func (c *Console) ShowPlan(name string, p *plan.Plan, targets ...string) *PlanView {
	view := &PlanView{mask: c.host.Mask}
	for _, target := range targets {
		job := jobSummary{Name: name, Target: target, Outcome: "running", Steps: make([]stepSummary, len(p.Steps))}
		for i, step := range p.Steps {
			job.Steps[i] = stepSummary{ID: step.ID, Tool: step.Tool}
		}
		view.jobs = append(view.jobs, job)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plans = append(c.plans, view)
	return view
}

// OnEvent is for [plan.Runner.OnEvent].
func (v *PlanView) OnEvent(event plan.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, job := range v.jobs {
		if job.Target == event.Target && event.Step != nil {
			job.setStep(event.Step.ID, outcomeOf(event.Step.OK))
		}
	}
}

// End shows what the runner returned. A target without a report has failed with err.
func (v *PlanView) End(err error, reports ...*plan.Report) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for i := range v.jobs {
		job := &v.jobs[i]
		at := slices.IndexFunc(reports, func(r *plan.Report) bool { return r != nil && r.Target == job.Target })
		if at < 0 {
			if job.Outcome = "failed"; err != nil {
				job.Error = v.mask(err.Error())
			}
			continue
		}
		report := reports[at]
		job.Outcome, job.Error, job.Report = outcomeOf(report.OK), v.mask(report.Error), report.HTMLReport
		for _, step := range report.Steps {
			job.setStep(step.ID, outcomeOf(step.OK))
		}
		for _, id := range report.Skipped {
			job.setStep(id, "skipped")
		}
	}
}

func (j jobSummary) setStep(id, outcome string) {
	if at := slices.IndexFunc(j.Steps, func(step stepSummary) bool { return step.ID == id }); at >= 0 {
		j.Steps[at].Outcome = outcome
	}
}

func outcomeOf(ok bool) string {
	if ok {
		return "passed"
	}
	return "failed"
}

func (c *Console) jobs() []jobSummary {
	c.mu.Lock()
	defer c.mu.Unlock()
	jobs := []jobSummary{}
	for _, view := range c.plans {
		view.mu.Lock()
		for _, job := range view.jobs {
			job.Steps = slices.Clone(job.Steps)
			jobs = append(jobs, job)
		}
		view.mu.Unlock()
	}
	return jobs
}

func (c *Console) listJobs(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, c.jobs())
}
