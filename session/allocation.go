package session

import (
	"cmp"
	"time"
)

// An Allocation is a device that was asked for, as far as it is safe to show:
// it has no session id, endpoint or credential.
type Allocation struct {
	Reference string `json:"reference"`
	Provider  string `json:"provider"`
	Target    string `json:"target,omitempty"`
	Status    Status `json:"status"`
	// Message explains the status and says what to do next.
	Message   string `json:"message"`
	Owner     string `json:"owner,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Panel     string `json:"panel,omitempty"`
	// Orphaned means that the process that asked for it is gone.
	Orphaned bool      `json:"orphaned"`
	Created  time.Time `json:"created,omitzero"`
	// Deadline is when it stops counting against the quota, resolved or not.
	Deadline time.Time `json:"deadline,omitzero"`
}

// A Status is what is known of an allocation. With every one but
// [StatusReleased] and [StatusSlotHeld], a device may be held.
type Status string

// The statuses. [Allocation.Message] explains each.
const (
	StatusInUse                  Status = "in_use"
	StatusUnresolved             Status = "unresolved"
	StatusReconciling            Status = "reconciling"
	StatusActive                 Status = "active"
	StatusReleased               Status = "released"
	StatusIdentityUnavailable    Status = "identity_unavailable"
	StatusAuthenticationRequired Status = "authentication_required"
	StatusProviderUnavailable    Status = "provider_unavailable"
	StatusUnsupportedResponse    Status = "unsupported_response"
	StatusPersistenceUnavailable Status = "persistence_unavailable"
	StatusSlotHeld               Status = "slot_held"
	StatusElsewhere              Status = "elsewhere"
)

var statusMessages = map[Status]string{
	StatusInUse:                  "its owner is using it",
	StatusUnresolved:             "nothing shows yet that the device is free; reconcile or release it",
	StatusReconciling:            "the provider is being asked about it",
	StatusActive:                 "the session is still running at the provider; release it",
	StatusReleased:               "the device is free",
	StatusIdentityUnavailable:    "the session's id never arrived and no lookup has found it; look for the reference on the provider's dashboard, end the session there, then forget the allocation",
	StatusAuthenticationRequired: "the credential that started it is missing, replaced or rejected; restore that credential and its provider, or end the session on the dashboard and forget the allocation",
	StatusProviderUnavailable:    "the provider gave no usable answer; reconcile or release it later",
	StatusUnsupportedResponse:    "the hub's answer does not prove that the session has ended; check the provider's dashboard, then release or forget the allocation",
	StatusPersistenceUnavailable: "its recovery record is damaged or from a newer version; use that version, or check the provider's dashboard and forget the allocation",
	StatusSlotHeld:               "it has no device, but its slot in the shared quota could not be freed; release it, or let the next run do so",
	StatusElsewhere:              "another machine or root took this slot; if that is gone and the provider's dashboard shows no such session, forget the allocation",
}

// public describes an allocation whose record still exists.
func (r record) public() Allocation {
	if r.Status == StatusReleased {
		return r.publicWith(StatusSlotHeld)
	}
	allocation := r.publicWith(r.Status)
	if r.refused() && r.Status == StatusIdentityUnavailable {
		allocation.Message = "the request was refused, but perhaps by a proxy, and no session has shown up so far; reconcile it after " + r.RefusedUntil.Format(time.RFC3339) + ", or let the next run do so"
	}
	return allocation
}

func (r record) publicWith(status Status) Allocation {
	return Allocation{
		Reference: r.Reference, Provider: r.Provider, Target: r.Target, Owner: r.Owner, Workspace: r.Workspace, Panel: r.Panel,
		Status: status, Message: cmp.Or(statusMessages[status], statusMessages[StatusUnresolved]),
		Created: r.Created, Deadline: r.Deadline,
	}
}

// orphaned describes a record whose owner is dead, and so uses nothing.
func (r record) orphaned() Allocation {
	if r.Status == StatusInUse || r.Status == StatusReconciling {
		r.Status = StatusUnresolved
	}
	allocation := r.public()
	allocation.Orphaned = true
	return allocation
}
