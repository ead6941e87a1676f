package session_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// impatient is the generic adapter for a provider with a short idle limit.
type impatient struct {
	remote.Adapter
	limit time.Duration
}

func (a impatient) IdleLimit(remote.Provider) time.Duration { return a.limit }

func (r *rig) awaitEnd(s *session.Session) {
	r.Helper()
	select {
	case <-s.Done():
	case <-time.After(30 * time.Second):
		r.Fatalf("the session is still %s", s.State())
	}
}

func TestKeepalivesAndWatchersLeaveASessionIdle(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		m, hub := managerOnVirtualTime(t, dir, impatient{remote.Generic(), 20 * time.Second}, script{})
		s, err := m.Open(t.Context(), session.Request{Target: "phone", Name: onlyLife})
		if err != nil {
			t.Fatal(err)
		}
		opened, idleLimit := time.Now(), m.Config().Providers["grid"].Limits.IdleRelease()
		time.Sleep(25 * time.Second)
		if keepalives := hub.device(onlyLife).reads; keepalives < 2 {
			t.Errorf("%d keepalives", keepalives)
		}
		for err == nil {
			time.Sleep(time.Second)
			err = s.Observe(t.Context(), look)
		}
		if lasted := time.Since(opened); !errors.Is(err, session.ErrExpired) || lasted < idleLimit || lasted > idleLimit+2*time.Second {
			t.Errorf("after %v: %v", lasted, err)
		}
		if err := errors.Join(s.Release(t.Context()), m.Close(t.Context())); err != nil || len(hub.liveReferences()) > 0 {
			t.Errorf("the device is not released: %v", err)
		}
	})
}

func TestKeepalivesBridgeTheProvidersIdleLimit(t *testing.T) {
	r := newRigWith(t, 1, webdrivertest.Options{PlainHTTP: true, IdleExpiry: 2 * time.Second})
	r.options.Adapters = []remote.Adapter{impatient{remote.Generic(), 200 * time.Millisecond}}
	s := r.open(r.manager(session.Limits{}))
	// On Android a keepalive must not be for the page, as that would dismiss its dialog.
	r.hub.Inject(webdrivertest.Fault{Command: "GET /session/*/window", NotRun: true, Status: 503, Times: 2})
	// A Do that sends nothing is a silence too.
	r.wantErr(s.Do(t.Context(), func(context.Context, *webdriver.Session) error {
		time.Sleep(2500 * time.Millisecond)
		return nil
	}), nil)
	r.wantCount(getURL, 0)
	r.wantErr(s.Do(t.Context(), look), nil)
}

func TestARunningCommandIsNotIdleness(t *testing.T) {
	r := newRig(t, 1)
	s := r.open(r.manager(session.Limits{Idle: time.Second}))
	r.hub.Inject(webdrivertest.Fault{Command: click, Delay: 1500 * time.Millisecond})
	r.wantErr(s.Do(t.Context(), pay), nil)
	r.wantErr(s.Err(), nil)
}

func TestTheDeadlineReleasesUnderABlockedCommand(t *testing.T) {
	for name, test := range map[string]struct {
		command func(context.Context, *webdriver.Session) error
		want    error
	}{"read": {look, session.ErrExpired}, "mutation": {pay, webdriver.ErrOutcomeUnknown}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 1)
			s := r.open(r.manager(session.Limits{Lifetime: 2 * time.Second}))
			hold, _ := gate(t)
			r.hub.Inject(webdrivertest.Fault{Hold: hold})
			if err := r.checked(s.Do(t.Context(), test.command), test.want); !errors.Is(err, session.ErrExpired) || errors.Is(err, context.Canceled) {
				t.Errorf("error = %v, want an expiry and no cancellation", err)
			}
			r.awaitEnd(s)
			if time.Now().Before(s.Deadline()) {
				t.Error("the session ended before its deadline")
			}
			r.wantNothingHeld()
		})
	}
}

