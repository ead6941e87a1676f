package panel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

var ada, bob = Caller{Actor: "ada"}, Caller{Actor: "bob"}

// onBarePanel runs test on a fake clock, with a panel whose calls touch no browser and whose lease is free.
func onBarePanel(t *testing.T, test func(*testing.T, *Panel)) {
	synctest.Test(t, func(t *testing.T) {
		h := &Host{logger: slog.New(slog.DiscardHandler)}
		p := newPanel(h, "p", ada, Request{})
		h.panels, p.lease, p.browser = []*Panel{p}, lease{}, &browser.Browser{Page: page.New(nil, page.Options{})}
		close(p.ready)
		test(t, p)
	})
}

// lasting starts a call that takes d, or until it is interrupted.
func lasting(ctx context.Context, p *Panel, c Caller, action string, d time.Duration) *Call {
	return p.Start(ctx, c, Action{Type: action}, func(ctx context.Context, _ *browser.Browser) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func expect(t *testing.T, p *Panel, c Caller, want error) {
	t.Helper()
	if err := lasting(t.Context(), p, c, "click", 0).Wait(); !errors.Is(err, want) {
		t.Errorf("a call by %q gave %v, want %v", c.Actor, err, want)
	}
}

func TestLeaseHoldsThroughACallAndTenSecondsMore(t *testing.T) {
	onBarePanel(t, func(t *testing.T, p *Panel) {
		lasting(t.Context(), p, ada, "click", time.Minute)
		time.Sleep(30 * time.Second)
		expect(t, p, bob, ErrOwned)
		time.Sleep(39 * time.Second)
		expect(t, p, bob, ErrOwned)
		time.Sleep(2 * time.Second)
		if info := p.Info(ada); *info.Owner != "ada" || info.OwnedByCaller {
			t.Errorf("after the lease lapsed: owner %q, owned %t", *info.Owner, info.OwnedByCaller)
		}
		expect(t, p, bob, nil)

		p.host.Leave(ada) // frees only her own
		expect(t, p, ada, ErrOwned)
		p.host.Leave(bob)
		expect(t, p, ada, nil)
	})
}

func TestCallsRunInOrderAndTheQueueIsBounded(t *testing.T) {
	onBarePanel(t, func(t *testing.T, p *Panel) {
		lasting(t.Context(), p, ada, "click", time.Second)
		abandoned, abandon := context.WithCancel(t.Context())
		var ran, want []int
		var last *Call
		for i := range maxQueuedCalls - 1 {
			ctx := abandoned
			if i%10 != 3 {
				ctx, want = t.Context(), append(want, i)
			}
			last = p.Start(ctx, ada, Action{}, func(context.Context, *browser.Browser) error {
				ran = append(ran, i)
				return nil
			})
		}
		expect(t, p, ada, ErrQueueFull)
		watch := p.StartWatch(abandoned, User, Action{}, func(context.Context, *browser.Browser) error { return nil })
		if err := watch.Wait(); !errors.Is(err, ErrQueueFull) {
			t.Errorf("a watch on a full queue: %v", err)
		}
		abandon()
		if err := last.Wait(); err != nil || !slices.Equal(ran, want) {
			t.Errorf("ran %v, %v", ran, err)
		}
	})
}

func TestAWatchDoesNotHoldUpTheQueue(t *testing.T) {
	onBarePanel(t, func(t *testing.T, p *Panel) {
		clicked := make(chan struct{})
		watch := p.StartWatch(t.Context(), ada, Action{}, func(context.Context, *browser.Browser) error {
			<-clicked
			return nil
		})
		expect(t, p, ada, nil)
		close(clicked)
		if err := watch.Wait(); err != nil {
			t.Error(err)
		}
	})
}

func TestAPersonGoesFirst(t *testing.T) {
	onBarePanel(t, func(t *testing.T, p *Panel) {
		wait, queued := lasting(t.Context(), p, ada, waitAction, time.Hour), lasting(t.Context(), p, ada, "click", 0)
		synctest.Wait()
		expect(t, p, User, nil)
		if got := fault.CodeOf(wait.Wait()) + " " + fault.CodeOf(queued.Wait()); got != "wait_superseded user_active" {
			t.Errorf("the agent's wait and queued click ended as %s", got)
		}
		var stages []string
		for _, r := range p.Audit(AuditQuery{ActionID: queued.ID()}).Entries {
			stages = append(stages, r.Status+":"+r.Code)
		}
		if fmt.Sprint(stages) != "[queued: rejected:user_active]" {
			t.Errorf("the audit has %v", stages)
		}
		time.Sleep(4 * time.Second)
		expect(t, p, ada, ErrUserActive)
		time.Sleep(time.Second)
		expect(t, p, ada, nil)
	})
}

func TestHandoff(t *testing.T) {
	onBarePanel(t, func(t *testing.T, p *Panel) {
		wait := lasting(t.Context(), p, ada, waitAction, time.Hour)
		synctest.Wait()
		id, err := p.RequestHandoff(ada, "Please log in")
		if again, _ := p.RequestHandoff(ada, "Hello?"); err != nil || again != id || p.Info(User).HandoffReason != "Please log in" {
			t.Fatalf("requests %q and %q, %v", id, again, err)
		}
		if code := fault.CodeOf(wait.Wait()); code != "wait_handoff_pending" {
			t.Errorf("the wait ended as %s", code)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := p.AwaitHandoff(ctx, ada, id); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("nobody came, and the wait gave %v", err)
		}
		expect(t, p, ada, ErrHandoffPending)
		expect(t, p, bob, ErrHandoffPending)
		if err := p.AwaitHandoff(t.Context(), ada, "handoff-other"); !errors.Is(err, ErrHandoffUnknown) {
			t.Errorf("another id gave %v", err)
		}

		expect(t, p, User, nil)
		time.AfterFunc(time.Second, p.HandBack)
		if err := p.AwaitHandoff(t.Context(), ada, id); err != nil {
			t.Error(err)
		}
		expect(t, p, ada, nil) // at once, though the person's last input was a second ago
	})
}
