package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/remote"
)

// ProviderUsage is a snapshot of an account, other clients' sessions included.
// It reserves nothing, and never decides whether a session may start.
type ProviderUsage struct {
	Provider string
	// Supported is false if the provider has no usage API. Nothing is sent then.
	Supported bool
	// LocalSessionLimit is max_sessions, or nil where the provider owns capacity.
	LocalSessionLimit *int
	// Usage is the last good sample, taken at SampledAt. Both are zero if there is none.
	remote.Usage
	SampledAt time.Time
	// Err is why the latest refresh failed. Its text holds no secret.
	Err error
}

// Stale reports whether the counts are from before a refresh that failed.
func (u ProviderUsage) Stale() bool { return u.Err != nil && !u.SampledAt.IsZero() }

// Usage refreshes the named providers, or else all of them in the order of
// their names. They are read side by side, and a failure spoils only its own
// row; to show each row as it arrives, call Usage for each. The error is for an
// unknown name.
func (m *Manager) Usage(ctx context.Context, providers ...string) ([]ProviderUsage, error) {
	config := m.settings.Load()
	if len(providers) == 0 {
		providers = slices.Sorted(maps.Keys(config.Providers))
	}
	for _, name := range providers {
		if _, err := config.Provider(name); err != nil {
			return nil, err
		}
	}
	rows := make([]ProviderUsage, len(providers))
	var reads sync.WaitGroup
	for i, name := range providers {
		reads.Go(func() {
			rows[i] = m.usageRow(name, config.Providers[name], func(reader remote.UsageReader) sample[remote.Usage] {
				return m.usage.refresh(ctx, m, config, name, reader.Usage)
			})
		})
	}
	reads.Wait()
	return rows, nil
}

// LastUsage returns what the latest refresh of each provider found, at once. A
// change to a provider's configuration, or [Manager.CredentialsChanged], empties its row.
func (m *Manager) LastUsage() []ProviderUsage {
	config := m.settings.Load()
	rows := []ProviderUsage{}
	for _, name := range slices.Sorted(maps.Keys(config.Providers)) {
		rows = append(rows, m.usageRow(name, config.Providers[name], func(remote.UsageReader) sample[remote.Usage] {
			_, state := m.usage.look(name, config.Providers[name])
			return state.sample
		}))
	}
	return rows
}

// CredentialsChanged drops the usage samples and the catalogs, which may be
// another account's now. Call it after storing or clearing a credential.
func (m *Manager) CredentialsChanged() {
	m.usage.clear()
	m.catalogs.clear()
}

func (m *Manager) usageRow(name string, provider remote.Provider, take func(remote.UsageReader) sample[remote.Usage]) ProviderUsage {
	adapter := m.adapters[provider.Adapter]
	row := ProviderUsage{Provider: name, LocalSessionLimit: new(provider.Limits.MaxSessions)}
	if owner, ok := adapter.(remote.CapacityOwner); ok && owner.OwnsCapacity() {
		row.LocalSessionLimit = nil
	}
	if reader, ok := adapter.(remote.UsageReader); ok && remote.APIEndpoint(adapter, provider) != "" {
		if taken := take(reader); !errors.Is(taken.err, remote.ErrNoAPI) {
			row.Supported, row.Usage, row.SampledAt, row.Err = true, taken.value, taken.at, taken.err
		}
	}
	return row
}
