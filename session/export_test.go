package session

import (
	"time"

	"github.com/horizon-browser/sdk/remote"
)

// Limits replace a provider's time limits, whose least values are too long for a test.
type Limits struct{ Allocation, Idle, Lifetime, Release time.Duration }

// Hurry shortens the manager's pauses, and each limit that is not zero.
func (m *Manager) Hurry(limits Limits) {
	m.timing.progress, m.timing.slotPoll, m.timing.retry, m.timing.lookup = 20*time.Millisecond, 20*time.Millisecond, time.Millisecond, 20*time.Millisecond
	for field, limit := range map[*func(remote.Limits) time.Duration]time.Duration{
		&m.timing.allocation: limits.Allocation, &m.timing.idle: limits.Idle, &m.timing.lifetime: limits.Lifetime,
	} {
		if limit != 0 {
			*field = func(remote.Limits) time.Duration { return limit }
		}
	}
	if limits.Release != 0 {
		m.timing.release, m.timing.lastTry = limits.Release, limits.Release
	}
}

// ReattemptAfter sets the first pause before an unproved release is tried again.
func (m *Manager) ReattemptAfter(d time.Duration) { m.timing.reattempt = d }
