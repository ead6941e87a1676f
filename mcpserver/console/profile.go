package console

import (
	"errors"
	"net/http"

	"github.com/horizon-browser/sdk/internal/profilefile"
	"github.com/horizon-browser/sdk/remote"
)

func (c *Console) exportProfile(w http.ResponseWriter, _ *http.Request) error {
	return c.serveProfile(w, c.host.Manager().Config())
}

func (c *Console) serveProfile(w http.ResponseWriter, config remote.Config) error {
	profile, err := remote.ExportProfile(config, c.adapters...)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", "attachment; filename="+profilefile.Name)
	_, _ = w.Write(profile) // fails only if the viewer has left
	return nil
}

// profilePath is the default file, or "" for a host without a configuration file.
func (c *Console) profilePath() string {
	if c.configPath == "" {
		return ""
	}
	return profilefile.Beside(c.configPath)
}

// serveProfileFile gives the default file to the page, which previews and saves it like any other.
func (c *Console) serveProfileFile(w http.ResponseWriter, _ *http.Request) error {
	profile, err := profilefile.Read(c.profilePath(), c.adapters)
	if err != nil {
		return err
	}
	return c.serveProfile(w, profile)
}

func (c *Console) writeProfileFile(w http.ResponseWriter, _ *http.Request) error {
	profile, err := remote.ExportProfile(c.host.Manager().Config(), c.adapters...)
	if err != nil {
		return err
	}
	return writeDone(w, profilefile.Write(c.profilePath(), profile, c.adapters))
}

// A preview says what saving a profile would do.
type preview struct {
	Changes []previewedChange `json:"changes"`
	// Conflict is why the profile cannot be saved.
	Conflict *failure `json:"conflict,omitempty"`
}

type previewedChange struct {
	remote.Change
	// Endpoints are where a provider's credentials would go.
	Endpoints []string `json:"endpoints,omitempty"`
}

func (c *Console) previewProfile(w http.ResponseWriter, r *http.Request) error {
	profile, err := remote.ReadProfile(r.Body, c.adapters...) // It bounds what it reads.
	if err != nil {
		return err
	}
	_, changes, err := c.host.Manager().Config().Merge(profile, c.adapters...)
	if err != nil && !errors.Is(err, remote.ErrProfileConflict) {
		return err
	}
	result := preview{Changes: make([]previewedChange, len(changes)), Conflict: c.failure(err)}
	for i, change := range changes {
		result.Changes[i].Change = change
		if change.Section == "providers" {
			result.Changes[i].Endpoints = endpoints(profile.Providers[change.Name])
		}
	}
	return writeJSON(w, result)
}

func endpoints(p remote.Provider) []string {
	if p.APIEndpoint == "" {
		return []string{p.Endpoint}
	}
	return []string{p.Endpoint, p.APIEndpoint}
}

func (c *Console) importProfile(w http.ResponseWriter, r *http.Request) error {
	profile, err := remote.ReadProfile(r.Body, c.adapters...)
	if err != nil {
		return err
	}
	c.editing.Lock()
	defer c.editing.Unlock()
	manager := c.host.Manager()
	config, _, err := manager.Config().Merge(profile, c.adapters...)
	if err == nil && c.configPath != "" {
		config, _, err = remote.ImportProfile(r.Context(), c.configPath, profile, c.adapters...)
	}
	if err != nil {
		return err
	}
	return writeDone(w, manager.SetConfig(config))
}
