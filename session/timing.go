package session

import (
	"context"
	"time"

	"github.com/horizon-browser/sdk/remote"
)

// timing holds every duration of the lifecycle, so that tests can shorten them.
type timing struct {
	allocation, idle, lifetime func(remote.Limits) time.Duration

	progress  time.Duration // between reports of a wait
	slotPoll  time.Duration // between tries for a slot
	slowQuota time.Duration // until a shared quota's silence is reported as a wait, or left without a reply
	retry     time.Duration // between tries of a DELETE, or for a provider's record
	release   time.Duration // for a release with all its tries
	lastTry   time.Duration // for the try that Close gives to what is unresolved, and others that must be brief
	lookup    time.Duration // until the second lookup of a lost session; it then doubles
	reattempt time.Duration // until an unproved release is tried again; it then doubles

	orphanGrace time.Duration // for an orphan's release, from its start, before Close cuts it short
	close       time.Duration // for all of Close
}

var defaultTiming = timing{
	allocation: remote.Limits.AllocationTimeout,
	idle:       remote.Limits.IdleRelease,
	lifetime:   remote.Limits.MaxSession,

	progress:  5 * time.Second,
	slotPoll:  250 * time.Millisecond,
	slowQuota: time.Second,
	retry:     time.Second,
	release:   30 * time.Second,
	lastTry:   5 * time.Second,
	lookup:    2 * time.Second,
	reattempt: 30 * time.Second,

	orphanGrace: 3 * time.Second,
	close:       34 * time.Second,
}

// Most drivers queue DELETE behind a running command, so the server must give
// up on any command well within the time for a release.
const serverTimeout = 20 * time.Second

// iosScriptTimeout is twice as long as package page lets a script wait there.
const iosScriptTimeout = 4 * time.Second

// pause waits for d, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
