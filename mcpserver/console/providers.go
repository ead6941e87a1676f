package console

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

// A providerSummary is a provider as the page shows it.
type providerSummary struct {
	Name      string   `json:"name"`
	Adapter   string   `json:"adapter"`
	Endpoints []string `json:"endpoints"`
	LocalGrid bool     `json:"local_grid"`
	// Limits has no MaxSessions where the provider decides that.
	Limits  remote.Limits   `json:"limits"`
	Targets []targetSummary `json:"targets"`
}

type targetSummary struct {
	Name        string             `json:"name"`
	Browser     string             `json:"browser"`
	Platform    string             `json:"platform"`
	Device      remote.Device      `json:"device"`
	Orientation remote.Orientation `json:"orientation,omitempty"`
}

func (c *Console) listProviders(w http.ResponseWriter, _ *http.Request) error {
	manager := c.host.Manager()
	config := manager.Config()
	targets := map[string][]targetSummary{}
	for _, name := range slices.Sorted(maps.Keys(config.Targets)) {
		t := config.Targets[name]
		targets[t.Provider] = append(targets[t.Provider], targetSummary{name, t.BrowserName, t.PlatformName, t.Device, t.Orientation})
	}
	providers := []providerSummary{}
	for _, usage := range manager.LastUsage() {
		name := usage.Provider
		p := config.Providers[name]
		if usage.LocalSessionLimit == nil {
			p.Limits.MaxSessions = 0
		}
		providers = append(providers, providerSummary{
			Name: name, Adapter: p.Adapter, Endpoints: endpoints(p), LocalGrid: p.LocalGrid(),
			Limits: p.Limits, Targets: append([]targetSummary{}, targets[name]...),
		})
	}
	return writeJSON(w, struct {
		ConfigPath  string            `json:"config_path,omitempty"`
		ProfilePath string            `json:"profile_path,omitempty"`
		Providers   []providerSummary `json:"providers"`
	}{c.configPath, c.profilePath(), providers})
}

// A usageSummary has the last good counts, and why they could not be refreshed if they are stale.
type usageSummary struct {
	Supported bool `json:"supported"`
	remote.Usage
	SampledAt time.Time `json:"sampled_at,omitzero"`
	Failure   *failure  `json:"failure,omitempty"`
}

func (c *Console) serveUsage(w http.ResponseWriter, r *http.Request) error {
	rows, err := c.host.Manager().Usage(r.Context(), r.PathValue("provider"))
	if err != nil {
		return err
	}
	row := rows[0]
	return writeJSON(w, usageSummary{Supported: row.Supported, Usage: row.Usage, SampledAt: row.SampledAt, Failure: c.failure(row.Err)})
}

func (c *Console) listAllocations(w http.ResponseWriter, _ *http.Request) error {
	allocations, err := c.host.Manager().Allocations()
	if err != nil {
		return err
	}
	return writeJSON(w, append([]session.Allocation{}, allocations...))
}

func (c *Console) allocationRoute(operation func(ctx context.Context, reference string) (session.Allocation, error)) http.HandlerFunc {
	return c.route(func(w http.ResponseWriter, r *http.Request) error {
		allocation, err := operation(r.Context(), r.PathValue("reference"))
		if err != nil {
			return err
		}
		return writeJSON(w, allocation)
	})
}
