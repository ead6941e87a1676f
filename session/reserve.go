package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
)

// thoroughEvery is how often a waiter reads the records although the leaser has
// no slot for it, to look for orphans and to say why it waits.
const thoroughEvery = 4

// A reservation gets one call of Open its slot and its recovery record.
type reservation struct {
	*lifecycle
	draft record      // what to write
	queue quota.Queue // nil if the leaser keeps no order

	place       int   // in the queue, from 1; 0 until it is known
	mayHaveSlot bool  // the leaser granted one, or its answer was lost
	obstacle    error // why the last try failed

	// What the caller was last told of the wait.
	toldAt    time.Time
	toldPlace int
	toldCode  string
}

// reserve takes a slot and writes the record. After an error it holds neither,
// but for a slot that the leaser would not take back.
func (l *lifecycle) reserve(ctx context.Context, draft record, wait bool) error {
	r := &reservation{lifecycle: l, draft: draft}
	if draft.Pool != "" {
		r.queue, _ = l.m.leaser.(quota.Queue)
		l.m.startKeepingLeases()
	}
	err := r.tryUntilSettled(ctx, wait)
	if err != nil {
		r.leave()
	}
	return err
}

func (r *reservation) tryUntilSettled(ctx context.Context, wait bool) error {
	for try := 1; ; try++ {
		// Even a caller who does not wait for others gets the slot of an orphan.
		lastTry := !wait && try > 1 && (!r.m.isRecovering(r.draft) || time.Since(r.started) > r.m.timing.release)
		thorough := try%thoroughEvery == 1
		err := r.try(ctx, thorough || lastTry)
		if err != nil && try == 1 {
			if unusable := r.m.records.checkWritable(); unusable != nil {
				return unusable // no wait would help
			}
		}
		full := errors.Is(err, quota.ErrFull)
		if thorough && ctx.Err() == nil {
			r.m.recoverOrphans(r.draft, full && try == 1)
		}
		switch {
		case err != nil && ctx.Err() != nil && r.obstacle != nil:
			return r.giveUpError(ctx)
		case lastTry, !full && (!wait || !mayPass(err)):
			return err
		case !wait && try == 1:
			r.obstacle = err
		case !r.waitAfter(ctx, err):
			return r.giveUpError(ctx)
		}
	}
}

// waitAfter reports a failed try and pauses. It returns false if ctx has ended.
func (r *reservation) waitAfter(ctx context.Context, failure error) bool {
	if r.obstacle == nil || !errors.Is(failure, quota.ErrContended) {
		r.obstacle = failure
		r.reportWait()
	}
	// Those far back need not ask as often. The jitter keeps processes that
	// started together from colliding for ever.
	poll := r.m.timing.slotPoll * time.Duration(min(1+r.place/8, 3))
	return pause(ctx, poll/2+rand.N(poll))
}

// mayPass reports whether a failure of the leaser is worth waiting out.
func mayPass(err error) bool {
	return errors.Is(err, quota.ErrContended) || errors.Is(err, quota.ErrUnavailable) && !errors.Is(err, remote.ErrConfigInvalid)
}

func (r *reservation) giveUpError(ctx context.Context) error {
	sentinel := quota.ErrFull
	if errors.Is(r.obstacle, quota.ErrUnavailable) {
		sentinel = quota.ErrUnavailable
	}
	return fault.Errorf(sentinel, "gave up waiting for a slot (%w): %v", context.Cause(ctx), r.obstacle)
}

func (r *reservation) reportWait() {
	code := fault.CodeOf(r.obstacle)
	if r.place == r.toldPlace && code == r.toldCode && time.Since(r.toldAt) < r.m.timing.progress {
		return
	}
	r.toldAt, r.toldPlace, r.toldCode = time.Now(), r.place, code
	message := "waiting for a slot"
	if r.place > 0 {
		message += fmt.Sprintf(", number %d in the queue", r.place)
	}
	r.enter(Event{State: StateValidating, Message: message + ": " + r.obstacle.Error(), Place: r.place, Err: r.obstacle})
}

// try makes one attempt at the slot and the record.
func (r *reservation) try(ctx context.Context, thorough bool) error {
	limits := r.account.provider.Limits
	r.draft.Created = time.Now().UTC()
	r.draft.Deadline = r.draft.Created.Add(r.m.timing.allocation(limits) + r.m.timing.lifetime(limits))
	if r.draft.Pool == "" {
		return r.write(r.draft)
	}
	var place quota.Place
	if r.queue != nil {
		var err error
		if place, err = r.join(ctx); err != nil {
			return err
		}
		r.place = len(place.Ahead) + 1
	}
	if !thorough && errors.Is(r.obstacle, quota.ErrFull) && place.Taken+len(place.Ahead) >= limits.MaxSessions {
		return r.obstacle
	}
	if err := r.checkRoom(place); err != nil {
		return err
	}
	err := r.takeSlot(ctx)
	if err != nil {
		r.withdraw(ctx)
	}
	return err
}

