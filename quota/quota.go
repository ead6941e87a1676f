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
