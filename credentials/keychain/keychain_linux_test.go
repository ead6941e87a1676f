package keychain_test

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/credentials/keychain"
	"github.com/horizon-browser/sdk/internal/dev/testenv/keyringtest"
)

var (
	stores = credentials.Stores{Keychain: keychain.New()}
	ref    = credentials.Reference{
		Provider: "cloud", Origin: "https://hub.example.test", Name: "key",
		Binding: credentials.Binding{Store: credentials.StoreKeychain, Slot: "cloud/key"},
	}
)

func wantState(t *testing.T, ref credentials.Reference, want credentials.State) {
	t.Helper()
	if got := stores.Readiness(t.Context(), ref); got.State != want {
		t.Fatalf("got %+v, want %s", got, want)
	}
}

func wantAllToFail(t *testing.T, want error, state credentials.State) {
	t.Helper()
	wantState(t, ref, state)
	_, errResolve := stores.Resolve(t.Context(), ref)
	for _, err := range []error{errResolve, stores.Set(t.Context(), ref, credentials.NewSecret("x")), stores.Clear(t.Context(), ref)} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// One test takes the keyring through all its states, because the library keeps
// a single connection for the process.
func TestGnomeKeyring(t *testing.T) {
	ctx, bus := t.Context(), keyringtest.NewBus(t)

	t.Setenv(keyringtest.AddressVariable, "unix:path="+filepath.Join(t.TempDir(), "no-bus"))
	wantAllToFail(t, credentials.ErrUnavailable, credentials.Unavailable)

	t.Setenv(keyringtest.AddressVariable, bus.Address)
	wantAllToFail(t, credentials.ErrUnavailable, credentials.Unavailable)

	daemon := bus.StartKeyring(t)
	wantState(t, ref, credentials.Missing)
	for _, value := range []string{"first", "pässwörd 🔑"} {
		errSet := stores.Set(ctx, ref, credentials.NewSecret(value))
		got, errResolve := stores.Resolve(ctx, ref)
		filed, errGet := keyring.Get("horizon-remote-browser", "https://hub.example.test|cloud/key")
		if err := errors.Join(errSet, errResolve, errGet); err != nil || got.Reveal() != value || filed != value {
			t.Fatalf("got %q and %q, %v; want %q", got.Reveal(), filed, err, value)
		}
	}
	wantState(t, ref, credentials.Ready)

	elsewhere := ref
	elsewhere.Origin = "https://other.example.test"
	wantState(t, elsewhere, credentials.Missing)

	if err := errors.Join(stores.Clear(ctx, ref), stores.Clear(ctx, ref)); err != nil {
		t.Fatal(err)
	}
	wantState(t, ref, credentials.Missing)

	bus.Lock(t)
	wantAllToFail(t, credentials.ErrLocked, credentials.Locked)

	if err := daemon.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(daemon.Pid, &status, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if got := stores.Readiness(brief, ref); got.State != credentials.Unavailable {
		t.Errorf("a keyring that does not answer: %+v", got)
	}
}
