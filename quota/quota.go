// Package quota keeps the processes that share a provider account within its
// number of parallel sessions.
//
//	slots := quota.NewFiles(dir)
//	lease := quota.Lease{Pool: "grid", Holder: "job-1", Limit: 2, Expires: time.Now().Add(time.Hour)}
//	if err := slots.Acquire(ctx, lease); err != nil {
//		return err // quota.ErrFull when both slots are taken
//	}
//	defer slots.Release(ctx, lease)
//
// A session manager does this for every device, with [Files] unless it is given
// another [SlotLeaser]. Package redisslots has one for a fleet of machines.
//
// A leaser needs only the two methods of [SlotLeaser]. It may also be a [Queue],
// a [Restorer] or a [Lister].
package quota

import (
	"context"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

var (
	// ErrFull means that every slot of the pool is taken.
	ErrFull error = fault.Code("session_limit_reached")
	// ErrContended means that another process was counting the slots. Asking
	// again is safe.
	ErrContended error = fault.Code("quota_contended")
	// ErrUnavailable means that the slots could not be counted, so none is granted.
	// A session that waits for a slot tries again, unless the error is also
	// remote.ErrConfigInvalid, as it is for a wrong password.
	ErrUnavailable error = fault.Code("quota_unavailable")
)

// A Lease is a claim on one slot. Pool and Holder identify it. It is a plain
// value, so that one process can release what another left behind.
type Lease struct {
	// Pool names the slots that count together, such as those of one account.
	Pool string
	// Holder is unique within the pool.
	Holder string
	// Limit is the size of the pool as the holder knows it. Leases granted under
	// a larger limit count against it too.
	Limit int
	// Expires is when a leaser that cannot see its holders die drops the lease.
	Expires time.Time
}

// A SlotLeaser grants slots. Its methods are safe for concurrent use.
type SlotLeaser interface {
	// Acquire takes a slot, or fails with [ErrFull], [ErrContended] or
	// [ErrUnavailable]; it does not wait for one. For a lease that is held
	// already, it succeeds and changes only the expiry.
	Acquire(ctx context.Context, lease Lease) error
	// Release frees the lease's slot. A lease that is not held is no error.
	Release(ctx context.Context, lease Lease) error
}

// A Queue is a [SlotLeaser] that serves waiters first come, first served. Its
// Acquire grants a slot only if enough are left for every waiter ahead of the
// holder; one that has not joined is behind them all. A grant or a Release ends
// the holder's place.
type Queue interface {
	SlotLeaser
	// Join puts the holder at the end of its pool's queue, unless it is in the
	// queue already, and returns its place. A waiter calls Join about once a
	// second or more often; one that has been silent for [MaxSilence] is passed
	// over until it calls again.
	Join(ctx context.Context, lease Lease) (Place, error)
}

// MaxSilence is how long a waiter that has died or hangs can hold up a [Queue].
const MaxSilence = 3 * time.Second

// A Place is where a waiter stands. Acquire would succeed if Taken and Ahead
// together are below the limit. A holder that has its slot gets the zero value.
type Place struct {
	// Taken is the number of slots that are leased.
	Taken int
	// Ahead lists the holders that wait in front, the first one first.
	Ahead []string
}

// A Restorer is a [SlotLeaser] whose store can lose its leases, as in a restart.
// It then grants nothing for a few seconds, in which the holders put theirs back.
type Restorer interface {
	SlotLeaser
	// Restore makes sure that each lease is held at least until it expires,
	// whatever the limit, unless it was released a moment ago. A holder calls it
	// every [RestoreInterval] with all that it has.
	Restore(ctx context.Context, leases []Lease) error
}

// RestoreInterval is the longest that a holder may wait between calls of [Restorer.Restore].
const RestoreInterval = time.Second

// A Lister is a [SlotLeaser] that can name its holders.
type Lister interface {
	SlotLeaser
	// Leases returns those of the pool that have not expired, without their Limit.
	Leases(ctx context.Context, pool string) ([]Lease, error)
}