func TestASessionThatTheProviderEndedIsNotReplaced(t *testing.T) {
	r := newRig(t, 1)
	s := r.open(r.manager(session.Limits{}))
	r.hub.Expire(r.hub.Sessions()[0].ID)
	if err := r.checked(s.Do(t.Context(), pay), session.ErrExpired); webdriver.DeliveryOf(err) != webdriver.Refused {
		t.Errorf("delivery = %v, want refused", webdriver.DeliveryOf(err))
	}
	r.awaitEnd(s)
	r.wantCount(newSession, 1)
	r.wantNothingHeld()
}

func TestALostClickIsNotRepeated(t *testing.T) {
	r := newRig(t, 1)
	s := r.open(r.manager(session.Limits{}))
	r.hub.Inject(webdrivertest.Fault{Command: click, Drop: true})
	r.wantErr(s.Do(t.Context(), pay), webdriver.ErrOutcomeUnknown)
	r.wantErr(s.Do(t.Context(), look), nil)
	r.wantCount(click, 1)
}

func TestCancellationDoesNotReachARelease(t *testing.T) {
	r := newRig(t, 2)
	m := r.manager(session.Limits{})
	first, second := r.open(m), r.open(m)
	r.hub.Inject(webdrivertest.Fault{Command: deleteSession, Delay: 100 * time.Millisecond, Times: -1})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.wantErr(first.Release(ctx), nil)
	r.wantErr(m.Close(ctx), nil)
	r.wantErr(second.Err(), session.ErrClosed)
	r.wantNothingHeld()
}

func TestWhatAReleaseProves(t *testing.T) {
	for name, test := range map[string]struct {
		fault   webdrivertest.Fault
		want    error
		deletes int
		status  session.Status
	}{
		"reply lost once":   {webdrivertest.Fault{Drop: true}, nil, 2, ""},
		"request lost once": {webdrivertest.Fault{Drop: true, NotRun: true}, nil, 2, ""},
		"outage":            {webdrivertest.Fault{Status: 503, NotRun: true, Times: -1}, session.ErrReleaseUnknown, 3, session.StatusProviderUnavailable},
		"a proxy's 404":     {webdrivertest.Fault{Status: 404, Body: "<html>", NotRun: true, Times: -1}, session.ErrReleaseFailed, 3, session.StatusUnsupportedResponse},
		"a portal's 200":    {webdrivertest.Fault{Status: 200, Body: "<html>", NotRun: true, Times: -1}, session.ErrReleaseUnknown, 3, session.StatusUnsupportedResponse},
		"rejected":          {webdrivertest.Fault{Status: 401, NotRun: true, Times: -1}, session.ErrReleaseFailed, 1, session.StatusAuthenticationRequired},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			m := r.manager(session.Limits{})
			s := r.open(m)
			test.fault.Command = deleteSession
			r.hub.Inject(test.fault)
			err := r.show(s.Release(t.Context()))
			r.wantCount(deleteSession, test.deletes)
			if !errors.Is(err, test.want) {
				t.Fatalf("error = %v, want %v", err, test.want)
			}
			if test.want != nil {
				if got := r.onlyUnreleased(m).Status; got != test.status || s.State() != session.StateReleaseUnknown {
					t.Errorf("status %s, state %s", got, s.State())
				}
				r.failToOpen(m, quota.ErrFull)
				r.hub.ClearFaults()
				_, err := m.Release(t.Context(), s.Reference())
				r.wantErr(err, nil)
				r.wantErr(s.Release(t.Context()), nil)
			}
			if s.State() != session.StateReleasedUnverified {
				t.Errorf("state = %s", s.State())
			}
			r.wantNothingHeld()
		})
	}
}

func TestAHangingReleaseIsBoundedAndTriedAgainLater(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{Release: 600 * time.Millisecond})
	m.ReattemptAfter(50 * time.Millisecond)
	s := r.open(m)
	hold, _ := gate(t)
	r.hub.Inject(webdrivertest.Fault{Command: deleteSession, NotRun: true, Hold: hold, Times: -1})
	r.wantErr(s.Release(t.Context()), session.ErrReleaseUnknown)
	r.hub.ClearFaults()
	r.wantStates("validating allocating connecting ready releasing release_unknown released_unverified")
	r.wantNothingHeld()
}
