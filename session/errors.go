package session

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// Failures of [Manager.Open] that leave nothing held, for [errors.Is]. Open
// also returns those of the packages remote, credentials and quota.
var (
	// ErrAuthentication means that the provider rejected the credential.
	ErrAuthentication error = fault.Code(remote.RefusalAuthentication)
	// ErrEntitlement means that the account may not start automation sessions.
	ErrEntitlement error = fault.Code(remote.RefusalEntitlement)
	// ErrDeviceUnavailable means that the device is unknown, or that none is free.
	ErrDeviceUnavailable error = fault.Code(remote.RefusalDeviceUnavailable)
	// ErrRateLimited means that the provider wants fewer requests.
	ErrRateLimited error = fault.Code(remote.RefusalRateLimited)
	// ErrAllocationFailed means that the provider refused for another reason.
	ErrAllocationFailed error = fault.Code("allocation_failed")
	// ErrTransport means that the hub could not be reached.
	ErrTransport error = fault.Code("transport_error")
	// ErrPersistence means that recovery records cannot be written or read.
	ErrPersistence error = fault.Code("persistence_unavailable")
	// ErrTunnelUnavailable means that a tunnel is needed, and that its program
	// is not installed or its address is not this machine's.
	ErrTunnelUnavailable error = fault.Code("tunnel_unavailable")
	// ErrTunnelFailed means that a tunnel did not start. It also ends each session
	// whose tunnel dies. [ProviderNote] has the program's last output.
	ErrTunnelFailed error = fault.Code("tunnel_failed")
)

// Failures after which a device may still be held, and its slot stays counted.
var (
	// ErrAllocationUnknown means that New Session got no trustworthy answer.
	ErrAllocationUnknown error = fault.Code("allocation_unknown")
	// ErrAllocationTimeout means that the allocation timeout passed. Unless
	// nothing had been sent by then, the error is also [ErrAllocationUnknown].
	ErrAllocationTimeout error = fault.Code("allocation_timeout")
	// ErrReleaseUnknown means that nothing proves a release.
	ErrReleaseUnknown error = fault.Code("release_unknown")
	// ErrReleaseFailed means that the provider refused a release. The error is
	// also [ErrReleaseUnknown].
	ErrReleaseFailed error = fault.Code("release_failed")
)

var (
	// ErrExpired means that the watchdog, the provider or the death of its tunnel ended the session.
	ErrExpired error = fault.Code("session_expired")
	// ErrClosed means that the session was released, or its manager closed.
	ErrClosed error = fault.Code("session_closed")
	// ErrNoSuchAllocation means that no allocation has the reference.
	ErrNoSuchAllocation error = fault.Code("allocation_not_found")
	// ErrInUse means that an allocation belongs to an owner that is still alive.
	ErrInUse error = fault.Code("allocation_in_use")
)

var errManagerClosed = fault.Errorf(ErrClosed, "the session manager is closed")

// ProviderNote returns the provider's own words behind err, without secrets, or
// "". They are for the account's owner: they can name the account or the
// provider, so the error's text leaves them out.
func ProviderNote(err error) string {
	if e, ok := errors.AsType[*notedError](err); ok {
		return e.note
	}
	return ""
}

type notedError struct {
	error
	note string
}

func (e *notedError) Unwrap() error { return e.error }

// withNote attaches the hub's words from cause, if it has any.
func withNote(err, cause error) error {
	if failure, ok := errors.AsType[*webdriver.Error](cause); ok && failure.Message != "" {
		return &notedError{err, failure.Message}
	}
	return err
}

// alsoError matches a second error without repeating its text.
type alsoError struct {
	error
	also error
}

func (e *alsoError) Unwrap() []error { return []error{e.error, e.also} }

// refusalError explains a New Session that certainly created nothing.
func refusalError(adapter remote.Adapter, cause error) error {
	failure, ok := errors.AsType[*webdriver.Error](cause)
	if !ok {
		return cause
	}
	if failure.Delivery == webdriver.NotSent {
		return fault.Errorf(ErrTransport, "%s; nothing was allocated, so check the provider's endpoint and the network, and try again", failure.Message)
	}
	refusal := adapter.Classify(failure)
	sentinel, text := error(fault.Code(refusal)), refusal.Message()
	if refusal == remote.RefusalOther {
		sentinel = ErrAllocationFailed
		if failure.Reason == "" && failure.Status == 404 {
			text = "no WebDriver hub answers at the provider's endpoint; check its path, which often ends in /wd/hub"
		} else if mayBeFromProxy(failure) {
			text = "the hub, or a proxy in front of it, is out of order; try again later"
		}
	}
	return withNote(fault.Errorf(sentinel, "%s (http %d)", text, failure.Status), cause)
}

// mayBeFromProxy reports a refusal of New Session that is in no driver's words,
// and whose status a proxy also gives when it stops waiting for the hub.
func mayBeFromProxy(cause error) bool {
	failure, ok := errors.AsType[*webdriver.Error](cause)
	return ok && failure.Delivery == webdriver.Refused && failure.Reason == "" && (failure.Status >= 500 || failure.Status == http.StatusRequestTimeout)
}

// describeLoss says, in none of the hub's words, why a reply proves nothing.
func describeLoss(cause error) string {
	failure, ok := errors.AsType[*webdriver.Error](cause)
	switch {
	case !ok || failure.Status == 0:
		return "the reply was lost"
	case failure.Status/100 == 2:
		return fmt.Sprintf("the reply (http %d) is empty or names no session; check the provider's endpoint", failure.Status)
	case failure.Status/100 == 3:
		return fmt.Sprintf("the hub answered with a redirect (http %d), which is never followed", failure.Status)
	}
	return fmt.Sprintf("a gateway answered http %d", failure.Status)
}
