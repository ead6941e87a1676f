package bidi_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/bidi"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func newSession(t *testing.T, hub *webdrivertest.Hub) *webdriver.Session {
	t.Helper()
	client, err := webdriver.NewRemote(hub.URL, webdriver.Options{TLS: hub.TLSConfig(), Auth: webdriver.BearerAuth("token")})
	if err != nil {
		t.Fatal(err)
	}
	session, err := client.NewSession(t.Context(), webdriver.Capabilities{"webSocketUrl": true})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestCommandsAndEventsThroughAnAuthenticatedHub(t *testing.T) {
	ctx := t.Context()
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{Token: "token"})
	events := make(chan bidi.Event, 10)
	conn, err := bidi.Dial(ctx, newSession(t, hub), bidi.Options{OnEvent: func(e bidi.Event) { events <- e }})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	subscription, err := conn.Subscribe(ctx, "log.entryAdded")
	if err != nil {
		t.Fatal(err)
	}
	var tree struct{ Contexts []struct{ Context string } }
	if err := conn.Do(ctx, "browsingContext.getTree", nil, &tree); err != nil {
		t.Fatal(err)
	}
	evaluate := func(ctx context.Context, expression string) error {
		target := map[string]string{"context": tree.Contexts[0].Context}
		return conn.Do(ctx, "script.evaluate", map[string]any{"expression": expression, "target": target, "awaitPromise": true}, nil)
	}

	short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if err := evaluate(short, "new Promise(() => {})"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a command that never ends: %v", err)
	}
	if refusal, ok := errors.AsType[*bidi.Error](conn.Do(ctx, "no.such", nil, nil)); !ok || refusal.Code() != "unknown_command" {
		t.Errorf("an unknown command: %v", refusal)
	}
	if err := conn.Unsubscribe(ctx, "made-up"); err == nil {
		t.Error("a made-up subscription was ended")
	}

	pending := make(chan error)
	go func() { pending <- evaluate(ctx, "console.log('hello'), new Promise(() => {})") }()
	if e := <-events; e.Method != "log.entryAdded" || !strings.Contains(string(e.Params), "hello") {
		t.Errorf("event %s %s", e.Method, e.Params)
	}
	if err := conn.Unsubscribe(ctx, subscription); err != nil {
		t.Error(err)
	}
	hub.Close()
	if err := <-pending; !errors.Is(err, bidi.ErrClosed) {
		t.Errorf("a command whose connection ended: %v", err)
	}
	<-conn.Done()
}

func TestCredentialAndSessionIDStayPrivate(t *testing.T) {
	var visits, credentials atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		credentials.Add(int32(len(r.Header["Authorization"])))
	}))
	defer other.Close()
	elsewhere := "ws" + strings.TrimPrefix(other.URL, "http") + "/session/private-id"
	dial := func(socket any, opts bidi.Options) {
		t.Helper()
		hub := webdrivertest.NewHub(webdrivertest.Options{Capabilities: map[string]any{"webSocketUrl": socket}})
		defer hub.Close()
		if _, err := bidi.Dial(t.Context(), newSession(t, hub), opts); !errors.Is(err, bidi.ErrUnavailable) || strings.Contains(err.Error(), "private-id") {
			t.Errorf("socket %v: %v", socket, err)
		}
	}
	dial(true, bidi.Options{})
	dial(elsewhere, bidi.Options{})
	if visits.Load() != 0 {
		t.Error("another origin was dialled")
	}
	dial(elsewhere, bidi.Options{AnyLoopbackPort: true})
	if visits.Load() != 1 || credentials.Load() != 0 {
		t.Errorf("%d visits with %d credentials", visits.Load(), credentials.Load())
	}
	other.Close()
	dial(elsewhere, bidi.Options{AnyLoopbackPort: true})
}
