package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

// leastLife is what a warm device must have left before its hard deadline to be given another plan.
const leastLife = 2 * time.Minute

// A Series runs plans one after another on one browser, which it resets between
// them, so that they share an allocation. It is not safe for concurrent use.
//
// The browser is replaced only if a plan closed it, its reset failed, or it has
// under two minutes to live. A plan that creates a browser gets its own.
type Series struct {
	runner *Runner
	target string

	client *client
	// last is the latest run over client, and knows its panels.
	last *run
	// failure is the first on this browser, for the provider's dashboard.
	failure error
	// halt is why no further device is asked for.
	halt error
	// unreleased is a failure to release a browser that was replaced.
	unreleased error
}

// Series returns a series on target. It opens nothing yet. The caller must close it.
func (r *Runner) Series(target string) *Series { return &Series{runner: r, target: target} }

// Run runs a plan as a job of its own, and returns as [Runner.Run] does, but
// leaves the browser open. Once a device could not be had or given back, it
// fails without a report and does not ask for another.
func (s *Series) Run(ctx context.Context, p *Plan) (*Report, error) {
	if err := stopReason(ctx, cmp.Or(s.halt, s.runner.admit(p, s.target))); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Tool == "browser_create" }) {
		if s.retire(ctx); s.halt != nil {
			return nil, s.halt
		}
		report, err := s.runner.Run(ctx, p, s.target)
		if errors.Is(err, ErrRelease) || errors.Is(err, fault.Code("allocation_unknown")) {
			s.stop(err)
		}
		return report, err
	}
	actions, cancel, err := s.runner.withDeadline(ctx)
	if err != nil {
		return nil, err
	}
	defer cancel()
	x := s.runner.newRun(p, s.target)
	if err := s.prepare(ctx, actions, x); err != nil {
		return nil, stopReason(actions, err)
	}
	report, err := x.begin(ctx, actions, nil)
	if report != nil {
		s.noteOutcome(ctx, x, err)
	}
	return report, err
}

// prepare gives x a connection, and the browser as it was when it opened.
func (s *Series) prepare(ctx, actions context.Context, x *run) (err error) {
	x.keepsPanels = true
	if s.last != nil {
		x.client, x.panels = s.client, s.last.panels
		x.panels.open = slices.Clone(x.panels.open)
		if err := x.client.check(actions, x.plan, 0, s.target); err != nil {
			return err
		}
		if len(x.panels.open) == 1 {
			if life, err := x.reset(actions); err == nil && (life > leastLife || s.runner.Shared) {
				return nil
			}
		}
	}
	if s.retire(ctx); s.halt != nil {
		return s.halt
	}
	if s.client, err = s.runner.open(actions, x.plan, 0, s.target); err != nil {
		return err
	}
	x.client, x.panels = s.client, panels{}
	if s.runner.Shared && x.askForPanel(actions) != "" {
		if _, err := x.reset(actions); err != nil {
			return fault.Errorf(ErrServer, "cannot reset the shared host's panel, so the plan was not run: %w", err)
		}
	}
	return nil
}

// reset returns how long the run's one browser has left to live.
func (x *run) reset(ctx context.Context) (time.Duration, error) {
	result, err := x.client.call(ctx, "browser_storage", arguments{
		"panel_id": quote(x.panels.open[0]), "operation": quote("reset"), "timeout_millis": []byte("60000"),
	})
	left := result.member("expires_in_seconds")
	if left == nil {
		return maxTimeout, err
	}
	seconds, _ := strconv.Atoi(string(left.raw)) // what is no number is no time
	return time.Duration(seconds) * time.Second, nil
}

func (s *Series) noteOutcome(ctx context.Context, x *run, err error) {
	s.last, s.failure = x, cmp.Or(s.failure, err)
	if x.panels.unnamed {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), evidenceTimeout)
		defer cancel()
		x.askForPanel(ctx)
	}
	if len(x.panels.open) == 0 && (gotNoDevice(err) || x.panels.unnamed && errors.Is(err, ErrDeadline)) {
		s.stop(err)
	}
}

// gotNoDevice reports a failed allocation. Each further plan would wait as long, and one whose outcome is unknown may be billed.
func gotNoDevice(err error) bool {
	failed, ok := errors.AsType[*toolError](err)
	return ok && slices.ContainsFunc([]string{"remote_", "credentials_", "target_"}, func(prefix string) bool {
		return strings.HasPrefix(failed.failure.Code, prefix)
	})
}

func (s *Series) stop(cause error) {
	s.halt = fault.Errorf(ErrSeriesStopped, "not run, since an earlier plan could not get or give back its device (%s)", fault.CodeOf(innermost(cause)))
}

// innermost returns the tool's own failure, if err has one.
func innermost(err error) error {
	if failed, ok := errors.AsType[*toolError](err); ok && failed.failure.Code != "" {
		return fault.Code(failed.failure.Code)
	}
	return err
}

// retire releases the browser and hangs up. A server opens a first panel once for each connection.
func (s *Series) retire(ctx context.Context) {
	if s.last != nil {
		s.last.keepsPanels = false
		if err := s.last.release(ctx, s.failure); err != nil {
			s.unreleased = err
			s.stop(err)
		}
	}
	if s.client != nil {
		s.client.close(ctx)
	}
	s.client, s.last, s.failure = nil, nil, nil
}

// Close releases the browser, even if ctx has ended, and tells the provider's
// dashboard whether all plans on it passed. A shared host's stays open. The
// error matches [ErrRelease], and covers browsers that were replaced earlier.
func (s *Series) Close(ctx context.Context) error {
	s.retire(ctx)
	return s.unreleased
}
