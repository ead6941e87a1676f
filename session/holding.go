package session

import (
	"context"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
)

const historyLength = 128

// A holding is a record whose lock this manager has, with the slot that goes
// with it: one of its own sessions, or for a moment one of a dead process.
type holding struct {
	m       *Manager
	account *account  // nil if no credential of today is the record's
	events  *reporter // nil for a dead process's
	lock    *flock.Flock

	// turn is held by whoever is ending the session, and resolved is closed
	// once that is done.
	turn     chan struct{}
	resolved chan struct{}

	saving  sync.Mutex // held while the file changes, so that readers need not wait for the disk
	mu      sync.Mutex
	record  record
	session *Session // set while one is in use
}

func (m *Manager) hold(r record, lock *flock.Flock, account *account, events *reporter) *holding {
	h := &holding{m: m, account: account, events: events, lock: lock, record: r, turn: make(chan struct{}, 1), resolved: make(chan struct{})}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held[r.Reference] = h
	return h
}

func (h *holding) snapshot() record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.record
}

// update changes the record in memory, and on disk if it can.
func (h *holding) update(change func(*record)) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	before := h.snapshot()
	r := before
	if change(&r); r == before || h.isResolved() {
		return nil
	}
	err := h.m.records.save(r)
	if err != nil {
		h.m.logger.Warn("a recovery record is out of date", "reference", r.Reference, "error", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.record = r
	return err
}

func (h *holding) setStatus(status Status) {
	_ = h.update(func(r *record) { r.Status = status }) // only for others to read
}

func (h *holding) isResolved() bool {
	select {
	case <-h.resolved:
		return true
	default:
		return false
	}
}

// resolve gives up the record and then the slot. In that order, whoever gets
// the slot does not count the record against it.
func (h *holding) resolve(status Status) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	h.mu.Lock()
	h.record.Status = status
	r := h.record
	h.mu.Unlock()
	err := h.m.records.remove(r.Reference, h.lock)
	close(h.resolved)
	if err != nil {
		h.m.logger.Warn("the record of a released session is left behind", "reference", r.Reference, "error", err)
	}
	h.m.mu.Lock()
	delete(h.m.held, r.Reference)
	if status == StatusReleased {
		h.m.history = append(h.m.history[max(0, len(h.m.history)+1-historyLength):], r.public())
	}
	h.m.mu.Unlock()
	h.m.freeSlot(r)
	h.closeRetiredAccount()
	return err
}

// abandon leaves the record to whoever takes its lock next.
func (h *holding) abandon() {
	reference := h.snapshot().Reference
	h.m.mu.Lock()
	delete(h.m.held, reference)
	h.m.mu.Unlock()
	_ = h.lock.Close() // closing the file frees the lock, whatever is reported
	h.closeRetiredAccount()
}

func (h *holding) closeRetiredAccount() {
	if h.account == nil {
		return
	}
	current := h.m.settings.Load()
	current.mu.Lock()
	defer current.mu.Unlock()
	if current.accounts[h.account.name] != h.account {
		h.account.closeIdle()
	}
}

func (m *Manager) freeSlot(r record) {
	if r.Pool == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), m.timing.lastTry)
	defer cancel()
	if err := m.leaser.Release(ctx, r.lease(0)); err != nil {
		m.logger.Warn("a slot stays taken until its lease expires", "reference", r.Reference, "expires", r.Deadline.Format(time.RFC3339), "error", err)
	}
}

// unresolvedError says why the device may still be held.
func (h *holding) unresolvedError() error {
	r := h.snapshot()
	sentinel := ErrReleaseUnknown
	if !r.identified() {
		sentinel = ErrAllocationUnknown
	}
	err := fault.Errorf(sentinel, "allocation %s may still hold a device: %s", r.Reference, r.public().Message)
	if r.identified() && (r.Status == StatusAuthenticationRequired || r.Status == StatusUnsupportedResponse) {
		return fault.Errorf(ErrReleaseFailed, "%w", err)
	}
	return err
}
