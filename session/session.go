package session

import (
	"context"
	"errors"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/webdriver"
)

var (
	errReleased      = fault.Errorf(ErrClosed, "the session was released; open a new one")
	errProviderEnded = fault.Errorf(ErrExpired, "the provider ended the session; open a new one, which starts with a fresh browser")
)

type gatewayHandle = gateway.Handle

// A Session is a browser on a device that this process holds. A watchdog
// releases it when it has been idle too long or reaches its deadline, whatever
// command is running. It is safe for concurrent use.
type Session struct {
	gatewayHandle // for package page

	lifecycle *lifecycle
	driver    *webdriver.Session
	identity  remote.Identity
	deadline  time.Time
	share     *tunnelShare

	// alive ends, with the reason as its cause, when the release must begin.
	alive context.Context
	end   context.CancelCauseFunc
	// done is closed when it has finished, with releaseErr.
	done       chan struct{}
	releaseErr error

	mu       sync.Mutex
	users    int       // calls of Do that are running
	lastUse  time.Time // when the last one returned
	lastSent time.Time // when the hub last heard of the session
}

func newSession(l *lifecycle, driver *webdriver.Session) *Session {
	s := &Session{lifecycle: l, driver: driver, deadline: l.snapshot().Deadline, done: make(chan struct{}), lastSent: time.Now()}
	s.alive, s.end = context.WithCancelCause(context.Background())
	return s
}

// Reference names the session in events, logs and [Manager.Allocations], and is
// part of its name at the provider. Unlike the WebDriver id it is safe to show.
func (s *Session) Reference() string { return s.lifecycle.reference }

// String returns the reference, so that printing a session leaks nothing.
func (s *Session) String() string { return "session " + s.Reference() }

// GoString is [Session.String], so that %#v reads none of the watchdog's state.
func (s *Session) GoString() string { return s.String() }

// State returns the session's present state.
func (s *Session) State() State { return s.lifecycle.currentState() }

// Identity returns the device that the session got.
func (s *Session) Identity() remote.Identity { return s.identity }

// Deadline returns when the session is released even if it is in use.
func (s *Session) Deadline() time.Time { return s.deadline }

// Done returns a channel that is closed when the session has ended and the
// release has an outcome.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err returns nil while the session can be used, and then [ErrClosed] or [ErrExpired].
// If its tunnel died, the latter is also [ErrTunnelFailed].
func (s *Session) Err() error { return context.Cause(s.alive) }

// Do runs commands on a user's behalf, which keeps the session from being idle.
// Their context ends when the session does. Nothing is ever sent again, and an
// expired session is never replaced. Use [Session.Release], not driver.Delete.
func (s *Session) Do(ctx context.Context, commands func(ctx context.Context, driver *webdriver.Session) error) error {
	s.noteUse(+1)
	defer s.noteUse(-1)
	return s.Observe(ctx, commands)
}

func (s *Session) noteUse(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users += change
	s.lastUse = time.Now()
}

// Observe is [Session.Do] for a live view or another watcher: the session stays idle.
func (s *Session) Observe(ctx context.Context, commands func(ctx context.Context, driver *webdriver.Session) error) error {
	if ended := s.Err(); ended != nil {
		return withDelivery(ended, webdriver.NotSent)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	err := commands(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: s.noteSent}), s.driver)
	if err == nil {
		return nil
	}
	if s.Err() == nil && s.endedByProvider(ctx, err) {
		s.end(errProviderEnded)
	}
	switch ended := s.Err(); {
	case ended == nil:
		return err
	case errors.Is(err, webdriver.ErrOutcomeUnknown):
		// That it may have run matters most.
		return fault.Errorf(webdriver.ErrOutcomeUnknown, "the last command may have run: %w", ended)
	default:
		return withNote(withDelivery(ended, webdriver.DeliveryOf(err)), err)
	}
}

// withDelivery lets [webdriver.DeliveryOf] tell how far a command got when the
// session ended. The command's own error would match context.Canceled, and so
// pass for the caller's cancellation.
func withDelivery(ended error, delivery webdriver.Delivery) error {
	return &alsoError{ended, &webdriver.Error{Delivery: delivery, Reason: "invalid session id"}}
}

func (s *Session) noteSent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastSent = time.Now()
}

// endedByProvider asks the provider's record about a vague failure, since some
// hubs do not say "invalid session id" of a session that they have ended.
func (s *Session) endedByProvider(ctx context.Context, err error) bool {
	failure, ok := errors.AsType[*webdriver.Error](err)
	vague := ok && failure.Status != 0 && (failure.Reason == "" || errors.Is(failure, webdriver.ErrUnknown))
	return isGone(err) || vague && s.lifecycle.recordEnded(ctx, 1)
}

// Release ends the session and frees its slot. It waits for the outcome, at
// most 30 seconds, even if ctx has ended. Later calls send nothing.
//
// After [ErrReleaseUnknown] the slot stays counted, and the manager goes on trying.
func (s *Session) Release(context.Context) error {
	s.end(errReleased)
	<-s.done
	if s.lifecycle.isResolved() {
		return nil
	}
	return s.releaseErr
}

// Mark shows the result on the provider's dashboard, before or after the
// release. It returns [remote.ErrNoAPI] if the provider has no place for one.
func (s *Session) Mark(ctx context.Context, passed bool, reason string) error {
	account := s.lifecycle.account
	marker, ok := account.adapter.(remote.Marker)
	if !ok {
		return fault.Errorf(remote.ErrNoAPI, "this provider has no dashboard to mark a result on")
	}
	return marker.Mark(ctx, account.api, s.lifecycle.snapshot().atProvider(), passed, reason)
}

// Artifacts links to what the provider recorded; a video is complete only after
// the release. It returns [remote.ErrNoAPI] if the provider records nothing.
func (s *Session) Artifacts(ctx context.Context) ([]remote.Artifact, error) {
	account := s.lifecycle.account
	lister, ok := account.adapter.(remote.ArtifactLister)
	if !ok {
		return nil, fault.Errorf(remote.ErrNoAPI, "this provider keeps no recordings")
	}
	return lister.Artifacts(ctx, account.api, s.lifecycle.snapshot().atProvider())
}
