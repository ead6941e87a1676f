package console

import (
	"context"
	"net/http"
	"sync"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
)

func (c *Console) listCredentials(w http.ResponseWriter, r *http.Request) error {
	manager, name := c.host.Manager(), r.PathValue("provider")
	provider, err := manager.Config().Provider(name)
	if err != nil {
		return err
	}
	refs := provider.References(name)
	states := make([]credentials.Readiness, len(refs))
	var asking sync.WaitGroup
	for i, ref := range refs {
		asking.Go(func() { states[i] = manager.Stores().Readiness(r.Context(), ref) })
	}
	asking.Wait()
	return writeJSON(w, states)
}

// A credentialEntry is a value that the person typed.
type credentialEntry struct {
	Store credentials.StoreKind `json:"store"`
	Value string                `json:"value"`
	// Origin is the one that the person saw. The value goes to no other.
	Origin string `json:"origin"`
}

func (c *Console) setCredential(w http.ResponseWriter, r *http.Request) error {
	entry, err := readJSON[credentialEntry](w, r)
	if err != nil {
		return err
	}
	if entry.Origin == "" || entry.Store != credentials.StoreSession && entry.Store != credentials.StoreKeychain {
		return fault.Errorf(errBadRequest, "a credential needs its provider's origin, and the store session or os_keychain")
	}
	c.editing.Lock()
	defer c.editing.Unlock()
	return writeDone(w, c.store(context.WithoutCancel(r.Context()), r.PathValue("provider"), r.PathValue("name"), entry))
}

// store binds only after the value is kept, so that a store which fails leaves the old credential in use.
func (c *Console) store(ctx context.Context, provider, name string, entry credentialEntry) error {
	manager := c.host.Manager()
	config := manager.Config()
	ref, err := config.Reference(provider, name)
	if err != nil {
		return err
	}
	rebinds := ref.Binding.Store != entry.Store
	if ref.Origin = entry.Origin; rebinds {
		ref.Binding = credentials.Binding{Store: entry.Store}
	}
	if config, err = config.WithBinding(ref, c.adapters...); err != nil {
		return err
	}
	if ref, err = config.Reference(provider, name); err != nil {
		return err
	}
	if err := manager.Stores().Set(ctx, ref, credentials.NewSecret(entry.Value)); err != nil {
		return err
	}
	defer manager.CredentialsChanged()
	if rebinds && c.configPath != "" {
		if config, err = remote.Bind(ctx, c.configPath, ref, c.adapters...); err != nil {
			return err
		}
	}
	return manager.SetConfig(config)
}

func (c *Console) clearCredential(w http.ResponseWriter, r *http.Request) error {
	c.editing.Lock()
	defer c.editing.Unlock()
	manager := c.host.Manager()
	ref, err := manager.Config().Reference(r.PathValue("provider"), r.PathValue("name"))
	if err != nil {
		return err
	}
	err = manager.Stores().Clear(r.Context(), ref)
	manager.CredentialsChanged()
	return writeDone(w, err)
}
