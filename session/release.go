package session

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

const (
	deleteTries = 3
	recordTries = 3 // a provider's record lags behind its hub
	maxBackoff  = 5 * time.Minute
)

// A finding is what an attempt learned about a session.
type finding struct {
	status   Status
	verified bool // by the provider's own record
}

func (f finding) state() State {
	if f.verified {
		return StateReleased
	}
	return StateReleasedUnverified
}

// settle runs attempt when no other is running, and acts on its finding.
func (h *holding) settle(ctx context.Context, attempt func(context.Context) finding) {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return
	}
	if h.isResolved() {
		return
	}
	found := attempt(ctx)
	if found.status != StatusReleased {
		h.setStatus(found.status)
		if h.events != nil && h.events.current() == StateReleasing {
			h.events.report(StateReleaseUnknown, "the release is not confirmed", h.unresolvedError())
		}
		return
	}
	_ = h.resolve(StatusReleased) // the device is free, whatever became of the file
	h.events.report(found.state(), "the device is released", nil)
}

// release ends the session within budget, whatever becomes of ctx.
func (h *holding) release(ctx context.Context, budget time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), budget)
	defer cancel()
	if h.settle(ctx, h.end); h.isResolved() {
		return nil
	}
	return h.unresolvedError()
}

// retire releases a session that was in use. If that fails, the manager goes on trying.
func (h *holding) retire(ctx context.Context, why error) error {
	h.events.report(StateReleasing, "releasing the device", why)
	err := h.release(ctx, h.m.timing.release)
	if err != nil && h.m.closing.Err() == nil {
		h.m.work.Go(func() { h.tend(nil, h.m.timing.reattempt) })
	}
	return err
}

// end deletes the session, after looking it up if its id is unknown.
func (h *holding) end(ctx context.Context) finding {
	if !h.snapshot().identified() {
		if status := h.lookUp(ctx); status != StatusActive {
			return finding{status: status}
		}
	}
	var status Status
	for try := 1; ; try++ {
		status = h.delete(ctx, try)
		if status == StatusReleased {
			return finding{status, h.recordEnded(ctx, recordTries) || h.stop(ctx)}
		}
		if h.recordEnded(ctx, 1) || h.stop(ctx) {
			return finding{StatusReleased, true}
		}
		if status == StatusAuthenticationRequired || try == deleteTries || !pause(ctx, h.m.timing.retry) {
			return finding{status: status}
		}
	}
}

