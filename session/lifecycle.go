package session

import (
	"cmp"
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
	account   *account // nil for an orphan that no credential of today made

	started time.Time
	logger  *slog.Logger
	onEvent func(Event)

	attempting chan struct{} // full while somebody tries to end the session
	resolved   chan struct{} // closed when the state is a resolved one

	announcing sync.Mutex   // keeps events in order; onEvent may read the state
	saving     sync.Mutex   // held while the file changes, so that readers need not wait for the disk
	lock       *flock.Flock // the record's, or nil; guarded by saving

	mu      sync.Mutex
	state   State // how far the allocation has come; only enter changes it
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
	l.saving.Lock()
	defer l.saving.Unlock()
	if l.lock == nil {
		return
	}
	l.m.mu.Lock()
	if l.m.tracked[l.reference] == l {
		delete(l.m.tracked, l.reference)
	}
	l.m.mu.Unlock()
	_ = l.lock.Close() // closing the file frees the lock, whatever is reported
	l.lock = nil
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
	l.enter(Event{State: state, Message: message, Err: err})
}

func (l *lifecycle) enter(event Event) {
	l.announcing.Lock()
	defer l.announcing.Unlock()
	l.mu.Lock()
	before := l.state
	l.state = event.State
	l.mu.Unlock()
	if event.State.resolved() && !before.resolved() {
		close(l.resolved)
	}
	event.Reference, event.Progress, event.Elapsed = l.reference, event.State == before, time.Since(l.started)
	l.announce(event)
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

// write creates or replaces the record.
func (l *lifecycle) write(r record) (err error) {
	l.saving.Lock()
	defer l.saving.Unlock()
	lock := l.lock
	if lock == nil {
		lock, err = l.m.records.create(r)
	} else {
		err = l.m.records.save(r)
	}
	if err == nil {
		l.track(r, lock)
	}
	return err
}

// update changes the record in memory, and on disk if it can.
func (l *lifecycle) update(change func(*record)) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	before := l.snapshot()
	r := before
	if change(&r); r == before || l.lock == nil {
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

// resolve gives up the slot and the record, and then moves to outcome. The error
// says that one of them is left.
func (l *lifecycle) resolve(outcome State, message string, cause error) error {
	r := l.snapshot()
	if outcome == StateForgotten && !l.m.reachesLeaseOf(r) {
		r.Pool = "" // the operator wants it gone, and its lease expires by itself
	}
	// A plain refusal and a forgotten allocation leave no trace.
	err := l.dropSlotAndRecord(r, outcome != StateForgotten && (outcome != StateFailed || !l.currentState().inUse()))
	l.setState(outcome, message, cause)
	return err
}

// dropSlotAndRecord frees the slot of r, which has no device. If that fails the
// record stays, so that any process can try again.
func (l *lifecycle) dropSlotAndRecord(r record, remember bool) error {
	retried := l.orphan && r.Status == StatusReleased
	r = r.withoutDevice()
	l.mu.Lock()
	l.record = r // from here on its lease is not restored
	l.mu.Unlock()
	if err := l.m.freeSlot(r); err != nil {
		if !retried {
			l.logger.Warn("a slot without a device stays taken for now; it is tried again, also by the next run", "error", cmp.Or(l.write(r), err))
		}
		l.untrack()
		return err
	}
	if remember {
		l.m.mu.Lock()
		l.m.history = append(l.m.history[max(0, len(l.m.history)+1-historyLength):], r.publicWith(StatusReleased))
		l.m.mu.Unlock()
	}
	return l.removeRecord()
}

func (l *lifecycle) removeRecord() (err error) {
	defer l.untrack()
	l.saving.Lock()
	defer l.saving.Unlock()
	if l.lock == nil {
		return nil
	}
	if err = l.m.records.remove(l.reference, l.lock); err != nil {
		l.logger.Warn("the record of an allocation without a device is left behind", "error", err)
	}
	return err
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
