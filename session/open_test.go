package session_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestALifeTakesTwoRequestsBesideItsCommands(t *testing.T) {
	r := newRigWith(t, 1, webdrivertest.Options{Token: canary})
	s := r.open(r.manager(session.Limits{}))
	r.wantErr(s.Do(t.Context(), pay), nil)
	r.wantErr(s.Release(t.Context()), nil)
	r.wantErr(s.Release(t.Context()), nil)
	r.wantErr(s.Do(t.Context(), pay), session.ErrClosed)

	r.wantStates("validating allocating connecting ready releasing released_unverified")
	r.wantCount("", 3)
	r.wantNothingHeld()
	asked := r.hub.Sessions()[0].Requested
	if asked["pageLoadStrategy"] != "eager" || asked["unhandledPromptBehavior"] != "ignore" || asked["timeouts"] == nil {
		t.Errorf("capabilities = %v", asked)
	}
	if !strings.Contains(r.shown.String(), "state=ready") {
		t.Error("the log lacks the states")
	}
}

func TestNothingIsSentForABadRequest(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{})
	_, err := m.Open(t.Context(), session.Request{Target: "phon"})
	r.wantErr(err, remote.ErrTargetUnknown)
	_, err = m.Open(t.Context(), session.Request{Target: "phone", Orientation: "sideways"})
	r.wantErr(err, remote.ErrConfigInvalid)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = m.Open(cancelled, session.Request{Target: "phone"})
	r.wantErr(err, context.Canceled)
	r.wantErr(m.Close(t.Context()), nil)
	r.failToOpen(m, session.ErrClosed)

	r.options.Stores = credentials.Stores{}
	r.failToOpen(r.manager(session.Limits{}), credentials.ErrMissing)
	r.wantStates("validating failed")
	r.wantCount("", 0)
	r.wantNothingHeld()
}

