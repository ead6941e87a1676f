package session_test

import (
	"context"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// A real driver queues DELETE behind a running script, so this passes only if
// the script's timeout ends before the release gives up.
func TestAReleaseOutlastsAScriptThatNeverAnswers(t *testing.T) {
	t.Parallel()
	hub := browsertest.Hub(t, "chromium", webdrivertest.Options{Token: canary})
	r := rigOn(t, hub, session.Options{Config: gridConfig(hub.URL, 1), TLS: hub.TLSConfig(), Stores: credentials.Stores{Session: token(canary)}})
	s := r.open(r.manager(session.Limits{}))
	script := make(chan error)
	go func() {
		script <- s.Do(t.Context(), func(ctx context.Context, driver *webdriver.Session) error {
			_, err := driver.ExecuteAsync(ctx, "")
			return err
		})
	}()
	r.eventually("the script", func() bool { return hub.Count("POST /session/*/execute/async") == 1 })
	time.Sleep(time.Second)
	r.wantErr(s.Release(t.Context()), nil)
	r.wantErr(<-script, webdriver.ErrOutcomeUnknown)
	r.wantNothingHeld()
}
