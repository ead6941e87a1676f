package page

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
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
	// maxUpload bounds a file for a remote browser, which travels inside JSON.
	maxUpload = 32 << 20
)

// SetFiles makes the files at paths those of a file input, which may be hidden,
// or of the picker that target opens when it is clicked, and returns what the page then sees.
// For a remote browser each is first
// sent there, and may have 32 MiB.
//
// Any readable path is accepted: confine paths that come from others.
func (p *Page) SetFiles(ctx context.Context, target Target, paths ...string) ([]File, error) {
	var choice *fileChoice
	if err := p.runStep(ctx, filesStep(target, paths, &choice)); err != nil {
		return nil, err
	}
	return choice.received, nil
}

// SetFiles is the step of [Page.SetFiles]. The files must exist when the run begins.
func SetFiles(target Target, paths ...string) Step {
	return filesStep(target, slices.Clone(paths), nil)
}

func filesStep(target Target, paths []string, made **fileChoice) Step {
	return actionStep("choose "+counted(len(paths), "file")+" for "+target.words(), target, func() action {
		choice := &fileChoice{target: target, paths: slices.Clone(paths)}
		store(made, choice)
		return choice
	})
}

// fileChoice is the action of [Page.SetFiles].
type fileChoice struct {
	target          Target
	paths           []string
	files, received []File
	clicked         bool
}

type (
	prepareFilesArgs struct {
		Count int `json:"count"`
	}
	filesPlan struct{ NeedsClick bool }
	filePiece struct {
		File  int    `json:"file"`
		Index int    `json:"index"`
		Bytes []byte `json:"base64"`
	}
	assignFilesArgs struct {
		Files []File `json:"files"`
	}
)

var (
	prepareFiles   = script.Op[prepareFilesArgs, filesPlan]{Name: "prepareFiles"}
	storeFilePiece = script.Op[filePiece, script.None]{Name: "storeFilePiece"}
	assignFiles    = script.Op[assignFilesArgs, script.None]{Name: "assignFiles", Once: true}
	readFiles      = script.Op[script.None, []File]{Name: "readFiles"}
)

func (f *fileChoice) String() string { return "the choice of files for " + f.target.String() }

func (f *fileChoice) validate() error {
	if err := f.target.Validate(); err != nil {
		return err
	}
	if len(f.paths) == 0 || len(f.paths) > maxFiles {
		return fault.Errorf(ErrInvalidInput, "give 1 to %d files", maxFiles)
	}
	for i, path := range f.paths {
		info, statErr := os.Stat(path)
		path, absErr := filepath.Abs(path)
		if err := errors.Join(statErr, absErr); err != nil {
			return fault.Errorf(ErrInvalidInput, "cannot use the file: %w", err)
		}
		if !info.Mode().IsRegular() || strings.ContainsAny(path, "\r\n") {
			return fault.Errorf(ErrInvalidInput, "%q must be a regular file, with no line end in its path", path)
		}
		mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(path)), ";")
		f.paths[i], f.files = path, append(f.files, File{filepath.Base(path), info.Size(), mediaType})
	}
	return nil
}

func (f *fileChoice) prepare(ctx context.Context, b *browser) (in input, err error) {
	if b.opts.Remote || b.platform.filesByScript {
		if err := f.checkSizes(); err != nil {
			return in, err
		}
	}
	paths := slices.Clone(f.paths)
	if b.opts.Remote && !b.platform.filesByScript {
		if err := upload(ctx, b.wd, paths); err != nil {
			return in, err
		}
	}
	var plan filesPlan
	if err := b.scripts.Await(ctx, prepareFiles.On(f.target.script(), prepareFilesArgs{len(paths)}, &plan)); err != nil {
		return in, err
	}
	if plan.NeedsClick {
		if err := f.openPicker(ctx, b); err != nil {
			return in, err
		}
	}
	in.confirm = func(ctx context.Context) (finding, error) { return f.confirm(ctx, b) }
	if in.synthetic = b.platform.filesByScript || plan.NeedsClick; in.synthetic {
		in.send = func(ctx context.Context) error {
			return b.scripts.Resume(ctx, assignFiles.With(assignFilesArgs{f.files}, nil))
		}
		return in, storeInPage(ctx, b.scripts, f.paths)
	}
	element, err := b.scripts.Element(ctx)
	in.send = func(ctx context.Context) error { return element.SendKeys(ctx, strings.Join(paths, "\n")) }
	return in, err
}