// join tells the caller of a shared quota that is slow, since that is a wait too.
func (r *reservation) join(ctx context.Context) (quota.Place, error) {
	if r.obstacle == nil && r.draft.SharedQuota {
		told := make(chan struct{})
		slow := time.AfterFunc(r.m.timing.slowQuota, func() {
			defer close(told)
			r.obstacle = errQuotaSlow
			r.reportWait()
		})
		defer func() {
			if !slow.Stop() {
				<-told
			}
		}()
	}
	return r.queue.Join(ctx, r.lease())
}

var errQuotaSlow = fault.Errorf(quota.ErrUnavailable, "the shared quota has not answered yet; that takes a few seconds on first use and after a restart")

func (r *reservation) lease() quota.Lease {
	return r.draft.lease(r.account.provider.Limits.MaxSessions)
}

// takeSlot writes the record and acquires the lease. In a queue the record comes
// first, so that others always find this holder either waiting or recorded.
// Without one there is no telling whether it is worth writing before the grant.
func (r *reservation) takeSlot(ctx context.Context) error {
	if r.queue == nil {
		if err := r.acquire(ctx); err != nil {
			return err
		}
	}
	if err := r.write(r.draft); err != nil {
		return err
	}
	// Everyone counts after writing, so two cannot overlook each other.
	if err := r.checkRoom(quota.Place{}); err != nil || r.queue == nil {
		return err
	}
	return r.acquire(ctx)
}

func (r *reservation) acquire(ctx context.Context) error {
	err := r.m.leaser.Acquire(ctx, r.lease())
	if !errors.Is(err, quota.ErrFull) && !errors.Is(err, quota.ErrContended) {
		r.mayHaveSlot = true
	}
	return err
}

// withdraw undoes a failed takeSlot. It keeps the place in the queue, and the
// record of a slot that may have been granted.
func (r *reservation) withdraw(ctx context.Context) {
	if r.mayHaveSlot && r.queue == nil && r.m.leaser.Release(ctx, r.lease()) == nil {
		r.mayHaveSlot = false
	}
	if r.mayHaveSlot {
		_ = r.write(r.draft.withoutDevice()) // the failure to get the slot is the one to report
	} else {
		_ = r.removeRecord() // likewise
	}
}

func (r *reservation) leave() {
	if r.mayHaveSlot {
		_ = r.dropSlotAndRecord(r.draft, false) // it is logged
	} else if r.queue != nil {
		ctx, cancel := context.WithTimeout(r.m.releasing, r.m.timing.slowQuota)
		defer cancel()
		_ = r.queue.Release(ctx, r.lease()) // a place lapses by itself
	}
}

// checkRoom refuses if the pool's sessions and those who wait ahead fill the
// quota. It counts records too, since a dead process's may have no lease.
func (r *reservation) checkRoom(place quota.Place) error {
	m, limit := r.m, r.account.provider.Limits.MaxSessions
	records, err := m.othersRecords()
	if err != nil {
		return err
	}
	others := len(records)
	for _, l := range m.lifecycles() {
		records = append(records, l.snapshot())
	}
	counted, unresolved := map[string]bool{}, 0
	for i, other := range records {
		if !other.inPoolOf(r.draft) || other.Reference == r.reference || other.Status == StatusReleased {
			continue
		}
		counted[other.Reference] = true
		if other.Status != StatusInUse || i < others && !m.records.owned(other.Reference) {
			unresolved++
		}
	}
	inUse := max(len(counted), place.Taken)
	for _, waiter := range place.Ahead {
		counted[waiter] = true
	}
	switch {
	case max(len(counted), place.Taken+len(place.Ahead)) < limit:
		return nil
	case unresolved > 0:
		return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use, %d of them by allocations that are unresolved; list and reconcile those, as with `horizon-browser allocations list`", inUse, limit, unresolved)
	case inUse < limit:
		return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use, and others wait for the rest; wait too, or raise max_sessions", inUse, limit)
	}
	return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use; close a session (`horizon-browser allocations list` shows who has them), wait for one, or raise max_sessions", inUse, limit)
}
