package quota

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
)

const (
	coordinationTimeout = 20 * time.Millisecond
	coordinationRetry   = time.Millisecond
)

// Files is a [SlotLeaser] for the processes of one machine. A slot is an
// exclusive lock on a file, which the system frees when its process dies, so
// Files has no use for [Lease.Expires].
//
// Where the files cannot be used, it counts its own leases alone.
type Files struct {
	// Logger, if set before the first call, is warned when that happens.
	Logger *slog.Logger

	dir string

	mu sync.Mutex
	// pools maps pool and holder to the slot's lock, or to nil for a lease that
	// was granted without one.
	pools map[string]map[string]*flock.Flock
}

// NewFiles returns a leaser that keeps a folder for each pool in dir.
func NewFiles(dir string) *Files {
	return &Files{dir: dir, pools: map[string]map[string]*flock.Flock{}}
}

// Acquire implements [SlotLeaser].
func (f *Files) Acquire(ctx context.Context, lease Lease) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	own := f.pools[lease.Pool]
	if _, held := own[lease.Holder]; held {
		return nil
	}
	if len(own) >= lease.Limit {
		return full(len(own), lease.Limit)
	}
	slot, err := f.lockSlot(lease)
	if errors.Is(err, ErrFull) || errors.Is(err, ErrContended) {
		return err
	}
	if err != nil && f.Logger != nil {
		f.Logger.WarnContext(ctx, "slot files cannot be used; counting only this process's sessions", "error", err)
	}
	if own == nil {
		own = map[string]*flock.Flock{}
		f.pools[lease.Pool] = own
	}
	own[lease.Holder] = slot
	return nil
}

// Release implements [SlotLeaser].
func (f *Files) Release(_ context.Context, lease Lease) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	slot := f.pools[lease.Pool][lease.Holder]
	delete(f.pools[lease.Pool], lease.Holder)
	if slot == nil {
		return nil
	}
	return slot.Unlock()
}

// Close frees every slot that f holds, as the end of the process would.
func (f *Files) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var errs []error
	for _, own := range f.pools {
		for _, slot := range own {
			if slot != nil {
				errs = append(errs, slot.Unlock())
			}
		}
	}
	clear(f.pools)
	return errors.Join(errs...)
}

// lockSlot counts the pool's slots and locks a free one. Counting briefly locks
// each free file, so only one process at a time may do it.
func (f *Files) lockSlot(lease Lease) (*flock.Flock, error) {
	sum := sha256.Sum256([]byte(lease.Pool))
	dir := filepath.Join(f.dir, fmt.Sprintf("%x", sum[:16]))
	if err := privatefile.MkdirAll(dir); err != nil {
		return nil, err
	}
	coordination, err := coordinate(dir)
	if err != nil {
		return nil, err
	}
	defer coordination.Close()

	taken, unfiled := map[string]bool{}, 0
	for _, slot := range f.pools[lease.Pool] {
		if slot == nil {
			unfiled++
		} else {
			taken[slot.Path()] = true
		}
	}
	if err := findTaken(dir, taken); err != nil {
		return nil, err
	}
	if count := len(taken) + unfiled; count >= lease.Limit {
		return nil, full(count, lease.Limit)
	}
	for index := range lease.Limit {
		path := filepath.Join(dir, fmt.Sprintf("slot-%d.lock", index))
		if taken[path] {
			continue
		}
		slot := flock.New(path)
		if locked, err := slot.TryLock(); err != nil {
			return nil, err
		} else if locked {
			return slot, nil
		}
	}
	return nil, full(lease.Limit, lease.Limit)
}

func coordinate(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, "coordination.lock"))
	for giveUp := time.Now().Add(coordinationTimeout); ; time.Sleep(coordinationRetry) {
		if locked, err := lock.TryLock(); locked || err != nil {
			return lock, err
		}
		if time.Now().After(giveUp) {
			return nil, fault.Errorf(ErrContended, "another process is counting the session slots; try again")
		}
	}
}

// findTaken adds the path of each slot file that is locked. Its index does not
// matter: a lease taken under a larger limit still counts.
func findTaken(dir string, taken map[string]bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		if taken[path] || !strings.HasPrefix(name, "slot-") || !strings.HasSuffix(name, ".lock") {
			continue
		}
		probe := flock.New(path)
		free, err := probe.TryLock()
		if err = errors.Join(err, probe.Unlock()); err != nil {
			return err
		}
		if !free {
			taken[path] = true
		}
	}
	return nil
}

func full(taken, limit int) error {
	return fault.Errorf(ErrFull, "%d of %d session slots are in use; close a session, wait for one, or raise max_sessions", taken, limit)
}
