package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/internal/fault"
)

// Allocations lists, oldest first, what every process with this root holds or
// left unresolved, and the last 128 that this manager released. It contacts nobody.
func (m *Manager) Allocations() ([]Allocation, error) {
	held := m.lifecycles()
	records, err := m.othersRecords()
	if err != nil {
		return nil, err
	}
	// An allocation may move on while it is listed; the later sources win.
	all := map[string]Allocation{}
	for _, r := range records {
		all[r.Reference] = m.describe(r)
	}
	for _, l := range append(held, m.lifecycles()...) {
		if l.snapshot().Status != StatusReleased || l.orphan || l.currentState() == StateValidating {
			all[l.reference] = l.describe()
		}
	}
	m.mu.Lock()
	for _, released := range m.history {
		all[released.Reference] = released
	}
	m.mu.Unlock()
	return slices.SortedFunc(maps.Values(all), func(a, b Allocation) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Reference, b.Reference))
	}), nil
}

func (m *Manager) describe(r record) Allocation {
	if m.records.owned(r.Reference) {
		return r.public()
	}
	return r.orphaned()
}

func (l *lifecycle) describe() Allocation {
	r := l.snapshot()
	if len(l.attempting) > 0 && r.Status != StatusInUse && r.Status != StatusReleased {
		r.Status = StatusReconciling
	}
	allocation := r.public()
	allocation.Orphaned = l.orphan
	return allocation
}

// Reconcile asks the provider about that exact session, with the credential
// that started it, and frees the slot if the session has ended. One whose id
// was lost is looked up by name and, if exactly one matches, released.
//
// What was learned is the result's status, and no error. An allocation that is
// in use, released, or another live process's is returned as it is.
func (m *Manager) Reconcile(ctx context.Context, reference string) (Allocation, error) {
	allocation, err := m.withUnused(ctx, reference, func(ctx context.Context, l *lifecycle) error {
		bounded, cancel := context.WithTimeout(ctx, m.timing.release)
		defer cancel()
		l.exclusively(bounded, func() { l.conclude(l.probe(bounded)) })
		return context.Cause(ctx)
	})
	if errors.Is(err, ErrInUse) {
		err = nil
	}
	return allocation, err
}

// Release ends an allocation of this manager or of a dead process; another's is
// [ErrInUse]. Like [Session.Release], it is not cut short by ctx. The error is
// nil only if the device is free. For one that had only its slot left, it is
// [quota.ErrUnavailable] if that stays taken.
func (m *Manager) Release(ctx context.Context, reference string) (Allocation, error) {
	if l := m.lifecycle(reference); l != nil {
		l.mu.Lock()
		s := l.session
		l.mu.Unlock()
		if s != nil {
			err := s.Release(ctx)
			return m.find(reference), err
		}
	}
	allocation, err := m.withUnused(ctx, reference, func(_ context.Context, l *lifecycle) error {
		return l.release(m.releasing, m.timing.release)
	})
	if err == nil && allocation.Status != StatusReleased && allocation.Status != StatusSlotHeld {
		err = fault.Errorf(ErrReleaseUnknown, "allocation %s may still hold a device: %s", reference, allocation.Message)
	}
	return allocation, err
}

// ReleaseOrphans releases every allocation whose process is dead, and returns
// what became of each. The error is nil only if all of their devices are free.
func (m *Manager) ReleaseOrphans(ctx context.Context) ([]Allocation, error) {
	records, err := m.records.list(func(reference string) bool {
		l := m.lifecycle(reference)
		return l != nil && !l.orphan
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(records, func(a, b record) int { return a.Created.Compare(b.Created) })
	results, errs := make([]Allocation, len(records)), make([]error, len(records))
	var group errgroup.Group
	group.SetLimit(parallelReleases)
	for i, r := range records {
		group.Go(func() error {
			if allocation, err := m.Release(ctx, r.Reference); !errors.Is(err, ErrInUse) && !errors.Is(err, ErrNoSuchAllocation) {
				results[i], errs[i] = allocation, err
			}
			return nil
		})
	}
	_ = group.Wait() // each has its own error
	return slices.DeleteFunc(results, func(a Allocation) bool { return a.Reference == "" }), errors.Join(errs...)
}

// Forget drops an unresolved allocation and frees its slot without any proof.
// It is for an operator who has seen on the provider's dashboard that the
// session is over. It sends nothing to the provider. The reference may also be
// one of [Manager.OtherLeases].
func (m *Manager) Forget(ctx context.Context, reference string) error {
	ctx, done, err := m.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	l, unlock, err := m.lockUnused(ctx, reference)
	if errors.Is(err, ErrNoSuchAllocation) {
		return m.forgetOtherLease(ctx, reference)
	} else if l == nil {
		return err
	}
	defer unlock()
	l.exclusively(ctx, func() {
		err = l.resolve(StateForgotten, "the allocation is forgotten without proof of its release", nil)
	})
	if !l.isResolved() {
		return context.Cause(ctx)
	}
	return err
}

// withUnused runs act on an allocation that nobody uses, if its account is at hand.
func (m *Manager) withUnused(ctx context.Context, reference string, act func(context.Context, *lifecycle) error) (Allocation, error) {
	ctx, done, err := m.begin(ctx)
	if err != nil {
		return Allocation{}, err
	}
	defer done()
	l, unlock, err := m.lockUnused(ctx, reference)
	if l == nil {
		return m.find(reference), err
	}
	if l.orphan {
		// The credential is read even if ctx has ended: a clean-up must work after Ctrl-C too.
		err = l.actOnOrphan(m.releasing, func() error { return act(ctx, l) })
	} else {
		err = act(ctx, l)
	}
	r := l.snapshot()
	unlock()
	allocation := r.public()
	if _, kept := m.records.read(reference); !kept && l.isResolved() {
		allocation = r.publicWith(StatusReleased)
	}
	allocation.Orphaned = l.orphan
	return allocation, err
}

// lockUnused returns an unresolved allocation of this manager, or locks an
// orphan until unlock is called. For one that is released it returns nothing.
func (m *Manager) lockUnused(ctx context.Context, reference string) (l *lifecycle, unlock func(), err error) {
	for {
		recovering := m.inRecovery(reference)
		switch l = m.lifecycle(reference); {
		case l != nil && l.currentState().inUse():
			return nil, nil, fault.Errorf(ErrInUse, "allocation %s is in use; close its session first", reference)
		case l != nil && !l.orphan:
			return l, func() {}, nil
		case l == nil && !recovering:
			if l, err = m.lockOrphan(reference); err == nil {
				return l, l.untrack, nil
			} else if m.find(reference).Status == StatusReleased {
				err = nil
			}
			return nil, nil, err
		}
		// This manager is trying it already.
		if !pause(ctx, m.timing.slotPoll/10) {
			return nil, nil, context.Cause(ctx)
		}
	}
}

// find describes one allocation, or returns the zero value.
func (m *Manager) find(reference string) Allocation {
	if l := m.lifecycle(reference); l != nil {
		return l.describe()
	}
	if r, exists := m.records.read(reference); exists {
		return m.describe(r)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.history, func(a Allocation) bool { return a.Reference == reference }); i >= 0 {
		return m.history[i]
	}
	return Allocation{}
}
