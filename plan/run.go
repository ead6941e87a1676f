package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/session/trace"
)

// run is one attempt at a job: its first, or a resume.
//
// Its methods take two contexts. Calls are made under actions, which ends at
// the deadline. Files are written under files, which outlasts the deadline,
// and a cancellation by one second.
type run struct {
	runner *Runner
	plan   *Plan
	job    *job
	client *client
	scope  scope
	panels panels
	report *Report
	next   int // index of the first step that has no outcome
	start  time.Time
	// keepsPanels leaves their release to a [Series].
	keepsPanels bool
	trace       trace.Trace
	// stepFailure is the part of the job's error that a step of the trace shows.
	stepFailure string
}

func (r *Runner) newRun(p *Plan, target string) *run {
	return &run{
		runner: r, plan: p, start: time.Now(),
		scope:  scope{variables: p.Variables, results: map[string]*node{}},
		report: &Report{Version: formatVersion, Name: p.Name, Target: target, Steps: []StepResult{}},
	}
}

func (x *run) emit(event Event) {
	if x.runner.OnEvent != nil {
		event.JobID, event.Target, event.Total = x.job.state.JobID, x.report.Target, len(x.plan.Steps)
		event.Name = x.plan.Name
		x.runner.OnEvent(event)
	}
}

func (x *run) execute(actions, files context.Context) error {
	for x.next < len(x.plan.Steps) {
		if err := stopReason(actions, nil); err != nil {
			return err
		}
		if err := x.step(actions, files); err != nil {
			return err
		}
	}
	if skipped := x.job.state.Checkpoint.Skipped; len(skipped) > 0 {
		return fault.Errorf(ErrStepFailed, "the other steps passed, but there is no verified result for the skipped %s", strings.Join(skipped, ", "))
	}
	return x.project(files)
}

func (x *run) step(actions, files context.Context) error {
	index, step := x.next, x.plan.Steps[x.next]
	label := step.label(index)
	args, err := x.scope.arguments(step)
	if err != nil {
		return x.fail(files, StepResult{ID: step.ID, Tool: step.Tool, Source: step.Source}, label+" was not called", err)
	}
	x.completeArguments(step, args)
	if err := x.job.intend(files, step); err != nil {
		return fmt.Errorf("%s was not called: %w", label, err)
	}
	if err := stopReason(actions, nil); err != nil {
		x.job.state.Checkpoint.Intent = nil // saving it used up the time
		return err
	}

	start := time.Now()
	result := StepResult{ID: step.ID, Tool: step.Tool, Source: step.Source}
	value, waiting, err := x.call(actions, step, args, &result)
	result.OK, result.ElapsedMillis = err == nil, time.Since(start).Milliseconds()
	if err != nil && actions.Err() != nil && waiting != nil {
		x.job.state.Checkpoint.Intent = nil
		return fmt.Errorf("%w, and %s did not run: it was %w", stopReason(actions, nil), label, waiting)
	}
	if gotNoSlot(err) {
		x.job.state.Checkpoint.Intent = nil // a resume may call it again
	} else if err != nil && actions.Err() != nil {
		return fmt.Errorf("%w during %s, which may still have run", stopReason(actions, nil), label)
	}
	if err != nil {
		defer x.collectEvidence(actions, files, args.panelID())
		return x.fail(files, result, label, err)
	}
	x.traceStep(files, &result)
	result.Result = value.raw
	x.scope.results[step.ID] = value
	x.panels.note(step.Tool, args.panelID(), value)
	err = x.job.complete(files, index, result)
	x.record(result)
	if typed := value.member("typed_private"); typed != nil && string(typed.raw) == "true" {
		x.note(label + ` typed a value into a password or card field, and that value stays in the job's files, such as plan.json; ` +
			`fill it with "secret" and --secret NAME=ORIGIN instead`)
	}
	if err != nil {
		return fmt.Errorf("%s ran, but: %w", label, err)
	}
	return nil
}

// fail records a step that failed, and returns the job's error.
func (x *run) fail(files context.Context, result StepResult, label string, err error) error {
	result.Error = err.Error()
	x.traceStep(files, &result)
	x.record(result)
	err = fault.Errorf(ErrStepFailed, "%s: %w", label, err)
	x.stepFailure = err.Error()
	return err
}

// call makes the step's call, unless it marks the result as passed over.
func (x *run) call(ctx context.Context, step Step, args arguments, result *StepResult) (value *node, waiting, err error) {
	if step.Optional {
		if result.PassedOver, waiting, err = x.lookFor(ctx, args); result.PassedOver {
			return x.passedOver(ctx, args), nil, nil
		} else if err != nil {
			return nil, waiting, err
		}
	}
	if step.Baseline != nil {
		return x.compare(ctx, step, args)
	}
	value, waiting, err = x.client.callWatching(ctx, step.Tool, args, x.tell, x.following(x.next)...)
	if step.leftPageUnloaded(args, value) {
		err = errNotLoaded
	}
	return value, waiting, err
}

