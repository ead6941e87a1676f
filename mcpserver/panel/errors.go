package panel

import "github.com/horizon-browser/sdk/internal/fault"

// Failures of a host and its panels, for [errors.Is].
var (
	// ErrUnknown means that the caller's workspace has no such panel.
	ErrUnknown error = fault.Code("panel_unknown")
	// ErrClosed means that the panel or the host was closed.
	ErrClosed error = fault.Code("panel_closed")
	// ErrAllocating means that the caller stopped waiting for a panel that is still starting.
	ErrAllocating error = fault.Code("panel_allocating")
	// ErrOwned means that another agent holds the panel's lease.
	ErrOwned error = fault.Code("panel_owned")
	// ErrNotCreator means that the panel is another agent's to close.
	ErrNotCreator error = fault.Code("panel_not_creator")
	// ErrAlreadyOpen means that the caller has a panel and did not ask for an additional one.
	ErrAlreadyOpen error = fault.Code("panel_already_open")
	// ErrQueueFull means that 128 calls are waiting on the panel.
	ErrQueueFull error = fault.Code("queue_full")
	// ErrUserActive means that a person is using the panel.
	ErrUserActive error = fault.Code("user_active")
	// ErrHandoffPending means that a person has yet to hand the panel back.
	ErrHandoffPending error = fault.Code("handoff_pending")
	// ErrHandoffUnknown means that the panel has no handoff of that id.
	ErrHandoffUnknown error = fault.Code("handoff_unknown")

	errStorage error = fault.Code("storage_failed")
)
