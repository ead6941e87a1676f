package panel_test

import (
	"context"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
)

func TestACloseJoinsNoQueue(t *testing.T) {
	host, hub := newHost(t, panel.Options{})
	p, running := open(t, host, ada, phone), make(chan struct{})
	calls := []*panel.Call{p.Start(t.Context(), ada, panel.Action{Type: "wait_for_selector"}, func(ctx context.Context, _ *browser.Browser) error {
		close(running)
		<-ctx.Done()
		return ctx.Err()
	})}
	<-running
	for range 127 { // which fills the queue
		calls = append(calls, p.Start(t.Context(), ada, panel.Action{Type: "click"}, func(context.Context, *browser.Browser) error {
			t.Error("a queued call ran after the close")
			return nil
		}))
	}
	expired, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	p.StartClose(expired, ada, nil)
	if p.Info(ada).Open() {
		t.Fatal("a close whose time had run out was dropped")
	}
	for _, call := range calls {
		wantError(t, "a call before the close", call.Wait(), panel.ErrClosed)
	}
	if err := p.StartClose(t.Context(), ada, nil).Wait(); err != nil || len(hub.LiveSessions()) != 0 {
		t.Errorf("%d devices are left, %v", len(hub.LiveSessions()), err)
	}
}

func TestACloseTakesThePanelFromNobodyAtWork(t *testing.T) {
	host, _ := newHost(t, panel.Options{})
	p, nothing := open(t, host, ada, phone), func(context.Context, *browser.Browser) error { return nil }
	host.Leave(ada)
	wantError(t, "another agent's call", p.Start(t.Context(), bob, panel.Action{}, nothing).Wait(), nil)
	wantError(t, "a close under that agent's lease", p.StartClose(t.Context(), ada, nil).Wait(), panel.ErrOwned)
	host.Leave(bob)
	wantError(t, "the person's input", p.Start(t.Context(), panel.User, panel.Action{}, nothing).Wait(), nil)
	wantError(t, "a close just after it", p.StartClose(t.Context(), ada, nil).Wait(), panel.ErrUserActive)
	p.HandBack()
	_, err := p.RequestHandoff(ada, "Log in")
	wantError(t, "a handoff", err, nil)
	wantError(t, "a close that gives it up", p.StartClose(t.Context(), ada, nil).Wait(), nil)
}
