package page

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/horizon-browser/sdk/internal/privatefile"
)

// gatewayTakesDownloads reports whether we save the files of exposed origins, as the browser cannot give us any.
func (p *Page) gatewayTakesDownloads() bool {
	return p.gateway() != nil && p.opts.DownloadDir != "" && p.Support().Downloads != Supported
}

// takeDownload is [gateway.Watcher.Download].
func (p *Page) takeDownload(name, url string) func(io.Reader) {
	name = fileNameOf(name)
	log := &p.monitor.downloads
	key := log.begin(downloadKey{}, name, url, p.secrets)
	return func(content io.Reader) {
		path, size, err := saveDownload(p.opts.DownloadDir, name, content)
		if err != nil {
			path = ""
		}
		log.end(key, path, size)
	}
}

// fileNameOf makes a name that every system takes of one that a page suggested.
func fileNameOf(suggested string) string {
	name := strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, suggested), ". ")
	if name, _ = cutBytes(name, 200); name == "_" || !filepath.IsLocal(name) {
		return "download"
	}
	return name
}

func saveDownload(parent, name string, content io.Reader) (path string, size int64, err error) {
	if parent, err = filepath.Abs(parent); err == nil {
		err = privatefile.MkdirAll(parent)
	}
	if err != nil {
		return "", 0, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", 0, err
	}
	path = filepath.Join(dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		size, err = io.Copy(file, content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return path, size, err
}
