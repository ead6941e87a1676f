package panel

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session"
)

// A State is a stage of a panel's life.
type State string

// The states of a panel.
const (
	Allocating State = "allocating"
	Ready      State = "ready"
	Closing    State = "closing"
	Closed     State = "closed"
	// Failed means that the panel did not open, expired, or may have left a device behind.
	Failed State = "failed"
)

// Info describes a panel at one moment. Its JSON form is what agents see.
type Info struct {
	ID    string `json:"panel_id"`
	State State  `json:"state"`
	URL   string `json:"url"`
	Title string `json:"title"`
	// Owner is the last agent to claim the panel, or nil.
	Owner          *string `json:"owner"`
	Backend        string  `json:"backend"`
	Visible        bool    `json:"visible"`
	OwnedByCaller  bool    `json:"owned_by_caller"`
	UserActive     bool    `json:"user_active"`
	HandoffPending bool    `json:"handoff_pending"`
	RemoteTarget   string  `json:"remote_target,omitempty"`
	// Release is [session.StateReleased] or [session.StateReleasedUnverified], once the device has been given back.
	Release session.State `json:"release,omitempty"`
	Abilities

	// The rest is for the host's own user.
	Creator       Caller `json:"-"`
	HandoffReason string `json:"-"`
	HandoffBy     Caller `json:"-"`
	// Progress is the stage of an allocation, in words.
	Progress string `json:"-"`
	// SlotWait says why the panel waits for a slot, or was waiting when it ended. It has then asked for no device.
	SlotWait error `json:"-"`
	// Startup is how long the panel took to open, or has taken so far.
	Startup time.Duration `json:"-"`
	// CreationID names the panel's creation in the audit.
	CreationID string `json:"-"`
	// Changes grows with each call that has run, so a viewer knows when to look again.
	Changes int `json:"-"`
	// Err is why the panel failed.
	Err error `json:"-"`
}

// Open reports whether the panel is usable or on its way there.
func (i Info) Open() bool { return i.State == Allocating || i.State == Ready }

// Info describes the panel to c. It asks the browser nothing and claims nothing.
func (p *Panel) Info(c Caller) Info {
	info := Info{
		ID: p.id, Backend: p.backend(), RemoteTarget: p.request.Target, Abilities: p.abilities(),
		Creator: p.creator, CreationID: p.creation.id, Startup: time.Since(p.created),
	}
	info.State, info.Err = p.state()
	if isClosed(p.ready) {
		info.Startup = p.startup
	}
	if b := p.Browser(); b != nil {
		last := b.State()
		info.URL, info.Title = p.host.Mask(last.URL), p.host.Mask(last.Title)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lease.owner != "" {
		info.Owner = new(p.lease.owner)
	}
	info.OwnedByCaller = p.lease.owner == c.Actor && p.lease.held()
	info.Visible, info.UserActive, info.Changes, info.Progress = !p.hidden, p.userActive(), p.changes, string(p.progress)
	info.Release, info.SlotWait = p.release, p.slotWait
	if p.slotWait != nil && info.State == Allocating {
		info.Progress = "waiting for a slot"
	}
	if info.HandoffPending = p.handoff.pending(); info.HandoffPending {
		info.HandoffReason, info.HandoffBy = p.host.Mask(p.handoff.reason), p.handoff.by
	}
	return info
}

func (p *Panel) state() (State, error) {
	ended := context.Cause(p.life)
	switch {
	case ended == nil && isClosed(p.ready):
		return Ready, nil
	case ended == nil:
		return Allocating, nil
	case !isClosed(p.gone):
		return Closing, nil
	case p.teardownErr != nil && !p.holdsNoDevice():
		return Failed, p.teardownErr
	case errors.Is(ended, ErrClosed):
		return Closed, nil
	case errors.Is(ended, session.ErrAllocationUnknown):
		return Failed, fault.Errorf(ErrClosed, "the panel got no device in time, and none is held for it any more; open another")
	}
	return Failed, ended
}

// holdsNoDevice reports whether the manager, which goes on after a teardown has given up, has settled the allocation.
func (p *Panel) holdsNoDevice() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.release != "" || p.progress == session.StateFailed
}

func (p *Panel) backend() string {
	if isClosed(p.ready) && p.browser != nil {
		return string(p.browser.Backend())
	}
	return string(cmp.Or(p.request.Backend, p.host.browser.Local.Backend, "chromium"))
}