func TestNoDeviceIsAskedForWithoutARecord(t *testing.T) {
	r := newRig(t, 1)
	blocker := filepath.Join(r.options.Root, "remote-allocations")
	if err := os.WriteFile(blocker, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	m := r.manager(session.Limits{})
	r.failToOpen(m, session.ErrPersistence)
	r.wantErr(session.CheckRoot(r.options.Root), session.ErrPersistence)
	r.wantCount("", 0)
	os.Remove(blocker)
	r.wantErr(session.CheckRoot(filepath.Join(r.options.Root, "not", "yet")), nil)
	if left, _ := os.ReadDir(r.options.Root); len(left) > 1 {
		t.Errorf("the check left %v beside the slots", left)
	}
	r.open(m)
}

func TestARefusalHoldsNothingAndKeepsTheProvidersWordsApart(t *testing.T) {
	const words = "account acme sent Bearer " + canary
	for _, test := range []struct {
		status int
		body   string
		want   error
	}{
		{401, words, session.ErrAuthentication},
		{403, words, session.ErrEntitlement},
		{429, words, session.ErrRateLimited},
		{404, "<html>" + words, session.ErrAllocationFailed},
		{503, words, session.ErrAllocationFailed},
		{500, `{"value":{"error":"session not created","message":"` + words + `"}}`, session.ErrAllocationFailed},
		{200, `{"status":13,"value":{"message":"` + words + `"}}`, session.ErrAllocationFailed},
	} {
		t.Run(http.StatusText(test.status), func(t *testing.T) {
			r := newRig(t, 1)
			m := r.manager(session.Limits{})
			r.hub.Inject(webdrivertest.Fault{Command: newSession, NotRun: true, Status: test.status, Body: test.body})
			err := r.openError(m, test.want)
			if strings.Contains(err.Error(), "acme") || !strings.Contains(session.ProviderNote(err), "acme") {
				t.Errorf("error %q, note %q", err, session.ProviderNote(err))
			}
			r.wantStates("validating allocating failed")
			r.wantNothingHeld()
			r.open(m)
		})
	}
}

func TestAnUnreachableHubHoldsNothing(t *testing.T) {
	r := newRigWith(t, 1, webdrivertest.Options{})
	r.options.TLS = nil // so the hub's certificate is not trusted
	r.failToOpen(r.manager(session.Limits{}), session.ErrTransport)
	r.wantNothingHeld()
}

func TestALostReplyIsNeverAskedForAgain(t *testing.T) {
	for name, fault := range map[string]webdrivertest.Fault{
		"dropped":  {Drop: true},
		"502":      {Status: 502},
		"504":      {Status: 504},
		"redirect": {Status: 303, Header: http.Header{"Location": {"/wd/hub/session/x"}}},
		"empty":    {Status: 200},
		"no id":    {Status: 200, Body: `{"value":{"sessionId":""}}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			m := r.manager(session.Limits{})
			fault.Command = newSession
			r.hub.Inject(fault)
			r.failToOpen(m, session.ErrAllocationUnknown)
			r.wantStates("validating allocating allocation_unknown")
			r.failToOpen(m, quota.ErrFull)
			r.wantErr(m.Close(t.Context()), session.ErrAllocationUnknown)

			next := r.manager(session.Limits{})
			if err := r.openError(next, quota.ErrFull); !strings.Contains(err.Error(), "unresolved") {
				t.Errorf("error = %v", err)
			}
			r.wantCount(newSession, 1)
			left := r.onlyUnreleased(next)
			if left.Status != session.StatusIdentityUnavailable || !left.Orphaned {
				t.Errorf("allocation = %+v", left)
			}
			r.wantErr(next.Forget(t.Context(), left.Reference), nil)
			r.open(next)
		})
	}
}

func TestADeviceThatArrivesLateIsReleased(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{Allocation: time.Second})
	hold, answer := gate(t)
	r.hub.Inject(webdrivertest.Fault{Command: newSession, Hold: hold})
	if err := r.openError(m, session.ErrAllocationUnknown); !errors.Is(err, session.ErrAllocationTimeout) {
		t.Errorf("error = %v, want a timeout too", err)
	}
	if !r.sawProgress(session.StateAllocating) {
		t.Error("no progress was reported")
	}
	answer()
	r.wantStates("validating allocating allocation_unknown releasing released_unverified")
	r.wantCount(newSession, 1)
	r.wantNothingHeld()
}

func TestALateRefusalFreesTheSlot(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{Allocation: time.Second})
	hold, answer := gate(t)
	r.hub.Inject(webdrivertest.Fault{Command: newSession, Hold: hold, NotRun: true, Status: 429})
	r.failToOpen(m, session.ErrAllocationUnknown)
	answer()
	r.wantStates("validating allocating allocation_unknown failed")
	r.wantNothingHeld()
}

func TestCloseWaitsForTheDeviceOfACancelledOpen(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{})
	hold, answer := gate(t)
	struck := r.hub.Inject(webdrivertest.Fault{Command: newSession, Hold: hold})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-struck; cancel() }()
	_, err := m.Open(ctx, r.request("phone"))
	if !errors.Is(r.checked(err, session.ErrAllocationUnknown), context.Canceled) {
		t.Errorf("error = %v, want the cancellation too", err)
	}
	time.AfterFunc(100*time.Millisecond, answer)
	r.wantErr(m.Close(ctx), nil)
	r.wantNothingHeld()
}

func TestCancellingAfterAllocationReleases(t *testing.T) {
	r := newRig(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := r.manager(session.Limits{}).Open(ctx, session.Request{Target: "phone", OnEvent: func(e session.Event) {
		if e.State == session.StateConnecting {
			cancel()
		}
	}})
	r.wantErr(err, context.Canceled)
	r.wantCount(deleteSession, 1)
	r.wantNothingHeld()
}

func TestAnUnprovedDeviceIsReleasedAndNeverReady(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{})
	_, err := m.Open(t.Context(), r.request("real"))
	r.wantErr(err, remote.ErrDeviceMismatch)
	r.wantStates("validating allocating connecting releasing released_unverified failed")
	r.wantNothingHeld()

	r.hub.Inject(webdrivertest.Fault{Command: deleteSession, NotRun: true, Drop: true, Times: -1})
	_, err = m.Open(t.Context(), r.request("real"))
	if !errors.Is(r.checked(err, session.ErrAllocationUnknown), remote.ErrDeviceMismatch) {
		t.Errorf("error = %v, want the mismatch too", err)
	}
	r.failToOpen(m, quota.ErrFull)
}

func TestWaitingForASlot(t *testing.T) {
	r := newRig(t, 1)
	first, other := r.open(r.manager(session.Limits{})), r.manager(session.Limits{})
	r.failToOpen(other, quota.ErrFull)
	request := r.request("phone")
	request.WaitForSlot = true

	brief, cancel := context.WithCancel(t.Context())
	go func() {
		for !r.sawProgress(session.StateValidating) && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	_, err := other.Open(brief, request)
	r.wantErr(err, context.Canceled)

	time.AfterFunc(100*time.Millisecond, func() { _ = r.show(first.Release(t.Context())) })
	_, err = other.Open(t.Context(), request)
	r.wantErr(err, nil)
	if peak := r.hub.PeakSessions(); peak != 1 {
		t.Errorf("%d sessions were live at once", peak)
	}
}
