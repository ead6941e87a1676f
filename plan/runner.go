package plan

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/session/trace"
)

const (
	defaultTimeout = 30 * time.Minute
	maxTimeout     = 24 * time.Hour
)

// A Runner runs plans as jobs. It is safe for concurrent use.
type Runner struct {
	// Connect opens an MCP session whose first browser_list gives a browser on
	// target, or a local one for "". The runner closes the session. Package
	// planhost makes a Runner that has it set.
	Connect func(ctx context.Context, target string) (*mcp.ClientSession, error)
	// Admit, if set, may refuse a valid plan before [Runner.Run] creates a job,
	// such as for a secret that the server lacks. [Runner.Check] does not call it.
	Admit func(p *Plan, target string) error
	// Shared says that the server's browsers outlive the session. Otherwise the
	// runner closes them when a job ends, and marks them passed or failed.
	Shared bool
	Jobs   Jobs
	// Timeout is each job's budget, from connecting to the last call. The
	// default is 30 minutes, and the most is 24 hours.
	Timeout time.Duration
	// UpdateScreenshots makes each step with a [Baseline] write it where it is missing or differs, and pass.
	UpdateScreenshots bool
	// Labels are saved in each job's [State], for the caller to read before a resume.
	Labels map[string]string
	// Trace says what each job's page holds beyond its steps.
	Trace trace.Options
	// OnEvent reports progress. It must not block, and jobs that run at once call it at once.
	OnEvent func(Event)
}

// An Event is a step that has ended, or a note.
type Event struct {
	JobID, Target string
	// Name is the plan's.
	Name string
	// Step is number Number, from 1, of Total. It is nil for a note.
	Step          *StepResult
	Number, Total int
	Note          string
}

// Run checks a plan as [Runner.Check] does, publishes a job and runs the steps
// in order until one fails.
//
// The report is nil if the plan was refused or no job could be saved. Otherwise
// it describes the job whatever the error, a failure to connect included. The
// error is nil exactly when the report is OK.
//
// When ctx is cancelled, the job's files get one more second, and its browsers
// up to 35 seconds to be released.
func (r *Runner) Run(ctx context.Context, p *Plan, target string) (*Report, error) {
	if err := r.admit(p, target); err != nil {
		return nil, err
	}
	x := r.newRun(p, target)
	actions, cancel, err := r.withDeadline(ctx)
	if err != nil {
		return nil, err
	}
	defer cancel()
	var outcome error
	if x.client, outcome = r.open(actions, p, 0, target); outcome == nil {
		defer x.client.close(actions)
	} else if outcome = stopReason(actions, outcome); errors.Is(outcome, ErrInvalid) {
		return nil, outcome
	}
	return x.begin(ctx, actions, outcome)
}

// begin publishes the job and runs it, unless it has an outcome already.
func (x *run) begin(ctx, actions context.Context, outcome error) (_ *Report, err error) {
	files, stop := grace.Extend(ctx)
	defer stop()
	state := State{Target: x.report.Target}
	x.runner.lease(actions, &state)
	if x.job, err = x.runner.Jobs.publish(files, x.plan, state); err != nil {
		return nil, stopReason(ctx, err)
	}
	defer x.job.lock.Close()
	if outcome == nil {
		outcome = x.execute(actions, files)
	}
	return x.finish(ctx, files, outcome)
}

func (r *Runner) admit(p *Plan, target string) error {
	if err := p.Validate(); err != nil || r.Admit == nil {
		return err
	}
	return r.Admit(p, target)
}

func (r *Runner) withDeadline(ctx context.Context) (context.Context, context.CancelFunc, error) {
	if r.Timeout < 0 || r.Timeout > maxTimeout {
		return nil, nil, fault.Errorf(ErrInvalid, "the timeout is %v; it must be positive and at most %v", r.Timeout, maxTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Timeout, defaultTimeout))
	return ctx, cancel, nil
}

func (r *Runner) lease(actions context.Context, state *State) {
	deadline, _ := actions.Deadline()
	state.lease(os.Getpid(), deadline, cmp.Or(r.Timeout, defaultTimeout))
	state.Labels = r.Labels
}

// stopReason returns why ctx ended, and err if it has not.
func stopReason(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.Errorf(ErrDeadline, "the job ran out of time (%w)", ctx.Err())
	case ctx.Err() != nil:
		return fault.Errorf(ErrCancelled, "the job was cancelled (%w)", ctx.Err())
	}
	return err
}
