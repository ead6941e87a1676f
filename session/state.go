package session

import "time"

// A State is a stage of a session's life.
type State string

// The states, in the order in which a session passes through them. The last
// six are outcomes. The two unknown ones give way to another if evidence
// arrives later.
const (
	// StateValidating covers the target, the credential, the tunnel and the wait for a slot.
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
	// StateForgotten means that [Manager.Forget] dropped it without proof.
	StateForgotten State = "forgotten"
)

// inUse reports whether the caller of Open still has the session, or expects it.
func (s State) inUse() bool {
	return s == StateValidating || s == StateAllocating || s == StateConnecting || s == StateReady
}

// resolved reports whether the manager has no device to answer for any more.
func (s State) resolved() bool {
	return s == StateReleased || s == StateReleasedUnverified || s == StateFailed || s == StateForgotten
}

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
	// Place is the session's place in the queue for a slot, from 1, in an event
	// that reports such a wait. It is 0 if there is no [quota.Queue] to ask.
	Place int
	// Err is the failure behind the state, if there is one.
	Err error
}

// WaitsForSlot reports whether the event tells of a wait for a slot. Its Err is then the reason.
func (e Event) WaitsForSlot() bool { return e.State == StateValidating && e.Progress && e.Err != nil }
