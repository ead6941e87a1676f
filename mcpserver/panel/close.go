package panel

import (
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

var errTeardownTimeout error = fault.Code("teardown_timeout")

// A Verdict is shown on the provider's dashboard.
type Verdict struct {
	Passed bool
	Reason string
}

// StartClose ends the panel; only its creator and [User] may. The call ends
// when the device is released or the browser is gone. If ctx ends first the
// teardown goes on. The verdict may be nil.
//
// A close joins no queue, since the device is billed until it is through. It
// interrupts the running call, and those in the queue end with [ErrClosed].
func (p *Panel) StartClose(ctx context.Context, c Caller, verdict *Verdict) *Call {
	call := p.newCall(c, Action{Type: "panel_close"})
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.mayClose(c); err != nil {
		call.reject(err)
		return call
	}
	if p.life.Err() == nil {
		p.verdict = verdict
	}
	call.record("dispatched", nil)
	p.end(fault.Errorf(ErrClosed, "panel %s was closed", p.id))
	go func() { call.finish(p.awaitTeardown(ctx)) }()
	return call
}

// mayClose lets an agent give up a handoff that nobody is answering, but not
// take the panel from a person or another agent at work. It needs p.mu.
func (p *Panel) mayClose(c Caller) error {
	switch {
	case c.isUser():
		return nil
	case c != p.creator:
		return fault.Errorf(ErrNotCreator, "only %q, who created this panel, or a person at the console may close it", p.creator.Actor)
	case p.Browser() == nil:
		return nil
	case p.userActive():
		return p.refusal()
	}
	return p.lease.refusal(c.Actor)
}

func (p *Panel) reportVerdict(s *session.Session) {
	p.mu.Lock()
	verdict := p.verdict
	p.mu.Unlock()
	if verdict == nil {
		return
	}
	// The device is billed meanwhile, so the dashboard gets little time.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := s.Mark(ctx, verdict.Passed, p.host.Mask(verdict.Reason)); err != nil && !errors.Is(err, remote.ErrNoAPI) {
		p.host.logger.Warn("the provider's dashboard was not told the result", "panel", p.id, "error", err)
	}
}

func (p *Panel) awaitTeardown(ctx context.Context) error {
	select {
	case <-p.gone:
		return p.teardownErr
	case <-ctx.Done():
		return fault.Errorf(errTeardownTimeout, "the panel is still being released; close it again to learn the outcome")
	}
}
