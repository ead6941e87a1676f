package plan

import (
	"context"
	"sync"
)

// A Summary is the outcome of a plan, or of a [Suite], on several targets.
type Summary struct {
	Version int  `json:"version"`
	OK      bool `json:"ok"`
	Passed  int  `json:"passed"`
	Failed  int  `json:"failed"`
	// Jobs has a report for each plan on each target, plan by plan and then in the
	// order of the targets. One whose job could not be created has no JobID. A suite's
	// browser that could not be released adds a failed report named "(release)".
	Jobs []*Report `json:"jobs"`
	// HTMLReport is the path of a page that leads to each job's own.
	HTMLReport string `json:"html_report,omitempty"`
}

// RunMatrix runs a plan on all targets at once, as one job each. A failure on
// one does not stop the others. The server keeps to each provider's quota: a
// job waits for its slot in its first step, within its own deadline.
//
// The plan is first checked on every target. If it is refused the summary is
// nil, and nothing has started. Otherwise the error joins those of the jobs.
func (r *Runner) RunMatrix(ctx context.Context, p *Plan, targets []string) (*Summary, error) {
	if err := r.vet(ctx, []*Plan{p}, targets); err != nil {
		return nil, err
	}
	outcomes := make([]jobOutcome, len(targets))
	var group sync.WaitGroup
	for i, target := range targets {
		group.Go(func() {
			report, err := r.Run(ctx, p, target)
			outcomes[i] = outcomeOf(p.Name, target, report, err)
		})
	}
	group.Wait()
	return r.summarize(ctx, outcomes)
}
