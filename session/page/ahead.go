package page

import (
	"cmp"
	"context"
	"time"

	"github.com/horizon-browser/sdk/internal/upcoming"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// The request that ends a step also carries the first call of the next, which
// the page runs only if the step had its effect. That call gives no input, so
// each step still begins, fails or is cancelled in its own turn.

// An opening is the first call of a step. The zero value says that it cannot be made early.
type opening struct {
	call script.Call
	// then holds any other calls of the same request.
	then []script.Call
	// whole says that the call is all of its step, so the step after it may be opened as well.
	whole bool
	// limit is how long the step may wait, if not for [Options.Timeout].
	limit *time.Duration
}

// opens returns the opening of an action, which readies target and starts a watch.
func opens(call script.Call) opening { return opening{call: call.Watching()} }

// maxOpenings bounds the work that one request may do in vain.
const maxOpenings = 8

// A lookahead returns the calls that go with a step's last request. The first
// may wait in the page only if patient is set: a navigation or a dialog loses
// the whole answer, which the step must be able to bear.
type lookahead func(patient bool) []script.Call

func nothingNext(bool) []script.Call { return nil }

// nextSteps is the lookahead of the steps that follow the running command.
func (b *browser) nextSteps(patient bool) (calls []script.Call) {
	for _, step := range b.upcoming[:min(len(b.upcoming), maxOpenings)] {
		w, err := step.work()
		if err != nil || w.opening == nil {
			break
		}
		o := w.opening(b)
		if o.call.Op == "" || b.scripts.IsInFrame(o.call.Target) {
			break
		}
		var wait time.Duration
		if patient && calls == nil { // The step still has time to say what is in the way.
			wait = max(0, min(b.platform.scriptWait, *cmp.Or(o.limit, &b.opts.Timeout)/2, b.deadline.Left()/2))
		}
		calls = append(calls, o.call.Early(wait))
		for _, call := range o.then {
			calls = append(calls, call.Early(0))
		}
		if !o.whole {
			break
		}
	}
	return calls
}

// stepsAfter returns none while a live view is open: its pictures come between the steps, and would waste what was prepared.
func (p *Page) stepsAfter(ctx context.Context) []Step {
	if p.isWatched() {
		return nil
	}
	return upcoming.Steps[Step](ctx)
}

// alone is for the calls inside a step, which the next step does not follow.
func alone(ctx context.Context) context.Context { return upcoming.With[Step](ctx, nil) }
