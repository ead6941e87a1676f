package session

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A State is a stage of a session's life.
type State string

// The states, in the order in which a session passes through them. The last
// five are outcomes. The two unknown ones give way to another if evidence
// arrives later.
const (
	// StateValidating covers the target, the credential and the wait for a slot.
	StateValidating State = "validating"
	// StateAllocating lasts while the provider looks for a device.
	StateAllocating State = "allocating"
	// StateConnecting means that a device is held and its identity is being checked.
	StateConnecting State = "connecting"
	StateReady      State = "ready"
	StateReleasing  State = "releasing"

	// StateReleased means that the provider's own record shows the session as ended.
	StateReleased State = "released"
	// StateReleasedUnverified means that only the hub says so.
	StateReleasedUnverified State = "released_unverified"
	// StateFailed means that the session never became ready, and nothing is held.
	StateFailed            State = "failed"
	StateAllocationUnknown State = "allocation_unknown"
	StateReleaseUnknown    State = "release_unknown"
)

// An Event reports a new state, or progress within one. It holds no secret.
type Event struct {
	// Reference names the allocation, as [Session.Reference] does.
	Reference string
	State     State
	// Progress is true if the state is unchanged.
	Progress bool
	// Elapsed is the time since [Manager.Open] was called.
	Elapsed time.Duration
	Message string
	// Err is the failure behind the state, if there is one.
	Err error
}

// A reporter keeps a session's state and announces it, one event at a time.
// The nil reporter, of another process's allocation, announces nothing.
type reporter struct {
	reference string
	started   time.Time
	logger    *slog.Logger
	onEvent   func(Event)

	order sync.Mutex // held during onEvent, which may read the state
	mu    sync.Mutex
	state State
}

func (r *reporter) current() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

func (r *reporter) report(state State, message string, err error) {
	if r == nil {
		return
	}
	r.order.Lock()
	defer r.order.Unlock()
	r.mu.Lock()
	event := Event{Reference: r.reference, State: state, Progress: state == r.state, Elapsed: time.Since(r.started), Message: message, Err: err}
	r.state = state
	r.mu.Unlock()

	level, attrs := slog.LevelInfo, []slog.Attr{slog.String("state", string(state)), slog.Duration("elapsed", event.Elapsed.Round(time.Millisecond))}
	if event.Progress {
		level = slog.LevelDebug
	} else if state == StateAllocationUnknown || state == StateReleaseUnknown {
		level = slog.LevelWarn
	}
	if err != nil {
		attrs = append(attrs, slog.String("error", err.Error()))
	}
	r.logger.LogAttrs(context.Background(), level, message, attrs...)
	if r.onEvent != nil {
		r.onEvent(event)
	}
}
