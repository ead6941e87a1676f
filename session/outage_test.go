package session_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/redisslots"
	"github.com/horizon-browser/sdk/session"
)

// beforeAcquire lets a test strike between the queue and the grant.
type beforeAcquire struct {
	*redisslots.Leaser
	strike func()
}

func (l beforeAcquire) Acquire(ctx context.Context, lease quota.Lease) error {
	l.strike()
	return l.Leaser.Acquire(ctx, lease)
}

func (r *rig) wantSlotHeld(m *session.Manager) string {
	r.Helper()
	left := r.onlyUnreleased(m)
	if left.Status != session.StatusSlotHeld {
		r.Fatalf("allocation = %+v", left)
	}
	return left.Reference
}

func TestALeaseThatRedisGrantedTooLateIsFreed(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, 1), testenv.NewRedisServer(t)
	other := r.machine(server)
	r.wantErr(r.open(other).Release(t.Context()), nil)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.options.Root, r.options.Leaser = t.TempDir(), beforeAcquire{r.redis(server), sync.OnceFunc(func() {
		server.Pause()
		time.AfterFunc(200*time.Millisecond, cancel)
	})}
	m := r.manager(session.Limits{Release: 500 * time.Millisecond})
	_, err := m.Open(ctx, r.request("phone"))
	r.wantErr(err, context.Canceled)
	r.wantSlotHeld(m)
	server.Resume()
	r.eventually("the retry in the background", func() bool { return len(r.records()) == 0 })
	r.open(other)
}

func TestASlotThatCouldNotBeFreedIsLeftToTheNextRunOrACommand(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, 1), testenv.NewRedisServer(t)
	other := r.machine(server)
	r.options.Root = t.TempDir()
	for name, free := range map[string]func(next *session.Manager, reference string){
		"the next run": func(next *session.Manager, _ string) { r.wantErr(r.open(next).Release(t.Context()), nil) },
		"release": func(next *session.Manager, _ string) {
			_, err := next.ReleaseOrphans(t.Context())
			r.wantErr(err, nil)
		},
		"reconcile": func(next *session.Manager, ref string) { r.wantReconciled(next, ref, session.StatusReleased) },
		"forget":    func(next *session.Manager, ref string) { r.wantErr(next.Forget(t.Context(), ref), nil) },
	} {
		t.Log(name)
		cutOff := r.redis(server)
		r.options.Leaser = cutOff
		m := r.manager(session.Limits{})
		s := r.open(m)
		cutOff.Close()
		r.wantErr(s.Release(t.Context()), nil)
		r.wantErr(m.Close(t.Context()), nil)
		r.failToOpen(other, quota.ErrFull)

		reference := r.wantSlotHeld(m)
		for _, r.options.Leaser = range []quota.SlotLeaser{cutOff, nil} {
			_, err := r.manager(session.Limits{}).Release(t.Context(), reference)
			r.wantErr(err, quota.ErrUnavailable)
		}
		r.options.Leaser = r.redis(server)
		next, deletes := r.manager(session.Limits{}), r.hub.Count(deleteSession)
		free(next, reference)
		r.wantErr(next.Close(t.Context()), nil)
		r.wantNothingHeld()
		if name != "the next run" {
			r.wantCount(deleteSession, deletes)
		}
		r.wantErr(r.open(other).Release(t.Context()), nil)
	}

	// A machine that has gone took its record with it.
	reference := r.orphan()
	leases, err := other.OtherLeases(t.Context())
	if err != nil || len(leases) != 1 || leases[0].Reference != reference || leases[0].Provider != "grid" {
		t.Fatalf("OtherLeases = %+v, %v", leases, err)
	}
	r.wantErr(other.Forget(t.Context(), reference), nil)
	r.wantErr(other.Forget(t.Context(), reference), session.ErrNoSuchAllocation)
	r.open(other)
	if leases, err := other.OtherLeases(t.Context()); len(leases) > 0 || err != nil {
		t.Errorf("OtherLeases = %+v, %v", leases, err)
	}
}

func TestHoldersAndWaitersOutliveARestartOfRedis(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, 2), testenv.NewRedisServer(t)
	first := r.machine(server)
	first.ReattemptAfter(time.Hour)
	r.orphanWithoutID() // on the same machine, which answers for its lease too
	holder := r.open(first)
	waiters := []*waiter{r.wait(r.machine(server)), r.wait(r.machine(server)), r.wait(r.machine(server))}
	server.Kill()
	r.eventually("word of the outage", func() bool { return errors.Is(waiters[0].last.Load().Err, quota.ErrUnavailable) })
	late := r.wait(r.machine(server))
	server.Start()
	r.failToOpen(r.machine(server), quota.ErrFull)
	r.eventually("the late one's place", func() bool { return late.last.Load().Place == 4 })
	r.wantErr(holder.Release(t.Context()), nil)
	r.wantServedInOrder(append(waiters, late)...)
	if peak := r.hub.PeakSessions(); peak != 2 {
		t.Errorf("%d sessions were live at once", peak)
	}
}

func TestAWaiterNamesAnOutageAndDoesNotWaitForAWrongPassword(t *testing.T) {
	r, server := newRig(t, 1), testenv.NewRedisServer(t, "--requirepass", "another")
	m := r.machine(server)
	server.Pause()
	brief, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := m.Open(brief, session.Request{Target: "phone", WaitForSlot: true, OnEvent: func(e session.Event) {
		if e.WaitsForSlot() {
			stop()
		}
	}})
	if !strings.Contains(r.checked(err, quota.ErrUnavailable).Error(), notAnswered) {
		t.Errorf("error = %v", err)
	}
	server.Resume()

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, err = m.Open(ctx, session.Request{Target: "phone", WaitForSlot: true})
	if r.wantErr(err, quota.ErrUnavailable); ctx.Err() != nil {
		t.Errorf("it waited: %v", err)
	}

	server.Kill()
	w := r.wait(m)
	w.cancel()
	if <-w.done; !errors.Is(r.checked(w.err, quota.ErrUnavailable), context.Canceled) {
		t.Errorf("error = %v, want the cancellation too", w.err)
	}
	r.wantNothingHeld()
}
