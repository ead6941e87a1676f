package panel

import (
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

const (
	leaseTime      = 10 * time.Second
	userActiveTime = 5 * time.Second
)

// A Caller is an agent or a plan. The zero Actor is the person at the console, [User].
type Caller struct {
	Actor string
	// Workspace decides which panels the caller sees.
	Workspace string
}

// User is the person at the console, who sees every workspace and goes before any agent.
var User = Caller{}

func (c Caller) isUser() bool { return c.Actor == "" }

func (c Caller) sees(p *Panel) bool { return c.isUser() || c.Workspace == p.creator.Workspace }

func (c Caller) auditActor() Actor {
	if c.isUser() {
		return Actor{Type: "user"}
	}
	return Actor{Type: "agent", Name: c.Actor}
}

// A lease is an agent's claim on a panel. It holds during the agent's calls and for leaseTime after.
type lease struct {
	owner   string // stays after the lease lapses
	calls   int
	expires time.Time
}

func (l *lease) held() bool { return l.calls > 0 || time.Now().Before(l.expires) }

// refusal says why actor cannot have the lease now.
func (l *lease) refusal(actor string) error {
	if l.owner != actor && l.held() {
		return fault.Errorf(ErrOwned, "%q is using this panel; try again %v after its last call, or open your own panel", l.owner, leaseTime)
	}
	return nil
}

// claim takes or renews the lease for one call, which must end with release.
func (l *lease) claim(actor string) error {
	if err := l.refusal(actor); err != nil {
		return err
	}
	l.owner = actor
	l.calls++
	return nil
}

func (l *lease) release() {
	l.calls--
	l.expires = time.Now().Add(leaseTime)
}

// drop gives up actor's lease at once.
func (l *lease) drop(actor string) {
	if l.owner == actor && l.calls == 0 {
		*l = lease{}
	}
}

// userActive needs p.mu.
func (p *Panel) userActive() bool { return time.Since(p.userInputAt) < userActiveTime }

// refusal says why an agent must leave the page alone just now. It needs p.mu.
func (p *Panel) refusal() error {
	switch {
	case p.handoff.pending():
		return fault.Errorf(ErrHandoffPending, "a person has this panel; wait for it with the handoff's request id, %s", p.handoff.id)
	case p.userActive():
		return fault.Errorf(ErrUserActive, "a person is using this panel; try again in %v, and look at the page first", userActiveTime)
	}
	return nil
}

// Leave frees the caller's leases at once, as a clean exit should. Its panels stay open.
func (h *Host) Leave(c Caller) {
	for _, p := range h.Panels(c) {
		p.mu.Lock()
		p.lease.drop(c.Actor)
		p.mu.Unlock()
	}
}