func (f *fileChoice) checkSizes() error {
	for i, file := range f.files {
		if file.Size > maxUpload {
			return fault.Errorf(ErrFileTooLarge, "%q is over the %d MiB that can be sent to a remote browser, or through a picker's button", f.paths[i], maxUpload>>20)
		}
	}
	return nil
}

// openPicker clicks the target, once, and readies the input whose picker that would have opened.
func (f *fileChoice) openPicker(ctx context.Context, b *browser) error {
	if f.clicked {
		return fault.Errorf(ErrInputFailed, "%s was clicked, but its file input went away; %s", f.target, lookFirst)
	}
	if err := f.checkSizes(); err != nil {
		return err
	}
	if err := perform(ctx, b, clickSpec{target: f.target, count: 1}); err != nil {
		return err
	}
	f.clicked = true
	if err := b.scripts.ResumeAwait(ctx, prepareFiles.With(prepareFilesArgs{len(f.paths)}, nil)); err != nil {
		return fault.Errorf(ErrInputFailed, "%s was clicked, but no files were chosen: %s", f.target, err.Error())
	}
	return nil
}

func (f *fileChoice) confirm(ctx context.Context, b *browser) (finding, error) {
	if err := b.scripts.Resume(ctx, readFiles.With(script.None{}, &f.received)); err != nil {
		return finding{}, err
	}
	if len(f.received) != len(f.files) {
		return finding{notTaken, fmt.Sprintf("the input received %d of %d files", len(f.received), len(f.files))}, nil
	}
	for i := range f.received {
		file := &f.received[i]
		if file.Name, file.MIME = b.secrets.clean(file.Name, maxName), b.secrets.clean(file.MIME, 255); file.Size != f.files[i].Size {
			return finding{notTaken, fmt.Sprintf("the input received %d of the %d bytes of %q", file.Size, f.files[i].Size, file.Name)}, nil
		}
	}
	return finding{}, nil
}

// filePieceSize keeps each script well within the few seconds that iOS gives it.
const filePieceSize = 512 << 10

// storeInPage sends the files' content to the document of the prepared input.
func storeInPage(ctx context.Context, scripts *script.Conn, paths []string) error {
	for i, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return fault.Errorf(ErrInvalidInput, "cannot read the file: %w", err)
		}
		for index, piece := range slices.Collect(slices.Chunk(content, filePieceSize)) {
			if err := scripts.Resume(ctx, storeFilePiece.With(filePiece{i, index, piece}, nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

// upload sends the files to a remote browser's machine, and replaces paths with theirs there.
func upload(ctx context.Context, wd *webdriver.Session, paths []string) error {
	for i, path := range paths {
		archive, err := zipped(path)
		if err != nil {
			return fault.Errorf(ErrInvalidInput, "cannot read the file: %w", err)
		}
		body := map[string][]byte{"file": archive}
		err = wd.Do(ctx, http.MethodPost, "/se/file", body, &paths[i])
		if errors.Is(err, webdriver.ErrUnsupported) { // Selenium 3's name for it
			err = wd.Do(ctx, http.MethodPost, "/file", body, &paths[i])
		}
		if errors.Is(err, webdriver.ErrUnsupported) {
			return fault.Errorf(ErrUnsupported, "this hub takes no files")
		} else if err != nil {
			return script.Harmless(ctx, err)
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