// note tells the user now, and in the report.
func (x *run) note(text string) {
	x.report.Notes = append(x.report.Notes, text)
	x.tell(text)
}

func (x *run) tell(text string) { x.emit(Event{Note: text}) }

func (x *run) record(result StepResult) {
	x.next++
	x.report.Steps = append(x.report.Steps, result)
	x.emit(Event{Step: &result, Number: x.next})
}

func (x *run) project(files context.Context) error {
	project := x.plan.Project
	if project == nil {
		return nil
	}
	data, rows, err := project.render(&x.scope)
	if err != nil {
		return fault.Errorf(ErrProjection, "project: %w", err)
	}
	name := "projection." + project.Format
	if err := x.job.write(files, name, data); err != nil {
		return err
	}
	x.report.Projection = &ProjectionResult{Format: project.Format, File: name, Rows: rows}
	return nil
}

// finish releases the browsers and saves the outcome. Success is saved only
// after the release. Anything else is saved first, because whoever
// pressed Ctrl-C may not wait for a release.
func (x *run) finish(ctx, files context.Context, outcome error) (*Report, error) {
	if outcome != nil {
		outcome = x.save(files, outcome)
	}
	released := x.release(ctx, outcome)
	if outcome == nil || (released != nil && files.Err() == nil) {
		files, stop := grace.Extend(ctx)
		defer stop()
		return x.report, x.save(files, errors.Join(outcome, released))
	}
	outcome = errors.Join(outcome, released)
	x.describe(outcome)
	return x.report, outcome
}

// save writes the reports and then the state that names them. It returns
// outcome, with any failure to do so added.
func (x *run) save(files context.Context, outcome error) error {
	saved := x.saveOnce(files, outcome)
	if outcome != nil || saved == nil {
		return saved
	}
	// No file may go on claiming a success that the job has just lost.
	_ = grace.Do(files, func() error { // the job has failed either way
		return errors.Join(os.Remove(filepath.Join(x.job.dir, htmlFile)), os.Remove(filepath.Join(x.job.dir, reportFile)))
	})
	return x.saveOnce(files, saved)
}

func (x *run) saveOnce(files context.Context, outcome error) error {
	x.describe(outcome)
	x.report.HTMLReport, x.job.state.ReportFile = "", reportFile
	var report bytes.Buffer
	if page, err := x.page(); err == nil && x.job.write(files, htmlFile, page) == nil {
		x.report.HTMLReport = filepath.Join(x.job.dir, htmlFile)
	}
	err := x.report.WriteJSON(&report)
	if err == nil {
		err = x.job.write(files, reportFile, report.Bytes())
	}
	if err != nil {
		outcome, x.job.state.ReportFile = errors.Join(outcome, err), ""
		x.describe(outcome)
	}
	if err := x.job.saveState(files); err != nil {
		outcome = errors.Join(outcome, err)
		x.describe(outcome)
	}
	return outcome
}

// describe brings the report and the state in line with outcome.
func (x *run) describe(outcome error) {
	report, state := x.report, &x.job.state
	report.JobID, report.JobDir, report.StatePath = state.JobID, x.job.dir, filepath.Join(x.job.dir, stateFile)
	report.OK, report.CompletedSteps = outcome == nil, len(report.Steps)
	report.Observability = Observe(report.Steps)
	report.ElapsedMillis = time.Since(x.start).Milliseconds()
	report.Skipped, report.NotRun = slices.Clone(state.Checkpoint.Skipped), nil
	for _, step := range x.plan.Steps[x.next:] {
		report.NotRun = append(report.NotRun, step.ID)
	}
	switch {
	case outcome == nil:
		state.Status = Succeeded
	case errors.Is(outcome, ErrStepFailed): // first, since a tool's own code may be one of those below
		state.Status = Failed
	case errors.Is(outcome, ErrDeadline):
		state.Status, report.StopReason = TimedOut, "deadline_exceeded"
	case errors.Is(outcome, ErrCancelled):
		state.Status, report.StopReason = Cancelled, "cancelled"
	default:
		state.Status = Failed
	}
	if outcome != nil {
		report.Error = outcome.Error()
	}
	if intent := state.Checkpoint.Intent; intent != nil {
		intent.Status = "uncertain"
	}
	state.CompletedSteps, state.Error = report.CompletedSteps, report.Error
}
