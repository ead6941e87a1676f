package remote_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/remote"
)

func TestProviderCredentials(t *testing.T) {
	ctx, config := t.Context(), sampleConfig()
	cloud := config.Providers["cloud"]
	stores := credentials.Stores{Keychain: credentials.NewMemory()}

	t.Setenv("CLOUD_USER", "")
	_, err := cloud.Credentials(ctx, "cloud", stores)
	if !errors.Is(err, credentials.ErrMissing) || !strings.Contains(err.Error(), "CLOUD_USER") || !strings.Contains(err.Error(), "cloud/key") {
		t.Errorf("want both missing credentials named, got %v", err)
	}

	t.Setenv("CLOUD_USER", "ada")
	if err := stores.Set(ctx, cloud.References("cloud")[1], credentials.NewSecret("hunter2")); err != nil {
		t.Fatal(err)
	}
	cloud.Endpoint = "https://HUB.example.test:443/other"
	got, err := cloud.Credentials(ctx, "cloud", stores)
	if err != nil || got.Kind != remote.AuthBasic || got.Username.Reveal() != "ada" || got.Password.Reveal() != "hunter2" || !got.Token.IsZero() {
		t.Errorf("at the same origin: %v, %v", got, err)
	}

	moved := cloud
	moved.Endpoint = "https://hub.example.test:8443"
	if _, err := moved.Credentials(ctx, "cloud", stores); !errors.Is(err, credentials.ErrMissing) {
		t.Errorf("at another origin: %v", err)
	}

	t.Setenv("CLOUD_USER", "ada:hunter2")
	if _, err := cloud.Credentials(ctx, "cloud", stores); !errors.Is(err, credentials.ErrInvalid) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a username with a colon: %v", err)
	}

	t.Setenv("CLOUD_USER", "ada")
	cloud.CredentialBindings["spare"] = credentials.Binding{Store: credentials.StoreSession}
	if _, err := cloud.Credentials(ctx, "cloud", stores); !errors.Is(err, remote.ErrConfigInvalid) || config.Validate() != nil {
		t.Errorf("an unused binding must load, and fail here: %v", err)
	}
	if got := config.EnvironmentVariables(); !slices.Equal(got, []string{"CLOUD_USER"}) {
		t.Errorf("variables: %v", got)
	}
}
