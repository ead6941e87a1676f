package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
)

// A Summary is the outcome of one plan on several targets.
type Summary struct {
	Version int  `json:"version"`
	OK      bool `json:"ok"`
	Passed  int  `json:"passed"`
	Failed  int  `json:"failed"`
	// Jobs has a report for each target, in their order. One whose job could
	// not be created has no JobID.
	Jobs []*Report `json:"jobs"`
}

// RunMatrix runs a plan on all targets at once, as one job each. A failure on
// one does not stop the others. The server keeps to each provider's quota: a
// job waits for its slot in its first step, within its own deadline.
//
// The plan is first checked on every target. If it is refused the summary is
// nil, and nothing has started. Otherwise the error joins those of the jobs.
func (r *Runner) RunMatrix(ctx context.Context, p *Plan, targets []string) (*Summary, error) {
	if len(targets) == 0 {
		return nil, fault.Errorf(ErrInvalid, "a matrix needs at least one target")
	}
	for i, target := range targets {
		if slices.Contains(targets[:i], target) {
			return nil, fault.Errorf(ErrInvalid, "target %q is named twice", target)
		}
		if err := r.admit(p, target); err != nil {
			return nil, err
		}
		// Any other failure is one job's, and its report will say so.
		if err := r.Check(ctx, p, target); errors.Is(err, ErrInvalid) {
			return nil, err
		}
	}
	summary := &Summary{Version: formatVersion, Jobs: make([]*Report, len(targets))}
	failures := make([]error, len(targets))
	var group sync.WaitGroup
	for i, target := range targets {
		group.Go(func() {
			report, err := r.Run(ctx, p, target)
			if report == nil {
				report = &Report{Version: formatVersion, Target: target, Steps: []StepResult{}, Error: err.Error()}
			}
			if summary.Jobs[i] = report; err != nil {
				failures[i] = fmt.Errorf("%s: %w", report.browserName(), err)
			}
		})
	}
	group.Wait()
	for _, report := range summary.Jobs {
		if report.OK {
			summary.Passed++
		}
	}
	summary.Failed = len(targets) - summary.Passed
	summary.OK = summary.Failed == 0
	return summary, errors.Join(failures...)
}
