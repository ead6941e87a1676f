package console

import (
	"net/http"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/profilefile"
	"github.com/horizon-browser/sdk/remote"
)

func (c *Console) exportProfile(w http.ResponseWriter, _ *http.Request) error {
	saved, err := c.config.load()
	if err != nil {
		return err
	}
	return c.serveProfile(w, saved)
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
	if c.config.path == "" {
		return ""
	}
	return profilefile.Beside(c.config.path)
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
	saved, err := c.config.load()
	if err != nil {
		return err
	}
	profile, err := remote.ExportProfile(saved, c.adapters...)
	if err != nil {
		return err
	}
	return writeDone(w, profilefile.Write(c.profilePath(), profile, c.adapters))
}

func (c *Console) previewProfile(w http.ResponseWriter, r *http.Request) error {
	profile, err := remote.ReadProfile(r.Body, c.adapters...) // It bounds what it reads.
	if err != nil {
		return err
	}
	result, err := c.preview(profile)
	if err != nil {
		return err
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
	now, err := c.preview(profile)
	if err != nil {
		return err
	}
	if seen := r.URL.Query().Get("previewed"); seen != "" && seen != now.Digest {
		return fault.Errorf(errOutdated, "the configuration has changed since the preview, so nothing was saved; check the new preview")
	}
	if err := c.config.merge(r.Context(), profile); err != nil {
		return err
	}
	return writeDone(w, c.config.reload())
}
