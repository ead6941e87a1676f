package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
)

// A credentialSummary is a credential as this host finds it.
type credentialSummary struct {
	credentials.Readiness
	// Saved is the file's binding, which differs while a value for this session overrides it.
	Saved credentials.Binding `json:"saved,omitzero"`
	// Padded says that an environment variable has a space at an end.
	Padded bool `json:"padded,omitempty"`
}

func (c *Console) listCredentials(w http.ResponseWriter, r *http.Request) error {
	config, err := c.config.load()
	if err != nil {
		return err
	}
	name, stores := r.PathValue("provider"), c.manager.Stores()
	provider, err := config.Provider(name)
	if err != nil {
		return err
	}
	saved := provider.References(name)
	inUse := slices.Clone(saved)
	for i, ref := range saved {
		if c.config.isOverridden(ref) {
			inUse[i] = inSession(ref)
		}
	}
	summaries := make([]credentialSummary, len(saved))
	for i, state := range stores.ReadinessOfAll(r.Context(), inUse) {
		summaries[i] = credentialSummary{Readiness: state, Saved: saved[i].Binding}
		if state.Binding.Store == credentials.StoreEnvironment {
			value, _ := stores.Resolve(r.Context(), state.Reference) // The state tells of a failure.
			summaries[i].Padded = isPadded(value.Reveal())
		}
	}
	return writeJSON(w, summaries)
}

func isPadded(value string) bool { return strings.TrimSpace(value) != strings.TrimRight(value, "\r\n") }

// A credentialEntry is a value that the person typed.
type credentialEntry struct {
	Store credentials.StoreKind `json:"store"`
	Value string                `json:"value"`
	// Origin is the one that the person saw. The value goes to no other.
	Origin string `json:"origin"`
}

func (c *Console) setCredential(w http.ResponseWriter, r *http.Request) error {
	entry, err := readJSON[credentialEntry](w, r)
	switch {
	case err != nil:
		return err
	case entry.Origin == "" || entry.Store != credentials.StoreSession && entry.Store != credentials.StoreKeychain:
		return fault.Errorf(errBadRequest, "a credential needs its provider's origin, and the store session or os_keychain")
	case isPadded(entry.Value):
		return fault.Errorf(credentials.ErrInvalid, "the value is blank or has a space at an end, so nothing was saved; enter it without")
	}
	return c.editCredential(w, r, func(ctx context.Context, saved credentials.Reference) error {
		if saved.Origin != entry.Origin {
			return fault.Errorf(errOutdated, "the endpoint of provider %s has changed to %s, so nothing was saved; if you trust it, enter the value again", saved.Provider, saved.Origin)
		}
		secret := credentials.NewSecret(entry.Value)
		if entry.Store == credentials.StoreSession {
			if err := c.manager.Stores().Set(ctx, inSession(saved), secret); err != nil {
				return err
			}
			return c.config.override(saved, true)
		}
		if err := c.saveInKeychain(ctx, saved, secret); err != nil {
			return err
		}
		return c.clearSessionValue(ctx, saved)
	})
}

// clearCredential deletes the value that is in use. The file's binding then applies again.
func (c *Console) clearCredential(w http.ResponseWriter, r *http.Request) error {
	return c.editCredential(w, r, func(ctx context.Context, saved credentials.Reference) error {
		if c.config.isOverridden(saved) {
			return c.clearSessionValue(ctx, saved)
		}
		return c.manager.Stores().Clear(ctx, saved)
	})
}

// editCredential runs edit to its end, even if the person leaves.
func (c *Console) editCredential(w http.ResponseWriter, r *http.Request, edit func(context.Context, credentials.Reference) error) error {
	c.editing.Lock()
	defer c.editing.Unlock()
	saved, err := c.config.reference(r.PathValue("provider"), r.PathValue("name"))
	if err != nil {
		return err
	}
	defer c.manager.CredentialsChanged()
	return writeDone(w, edit(context.WithoutCancel(r.Context()), saved))
}

func (c *Console) clearSessionValue(ctx context.Context, saved credentials.Reference) error {
	_ = c.manager.Stores().Clear(ctx, inSession(saved)) // A store that cannot be changed holds nothing of ours.
	return c.config.override(saved, false)
}

// saveInKeychain binds only after the value is kept, so that a keychain which
// fails leaves the old credential in use. If the binding fails, it takes the value out again.
func (c *Console) saveInKeychain(ctx context.Context, ref credentials.Reference, secret credentials.Secret) error {
	stores := c.manager.Stores()
	if ref.Binding.Store == credentials.StoreKeychain {
		return stores.Set(ctx, ref, secret)
	}
	ref.Binding = credentials.Binding{Store: credentials.StoreKeychain}
	rebound, err := c.manager.Config().WithBinding(ref, c.adapters...) // It chooses the slot.
	if err != nil {
		return err
	}
	ref.Binding = rebound.Providers[ref.Provider].CredentialBindings[ref.Name]
	previous, err := stores.Resolve(ctx, ref)
	if err != nil && !errors.Is(err, credentials.ErrMissing) && !errors.Is(err, credentials.ErrInvalid) {
		return err
	}
	if err := stores.Set(ctx, ref, secret); err != nil {
		return err
	}
	unbound := c.config.bind(ctx, ref)
	if unbound == nil {
		return nil
	}
	if previous.IsZero() {
		err = stores.Clear(ctx, ref)
	} else {
		err = stores.Set(ctx, ref, previous)
	}
	if err != nil {
		return fmt.Errorf("the value is in the keychain slot %s, but is not in use: %w", ref.Binding.Slot, unbound)
	}
	return fmt.Errorf("nothing was saved: %w", unbound)
}
