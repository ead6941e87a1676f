package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver"
)

const maxQueuedCalls = 128

// A wait changes nothing and can be long, so it gives way to a person.
const waitAction = "wait_for_selector"

var (
	errWaitHandoff    error = fault.Code("wait_handoff_pending")
	errWaitSuperseded error = fault.Code("wait_superseded")
	errCancelled      error = fault.Code("cancelled")
	errQueueTimeout   error = fault.Code("queue_timeout")
)

// A Call is one action on a panel.
type Call struct {
	id     string
	panel  *Panel
	caller Caller
	action Action

	cancel context.CancelCauseFunc
	mayRun chan struct{} // closed when the calls before it have ended
	done   chan struct{}
	err    error
}

// ID names the call in the audit.
func (c *Call) ID() string { return c.id }

// Wait returns the call's outcome once it has one.
func (c *Call) Wait() error {
	<-c.done
	return c.err
}

func (p *Panel) newCall(c Caller, action Action) *Call {
	id := fmt.Sprint("a", p.host.calls.Add(1))
	return &Call{id: id, panel: p, caller: c, action: action, mayRun: make(chan struct{}), done: make(chan struct{})}
}

func (c *Call) record(status string, err error) {
	c.panel.audit.add(Record{ActionID: c.id, Actor: c.caller.auditActor(), Status: status, Action: c.action, Code: fault.CodeOf(err)})
}

// reject ends a call that did not run.
func (c *Call) reject(err error) { c.end("rejected", err) }

// finish ends a call that ran.
func (c *Call) finish(err error) {
	if err != nil {
		c.end("failed", err)
	} else {
		c.end("completed", nil)
	}
}

func (c *Call) end(status string, err error) {
	c.record(status, err)
	c.err = err
	close(c.done)
}

// Start claims the panel and queues do, which runs when the browser is ready
// and the calls before it have ended. It does not block. A call that is
// refused, or whose ctx ends in the queue, never runs.
//
// A call by [User] is the person's input, and holds agents off.
func (p *Panel) Start(ctx context.Context, c Caller, action Action, do func(context.Context, *browser.Browser) error) *Call {
	return p.newCall(c, action).start(ctx, true, do)
}

// StartWatch is [Panel.Start] for a call that only waits for events. It stays
// out of the queue, so that the calls which cause the events can run meanwhile.
func (p *Panel) StartWatch(ctx context.Context, c Caller, action Action, do func(context.Context, *browser.Browser) error) *Call {
	return p.newCall(c, action).start(ctx, false, do)
}

func (c *Call) start(ctx context.Context, queued bool, do func(context.Context, *browser.Browser) error) *Call {
	p := c.panel
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.admit(c); err != nil {
		c.reject(err)
		return c
	}
	ctx, c.cancel = context.WithCancelCause(ctx)
	if !queued || len(p.queue) == 0 {
		close(c.mayRun)
	}
	if queued {
		p.queue = append(p.queue, c)
	}
	c.record("queued", nil)
	go c.run(ctx, do)
	return c
}

// admit needs p.mu.
func (p *Panel) admit(call *Call) error {
	if len(p.queue) >= maxQueuedCalls {
		return fault.Errorf(ErrQueueFull, "%d calls are waiting on this panel; let them finish", len(p.queue))
	}
	if err := p.blocked(call); err != nil {
		return err
	}
	if call.caller.isUser() {
		p.userInputAt = time.Now()
		p.interruptWaits(fault.Errorf(errWaitSuperseded, "a person took over; look at the page again when they have finished"))
	}
	return p.claim(call.caller)
}

// blocked says why call may not act on the page now. It needs p.mu.
func (p *Panel) blocked(call *Call) error {
	if err := context.Cause(p.life); err != nil || call.caller.isUser() {
		return err
	}
	return p.refusal()
}

// claim needs p.mu, and a matching unclaim.
func (p *Panel) claim(c Caller) error {
	if err := context.Cause(p.life); err != nil || c.isUser() {
		return err
	}
	return p.lease.claim(c.Actor)
}

// unclaim needs p.mu.
func (p *Panel) unclaim(c Caller) {
	if !c.isUser() {
		p.lease.release()
	}
}

// interruptWaits needs p.mu.
func (p *Panel) interruptWaits(why error) {
	for _, call := range p.queue {
		if call.action.Type == waitAction && !call.caller.isUser() {
			call.cancel(why)
		}
	}
}

func (c *Call) run(ctx context.Context, do func(context.Context, *browser.Browser) error) {
	p := c.panel
	defer c.cancel(nil)
	defer context.AfterFunc(p.life, func() { c.cancel(context.Cause(p.life)) })()

	err := c.awaitQueue(ctx)
	ran := err == nil
	if ran {
		c.record("dispatched", nil)
		err = do(ctx, p.browser)
		if outside := p.leaveForeignFile(ctx); outside != nil {
			err = outside
		}
		p.endIfBrowserGone(ctx, err)
		err = c.explainInterruption(ctx, err)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = slices.DeleteFunc(p.queue, func(other *Call) bool { return other == c })
	if len(p.queue) > 0 && !isClosed(p.queue[0].mayRun) {
		close(p.queue[0].mayRun)
	}
	p.unclaim(c.caller)
	if !ran {
		c.reject(err)
		return
	}
	p.changes++
	c.finish(err)
}

// explainInterruption returns why the call was cut short, which says more than
// "context canceled". It never hides that a click may have happened.
func (c *Call) explainInterruption(ctx context.Context, err error) error {
	why := cmp.Or(context.Cause(ctx), context.Cause(c.panel.life)) // a release can overtake the cancellation
	interrupted := errors.Is(err, context.Canceled) || errors.Is(err, session.ErrClosed)
	if interrupted && fault.CodeOf(why) != "" && (c.action.Type == waitAction || !errors.Is(err, webdriver.ErrOutcomeUnknown)) {
		return why
	}
	return err
}

func (c *Call) awaitQueue(ctx context.Context) error {
	p := c.panel
	if err := p.Ready(ctx); err != nil {
		return err
	}
	select {
	case <-c.mayRun:
	case <-ctx.Done():
	}
	if err := context.Cause(ctx); errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf(errQueueTimeout, "earlier calls on this panel took all the time, so this one did not run: %w", err)
	} else if errors.Is(err, context.Canceled) {
		return fault.Errorf(errCancelled, "the call was cancelled, and did not run: %w", err)
	} else if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.blocked(c)
}
