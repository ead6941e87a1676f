package panel

import (
	"context"

	"github.com/horizon-browser/sdk/internal/fault"
)

// A handoff is an agent's request that a person take over.
type handoff struct {
	id, reason string
	by         Caller
	done       chan struct{}
}

func (h *handoff) pending() bool { return h != nil && !isClosed(h.done) }

// RequestHandoff asks a person to take over, and returns the request's id.
// Agents are refused until [Panel.HandBack]. If the caller has a request open
// already, that one's id is returned. [User] takes over unasked in this way.
func (p *Panel) RequestHandoff(c Caller, reason string) (requestID string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.handoff.pending() && p.handoff.by == c {
		return p.handoff.id, nil
	}
	if p.handoff.pending() {
		return "", p.refusal()
	}
	if err := p.claim(c); err != nil {
		return "", err
	}
	defer p.unclaim(c)
	call := p.newCall(c, Action{Type: "handoff_requested"})
	call.record("completed", nil)
	p.handoff = &handoff{id: "handoff-" + call.id, reason: reason, by: c, done: make(chan struct{})}
	p.hidden = false
	p.interruptWaits(fault.Errorf(errWaitHandoff, "the wait was given up for a handoff"))
	if !c.isUser() {
		p.host.logger.Warn("an agent waits for a person to take over in the console", "panel", p.id, "agent", c.Actor)
	}
	return p.handoff.id, nil
}

// AwaitHandoff returns when the person has handed back. If ctx ends first the
// request stays open, and can be awaited again.
func (p *Panel) AwaitHandoff(ctx context.Context, c Caller, requestID string) error {
	p.mu.Lock()
	request, err := p.handoff, error(nil)
	if request == nil || request.id != requestID {
		err = fault.Errorf(ErrHandoffUnknown, "this panel has no such handoff; request a new one")
	} else {
		err = p.claim(c)
	}
	p.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-request.done:
	case <-p.life.Done():
		err = context.Cause(p.life)
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unclaim(c)
	if !request.pending() {
		return nil
	}
	return err
}

// HandBack gives the panel back to the agents, who may act at once.
func (p *Panel) HandBack() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.userInputAt = p.userInputAt.Add(-userActiveTime)
	if p.handoff.pending() {
		close(p.handoff.done)
		p.newCall(User, Action{Type: "handoff_done"}).record("completed", nil)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
