package script

import (
	"context"
	"time"
)

// A Deadline is when a command stops waiting for the page. Unlike a context's,
// it ends no request, so the command can still say what was in the way.
type Deadline struct{ at time.Time }

// Set allows limit from now, but leaves time before ctx's deadline to act and confirm.
func (d *Deadline) Set(ctx context.Context, limit time.Duration) {
	if end, ok := ctx.Deadline(); ok {
		left := time.Until(end)
		limit = min(limit, left-min(left/4, time.Second))
	}
	d.at = time.Now().Add(limit)
}

// Shorten brings the deadline forward.
func (d *Deadline) Shorten(by time.Duration) { d.at = d.at.Add(-by) }

// Left is negative once the deadline has passed.
func (d *Deadline) Left() time.Duration { return time.Until(d.at) }

// Passed reports whether the time is up.
func (d *Deadline) Passed() bool { return d.Left() <= 0 }

// Pause waits between two attempts, and reports whether there is time for another.
func (d *Deadline) Pause(ctx context.Context, pause time.Duration) bool {
	return !d.Passed() && sleep(ctx, min(pause, d.Left()))
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// AtLeast allows limit from now if less is left, until restore is called.
func (d *Deadline) AtLeast(ctx context.Context, limit time.Duration) (restore func()) {
	before := *d
	if d.Left() < limit {
		d.Set(ctx, limit)
	}
	return func() { *d = before }
}
