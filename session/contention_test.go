package session_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/redisslots"
	"github.com/horizon-browser/sdk/session"
)

// machine returns a manager with a root and a Redis client of its own.
func (r *rig) machine(server *testenv.RedisServer) *session.Manager {
	r.options.Root, r.options.Leaser = r.TempDir(), r.redis(server)
	return r.manager(session.Limits{})
}

func (r *rig) redis(server *testenv.RedisServer) *redisslots.Leaser {
	leaser, err := redisslots.Open("redis://" + server.Address)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { leaser.Close() })
	return leaser
}

const notAnswered = "has not answered yet"

// A waiter is an Open that waits for a slot.
type waiter struct {
	cancel context.CancelFunc
	last   atomic.Pointer[session.Event] // of its wait
	done   chan struct{}
	s      *session.Session
	err    error
}

// wait returns once the Open has said that it waits.
func (r *rig) wait(m *session.Manager) *waiter {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	w := &waiter{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		w.s, w.err = m.Open(ctx, session.Request{Target: "phone", WaitForSlot: true, OnEvent: func(e session.Event) {
			if e.WaitsForSlot() && !errors.Is(e.Err, quota.ErrContended) && !strings.Contains(e.Message, notAnswered) {
				w.last.Store(&e)
			}
		}})
	}()
	r.eventually("a wait", func() bool { return w.last.Load() != nil })
	return w
}

// wantServedInOrder releases each waiter's session, and fails if another gets the only slot first.
func (r *rig) wantServedInOrder(waiters ...*waiter) {
	r.Helper()
	for i, w := range waiters {
		r.eventually(fmt.Sprint("the session of waiter ", i), func() bool {
			for j, later := range waiters[i:] {
				select {
				case <-later.done:
					if r.wantErr(later.err, nil); j > 0 {
						r.Fatalf("waiter %d overtook waiter %d", i+j, i)
					}
					return true
				default:
				}
			}
			return false
		})
		r.wantErr(w.s.Release(r.Context()), nil)
	}
}

func onBothStores(t *testing.T, slots int, test func(r *rig, process func() *session.Manager)) {
	t.Parallel()
	t.Run("files", func(t *testing.T) {
		r := newRig(t, slots)
		test(r, func() *session.Manager { return r.manager(session.Limits{}) })
	})
	t.Run("redis", func(t *testing.T) {
		r, server := newRig(t, slots), testenv.NewRedisServer(t)
		test(r, func() *session.Manager { return r.machine(server) })
	})
}

func TestBusyProcessesDoNotStarveAWaiter(t *testing.T) {
	onBothStores(t, 2, func(r *rig, process func() *session.Manager) {
		busy := []*session.Manager{process(), process()}
		first := []*session.Session{r.open(busy[0]), r.open(busy[1])}
		third := r.wait(process())
		var loops sync.WaitGroup
		for i, m := range busy {
			loops.Go(func() {
				s, err := first[i], error(nil)
				for n := 0; n < 40 && err == nil; n++ {
					if err = s.Release(r.Context()); err == nil {
						s, err = m.Open(r.Context(), session.Request{Target: "phone", WaitForSlot: true})
					}
				}
				if err != nil {
					r.Error(err)
				}
			})
			if i == 0 { // the slot that comes free is the waiter's, however soon its owner asks again
				<-third.done
				r.wantErr(third.err, nil)
				r.wantCount(newSession, 3)
				r.wantErr(third.s.Release(r.Context()), nil)
			}
		}
		loops.Wait()
		if peak := r.hub.PeakSessions(); peak != 2 {
			r.Errorf("%d sessions were live at once", peak)
		}
	})
}

func TestWaitersAreServedInOrderAndKnowTheirPlace(t *testing.T) {
	onBothStores(t, 1, func(r *rig, process func() *session.Manager) {
		a, b := process(), process()
		holder := r.open(a)
		var waiters []*waiter
		for i, m := range []*session.Manager{b, a, b, b, a, a} {
			waiters = append(waiters, r.wait(m))
			if e := waiters[i].last.Load(); e.Place != i+1 {
				r.Errorf("waiter %d was told %+v", i+1, e)
			}
		}
		waiters[0].cancel()
		<-waiters[0].done
		r.wantErr(waiters[0].err, quota.ErrFull)
		r.eventually("the last to move up", func() bool { return waiters[5].last.Load().Place == 5 })
		r.wantErr(holder.Release(r.Context()), nil)
		if _, err := a.Open(r.Context(), r.request("phone")); err == nil {
			r.Fatal("an Open that does not wait took the waiters' slot")
		}
		r.wantServedInOrder(waiters[1:]...)
	})
}

// The system has freed the orphan's slot file, so only its record keeps the waiters out.
func TestOrderHoldsWhileAnOrphanTakesASlot(t *testing.T) {
	r := newRig(t, 2)
	r.orphanWithoutID()
	holder := r.open(r.manager(session.Limits{}))
	var waiters []*waiter
	for range 6 {
		waiters = append(waiters, r.wait(r.manager(session.Limits{})))
	}
	r.wantErr(holder.Release(t.Context()), nil)
	r.wantServedInOrder(waiters...)
}
