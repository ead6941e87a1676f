package page

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A File is one that a file input holds.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	MIME string `json:"mime"`
}

const (
	maxFiles = 32
	// maxUpload bounds a file for a remote browser, which travels inside one JSON request.
	maxUpload = 32 << 20
)

// SetFiles makes the files at paths those of a file input, which may be hidden,
// and returns what the page then sees. For a remote browser each is first
// uploaded to the hub, and may have 32 MiB. iOS takes no files.
//
// Any readable path is accepted: confine paths that come from others.
func (p *Page) SetFiles(ctx context.Context, target Target, paths ...string) (files []File, err error) {
	if err := target.Validate(); err != nil {
		return nil, err
	}
	paths, sizes, err := p.checkFiles(paths)
	if err != nil {
		return nil, err
	}
	err = p.act(ctx, func(ctx context.Context, c *command) error {
		if c.isIOS() {
			return fault.Errorf(ErrUnsupported, "Safari on iOS takes no files through WebDriver")
		}
		if err := c.upload(ctx, paths); err != nil {
			return err
		}
		r, err := c.await(ctx, request{Op: "prepareFiles", Target: target, Count: len(paths)}, nil)
		if err != nil {
			return err
		}
		if err := c.sendKeys(ctx, r, strings.Join(paths, "\n")); err != nil {
			return c.inputError(ctx, "the choice of files", err)
		}
		if _, err := c.call(ctx, request{Op: "readFiles", resumes: true}, &files); err != nil {
			return unconfirmed("the choice of files", err)
		}
		return c.checkChosen(target, files, sizes)
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

func (p *Page) checkFiles(paths []string) (absolute []string, sizes []int64, err error) {
	if len(paths) == 0 || len(paths) > maxFiles {
		return nil, nil, fault.Errorf(ErrInvalidInput, "give 1 to %d files", maxFiles)
	}
	for _, path := range paths {
		info, statErr := os.Stat(path)
		path, absErr := filepath.Abs(path)
		switch err := errors.Join(statErr, absErr); {
		case err != nil:
			return nil, nil, fault.Errorf(ErrInvalidInput, "cannot use the file: %w", err)
		case !info.Mode().IsRegular() || strings.ContainsAny(path, "\r\n"):
			return nil, nil, fault.Errorf(ErrInvalidInput, "%q must be a regular file, with no line end in its path", path)
		case p.opts.Remote && info.Size() > maxUpload:
			return nil, nil, fault.Errorf(ErrFileTooLarge, "%q is over the %d MiB that can be sent to a remote browser", path, maxUpload>>20)
		}
		absolute, sizes = append(absolute, path), append(sizes, info.Size())
	}
	return absolute, sizes, nil
}

func (c *command) checkChosen(target Target, files []File, sizes []int64) error {
	if len(files) != len(sizes) {
		return fault.Errorf(ErrInputFailed, "%s received %d of %d files", target, len(files), len(sizes))
	}
	for i := range files {
		file := &files[i]
		if file.Name, file.MIME = c.clean(file.Name, maxName), c.clean(file.MIME, 255); file.Size != sizes[i] {
			return fault.Errorf(ErrInputFailed, "%s received %d of the %d bytes of %q", target, file.Size, sizes[i], file.Name)
		}
	}
	return nil
}

// upload sends the files to a remote browser's machine, and replaces paths with theirs there.
func (c *command) upload(ctx context.Context, paths []string) error {
	if !c.opts.Remote {
		return nil
	}
	for i, path := range paths {
		archive, err := zipped(path)
		if err != nil {
			return fault.Errorf(ErrInvalidInput, "cannot read the file: %w", err)
		}
		body := map[string][]byte{"file": archive}
		err = c.wd.Do(ctx, http.MethodPost, "/se/file", body, &paths[i])
		if errors.Is(err, webdriver.ErrUnsupported) { // Selenium 3's name for it
			err = c.wd.Do(ctx, http.MethodPost, "/file", body, &paths[i])
		}
		if errors.Is(err, webdriver.ErrUnsupported) {
			return fault.Errorf(ErrUnsupported, "this hub takes no files")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func zipped(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	entry, err := archive.Create(filepath.Base(path))
	if err == nil {
		_, err = io.Copy(entry, io.LimitReader(file, maxUpload))
	}
	err = errors.Join(err, archive.Close())
	return buffer.Bytes(), err
}
