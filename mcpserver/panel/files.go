package panel

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/session/page"
)

// ErrOutsideWorkDir means that a path or a file: URL names nothing in the host's working directory.
var ErrOutsideWorkDir error = fault.Code("attachment_policy")

// filesKept is how many files of each kind a panel keeps.
const filesKept = 8

// ConfinePath returns the real path of a file in the working directory. A
// relative path starts there. Links are followed, and must stay inside.
func (h *Host) ConfinePath(path string) (string, error) {
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(h.workDir, path)
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		if relative, err := filepath.Rel(h.workDir, resolved); err == nil && filepath.IsLocal(relative) {
			return resolved, nil
		}
	}
	// One message for both, so that a caller cannot probe for files elsewhere.
	return "", fault.Errorf(ErrOutsideWorkDir, "%.200q does not exist, or is outside the working directory %s", path, h.workDir)
}

// ConfineURL returns the address to load for one that a caller gave. It refuses
// javascript: URLs, and file: URLs outside the working directory.
func (h *Host) ConfineURL(address string) (string, error) {
	address, err := page.NormalizeURL(address)
	if err != nil {
		return "", err
	}
	scheme, rest, _ := strings.Cut(address, ":")
	switch strings.ToLower(scheme) {
	case "view-source", "jar":
		inner, err := h.ConfineURL(rest)
		return scheme + ":" + inner, err
	case "file":
		return h.confineFileURL(address)
	}
	return address, nil
}

func (h *Host) confineFileURL(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Path == "" || u.Host != "" && u.Host != "localhost" {
		return "", fault.Errorf(ErrOutsideWorkDir, "a file: URL must have an absolute path in the working directory %s", h.workDir)
	}
	if runtime.GOOS == "windows" {
		u.Path = strings.TrimPrefix(u.Path, "/") // the drive comes first
	}
	path, err := h.ConfinePath(filepath.FromSlash(u.Path))
	if err != nil {
		return "", err
	}
	// The browser gets the path that was checked, not a spelling that it might read otherwise.
	u.Host, u.RawPath, u.Path = "", "", "/"+strings.TrimPrefix(filepath.ToSlash(path), "/")
	return u.String(), nil
}

// leaveForeignFile fails the call that found the browser on a file outside the
// working directory, to which a link or a script in a permitted file can lead.
func (p *Panel) leaveForeignFile(ctx context.Context) error {
	address := p.browser.State().URL
	if !strings.HasPrefix(address, "file:") {
		return nil
	}
	_, err := p.host.confineFileURL(address)
	if err != nil {
		_, _ = p.browser.Navigate(ctx, "about:blank") // if it fails, the next call is refused too
	}
	return err
}

// SaveFile writes a private file in the panel's folder and returns its path.
// Of the files with one extension, such as ".png", the last eight are kept.
func (p *Panel) SaveFile(extension string, data []byte) (string, error) {
	p.mu.Lock()
	p.saved[extension]++
	n := p.saved[extension]
	p.mu.Unlock()
	dir := filepath.Join(p.host.filesDir, p.id)
	name := func(n int) string { return filepath.Join(dir, fmt.Sprintf("%d%s", n, extension)) }
	_ = os.Remove(name(n - filesKept)) // the user may have moved it
	if err := errors.Join(privatefile.MkdirAll(dir), privatefile.Write(name(n), data)); err != nil {
		return "", fault.Errorf(errStorage, "cannot save the file: %w", err)
	}
	return name(n), nil
}
