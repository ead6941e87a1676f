// Package leasertest holds every [quota.SlotLeaser] to one contract.
package leasertest

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/quota"
)

// Run tests the leasers that open returns, which share their slots as separate
// processes would.
func Run(t *testing.T, open func(*testing.T) quota.Queue) {
	for name, test := range map[string]func(pool, quota.Queue, quota.Queue){
		"waiters are served in order":         inOrder,
		"a silent waiter is passed over":      silentWaiter,
		"the limit holds across leasers":      limitHolds,
		"acquire and release can be repeated": repeatable,
		"a lowered limit counts every lease":  loweredLimit,
		"pools are apart":                     poolsApart,
		"a cancelled call takes nothing":      cancelled,
		"contenders get exactly the limit":    contenders,
	} {
		t.Run(name, func(t *testing.T) { test(pool{t, t.Name()}, open(t), open(t)) })
	}
}

type pool struct {
	*testing.T
	name string
}

func (p pool) lease(holder string, limit int) quota.Lease {
	return quota.Lease{Pool: p.name, Holder: holder, Limit: limit, Expires: time.Now().Add(time.Hour)}
}

func (p pool) acquire(leaser quota.SlotLeaser, holder string, limit int, want error) {
	p.Helper()
	if err := leaser.Acquire(p.Context(), p.lease(holder, limit)); !errors.Is(err, want) {
		p.Fatalf("Acquire(%s, limit %d) = %v, want %v", holder, limit, err, want)
	}
}

func (p pool) release(leaser quota.SlotLeaser, holder string) {
	p.Helper()
	if err := leaser.Release(p.Context(), p.lease(holder, 0)); err != nil {
		p.Fatalf("Release(%s) = %v", holder, err)
	}
}

func (p pool) join(queue quota.Queue, holder string, taken int, ahead ...string) {
	p.Helper()
	place, err := queue.Join(p.Context(), p.lease(holder, 2))
	if err != nil || place.Taken != taken || !slices.Equal(place.Ahead, ahead) {
		p.Fatalf("Join(%s) = %+v, %v; want %d taken and %q ahead", holder, place, err, taken, ahead)
	}
}

func inOrder(p pool, a, b quota.Queue) {
	const first = "z-first/../ø *"
	p.acquire(a, "1", 2, nil)
	p.acquire(a, "2", 2, nil)
	p.join(a, "1", 0)
	p.join(b, first, 2)
	p.join(a, "second", 2, first)
	p.join(b, "leaves", 2, first, "second")
	p.join(b, "last", 2, first, "second", "leaves")
	p.release(b, "leaves")
	p.join(b, "last", 2, first, "second")

	p.release(a, "1")
	p.acquire(a, "newcomer", 2, quota.ErrFull)
	p.acquire(a, "second", 2, quota.ErrFull)
	p.release(a, "2")
	p.acquire(b, "last", 2, quota.ErrFull)
	p.acquire(a, "second", 2, nil) // one is left for the first
	p.acquire(b, "last", 2, quota.ErrFull)
	p.acquire(b, first, 2, nil)
	p.join(b, "last", 2)
}

func silentWaiter(p pool, a, b quota.Queue) {
	joined := time.Now()
	p.join(a, "silent", 0)
	for {
		place, err := b.Join(p.Context(), p.lease("patient", 1))
		if err != nil || time.Since(joined) > 10*quota.MaxSilence {
			p.Fatalf("Join = %+v, %v", place, err)
		} else if len(place.Ahead) == 0 {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if waited := time.Since(joined); waited < quota.MaxSilence-10*time.Millisecond {
		p.Errorf("passed over after %v", waited)
	}
	p.join(a, "silent", 0)
	p.join(b, "patient", 0, "silent")
}

func limitHolds(p pool, a, b quota.Queue) {
	p.acquire(a, "1", 2, nil)
	p.acquire(b, "2", 2, nil)
	p.acquire(a, "3", 2, quota.ErrFull)
	p.acquire(b, "3", 2, quota.ErrFull)
	p.release(a, "1")
	p.acquire(b, "3", 2, nil)
}

func repeatable(p pool, a, b quota.Queue) {
	p.acquire(a, "1", 1, nil)
	p.acquire(a, "1", 1, nil)
	p.release(a, "1")
	p.acquire(b, "2", 1, nil)
	p.release(a, "1")
	p.release(a, "never held")
	p.acquire(a, "3", 1, quota.ErrFull)
}

func loweredLimit(p pool, a, b quota.Queue) {
	for _, holder := range []string{"1", "2", "3"} {
		p.acquire(a, holder, 3, nil)
	}
	p.release(a, "1")
	p.release(a, "2")
	p.acquire(b, "4", 1, quota.ErrFull)
	p.release(a, "3")
	p.acquire(b, "4", 1, nil)
}

func poolsApart(p pool, a, b quota.Queue) {
	p.acquire(a, "1", 1, nil)
	pool{p.T, p.name + "/../other: *"}.acquire(b, "2", 1, nil)
}

func cancelled(p pool, a, b quota.Queue) {
	ctx, cancel := context.WithCancel(p.Context())
	cancel()
	if err := a.Acquire(ctx, p.lease("1", 1)); !errors.Is(err, context.Canceled) {
		p.Fatalf("Acquire = %v, want the context's error", err)
	}
	p.acquire(b, "2", 1, nil)
}

func contenders(p pool, a, b quota.Queue) {
	const limit = 5
	var granted atomic.Int32
	var group sync.WaitGroup
	for i := range 40 {
		group.Go(func() {
			err := quota.ErrContended
			for errors.Is(err, quota.ErrContended) {
				err = []quota.SlotLeaser{a, b}[i%2].Acquire(p.Context(), p.lease(strconv.Itoa(i), limit))
			}
			if err == nil {
				granted.Add(1)
			} else if !errors.Is(err, quota.ErrFull) {
				p.Error(err)
			}
		})
	}
	group.Wait()
	if granted.Load() != limit {
		p.Errorf("granted %d slots, want %d", granted.Load(), limit)
	}
}
