package session

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/quota"
)

// reserve releases what dead processes left at the provider, and then takes a
// slot and writes the record r. With WaitForSlot, it tries until a slot is free.
func (o *opening) reserve(ctx context.Context, r record) error {
	m := o.m
	tried := map[string]time.Time{}
	var reported time.Time
	for {
		if err := m.releaseOrphansAt(ctx, o.account, tried); err != nil {
			return err
		}
		err := o.tryReserve(ctx, r)
		if !o.req.WaitForSlot || !errors.Is(err, quota.ErrFull) && !errors.Is(err, quota.ErrContended) {
			return err
		}
		if time.Since(reported) >= m.timing.progress {
			reported = time.Now()
			o.setState(StateValidating, "waiting for a slot: "+err.Error(), nil)
		}
		// The jitter keeps processes that started together from colliding for ever.
		if !pause(ctx, m.timing.slotPoll/2+rand.N(m.timing.slotPoll)) {
			return fault.Errorf(quota.ErrFull, "gave up waiting for a slot (%w): %v", context.Cause(ctx), err)
		}
	}
}

// releaseOrphansAt releases the sessions at the account's endpoint whose owners are dead.
// It leaves alone those that tried shows it to have tried lately.
func (m *Manager) releaseOrphansAt(ctx context.Context, account *account, tried map[string]time.Time) error {
	endpoint := endpointOf(account.provider)
	records, err := m.records.list(func(reference string) bool {
		l := m.lifecycle(reference)
		return l != nil && !l.orphan || time.Since(tried[reference]) < m.timing.reattempt
	})
	records = slices.DeleteFunc(records, func(r record) bool { return r.Endpoint != endpoint })
	if err != nil || len(records) == 0 {
		return cmp.Or(err, context.Cause(ctx))
	}
	// An orphan that somebody else is releasing looks like a live session, so
	// one process does this at a time. Without the lock, the worst outcome is a full quota.
	bounded, cancel := context.WithTimeout(ctx, m.timing.release)
	defer cancel()
	lock := m.records.recoveryLock(endpoint)
	defer lock.Close()
	_, _ = lock.TryLockContext(bounded, m.timing.slotPoll/25)

	var orphans sync.WaitGroup
	for _, r := range records {
		if ctx.Err() != nil || m.records.owned(r.Reference) {
			continue
		}
		tried[r.Reference] = time.Now()
		orphans.Go(func() {
			// One that stays unresolved goes on counting, which is all that matters here.
			if allocation, _ := m.Release(ctx, r.Reference); allocation.Orphaned {
				m.logger.InfoContext(ctx, "found a session that a dead process left", "reference", r.Reference, "status", allocation.Status)
			}
		})
	}
	orphans.Wait()
	return context.Cause(ctx)
}

// tryReserve makes one try for a slot and, with it, the record.
func (o *opening) tryReserve(ctx context.Context, r record) error {
	m, limits := o.m, o.account.provider.Limits
	r.Created = time.Now().UTC()
	r.Deadline = r.Created.Add(m.timing.allocation(limits) + m.timing.lifetime(limits))
	if err := m.checkRecords(r, limits.MaxSessions); err != nil {
		return err
	}
	if r.Pool != "" {
		if err := m.leaser.Acquire(ctx, r.lease(limits.MaxSessions)); err != nil {
			if !errors.Is(err, quota.ErrFull) && !errors.Is(err, quota.ErrContended) {
				m.freeSlot(r) // the grant may have been made, and its reply lost
			}
			return err
		}
	}
	lock, err := m.records.create(r)
	if err != nil {
		m.freeSlot(r)
		return err
	}
	o.track(r, lock)
	// A slot that the system freed may belong to an owner who died after the
	// orphans were released. Everyone counts after writing, so two cannot overlook each other.
	if err := m.checkRecords(r, limits.MaxSessions); err != nil {
		_ = o.dropRecord(false) // the refusal is what to report
		return err
	}
	return nil
}

// checkRecords refuses r if the other records of its pool fill the quota.
func (m *Manager) checkRecords(r record, limit int) error {
	if r.Pool == "" {
		return nil
	}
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
		if other.Pool != r.Pool || other.Reference == r.Reference || other.Status == StatusReleased || !time.Now().Before(other.Deadline) {
			continue
		}
		counted[other.Reference] = true
		if other.Status != StatusInUse || i < others && !m.records.owned(other.Reference) {
			unresolved++
		}
	}
	switch {
	case len(counted) < limit:
		return nil
	case unresolved > 0:
		return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use, %d of them by allocations that are unresolved; list and reconcile those, as with `horizon-browser allocations list`", len(counted), limit, unresolved)
	}
	return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use; close a session, wait for one, or raise max_sessions", len(counted), limit)
}
