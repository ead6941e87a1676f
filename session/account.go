package session

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// An account is a provider with its credential as it was at one moment. It
// never changes, so a new credential or endpoint cannot reach an old session.
type account struct {
	name     string
	provider remote.Provider
	adapter  remote.Adapter
	login    remote.Credentials
	client   *webdriver.Client
	api      *remote.API

	salt, fingerprint string
}

// account returns the provider called name in config with today's credential.
// Its sessions share it, and its connections, until either changes.
func (m *Manager) account(ctx context.Context, config *settings, name string) (*account, error) {
	provider, err := config.Provider(name)
	if err != nil {
		return nil, err
	}
	login, err := provider.Credentials(ctx, name, m.stores)
	if err != nil {
		return nil, err
	}
	config.mu.Lock()
	defer config.mu.Unlock()
	previous := config.accounts[name]
	if previous != nil && loginText(previous.login) == loginText(login) {
		return previous, nil
	}
	a := &account{name: name, provider: provider, adapter: m.adapters[provider.Adapter], login: login, salt: rand.Text()}
	if a.fingerprint, err = a.fingerprintWith(a.salt); err != nil {
		return nil, err
	}
	// The reply to New Session is awaited for as long as its slot is counted.
	options := webdriver.Options{TLS: m.tls, AllocationTimeout: m.timing.allocation(provider.Limits) + m.timing.lifetime(provider.Limits)}
	switch login.Kind {
	case remote.AuthBasic:
		options.Auth = webdriver.BasicAuth(login.Username.Reveal(), login.Password.Reveal())
	case remote.AuthBearer:
		options.Auth = webdriver.BearerAuth(login.Token.Reveal())
	}
	if a.client, err = webdriver.NewRemote(provider.Endpoint, options); err != nil {
		return nil, fault.Errorf(remote.ErrConfigInvalid, "provider %s: %w", name, err)
	}
	if a.api, err = remote.NewAPI(a.adapter, provider, login, m.tls); err != nil {
		return nil, err
	}
	if previous != nil {
		previous.closeIdle()
	}
	config.accounts[name] = a
	return a, nil
}

func loginText(login remote.Credentials) string {
	return strings.Join([]string{string(login.Kind), login.Username.Reveal(), login.Password.Reveal(), login.Token.Reveal()}, "\n")
}

// fingerprintWith covers the password too, since some hubs give every account
// the same username. The hash is slow because a password may be guessable.
func (a *account) fingerprintWith(salt string) (string, error) {
	sum, err := pbkdf2.Key(sha256.New, loginText(a.login), []byte(salt), 10_000, 16)
	return hex.EncodeToString(sum), err
}

// made reports whether the record's session was requested by this account.
func (a *account) made(r record) bool {
	if r.Endpoint != endpointOf(a.provider) || r.Adapter != a.provider.Adapter {
		return false
	}
	fingerprint, err := a.fingerprintWith(r.Salt)
	return err == nil && fingerprint == r.Fingerprint
}

// endpointOf spells the provider's endpoint in one way.
func endpointOf(provider remote.Provider) string {
	_, address, _ := strings.Cut(provider.Endpoint, "://")
	if _, path, ok := strings.Cut(address, "/"); ok {
		return provider.Origin() + "/" + path
	}
	return provider.Origin()
}

// credentialRefOf names the credential that tells the provider's account from others.
func credentialRefOf(provider remote.Provider) string {
	return cmp.Or(provider.Authentication.UsernameRef, provider.Authentication.TokenRef)
}

// poolOf names the slots that the provider's sessions count against. It is "" if
// the provider keeps its own capacity.
func poolOf(provider remote.Provider, adapter remote.Adapter) string {
	if owner, ok := adapter.(remote.CapacityOwner); ok && owner.OwnsCapacity() {
		return ""
	}
	sum := sha256.Sum256([]byte(endpointOf(provider) + "\n" + credentialRefOf(provider)))
	return hex.EncodeToString(sum[:16])
}

// closeIfReplaced drops the connections of an account that no new session will use.
func (m *Manager) closeIfReplaced(a *account) {
	if a == nil {
		return
	}
	current := m.settings.Load()
	current.mu.Lock()
	defer current.mu.Unlock()
	if current.accounts[a.name] != a {
		a.closeIdle()
	}
}

func (a *account) closeIdle() {
	a.client.Close()
	a.api.Close()
}