// delete sends one DELETE. The first gets most of the time: it may be queued
// behind a command, and some drivers discard it when the client hangs up.
func (h *holding) delete(ctx context.Context, try int) Status {
	id := h.snapshot().SessionID
	if id == "" {
		return StatusUnresolved
	}
	if deadline, ok := ctx.Deadline(); ok && try < deleteTries {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	if err := h.account.client.Attach(id).Delete(ctx); err != nil {
		return statusAfter(err)
	}
	return StatusReleased
}

// probe asks whether the session still exists, and changes nothing.
func (h *holding) probe(ctx context.Context) finding {
	id := h.snapshot().SessionID
	if id == "" {
		return h.end(ctx) // nobody can use a session whose id was lost
	}
	// The record comes first, as a command would restart the provider's idle timer.
	if h.recordEnded(ctx, 1) {
		return finding{StatusReleased, true}
	}
	_, err := h.account.client.Attach(id).URL(ctx)
	if err == nil || errors.Is(err, webdriver.ErrUnexpectedAlert) || errors.Is(err, webdriver.ErrNoSuchWindow) {
		return finding{status: StatusActive}
	}
	return finding{status: statusAfter(err)}
}

// statusAfter reads a failed command. Only the exact W3C error proves that a
// session is gone; any proxy can say 404.
func statusAfter(err error) Status {
	failure, ok := errors.AsType[*webdriver.Error](err)
	switch {
	case errors.Is(err, webdriver.ErrAuthentication):
		return StatusAuthenticationRequired
	case isGone(err):
		return StatusReleased
	case !ok, failure.Status == 0, failure.Status >= 500, failure.Status == http.StatusTooManyRequests:
		return StatusProviderUnavailable
	}
	return StatusUnsupportedResponse
}

func isGone(err error) bool {
	return errors.Is(err, webdriver.ErrInvalidSession) && webdriver.DeliveryOf(err) == webdriver.Refused && !errors.Is(err, webdriver.ErrAuthentication)
}

// lookUp finds the session by its name, and returns StatusActive once the record identifies it.
func (h *holding) lookUp(ctx context.Context) Status {
	finder, ok := h.account.adapter.(remote.Finder)
	if !ok {
		return StatusIdentityUnavailable
	}
	r := h.snapshot()
	found, err := finder.Find(ctx, h.account.api, r.Name, r.Build)
	switch {
	case errors.Is(err, ErrAuthentication):
		return StatusAuthenticationRequired
	case err != nil && !errors.Is(err, remote.ErrNoAPI):
		return StatusProviderUnavailable
	case len(found) != 1 || found[0] == remote.Allocation{}:
		return StatusIdentityUnavailable
	}
	_ = h.update(func(r *record) { r.SessionID, r.Handle = found[0].SessionID, found[0].Handle }) // released all the same
	return StatusActive
}

// recordEnded reports whether the provider's own record shows the session as over.
func (h *holding) recordEnded(ctx context.Context, tries int) bool {
	reader, ok := h.account.adapter.(remote.StatusReader)
	for try := 1; ok; try++ {
		status, err := reader.Status(ctx, h.account.api, h.snapshot().atProvider())
		if err == nil && status == remote.StatusEnded {
			return true
		}
		ok = try < tries && worthRetrying(err) && pause(ctx, h.m.timing.retry)
	}
	return false
}

func worthRetrying(apiErr error) bool {
	return !errors.Is(apiErr, remote.ErrNoAPI) && !errors.Is(apiErr, ErrAuthentication) && !errors.Is(apiErr, ErrEntitlement)
}

// stop ends the session through the provider's API, and reports whether that is proved.
func (h *holding) stop(ctx context.Context) bool {
	stopper, ok := h.account.adapter.(remote.Stopper)
	return ok && stopper.Stop(ctx, h.account.api, h.snapshot().atProvider()) == nil && h.recordEnded(ctx, recordTries)
}

// tend looks after an unresolved allocation until it is resolved or the manager
// closes. Past its deadline only Close brings another try. Unless call is nil,
// New Session may yet answer.
func (h *holding) tend(call *newSessionCall, wait time.Duration) {
	var answered <-chan struct{}
	if call != nil {
		answered = call.done
		defer call.hangUp()
	}
	closing, deadline := h.m.closing.Done(), h.snapshot().Deadline
	retry := time.After(min(wait, time.Until(deadline)))
	for !h.isResolved() {
		arrived := false
		select {
		case <-h.resolved:
			return
		case <-answered:
			answered, arrived = nil, call.err == nil
			h.acceptLate(call)
		case <-closing:
			closing = nil
		case <-retry:
			wait = min(max(2*wait, h.m.timing.lookup), maxBackoff)
		}
		budget := h.m.timing.release
		if closing == nil && !arrived {
			budget = h.m.timing.lastTry
		}
		if h.release(context.Background(), budget) == nil {
			return
		}
		if left := time.Until(deadline); left > 0 {
			retry = time.After(min(wait, left))
		} else if retry != nil {
			retry = nil
			h.m.freeSlot(h.snapshot()) // the record stays, and no longer counts
		}
		if closing == nil && answered == nil {
			return
		}
	}
}

// acceptLate takes in an answer to New Session that nobody waits for any more.
func (h *holding) acceptLate(call *newSessionCall) {
	h.turn <- struct{}{}
	defer func() { <-h.turn }()
	switch {
	case h.isResolved():
	case call.err == nil:
		_ = h.update(func(r *record) { h.account.identify(r, call.driver) }) // released all the same
		h.events.report(StateReleasing, "the device arrived late; releasing it", nil)
	case webdriver.DeliveryOf(call.err) != webdriver.MayHaveRun:
		_ = h.resolve(StatusReleased) // nothing is held, whatever became of the file
		h.events.report(StateFailed, "the provider allocated nothing", refusalError(h.account.adapter, call.err))
	}
}
