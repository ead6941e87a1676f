package session

import (
	"context"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// maxSleep bounds the watchdog's sleep. Timers stand still while a laptop is
// suspended, and the provider's meter does not.
const maxSleep = 15 * time.Second

// start hands the session to its watchdog, which alone releases it.
func (s *Session) start() {
	l := s.lifecycle
	s.noteUse(0)
	l.mu.Lock()
	l.session = s
	l.mu.Unlock()
	l.m.work.Go(s.watch)
	if limiter, ok := l.account.adapter.(remote.IdleLimiter); ok {
		if limit := limiter.IdleLimit(l.account.provider); limit > 0 {
			l.m.work.Go(func() { s.keepAlive(limit / 2) })
		}
	}
}

func (s *Session) watch() {
	l := s.lifecycle
	limits := l.account.provider.Limits
	idleLimit := l.m.timing.idle(limits)
	for s.Err() == nil {
		lifeLeft, idleLeft := time.Until(s.deadline), idleLimit-s.idleFor()
		if lifeLeft <= 0 {
			s.end(fault.Errorf(ErrExpired, "the session reached its limit of %s and was ended; open a new one, or raise max_session_seconds", l.m.timing.lifetime(limits)))
		} else if idleLeft <= 0 {
			s.end(fault.Errorf(ErrExpired, "the session was idle for %s and was ended; open a new one, or raise idle_release_seconds", idleLimit))
		}
		select {
		case <-s.alive.Done():
		case <-l.m.closing.Done():
			s.end(errManagerClosed)
		case <-time.After(min(lifeLeft, idleLeft, maxSleep)):
		}
	}
	why := s.Err()
	if why == errReleased { //nolint:errorlint // this very error, which is no failure
		why = nil
	}
	s.releaseErr = l.releaseAfterUse(why)
	s.share.close()
	l.mu.Lock()
	l.session = nil
	l.mu.Unlock()
	close(s.done)
}

// IdleDeadline returns when the session is released unless [Session.Do] is called first.
func (s *Session) IdleDeadline() time.Time {
	l := s.lifecycle
	return time.Now().Add(l.m.timing.idle(l.account.provider.Limits) - s.idleFor())
}

func (s *Session) idleFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users > 0 {
		return 0
	}
	return time.Since(s.lastUse)
}

// keepAlive breaks every silence that is as long as interval, so that the
// provider's idle limit does not come before ours.
func (s *Session) keepAlive(interval time.Duration) {
	for wait := interval - s.silentFor(); pause(s.alive, wait); wait = interval - s.silentFor() {
		if s.silentFor() < interval {
			continue
		}
		s.noteSent()
		ctx, cancel := context.WithTimeout(s.alive, max(interval, serverTimeout))
		err := s.Observe(ctx, func(ctx context.Context, driver *webdriver.Session) error {
			ask := driver.URL
			if strings.EqualFold(driver.Capabilities().Text("platformName"), "Android") {
				ask = driver.Window // There, any command for the page would dismiss an open dialog.
			}
			_, err := ask(ctx)
			return err
		})
		cancel()
		if err != nil && statusAfter(err) == StatusProviderUnavailable {
			// The hub may not have heard it, and half of its idle limit is used up.
			s.mu.Lock()
			s.lastSent = time.Now().Add(-interval * 3 / 4)
			s.mu.Unlock()
		}
	}
}

func (s *Session) silentFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.lastSent)
}
