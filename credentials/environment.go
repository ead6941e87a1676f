package credentials

import (
	"context"
	"os"
	"sync"
)

// Environment is a read-only store in which a key's slot names a variable of
// this process. The zero value is ready for use.
type Environment struct {
	mu       sync.Mutex
	captured map[string]Secret
}

// NewEnvironment returns a store that has captured the given variables.
func NewEnvironment(variables ...string) *Environment {
	e := new(Environment)
	e.Capture(variables...)
	return e
}

// Capture copies the given variables, so that later changes to the process's
// environment cannot switch the account. It keeps the earlier copies of those
// variables and drops all other copies.
func (e *Environment) Capture(variables ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	captured := make(map[string]Secret, len(variables))
	for _, name := range variables {
		captured[name] = e.lookup(name)
	}
	e.captured = captured
}

// Get returns the captured copy of the variable, or else its present value.
// An empty variable is missing, since that is how CI passes an unset secret.
func (e *Environment) Get(_ context.Context, key Key) (Secret, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	secret := e.lookup(key.Slot)
	if secret.IsZero() {
		return Secret{}, ErrMissing
	}
	return secret, nil
}

func (e *Environment) lookup(name string) Secret {
	if secret := e.captured[name]; !secret.IsZero() {
		return secret
	}
	return NewSecret(os.Getenv(name))
}
