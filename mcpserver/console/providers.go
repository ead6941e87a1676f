package console

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/remote"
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

// A configSummary is the configuration as the page shows it.
type configSummary struct {
	ConfigPath  string `json:"config_path,omitempty"`
	ProfilePath string `json:"profile_path,omitempty"`
	// InitCommand writes the file. It is set only while there is none.
	InitCommand string `json:"init_command,omitempty"`
	// Problems are why agents get no devices.
	Problems  []*failure        `json:"problems,omitempty"`
	Providers []providerSummary `json:"providers"`
}

func (c *Console) listProviders(w http.ResponseWriter, _ *http.Request) error {
	summary := configSummary{ConfigPath: c.config.path, ProfilePath: c.profilePath(), InitCommand: initCommand(c.config.path), Providers: []providerSummary{}}
	config, err := c.config.load()
	if err != nil {
		summary.Problems = append(summary.Problems, c.failure(err))
		return writeJSON(w, summary)
	}
	config = config.WithDefaults()
	targets := map[string][]targetSummary{}
	for _, name := range slices.Sorted(maps.Keys(config.Targets)) {
		t := config.Targets[name]
		targets[t.Provider] = append(targets[t.Provider], targetSummary{name, t.BrowserName, t.PlatformName, t.Device, t.Orientation})
	}
	for _, usage := range c.manager.LastUsage() {
		name := usage.Provider
		p, known := config.Providers[name]
		if !known {
			continue // The file has just changed again.
		}
		if err := p.CheckBindings(name); err != nil {
			summary.Problems = append(summary.Problems, c.failure(err))
		}
		if usage.LocalSessionLimit == nil {
			p.Limits.MaxSessions = 0
		}
		summary.Providers = append(summary.Providers, providerSummary{
			Name: name, Adapter: p.Adapter, Endpoints: endpoints(p), LocalGrid: p.LocalGrid(),
			Limits: p.Limits, Targets: append([]targetSummary{}, targets[name]...),
		})
	}
	return writeJSON(w, summary)
}

// initCommand names the file, since the person's shell may have another default.
func initCommand(path string) string {
	if _, err := os.Stat(path); path == "" || !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return "horizon-browser init browserstack --config '" + strings.ReplaceAll(path, "'", `'\''`) + "'"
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
