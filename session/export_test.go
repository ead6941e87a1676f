package session

import (
	"context"
	"net/http"
	"time"

	"github.com/horizon-browser/sdk/remote"
)

// Limits replace a provider's time limits, whose least values are too long for a test.
type Limits struct{ Allocation, Idle, Lifetime, Release time.Duration }

// Hurry shortens the manager's pauses, and each limit that is not zero.
func (m *Manager) Hurry(limits Limits) {
	m.timing.progress, m.timing.slotPoll, m.timing.retry, m.timing.lookup = 20*time.Millisecond, 20*time.Millisecond, time.Millisecond, 20*time.Millisecond
	m.timing.orphanGrace = 500 * time.Millisecond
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

// Compress makes every time limit so short that waiters need few polls to sit it out.
func (m *Manager) Compress(limits Limits) {
	m.Hurry(limits)
	m.timing.progress, m.timing.slotPoll = time.Second, 200*time.Millisecond
	m.timing.retry, m.timing.lookup, m.timing.reattempt = 30*time.Millisecond, 70*time.Millisecond, 500*time.Millisecond
	m.timing.close = 2 * limits.Release
}

// DropLocks does to the manager's files what the death of its process would.
func (m *Manager) DropLocks() {
	for _, l := range m.lifecycles() {
		l.saving.Lock()
		_ = l.lock.Close()
		l.saving.Unlock()
	}
	if m.files != nil {
		_ = m.files.Close()
	}
}

// UseTransport sends the provider's commands to hub in place of the network.
func (m *Manager) UseTransport(provider string, hub http.RoundTripper) error {
	account, err := m.account(context.Background(), m.settings.Load(), provider)
	if err == nil {
		account.client.HTTPClient().Transport = hub
	}
	return err
}
