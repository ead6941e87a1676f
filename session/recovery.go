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
		if allocation := l.describe(); allocation.Status != StatusReleased {
			all[l.reference] = allocation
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
	return r.public()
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
// nil only if the device is free.
func (m *Manager) Release(ctx context.Context, reference string) (Allocation, error) {
	if l := m.lifecycle(reference); l != nil {
		l.mu.Lock()
		s := l.session
		l.mu.Unlock()
		if s != nil {
			err := s.Release(ctx)
			return l.snapshot().public(), err
		}
	}
	allocation, err := m.withUnused(ctx, reference, m.releaseUnused)
	if err == nil && allocation.Status != StatusReleased {
		err = fault.Errorf(ErrReleaseUnknown, "allocation %s may still hold a device: %s", reference, allocation.Message)
	}
	return allocation, err
}

func (m *Manager) releaseUnused(ctx context.Context, l *lifecycle) error {
	return l.release(ctx, m.timing.release)
}

// ReleaseOrphans releases every allocation whose process is dead, and returns
// what became of each. The error is nil only if all of their devices are free.
func (m *Manager) ReleaseOrphans(ctx context.Context) ([]Allocation, error) {
	records, err := m.othersRecords()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(records, func(a, b record) int { return a.Created.Compare(b.Created) })
	results, errs := make([]Allocation, len(records)), make([]error, len(records))
	var group errgroup.Group
	group.SetLimit(8)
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
// session is over. It sends nothing to the provider.
func (m *Manager) Forget(ctx context.Context, reference string) error {
	ctx, done, err := m.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	l, unlock, err := m.lockUnused(reference)
	if l == nil {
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
	l, unlock, err := m.lockUnused(reference)
	if l == nil {
		return m.find(reference), err
	}
	defer unlock()
	if !l.orphan {
		err := act(ctx, l)
		return l.snapshot().public(), err
	}
	if r := l.snapshot(); r.Status != StatusPersistenceUnavailable {
		if l.account = m.accountOf(ctx, r); l.account == nil {
			l.setStatus(StatusAuthenticationRequired)
		} else {
			err = act(ctx, l)
		}
	}
	return l.snapshot().orphaned(), err
}

// lockUnused returns an unresolved allocation of this manager, or locks an
// orphan until unlock is called. For one that is released it returns nothing.
func (m *Manager) lockUnused(reference string) (l *lifecycle, unlock func(), err error) {
	if l := m.lifecycle(reference); l != nil {
		if l.orphan {
			return nil, nil, fault.Errorf(ErrInUse, "allocation %s is being reconciled; try again in a moment", reference)
		}
		if l.currentState().inUse() {
			return nil, nil, fault.Errorf(ErrInUse, "allocation %s is in use; close its session first", reference)
		}
		return l, func() {}, nil
	}
	r, lock, err := m.records.lockOrphan(reference)
	if err != nil {
		if m.find(reference).Status == StatusReleased {
			err = nil
		}
		return nil, nil, err
	}
	if r.Status == StatusInUse {
		r.Status = StatusUnresolved
	}
	l = m.newLifecycle(reference, m.logger.With("reference", reference))
	l.orphan = true
	if r.identified() {
		l.setState(StateReleaseUnknown, "", nil)
	} else {
		l.setState(StateAllocationUnknown, "", nil)
	}
	l.track(r, lock)
	return l, l.untrack, nil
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

// accountOf finds the provider, by whatever name, whose credential today is the
// one that made r. Any other account would say that it knows no such session.
func (m *Manager) accountOf(ctx context.Context, r record) *account {
	// A clean-up must work after Ctrl-C too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), m.timing.release)
	defer cancel()
	config := m.settings.Load()
	for name, provider := range config.Providers {
		if endpointOf(provider) != r.Endpoint {
			continue
		}
		if account, err := m.account(ctx, config, name); err == nil && account.made(r) {
			return account
		}
	}
	return nil
}
