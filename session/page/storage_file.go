package page

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/textfile"
	"github.com/horizon-browser/sdk/webdriver"
)

// ErrStorageInvalid means that the file of a [Storage] cannot be read or written.
var ErrStorageInvalid error = fault.Code("storage_invalid")

const (
	storageVersion = 1
	maxStorageFile = 32 << 20
)

// A Storage is a saved login: cookies, and one site's local and session
// storage. It is as good as a password, so its values leave it only for a
// browser or an owner-only file; printing or encoding it shows none.
type Storage struct {
	// content is a function because fmt looks into unexported fields, but not into those.
	content func() storageContent
}

// storageContent is also the file's format.
type storageContent struct {
	Version int    `json:"version"`
	Origin  string `json:"origin"`
	// A cookie's domain starts with a dot unless it is for that host alone.
	Cookies []webdriver.Cookie `json:"cookies"`
	Local   []storageItem      `json:"local_storage"`
	Session []storageItem      `json:"session_storage"`
	// Gaps say what the site had that was not saved.
	Gaps []string `json:"gaps,omitempty"`
}

type storageItem struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func newStorage(content storageContent) *Storage {
	return &Storage{func() storageContent { return content }}
}

func (s *Storage) open() (storageContent, error) {
	if s == nil || s.content == nil {
		return storageContent{}, fault.Errorf(ErrInvalidInput, "the storage is empty; get one from SaveStorage or ReadStorage")
	}
	return s.content(), nil
}

// A StorageSummary counts what was saved or restored, and holds no value.
type StorageSummary struct {
	Origin  string `json:"origin"`
	Cookies int    `json:"cookies"`
	// Items are those of local and session storage.
	Items int `json:"items"`
	// Gaps say in words what was left out, or is not as it was.
	Gaps []string `json:"gaps,omitempty"`
}

// Summary says what s holds.
func (s *Storage) Summary() StorageSummary {
	content, _ := s.open() // An empty one holds nothing.
	return StorageSummary{content.Origin, len(content.Cookies), len(content.Local) + len(content.Session), slices.Clone(content.Gaps)}
}

// String describes s without its values.
func (s *Storage) String() string {
	summary := s.Summary()
	return fmt.Sprintf("storage of %s (cookies: %d, items: %d)", summary.Origin, summary.Cookies, summary.Items)
}

// WriteFile replaces path with a file that only its owner can read.
func (s *Storage) WriteFile(path string) error {
	content, err := s.open()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(content, "", "  ")
	if err == nil {
		err = privatefile.Write(path, append(data, '\n'))
	}
	if err != nil {
		return fault.Errorf(ErrStorageInvalid, "cannot save the login: %w", err)
	}
	return nil
}

// ReadStorage reads a file that [Storage.WriteFile] wrote.
func ReadStorage(path string) (*Storage, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Errorf(ErrStorageInvalid, "cannot read the saved login: %w", err)
	}
	defer file.Close()
	content, err := decodeStorage(file)
	if err != nil {
		return nil, fault.Errorf(ErrStorageInvalid, "%s %w", path, err)
	}
	return newStorage(content), nil
}

// decodeStorage's errors complete the sentence "the file …".
func decodeStorage(r io.Reader) (content storageContent, err error) {
	data, err := textfile.Read(r, maxStorageFile)
	if err != nil {
		return content, err
	}
	err = json.Unmarshal(data, &content) // Its message may quote the file, so it is not passed on.
	if content.Version > storageVersion {
		return content, fmt.Errorf("has version %d, and this release reads up to %d; upgrade", content.Version, storageVersion)
	}
	origin, originErr := originOf(content.Origin)
	unnamed := slices.ContainsFunc(content.Cookies, func(c webdriver.Cookie) bool { return c.Domain == "" })
	if err != nil || content.Version < 1 || originErr != nil || unnamed {
		return content, fmt.Errorf("is not a saved login of version %d; save it again", storageVersion)
	}
	content.Origin = origin
	return content, nil
}
