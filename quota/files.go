package quota

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
)

const (
	coordinationTimeout = 20 * time.Millisecond
	coordinationRetry   = time.Millisecond
)

// Files is a [Queue] for the processes of one machine. A slot is an exclusive
// lock on a file, which the system frees when its process dies, so Files has no
// use for [Lease.Expires]. A waiter's place is such a lock too.
//
// Where the files cannot be used, it counts its own leases alone.
type Files struct {
	// Logger, if set before the first call, is warned when that happens.
	Logger *slog.Logger

	dir string

	mu    sync.Mutex
	pools map[string]*filePool
}

// NewFiles returns a leaser that keeps a folder for each pool in dir.
func NewFiles(dir string) *Files {
	return &Files{dir: dir, pools: map[string]*filePool{}}
}

// Acquire implements [SlotLeaser].
func (f *Files) Acquire(ctx context.Context, lease Lease) error {
	return f.withPool(ctx, lease, func(p *filePool) error {
		if len(p.slots) >= lease.Limit {
			return full(Place{Taken: len(p.slots)}, lease.Limit)
		}
		slot, err := p.lockSlot(lease)
		if errors.Is(err, ErrFull) || errors.Is(err, ErrContended) {
			return err
		}
		if err != nil && f.Logger != nil {
			f.Logger.WarnContext(ctx, "slot files cannot be used; counting only this process's sessions", "error", err)
		}
		p.slots[lease.Holder] = slot
		p.leaveQueue(lease.Holder)
		return nil
	})
}

// Join implements [Queue].
func (f *Files) Join(ctx context.Context, lease Lease) (place Place, err error) {
	err = f.withPool(ctx, lease, func(p *filePool) (err error) {
		if place, err = p.join(lease.Holder); err != nil && !errors.Is(err, ErrContended) {
			place, err = Place{Taken: len(p.slots)}, nil // Acquire warns of it
		}
		return err
	})
	return place, err
}

// withPool runs count unless the holder has its slot already, and again for as
// long as another process is counting, within limits.
func (f *Files) withPool(ctx context.Context, lease Lease, count func(*filePool) error) error {
	try := func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		p := f.pools[lease.Pool]
		if p == nil {
			sum := sha256.Sum256([]byte(lease.Pool))
			p = &filePool{dir: filepath.Join(f.dir, fmt.Sprintf("%x", sum[:16])), slots: map[string]*flock.Flock{}, tickets: map[string]*flock.Flock{}}
			f.pools[lease.Pool] = p
		}
		if _, held := p.slots[lease.Holder]; held || ctx.Err() != nil {
			return ctx.Err()
		}
		return count(p)
	}
	err := try()
	for giveUp := time.Now().Add(coordinationTimeout); errors.Is(err, ErrContended) && time.Now().Before(giveUp); err = try() {
		time.Sleep(coordinationRetry)
	}
	return err
}

// Release implements [SlotLeaser].
func (f *Files) Release(_ context.Context, lease Lease) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.pools[lease.Pool]
	if p == nil {
		return nil
	}
	p.leaveQueue(lease.Holder)
	return p.unlockSlot(lease.Holder)
}

// Close frees every slot and place that f holds, as the end of the process would.
func (f *Files) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var errs []error
	for _, p := range f.pools {
		for holder := range p.tickets {
			p.leaveQueue(holder)
		}
		for holder := range p.slots {
			errs = append(errs, p.unlockSlot(holder))
		}
	}
	return errors.Join(errs...)
}

func full(place Place, limit int) error {
	if place.Taken < limit {
		return fault.Errorf(ErrFull, "%d of %d session slots are in use, and others wait for the rest; wait too, or raise max_sessions", place.Taken, limit)
	}
	return fault.Errorf(ErrFull, "%d of %d session slots are in use; close a session (`horizon-browser allocations list` shows who has them), wait for one, or raise max_sessions", place.Taken, limit)
}
