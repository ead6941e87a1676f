package plan

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
)

// ResumeOptions lift refusals of [Runner.Resume].
type ResumeOptions struct {
	// SkipUncertain passes over a step that may have run. It is never called
	// again, and the job can no longer be OK.
	SkipUncertain bool
	// TakeOver resumes before the lease's deadline, if the runner is dead.
	TakeOver bool
}

// Resume runs the steps that a stopped job has left, under a new deadline. It
// returns as [Runner.Run] does. A refusal changes nothing.
//
// The steps continue on the job's own panel if that still lives. If it is
// gone they get a new browser, which the report's notes say, provided that
// they begin with a navigation and need nothing else of the old one.
func (r *Runner) Resume(ctx context.Context, id string, options ResumeOptions) (*Report, error) {
	dir, lock, err := r.Jobs.lock(id)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	state, err := r.Jobs.State(id)
	if err != nil {
		return nil, err
	}
	if err := options.admit(state); err != nil {
		return nil, err
	}
	x, err := r.restore(&job{dir: dir, state: *state})
	if err != nil {
		return nil, err
	}

	actions, cancel, err := r.withDeadline(ctx)
	if err != nil {
		return nil, err
	}
	defer cancel()
	if x.client, err = r.open(actions, x.plan, x.next, state.Target); err != nil {
		return nil, stopReason(actions, err)
	}
	defer x.client.close(actions)
	gone, err := x.findPanels(actions)
	if err != nil {
		return nil, stopReason(actions, err)
	}

	files, stop := grace.Extend(ctx)
	defer stop()
	r.lease(actions, &x.job.state)
	if err := x.job.saveState(files); err != nil {
		return nil, err
	}
	if err = x.replacePanels(actions, gone); err == nil {
		err = x.execute(actions, files)
	}
	return x.finish(ctx, files, err)
}

func (o ResumeOptions) admit(state *State) error {
	id, intent := state.JobID, state.Checkpoint.Intent
	switch {
	case state.Version == 0:
		return fault.Errorf(ErrNotResumable, "job %s ran a goal, which has no checkpoints; start it again", id)
	case state.Version != stateVersion:
		return fault.Errorf(ErrNotResumable, "job %s has state version %d, and only version %d can be resumed; run its plan again", id, state.Version, stateVersion)
	case state.Status == Succeeded:
		return fault.Errorf(ErrNotResumable, "job %s has already succeeded", id)
	case state.Status == Prepared && !o.TakeOver:
		return fault.Errorf(ErrJobLive, "job %s is leased until %s, though its runner is gone; wait, or pass --take-over",
			id, time.UnixMilli(state.DeadlineAtMillis).Format(time.RFC3339))
	case intent != nil && !o.SkipUncertain:
		return fault.Errorf(ErrUncertain, "step %q (%s) may have run; check the audit or the site, then pass --on-uncertain skip to go on after it",
			intent.StepID, intent.Tool)
	}
	return nil
}

// restore rebuilds a run from the job's files, and skips the uncertain step.
func (r *Runner) restore(j *job) (*run, error) {
	damaged := func(cause error) (*run, error) {
		return nil, fault.Errorf(ErrNotResumable, "job %s is damaged: %v", j.state.JobID, cause)
	}
	p, err := Load(filepath.Join(j.dir, planFile))
	if err != nil {
		return damaged(err)
	}
	x := r.newRun(p, j.state.Target)
	x.job = j
	checkpoint := &j.state.Checkpoint
	if checkpoint.Intent != nil {
		checkpoint.Skipped, checkpoint.Intent = append(checkpoint.Skipped, checkpoint.Intent.StepID), nil
	}
	// What is done must be exactly the plan's first steps, or one might run twice.
	errMismatch := errors.New("its checkpoints do not match its plan")
	completed := checkpoint.Completed
	if x.next = len(completed) + len(checkpoint.Skipped); x.next > len(p.Steps) {
		return damaged(errMismatch)
	}
	for i, step := range p.Steps[:x.next] {
		if slices.Contains(checkpoint.Skipped, step.ID) {
			continue
		}
		if len(completed) == 0 || completed[0].ID != step.ID {
			return damaged(errMismatch)
		}
		completed = completed[1:]
		if err := x.restoreResult(i, step); err != nil {
			return damaged(err)
		}
	}
	if len(completed) > 0 {
		return damaged(errMismatch)
	}
	return x, x.checkRemaining()
}

func (x *run) restoreResult(index int, step Step) (err error) {
	var result StepResult
	if err := readJSON(filepath.Join(x.job.dir, checkpointName(index, step.ID)), &result); err != nil {
		return err
	}
	if result.ID != step.ID || result.Tool != step.Tool || !result.OK {
		return errors.New("a checkpoint holds the result of another step")
	}
	x.report.Steps = append(x.report.Steps, result)
	x.trace.Add(result.traced())
	x.scope.results[step.ID], err = parseNode(result.Result)
	return err
}

// checkRemaining refuses early what would otherwise fail on a paid device.
func (x *run) checkRemaining() error {
	for i := x.next; i < len(x.plan.Steps); i++ {
		step := x.plan.Steps[i]
		if needsCredentials(step, x.plan.Variables) {
			return fault.Errorf(ErrNotResumable, "%s needs a login, which is not saved with a job; run the plan again", stepLabel(i, step.ID))
		}
		for _, ref := range step.arguments().references() {
			if id := referencedStep(ref); slices.Contains(x.job.state.Checkpoint.Skipped, id) {
				return fault.Errorf(ErrNotResumable, "%s needs the result of step %q, which has none; run the plan again", stepLabel(i, step.ID), id)
			}
		}
	}
	return nil
}
