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

// evidence is what an attempt learned about a session.
type evidence struct {
	status    Status
	verified  bool // by the provider's own record
	neverMade bool // a doubtful refusal was a true one
}

func (e evidence) state() State {
	if e.verified {
		return StateReleased
	}
	return StateReleasedUnverified
}

// exclusively runs act once no other attempt to end the session is running,
// unless that one resolved it or ctx ends first.
func (l *lifecycle) exclusively(ctx context.Context, act func()) {
	select {
	case l.attempting <- struct{}{}:
		defer func() { <-l.attempting }()
	case <-ctx.Done():
		return
	}
	if !l.isResolved() {
		act()
	}
}

// conclude acts on what an attempt has learned.
func (l *lifecycle) conclude(found evidence) {
	if found.neverMade {
		_ = l.resolve(StateFailed, "the provider allocated nothing", nil) // nothing is held, whatever became of the file
		return
	}
	if found.status == StatusReleased {
		_ = l.resolve(found.state(), "the device is released", nil) // it is free, whatever became of the file
		return
	}
	l.setStatus(found.status)
	if l.currentState() == StateReleasing {
		l.setState(StateReleaseUnknown, "the release is not confirmed", l.unresolvedError())
	}
}

// release tries to end the session within budget.
func (l *lifecycle) release(ctx context.Context, budget time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	if l.exclusively(ctx, func() { l.conclude(l.end(ctx)) }); l.isResolved() {
		return nil
	}
	return l.unresolvedError()
}

// releaseAfterUse releases a session that was in use. If that fails, the manager goes on trying.
func (l *lifecycle) releaseAfterUse(why error) error {
	ctx, cancel := context.WithTimeout(l.m.releasing, l.m.timing.release)
	defer cancel()
	l.exclusively(context.Background(), func() {
		l.setState(StateReleasing, "releasing the device", why)
		l.conclude(l.end(ctx))
	})
	if l.isResolved() {
		return nil
	}
	if l.m.closing.Err() == nil {
		l.m.work.Go(func() { l.releaseInBackground(nil, l.m.timing.reattempt) })
	}
	return l.unresolvedError()
}

// end deletes the session, after looking it up if its id is unknown.
func (l *lifecycle) end(ctx context.Context) evidence {
	if !l.snapshot().identified() {
		if found := l.lookUp(ctx); found.status != StatusActive {
			return found
		}
	}
	var status Status
	for try := 1; ; try++ {
		status = l.delete(ctx, try)
		if status == StatusReleased {
			return evidence{status: status, verified: l.recordEnded(ctx, recordTries) || l.stop(ctx)}
		}
		if l.recordEnded(ctx, 1) || l.stop(ctx) {
			return evidence{status: StatusReleased, verified: true}
		}
		if status == StatusAuthenticationRequired || try == deleteTries || !pause(ctx, l.m.timing.retry) {
			return evidence{status: status}
		}
	}
}

