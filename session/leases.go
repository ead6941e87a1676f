package session

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/quota"
)

// sharesQuota reports whether the manager's leases outlive its process.
func (m *Manager) sharesQuota() bool {
	_, files := m.leaser.(*quota.Files)
	return !files
}

// reachesLeaseOf reports whether the manager's leaser is of the kind that has r's lease.
func (m *Manager) reachesLeaseOf(r record) bool { return !r.SharedQuota || m.sharesQuota() }

// freeSlot releases r's lease. One that has expired is free whatever the leaser says.
func (m *Manager) freeSlot(r record) error {
	if r.Pool == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(m.releasing, m.timing.lastTry)
	defer cancel()
	switch err := m.leaser.Release(ctx, r.lease(0)); {
	case r.expired():
		return nil
	case !m.reachesLeaseOf(r):
		return fault.Errorf(quota.ErrUnavailable, "the slot of allocation %s is in a shared quota; name that quota, as with --quota", r.Reference)
	case err != nil:
		return fault.Errorf(quota.ErrUnavailable, "the slot of allocation %s is still taken: %v", r.Reference, err)
	}
	return nil
}

// startKeepingLeases looks after this root's leases in a shared quota, from the
// first Open until Close has released the last session. The caller has called begin.
func (m *Manager) startKeepingLeases() {
	if !m.sharesQuota() {
		return
	}
	m.keepOnce.Do(func() {
		m.keeper.Go(func() {
			for next := time.Now(); pause(m.releasing, time.Until(next)); {
				next = time.Now().Add(quota.RestoreInterval)
				m.keepLeases()
			}
		})
	})
}

// keepLeases frees the slots that have no device, and restores those that may have one.
func (m *Manager) keepLeases() {
	var deviceless []record
	var leases []quota.Lease
	for _, r := range m.orphans() {
		if r.Status == StatusReleased {
			deviceless = append(deviceless, r)
		} else if r.SharedQuota {
			leases = append(leases, r.lease(0))
		}
	}
	m.startRecovery(deviceless)

	for _, l := range m.lifecycles() {
		state, r := l.currentState(), l.snapshot()
		if state == StateValidating || r.Status == StatusReleased || !r.SharedQuota {
			continue
		}
		// The release that begins at the deadline needs the slot a little longer.
		if soon := time.Now().Add(m.timing.lastTry); (state == StateReady || state == StateReleasing) && r.Deadline.Before(soon) {
			r.Deadline = soon
		}
		leases = append(leases, r.lease(0))
	}
	if restorer, ok := m.leaser.(quota.Restorer); ok && len(leases) > 0 {
		if err := restorer.Restore(m.releasing, leases); err != nil {
			m.logger.Debug("the shared quota did not confirm this machine's slots", "error", err)
		}
	}
}

// OtherLeases lists the slots that are taken in a shared quota, for the providers
// of the configuration, and have no record under this root. [Manager.Forget]
// frees one whose machine has gone. It lists nothing unless the leaser is a [quota.Lister].
func (m *Manager) OtherLeases(ctx context.Context) ([]Allocation, error) {
	records, err := m.otherLeases(ctx)
	var allocations []Allocation
	for _, r := range records {
		allocations = append(allocations, r.public())
	}
	return allocations, err
}

func (m *Manager) otherLeases(ctx context.Context) (records []record, _ error) {
	lister, ok := m.leaser.(quota.Lister)
	if !ok {
		return nil, nil
	}
	providers, listed := m.settings.Load().Providers, map[string]bool{"": true}
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		pool := poolOf(providers[name], m.adapters[providers[name].Adapter])
		if listed[pool] {
			continue
		}
		listed[pool] = true
		leases, err := lister.Leases(ctx, pool)
		if err != nil {
			return nil, err
		}
		for _, lease := range leases {
			if _, here := m.records.read(lease.Holder); !here {
				records = append(records, record{Reference: lease.Holder, Provider: name, Pool: pool, Deadline: lease.Expires, Status: StatusElsewhere})
			}
		}
	}
	return records, nil
}

// forgetOtherLease frees a slot that has no record under this root.
func (m *Manager) forgetOtherLease(ctx context.Context, reference string) error {
	records, err := m.otherLeases(ctx)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.Reference == reference {
			return m.leaser.Release(ctx, r.lease(0))
		}
	}
	return errNoSuchAllocation
}
