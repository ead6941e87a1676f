package session_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const (
	canary = "canary-7f3a/+key"

	newSession    = "POST /session"
	deleteSession = "DELETE /session/*"
	getURL        = "GET /session/*/url"
	click         = "POST /session/*/element/*/click"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(childVariable); role != "" {
		os.Exit(runChild(role))
	}
	goleak.VerifyTestMain(m)
}

// token is a store that has one value for every key.
type token string

func (t token) Get(context.Context, credentials.Key) (credentials.Secret, error) {
	return credentials.NewSecret(string(t)), nil
}

func gridConfig(endpoint string, slots int) remote.Config {
	return remote.Config{
		Providers: map[string]remote.Provider{"grid": {
			Endpoint:           endpoint,
			Authentication:     remote.Authentication{Kind: remote.AuthBearer, TokenRef: "key"},
			CredentialBindings: map[string]credentials.Binding{"key": {Store: credentials.StoreSession}},
			Limits:             remote.Limits{MaxSessions: slots},
		}},
		Targets: map[string]remote.Target{
			"phone": {Provider: "grid", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: remote.DeviceAny}},
			"real":  {Provider: "grid", BrowserName: "chrome", PlatformName: "Android"},
		},
	}
}

// transcript collects what a user could see, from several goroutines.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// A rig is a hub and a root that several managers can share. When its test ends
// it checks that nothing shown holds the credential or a session id.
type rig struct {
	testing.TB
	hub     *webdrivertest.Hub
	options session.Options
	shown   transcript

	mu     sync.Mutex
	events []session.Event
}

func newRig(t testing.TB, slots int) *rig {
	return newRigWith(t, slots, webdrivertest.Options{Token: canary, PlainHTTP: true})
}

func newRigWith(t testing.TB, slots int, options webdrivertest.Options) *rig {
	hub := webdrivertest.NewHub(options)
	t.Cleanup(hub.Close)
	hub.Handle(click, func(webdrivertest.Request) webdrivertest.Response { return webdrivertest.Value(nil) })
	return rigOn(t, hub, session.Options{Config: gridConfig(hub.URL, slots), TLS: hub.TLSConfig(), Stores: credentials.Stores{Session: token(canary)}})
}

func rigOn(t testing.TB, hub *webdrivertest.Hub, options session.Options) *rig {
	r := &rig{TB: t, hub: hub, options: options}
	r.options.Root = t.TempDir()
	r.options.Logger = slog.New(slog.NewTextHandler(&r.shown, &slog.HandlerOptions{Level: slog.LevelDebug}))
	t.Cleanup(func() {
		shown := r.shown.String()
		if strings.Contains(shown, "canary") {
			t.Errorf("the credential was shown:\n%s", shown)
		}
		for _, s := range hub.Sessions() {
			if strings.Contains(shown, s.ID) {
				t.Errorf("session id %s was shown", s.ID)
			}
		}
	})
	return r
}

func (r *rig) manager(limits session.Limits) *session.Manager {
	r.Helper()
	m, err := session.NewManager(r.options)
	if err != nil {
		r.Fatal(err)
	}
	m.Hurry(limits)
	r.Cleanup(func() { _ = r.show(closeNow(m)) })
	return m
}

// closeNow closes m without waiting long for a reply that a test holds back.
func closeNow(m *session.Manager) error {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	return m.Close(ctx)
}

func (r *rig) show(err error) error {
	if err != nil {
		fmt.Fprintf(&r.shown, "%v %+v %#v %s\n", err, err, err, session.ProviderNote(err))
	}
	return err
}

func (r *rig) request(target string) session.Request {
	return session.Request{Target: target, OnEvent: func(e session.Event) {
		fmt.Fprintf(&r.shown, "%+v\n", e)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}}
}

func (r *rig) open(m *session.Manager) *session.Session {
	r.Helper()
	s, err := m.Open(r.Context(), r.request("phone"))
	if err != nil {
		r.Fatal(err)
	}
	fmt.Fprintf(&r.shown, "%v %+v %#v\n", s, s, s)
	return s
}

func (r *rig) failToOpen(m *session.Manager, want error) {
	r.Helper()
	_ = r.openError(m, want)
}

func (r *rig) openError(m *session.Manager, want error) error {
	r.Helper()
	_, err := m.Open(r.Context(), r.request("phone"))
	return r.checked(err, want)
}

// wantErr checks that err matches want and, if want has a code, that it is err's.
func (r *rig) wantErr(err, want error) {
	r.Helper()
	_ = r.checked(err, want)
}

// checked returns err after wantErr's check.
func (r *rig) checked(err, want error) error {
	r.Helper()
	if !errors.Is(r.show(err), want) || fault.CodeOf(want) != "" && fault.CodeOf(err) != fault.CodeOf(want) {
		r.Fatalf("error = %v (%s), want %v", err, fault.CodeOf(err), want)
	}
	return err
}

// states returns the transitions so far, as one line.
func (r *rig) states() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var states []string
	for _, e := range r.events {
		if !e.Progress {
			states = append(states, string(e.State))
		}
	}
	return strings.Join(states, " ")
}

func (r *rig) wantStates(want string) {
	r.Helper()
	r.eventually("the states "+want, func() bool { return r.states() == want })
}

func (r *rig) sawProgress(state session.State) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.events, func(e session.Event) bool { return e.Progress && e.State == state })
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(giveUp) {
			r.Fatalf("waited in vain for %s; the states were: %.500s", what, r.states())
		}
	}
}

func (r *rig) wantCount(command string, want int) {
	r.Helper()
	if got := r.hub.Count(command); got != want {
		r.Errorf("the hub got %q %d times, want %d", command, got, want)
	}
}

func (r *rig) records() []string {
	paths, _ := filepath.Glob(filepath.Join(r.options.Root, "remote-allocations", "*.json"))
	return paths
}

func (r *rig) wantNothingHeld() {
	r.Helper()
	files, _ := filepath.Glob(filepath.Join(r.options.Root, "remote-allocations", "*"))
	files = slices.DeleteFunc(files, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "sweep-") })
	if live := r.hub.LiveSessions(); len(live) > 0 || len(files) > 0 {
		r.Errorf("%d sessions are live, and these files are left: %v", len(live), files)
	}
}

// unreleased lists the allocations that may hold a device.
func (r *rig) unreleased(m *session.Manager) []session.Allocation {
	r.Helper()
	all, err := m.Allocations()
	if err != nil {
		r.Fatal(err)
	}
	fmt.Fprintf(&r.shown, "%+v\n", all)
	return slices.DeleteFunc(all, func(a session.Allocation) bool { return a.Status == session.StatusReleased })
}

func (r *rig) onlyUnreleased(m *session.Manager) session.Allocation {
	r.Helper()
	all := r.unreleased(m)
	if len(all) != 1 {
		r.Fatalf("allocations = %+v, want one", all)
	}
	return all[0]
}

func pay(ctx context.Context, driver *webdriver.Session) error {
	return driver.Element("pay").Click(ctx)
}

func look(ctx context.Context, driver *webdriver.Session) error {
	_, err := driver.Title(ctx)
	return err
}

// gate returns a channel that holds a reply back until open is called or the test ends.
func gate(t testing.TB) (hold chan struct{}, open func()) {
	hold = make(chan struct{})
	open = sync.OnceFunc(func() { close(hold) })
	t.Cleanup(open)
	return hold, open
}