// delete sends one DELETE. The first gets most of the time: it may be queued
// behind a command, and some drivers discard it when the client hangs up.
func (l *lifecycle) delete(ctx context.Context, try int) Status {
	id := l.snapshot().SessionID
	if id == "" {
		return StatusUnresolved
	}
	if deadline, ok := ctx.Deadline(); ok && try < deleteTries {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	if err := l.account.client.Attach(id).Delete(ctx); err != nil {
		return statusAfter(err)
	}
	return StatusReleased
}

// probe asks whether the session still exists, and changes nothing.
func (l *lifecycle) probe(ctx context.Context) evidence {
	id := l.snapshot().SessionID
	if id == "" {
		return l.end(ctx) // nobody can use a session whose id was lost
	}
	// The record comes first, as a command would restart the provider's idle timer.
	if l.recordEnded(ctx, 1) {
		return evidence{status: StatusReleased, verified: true}
	}
	_, err := l.account.client.Attach(id).URL(ctx)
	if err == nil || errors.Is(err, webdriver.ErrUnexpectedAlert) || errors.Is(err, webdriver.ErrNoSuchWindow) {
		return evidence{status: StatusActive}
	}
	return evidence{status: statusAfter(err)}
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

// lookUp finds the session by its name. The status is StatusActive once the record identifies it.
func (l *lifecycle) lookUp(ctx context.Context) evidence {
	r := l.snapshot()
	late := !time.Now().Before(r.RefusedUntil)
	found, err := []remote.Allocation(nil), remote.ErrNoAPI
	if finder, ok := l.account.adapter.(remote.Finder); ok {
		found, err = finder.Find(ctx, l.account.api, r.Name, r.Build)
	}
	switch {
	case r.refused() && (!worthRetrying(err) || err == nil && len(found) == 0 && late):
		return evidence{status: StatusReleased, neverMade: true} // nothing will ever contradict the refusal
	case errors.Is(err, ErrAuthentication):
		return evidence{status: StatusAuthenticationRequired}
	case err != nil && !errors.Is(err, remote.ErrNoAPI):
		return evidence{status: StatusProviderUnavailable}
	case len(found) != 1 || found[0] == remote.Allocation{}:
		return evidence{status: StatusIdentityUnavailable}
	}
	_ = l.update(func(r *record) { r.SessionID, r.Handle = found[0].SessionID, found[0].Handle }) // released all the same
	return evidence{status: StatusActive}
}

// noteDoubtfulRefusal gives the hub as long to show a session as any allocation gets.
func (l *lifecycle) noteDoubtfulRefusal() {
	until := time.Now().UTC().Add(l.m.timing.allocation(l.account.provider.Limits))
	_ = l.update(func(r *record) { r.RefusedUntil = until }) // without it, the next process is only more careful
}

// recordEnded reports whether the provider's own record shows the session as over.
func (l *lifecycle) recordEnded(ctx context.Context, tries int) bool {
	reader, ok := l.account.adapter.(remote.StatusReader)
	for try := 1; ok; try++ {
		status, err := reader.Status(ctx, l.account.api, l.snapshot().atProvider())
		if err == nil && status == remote.StatusEnded {
			return true
		}
		ok = try < tries && worthRetrying(err) && pause(ctx, l.m.timing.retry)
	}
	return false
}

func worthRetrying(apiErr error) bool {
	return !errors.Is(apiErr, remote.ErrNoAPI) && !errors.Is(apiErr, ErrAuthentication) && !errors.Is(apiErr, ErrEntitlement)
}

// stop ends the session through the provider's API, and reports whether that is proved.
func (l *lifecycle) stop(ctx context.Context) bool {
	stopper, ok := l.account.adapter.(remote.Stopper)
	return ok && stopper.Stop(ctx, l.account.api, l.snapshot().atProvider()) == nil && l.recordEnded(ctx, recordTries)
}

// releaseInBackground tries again and again until the allocation is resolved or
// the manager closes. Past its deadline only Close brings another try. Unless call is nil,
// New Session may yet answer.
func (l *lifecycle) releaseInBackground(call *newSessionCall, wait time.Duration) {
	var answered <-chan struct{}
	if call != nil {
		answered = call.done
		defer call.hangUp()
	}
	closing := l.m.closing.Done()
	retry := time.After(time.Until(l.snapshot().nextTry(wait)))
	for !l.isResolved() {
		arrived := false
		select {
		case <-l.resolved:
			return
		case <-answered:
			answered, arrived = nil, call.err == nil
			l.acceptLateReply(call)
		case <-closing:
			closing = nil
		case <-retry:
			wait = min(max(2*wait, l.m.timing.lookup), maxBackoff)
		}
		budget := l.m.timing.release
		if closing == nil && !arrived {
			budget = l.m.timing.lastTry
		}
		if l.release(l.m.releasing, budget) == nil {
			return
		}
		if r := l.snapshot(); !r.expired() {
			retry = time.After(time.Until(r.nextTry(wait)))
		} else if retry != nil {
			retry = nil
			_ = l.m.freeSlot(r) // the record stays, and no longer counts
		}
		if closing == nil && answered == nil {
			return
		}
	}
}

// acceptLateReply takes in an answer to New Session that nobody waits for any more.
func (l *lifecycle) acceptLateReply(call *newSessionCall) {
	l.exclusively(context.Background(), func() {
		if call.err == nil {
			_ = l.update(func(r *record) { l.account.identify(r, call.driver) }) // released all the same
			l.setState(StateReleasing, "the device arrived late; releasing it", nil)
		} else if mayBeFromProxy(call.err) {
			l.noteDoubtfulRefusal()
		} else if webdriver.DeliveryOf(call.err) != webdriver.MayHaveRun {
			// Nothing is held, whatever becomes of the file.
			_ = l.resolve(StateFailed, "the provider allocated nothing", refusalError(l.account.adapter, call.err))
		}
	})
}
