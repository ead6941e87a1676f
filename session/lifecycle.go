package session

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
)

const historyLength = 128

// A lifecycle follows one allocation from the request to the proof of its
// release. It is one of the manager's own or, for the length of one attempt to
// release it, an orphan: one that a dead process left.
type lifecycle struct {
	m         *Manager
	reference string
	orphan    bool
	account   *account     // nil for an orphan that no credential of today made
	lock      *flock.Flock // the record's; nil while there is no record

	started time.Time
	logger  *slog.Logger
	onEvent func(Event)

	attempting chan struct{} // full while somebody tries to end the session
	resolved   chan struct{} // closed when the state is a resolved one

	announcing sync.Mutex // keeps events in order; onEvent may read the state
	saving     sync.Mutex // held while the file changes, so that readers need not wait for the disk

	mu      sync.Mutex
	state   State // how far the allocation has come; only setState changes it
	record  record
	session *Session // set while its watchdog runs
}

func (m *Manager) newLifecycle(reference string, logger *slog.Logger) *lifecycle {
	return &lifecycle{
		m: m, reference: reference, started: time.Now(), logger: logger,
		attempting: make(chan struct{}, 1), resolved: make(chan struct{}),
	}
}

// track makes the manager answer for r, whose lock it now holds.
func (l *lifecycle) track(r record, lock *flock.Flock) {
	l.mu.Lock()
	l.record, l.lock = r, lock
	l.mu.Unlock()
	l.m.mu.Lock()
	defer l.m.mu.Unlock()
	l.m.tracked[l.reference] = l
}

// untrack leaves the record, if there still is one, to whoever locks it next.
func (l *lifecycle) untrack() {
	l.m.mu.Lock()
	if l.m.tracked[l.reference] == l {
		delete(l.m.tracked, l.reference)
	}
	l.m.mu.Unlock()
	_ = l.lock.Close() // closing the file frees the lock, whatever is reported
	l.m.closeIfReplaced(l.account)
}

func (l *lifecycle) currentState() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

func (l *lifecycle) isResolved() bool { return l.currentState().resolved() }

// setState moves to state and announces it. Repeating a state reports progress.
func (l *lifecycle) setState(state State, message string, err error) {
	l.announcing.Lock()
	defer l.announcing.Unlock()
	l.mu.Lock()
	before := l.state
	l.state = state
	l.mu.Unlock()
	if state.resolved() && !before.resolved() {
		close(l.resolved)
	}
	l.announce(Event{Reference: l.reference, State: state, Progress: state == before, Elapsed: time.Since(l.started), Message: message, Err: err})
}

func (l *lifecycle) announce(event Event) {
	if l.orphan {
		return
	}
	level, attrs := slog.LevelInfo, []slog.Attr{slog.String("state", string(event.State)), slog.Duration("elapsed", event.Elapsed.Round(time.Millisecond))}
	if event.Progress {
		level = slog.LevelDebug
	} else if event.State == StateAllocationUnknown || event.State == StateReleaseUnknown {
		level = slog.LevelWarn
	}
	if event.Err != nil {
		attrs = append(attrs, slog.String("error", event.Err.Error()))
	}
	l.logger.LogAttrs(context.Background(), level, event.Message, attrs...)
	if l.onEvent != nil {
		l.onEvent(event)
	}
}

func (l *lifecycle) snapshot() record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.record
}

// update changes the record in memory, and on disk if it can.
func (l *lifecycle) update(change func(*record)) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	before := l.snapshot()
	r := before
	if change(&r); r == before || before.Status == StatusReleased {
		return nil
	}
	err := l.m.records.save(r)
	if err != nil {
		l.logger.Warn("a recovery record is out of date", "error", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record = r
	return err
}

func (l *lifecycle) setStatus(status Status) {
	_ = l.update(func(r *record) { r.Status = status }) // only for others to read
}

// resolve gives up the record and the slot, and then moves to outcome.
func (l *lifecycle) resolve(outcome State, message string, cause error) error {
	// A plain refusal and a forgotten allocation leave no trace.
	err := l.dropRecord(!l.currentState().inUse() && outcome != StateForgotten)
	l.setState(outcome, message, cause)
	return err
}

// dropRecord removes the record and then frees the slot. In that order, whoever
// gets the slot does not count the record against it.
func (l *lifecycle) dropRecord(remember bool) error {
	l.saving.Lock()
	l.mu.Lock()
	l.record.Status = StatusReleased
	r := l.record
	l.mu.Unlock()
	err := l.m.records.remove(l.reference, l.lock)
	l.saving.Unlock()
	if err != nil {
		l.logger.Warn("the record of a released session is left behind", "error", err)
	}
	if remember {
		l.m.mu.Lock()
		l.m.history = append(l.m.history[max(0, len(l.m.history)+1-historyLength):], r.public())
		l.m.mu.Unlock()
	}
	l.untrack()
	l.m.freeSlot(r)
	return err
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
func (l *lifecycle) unresolvedError() error {
	r := l.snapshot()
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
