package credentials

import (
	"context"
	"sync"
)

// Memory is the session store: it keeps values until they are deleted or the
// process exits. The zero value is an empty store.
type Memory struct {
	secrets sync.Map // Key to Secret
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return new(Memory) }

// Get implements [CredentialStore].
func (m *Memory) Get(_ context.Context, key Key) (Secret, error) {
	secret, ok := m.secrets.Load(key)
	if !ok {
		return Secret{}, ErrMissing
	}
	return secret.(Secret), nil
}

// Set implements [Writer].
func (m *Memory) Set(_ context.Context, key Key, secret Secret) error {
	m.secrets.Store(key, secret)
	return nil
}

// Delete implements [Writer].
func (m *Memory) Delete(_ context.Context, key Key) error {
	m.secrets.Delete(key)
	return nil
}
