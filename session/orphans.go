package session

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// parallelReleases bounds the work on orphans that no run is waiting for.
const parallelReleases = 8

// recoverOrphans starts to release the orphans at the endpoint of a run whose
// record is run, and returns at once. Each is tried when its backoff has passed.
// If the run needs a slot, those that take one of its pool are tried anyway.
func (m *Manager) recoverOrphans(run record, needsSlot bool) {
	var blocking, others []record
	for _, r := range m.orphans() {
		blocks := r.inPoolOf(run)
		switch {
		case r.Endpoint != run.Endpoint, r.Status == StatusReleased && !r.expired() && !m.reachesLeaseOf(r):
		case time.Now().Before(r.RetryAt) && !r.expired() && (!blocks || !needsSlot):
		case blocks:
			blocking = append(blocking, r)
		default:
			others = append(others, r)
		}
	}
	for _, r := range blocking {
		m.startRecovery([]record{r})
	}
	m.startRecovery(others)
}

// orphans reads the records whose process is dead.
func (m *Manager) orphans() []record {
	// What keeps them from being read also keeps a run from starting, which reports it.
	records, _ := m.records.list(func(reference string) bool {
		return m.lifecycle(reference) != nil || m.records.owned(reference)
	})
	return records
}

// startRecovery gives each of records one try, in the background.
func (m *Manager) startRecovery(records []record) {
	if len(records) == 0 {
		return
	}
	_, done, err := m.begin(context.Background())
	if err != nil {
		return
	}
	queue := make(chan record, len(records))
	m.mu.Lock()
	for _, r := range records {
		if _, taken := m.recovering[r.Reference]; !taken {
			m.recovering[r.Reference] = r
			queue <- r
		}
	}
	m.mu.Unlock()
	close(queue)
	ctx, cancel := context.WithCancel(m.releasing)
	go func() {
		// A short run lets an ordinary release finish, and does not wait for one that hangs.
		if pause(ctx, m.timing.orphanGrace) {
			select {
			case <-m.closing.Done():
				cancel()
			case <-ctx.Done():
			}
		}
	}()
	go func() {
		defer done()
		defer cancel()
		var dropped atomic.Int32
		var workers sync.WaitGroup
		for range min(len(queue), parallelReleases) {
			workers.Go(func() {
				for r := range queue {
					if ctx.Err() == nil && m.recoverOrphan(ctx, r) == StateForgotten {
						dropped.Add(1)
					}
					m.mu.Lock()
					delete(m.recovering, r.Reference)
					m.mu.Unlock()
				}
			})
		}
		if workers.Wait(); dropped.Load() > 0 {
			m.logger.Warn("dropped allocations that are past their deadline, without proof of their release", "count", dropped.Load())
		}
	}()
}

// recoverOrphan tries to release one, and returns the state in which it leaves it.
func (m *Manager) recoverOrphan(ctx context.Context, r record) State {
	if r.Pool != "" && !r.expired() {
		defer m.records.showRecovery(r.Endpoint)()
	}
	l, err := m.lockOrphan(r.Reference)
	if err != nil {
		return "" // somebody else was quicker
	}
	defer l.untrack()
	r = l.snapshot()
	expired := r.expired()
	if !expired && r.Status != StatusReleased {
		// Before the try, which may hang until this process has gone.
		_ = l.update(func(r *record) {
			r.RetryAt = r.nextTry(min(m.timing.reattempt<<min(r.Tries, 10), max(m.timing.reattempt, maxBackoff)))
			r.Tries++
		})
	}
	// A session that never got a command has been idle for a whole lifetime by its deadline.
	if !expired || r.identified() {
		_ = l.actOnOrphan(ctx, func() error { return l.release(ctx, m.timing.release) }) // the status says it
	}
	if expired && !l.isResolved() {
		_ = l.resolve(StateForgotten, "", nil) // it is logged
	}
	l.logger.InfoContext(ctx, "found an allocation that a dead process left", "state", l.currentState())
	return l.currentState()
}

// isRecovering reports whether some process is releasing an orphan whose slot run may get.
func (m *Manager) isRecovering(run record) (found bool) {
	m.mu.Lock()
	for _, r := range m.recovering {
		found = found || r.inPoolOf(run)
	}
	m.mu.Unlock()
	return found || m.records.showsRecovery(run.Endpoint)
}

func (m *Manager) inRecovery(reference string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, found := m.recovering[reference]
	return found
}

// lockOrphan takes over the record of a dead process. The caller must untrack it.
func (m *Manager) lockOrphan(reference string) (*lifecycle, error) {
	r, lock, err := m.records.lockOrphan(reference)
	if err != nil {
		return nil, err
	}
	if r.Status == StatusInUse {
		r.Status = StatusUnresolved
	}
	l := m.newLifecycle(reference, m.logger.With("reference", reference))
	l.orphan = true
	if r.identified() {
		l.setState(StateReleaseUnknown, "", nil)
	} else {
		l.setState(StateAllocationUnknown, "", nil)
	}
	l.track(r, lock)
	return l, nil
}

// actOnOrphan runs act if the orphan may have a device and its account is at hand.
func (l *lifecycle) actOnOrphan(ctx context.Context, act func() error) error {
	r := l.snapshot()
	if r.Status == StatusPersistenceUnavailable {
		return nil
	}
	if r.Status == StatusReleased {
		return l.resolve(StateReleasedUnverified, "", nil)
	}
	if l.account = l.m.accountOf(ctx, r); l.account == nil {
		l.setStatus(StatusAuthenticationRequired)
		return nil
	}
	return act()
}

// accountOf finds the provider, by whatever name, whose credential today is the
// one that made r. Any other account would say that it knows no such session.
func (m *Manager) accountOf(ctx context.Context, r record) *account {
	ctx, cancel := context.WithTimeout(ctx, m.timing.release)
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
