package panel

import (
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
)

const closeAction = "panel_close"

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
// An agent's close waits for the calls before it, as any call does. The
// person's interrupts them, and so does closing a panel that is still starting.
func (p *Panel) StartClose(ctx context.Context, c Caller, verdict *Verdict) *Call {
	call := p.newCall(c, Action{Type: closeAction})
	if !c.isUser() && c != p.creator {
		call.reject(fault.Errorf(ErrNotCreator, "only %q, who created this panel, or a person at the console may close it", p.creator.Actor))
		return call
	}
	closePanel := func(context.Context, *browser.Browser) error { return p.close(ctx, verdict) }
	if !c.isUser() && p.Browser() != nil {
		return call.start(ctx, true, closePanel)
	}
	call.record("dispatched", nil)
	go func() { call.finish(closePanel(ctx, nil)) }()
	return call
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

func (p *Panel) close(ctx context.Context, verdict *Verdict) error {
	p.mu.Lock()
	p.verdict = verdict
	p.mu.Unlock()
	p.end(fault.Errorf(ErrClosed, "panel %s was closed", p.id))
	select {
	case <-p.gone:
		return p.teardownErr
	case <-ctx.Done():
		return fault.Errorf(errTeardownTimeout, "the panel is still being released; close it again to learn the outcome")
	}
}
