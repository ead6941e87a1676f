// Package credentials finds a provider's secrets without ever showing them.
//
//	stores := credentials.Stores{Session: credentials.NewMemory()}
//	ref := credentials.Reference{
//		Provider: "cloud", Origin: "https://hub.example.test", Name: "token",
//		Binding: credentials.Binding{Store: credentials.StoreEnvironment, Slot: "CLOUD_TOKEN"},
//	}
//	secret, err := stores.Resolve(ctx, ref)
//
// A configuration names a credential by a [Reference], whose [Binding] selects
// one store. No other store is asked. Package keychain adds the operating
// system's keychain, and any other vault plugs in as a [CredentialStore].
package credentials

import (
	"cmp"
	"context"

	"github.com/horizon-browser/sdk/internal/fault"
)

var (
	// ErrMissing means that a reference has no binding, or its store no value.
	ErrMissing error = fault.Code("credential_missing")
	// ErrLocked means that a person must unlock the store.
	ErrLocked error = fault.Code("credential_locked")
	// ErrUnavailable means that the store is absent, broken or not answering.
	ErrUnavailable error = fault.Code("credential_unavailable")
	// ErrInvalid means that a value cannot be a credential, or cannot be kept in that store.
	ErrInvalid error = fault.Code("credential_invalid")
)

// A CredentialStore looks secrets up. It must be safe for concurrent use.
type CredentialStore interface {
	// Get returns the secret under key, or an error that matches [ErrMissing]
	// or [ErrLocked]; any other error counts as [ErrUnavailable]. It returns
	// when ctx ends, and its errors hold no secret.
	Get(ctx context.Context, key Key) (Secret, error)
}

// A Writer is a store that can be changed.
type Writer interface {
	CredentialStore
	Set(ctx context.Context, key Key, secret Secret) error
	// Delete succeeds if the key has no value.
	Delete(ctx context.Context, key Key) error
}

// A Prober is a store whose Get may prompt, and that can tell without a prompt
// how Get would end. [Stores.Readiness] prefers it.
type Prober interface {
	CredentialStore
	Probe(ctx context.Context, key Key) error
}

// A Key addresses a secret in a store. It holds the origin so that a value
// saved for one endpoint is never found for another.
type Key struct {
	Provider string
	Origin   string // such as "https://hub.example.test"
	Slot     string // the binding's slot, or else the reference's name
}

// A StoreKind selects one of [Stores].
type StoreKind string

// The stores that a binding can select.
const (
	StoreSession     StoreKind = "session"
	StoreEnvironment StoreKind = "environment"
	StoreKeychain    StoreKind = "os_keychain"
)

// A Binding says where this machine keeps a credential. It holds no secret.
type Binding struct {
	Store StoreKind `json:"store"`
	// Slot names the variable or the keychain item. The session store needs none.
	Slot string `json:"slot,omitempty"`
}

// A Reference is one credential of one provider.
type Reference struct {
	Provider string  `json:"provider"`
	Origin   string  `json:"origin"`
	Name     string  `json:"name"`
	Binding  Binding `json:"binding,omitzero"` // zero if the reference is not bound
}

func (r Reference) key() Key {
	return Key{Provider: r.Provider, Origin: r.Origin, Slot: cmp.Or(r.Binding.Slot, r.Name)}
}
