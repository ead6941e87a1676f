package session

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/remote"
)

// credentialReadTimeout keeps a keychain's prompt from holding up a row for ever.
const credentialReadTimeout = 10 * time.Second

// A sample is the last that a provider's API said about an account.
type sample[T any] struct {
	value T
	at    time.Time // zero until a read succeeds
	err   error     // of the latest read
}

// A sampleCache keeps a sample for each provider. The zero value is ready to use.
type sampleCache[T any] struct {
	mu      sync.Mutex
	entries map[string]*sampleEntry[T]
}

// A sampleEntry belongs to one configuration of a provider. Invalidation
// replaces the entry, so a read in flight lands where nobody looks.
type sampleEntry[T any] struct {
	config  remote.Provider
	reading chan struct{}  // full during a read
	state   sampleState[T] // guarded by the cache's mutex
}

type sampleState[T any] struct {
	sample sample[T]
	reads  int
	login  remote.Credentials // that sample was read with
}

// look returns the provider's entry and a copy of its state.
func (c *sampleCache[T]) look(name string, config remote.Provider) (*sampleEntry[T], sampleState[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[name]
	if entry == nil || !reflect.DeepEqual(entry.config, config) {
		if c.entries == nil {
			c.entries = map[string]*sampleEntry[T]{}
		}
		entry = &sampleEntry[T]{config: config, reading: make(chan struct{}, 1)}
		c.entries[name] = entry
	}
	return entry, entry.state
}

func (c *sampleCache[T]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}

// refresh reads the provider's API once and returns the sample, which keeps its
// old value if the read fails. Callers that wait behind a read share its result.
func (c *sampleCache[T]) refresh(ctx context.Context, m *Manager, config *settings, name string, read func(context.Context, *remote.API) (T, error)) sample[T] {
	entry, before := c.look(name, config.Providers[name])
	ctx, done, err := m.begin(ctx)
	if err != nil {
		return before.sample.failed(err)
	}
	defer done()
	select {
	case entry.reading <- struct{}{}:
		defer func() { <-entry.reading }()
	case <-ctx.Done():
		return before.sample.failed(context.Cause(ctx))
	}
	c.mu.Lock()
	state := entry.state
	c.mu.Unlock()
	if state.reads > before.reads {
		return state.sample
	}

	unlocking, cancel := context.WithTimeout(ctx, credentialReadTimeout)
	defer cancel()
	account, err := m.account(unlocking, config, name)
	if err == nil {
		if loginText(account.login) != loginText(state.login) {
			state.sample, state.login = sample[T]{}, account.login // it may be another account's
		}
		var value T
		if value, err = read(ctx, account.api); err == nil {
			state.sample = sample[T]{value: value, at: time.Now()}
		}
	}
	state.sample.err = err
	state.reads++
	// A caller that gave up has learned nothing about the provider.
	if err == nil || ctx.Err() == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		entry.state = state
	}
	return state.sample
}

func (s sample[T]) failed(err error) sample[T] {
	s.err = err
	return s
}
