package credentials_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/horizon-browser/sdk/credentials"
)

func reference(store credentials.StoreKind, slot string) credentials.Reference {
	return credentials.Reference{
		Provider: "cloud", Origin: "https://hub.example.test", Name: "key",
		Binding: credentials.Binding{Store: store, Slot: slot},
	}
}

type storeFunc func(context.Context) (credentials.Secret, error)

func (f storeFunc) Get(ctx context.Context, _ credentials.Key) (credentials.Secret, error) {
	return f(ctx)
}

func storeOf(value string, err error) storeFunc {
	return func(context.Context) (credentials.Secret, error) { return credentials.NewSecret(value), err }
}

func TestSecretStaysHidden(t *testing.T) {
	secret, memory := credentials.NewSecret("hunter2"), credentials.NewMemory()
	if err := memory.Set(t.Context(), credentials.Key{}, secret); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CLOUD_KEY", "hunter2")
	type holder struct{ Exported, unexported credentials.Secret }
	for _, value := range []any{secret, &secret, holder{secret, secret}, []credentials.Secret{secret}, memory, credentials.NewEnvironment("CLOUD_KEY")} {
		var out strings.Builder
		for verb := 'A'; verb <= 'z'; verb++ {
			for _, flag := range []string{"", "+", "#"} {
				fmt.Fprintf(&out, "%"+flag+string(verb), value)
			}
		}
		if err := errors.Join(json.NewEncoder(&out).Encode(value), yaml.NewEncoder(&out).Encode(value)); err != nil {
			t.Fatal(err)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
		if text := out.String(); strings.Contains(text, "hunter2") || strings.Contains(text, fmt.Sprintf("%x", "hunter2")) {
			t.Errorf("%T shows the secret: %s", value, text)
		}
	}
	if secret.Reveal() != "hunter2" || secret.String() != "[redacted]" {
		t.Errorf("got %q and %q", secret.Reveal(), secret)
	}
}

func TestOnlyTheBoundStoreIsAsked(t *testing.T) {
	other := storeFunc(func(context.Context) (credentials.Secret, error) {
		t.Error("another store was asked")
		return credentials.Secret{}, nil
	})
	empty := storeOf("", credentials.ErrMissing)
	for _, c := range []struct {
		kind   credentials.StoreKind
		stores credentials.Stores
		remedy string
	}{
		{"", credentials.Stores{Session: other, Environment: other, Keychain: other}, "horizon-browser credentials set cloud key"},
		{credentials.StoreSession, credentials.Stores{Session: empty, Environment: other, Keychain: other}, "horizon-browser serve"},
		{credentials.StoreEnvironment, credentials.Stores{Session: other, Environment: empty, Keychain: other}, "export SLOT="},
		{credentials.StoreKeychain, credentials.Stores{Session: other, Environment: other, Keychain: empty}, "slot SLOT; run `horizon-browser credentials set cloud key`"},
	} {
		_, err := c.stores.Resolve(t.Context(), reference(c.kind, "SLOT"))
		if !errors.Is(err, credentials.ErrMissing) || !strings.Contains(err.Error(), c.remedy) {
			t.Errorf("%s: got %v, want %q", c.kind, err, c.remedy)
		}
	}
}

func TestResolveAndReadinessAgree(t *testing.T) {
	for name, c := range map[string]struct {
		store credentials.CredentialStore
		err   error
		state credentials.State
	}{
		"plain":     {storeOf("hunter2", nil), nil, credentials.Ready},
		"line end":  {storeOf("hunter2\r\n", nil), nil, credentials.Ready},
		"empty":     {storeOf("\n", nil), credentials.ErrMissing, credentials.Missing},
		"two lines": {storeOf("hunter2\nuser: ada", nil), credentials.ErrInvalid, credentials.Missing},
		"too long":  {storeOf(strings.Repeat("hunter2", 3000), nil), credentials.ErrInvalid, credentials.Missing},
		"locked":    {storeOf("", credentials.ErrLocked), credentials.ErrLocked, credentials.Locked},
		"broken":    {storeOf("", errors.New("sealed")), credentials.ErrUnavailable, credentials.Unavailable},
		"absent":    {nil, credentials.ErrUnavailable, credentials.Unavailable},
	} {
		stores, ref := credentials.Stores{Keychain: c.store}, reference(credentials.StoreKeychain, "slot")
		secret, err := stores.Resolve(t.Context(), ref)
		readiness := stores.Readiness(t.Context(), ref)
		if !errors.Is(err, c.err) || (secret.Reveal() == "hunter2") != (c.err == nil) || readiness.State != c.state || strings.Contains(readiness.Advice, "hunter2") {
			t.Errorf("%s: got %v, %+v", name, err, readiness)
		}
	}
}

func TestReadinessDoesNotHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := credentials.Stores{Keychain: storeFunc(func(ctx context.Context) (credentials.Secret, error) {
			<-ctx.Done()
			return credentials.Secret{}, ctx.Err()
		})}
		ref, start := reference(credentials.StoreKeychain, "slot"), time.Now()
		states := stores.ReadinessOfAll(t.Context(), []credentials.Reference{ref, ref, ref})
		if states[2].State != credentials.Unavailable || time.Since(start) != 5*time.Second {
			t.Errorf("got %v after %v", states, time.Since(start))
		}
	})
}

func TestSessionValuesBelongToOneProviderAndOrigin(t *testing.T) {
	ctx, stores, ref := t.Context(), credentials.Stores{Session: credentials.NewMemory()}, reference(credentials.StoreSession, "")
	if err := stores.Set(ctx, ref, credentials.NewSecret("hunter2")); err != nil {
		t.Fatal(err)
	}
	if err := stores.Set(ctx, ref, credentials.NewSecret("\n")); !errors.Is(err, credentials.ErrInvalid) {
		t.Errorf("an empty value: %v", err)
	}
	provider, origin, name := ref, ref, ref
	provider.Provider, origin.Origin, name.Name = "other", "https://other.example.test", "other"
	for i, readiness := range stores.ReadinessOfAll(ctx, []credentials.Reference{ref, provider, origin, name}) {
		if (readiness.State == credentials.Ready) != (i == 0) {
			t.Errorf("got %+v", readiness)
		}
	}
	if err := stores.Clear(ctx, ref); err != nil || stores.Readiness(ctx, ref).State != credentials.Missing {
		t.Errorf("after Clear: %v, %v", err, stores.Readiness(ctx, ref))
	}
}

func TestEnvironmentKeepsItsCopiesWhileTheyAreBound(t *testing.T) {
	t.Setenv("CLOUD_KEY", "at start")
	environment := credentials.NewEnvironment("CLOUD_KEY")
	stores, ref := credentials.Stores{Environment: environment}, reference(credentials.StoreEnvironment, "CLOUD_KEY")
	t.Setenv("CLOUD_KEY", "later")
	for _, c := range []struct{ bound, want string }{{"CLOUD_KEY", "at start"}, {"OTHER", "later"}} {
		environment.Capture(c.bound)
		if got, err := stores.Resolve(t.Context(), ref); err != nil || got.Reveal() != c.want {
			t.Errorf("got %q, %v; want %q", got.Reveal(), err, c.want)
		}
	}
	if err := stores.Set(t.Context(), ref, credentials.NewSecret("x")); !errors.Is(err, credentials.ErrInvalid) {
		t.Errorf("Set: %v", err)
	}
}
