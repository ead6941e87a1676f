package goal

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/horizon-browser/sdk/internal/csvtext"
	"github.com/horizon-browser/sdk/internal/fault"
)

// outputFile is the one file that a goal allows. The user's words alone choose it.
type outputFile struct{ dir, name string }

// authorize returns the file of a name, or nil for "".
func authorize(name, dir string) (s *outputFile, err error) {
	if name == "" {
		return nil, nil
	}
	s = &outputFile{name: filepath.Clean(name)}
	if s.dir, err = filepath.Abs(cmp.Or(dir, ".")); err != nil {
		return nil, err
	}
	root, err := s.open()
	if err != nil {
		return nil, fault.Errorf(ErrInvalid, "cannot save to %s: %w", name, err)
	}
	return s, root.Close()
}

// open returns the file's folder, having found no link on the way to the file.
func (s *outputFile) open() (*os.Root, error) {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	for path := s.name; path != "." && err == nil; path = filepath.Dir(path) {
		info, statErr := root.Lstat(path)
		switch {
		case errors.Is(statErr, fs.ErrNotExist):
		case statErr != nil:
			err = statErr
		case info.Mode()&fs.ModeSymlink != 0:
			err = fmt.Errorf("%s is a symbolic link", path)
		case path == s.name && !info.Mode().IsRegular():
			err = fmt.Errorf("%s is not a regular file", path)
		}
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

// write replaces the file whole, and returns its path.
func (s *outputFile) write(content string) (string, error) {
	root, err := s.open()
	if err == nil {
		defer root.Close()
		err = root.MkdirAll(filepath.Dir(s.name), 0o700)
	}
	if err == nil {
		temporary := filepath.Join(filepath.Dir(s.name), "."+rand.Text()+".tmp")
		if err = root.WriteFile(temporary, s.asText(content), 0o600); err == nil {
			err = root.Rename(temporary, s.name)
		}
		_ = root.Remove(temporary) // gone already, unless something failed
	}
	if err != nil {
		return "", fault.Errorf(ErrArtifact, "cannot save %s, whose content stays in the job's %s: %w", s.name, resultFile, err)
	}
	return filepath.Join(s.dir, s.name), nil
}

// asText defuses the formulas in a table, whose cells come from pages. Content
// that has none is returned as it is.
func (s *outputFile) asText(content string) []byte {
	reader := csv.NewReader(strings.NewReader(content))
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	switch strings.ToLower(filepath.Ext(s.name)) {
	case ".csv":
		// A goal may ask for the semicolons that spreadsheets use in much of Europe.
		if header, _, _ := strings.Cut(content, "\n"); strings.Count(header, ";") > strings.Count(header, ",") {
			reader.Comma = ';'
		}
	case ".tsv":
		reader.Comma = '\t'
	default:
		return []byte(content)
	}
	records, _ := reader.ReadAll() // with those settings, any text is a table
	var out bytes.Buffer
	changed := false
	for _, record := range records {
		for i, cell := range record {
			if _, err := strconv.ParseFloat(strings.TrimSpace(cell), 64); err != nil {
				record[i] = csvtext.Defuse(cell)
				changed = changed || record[i] != cell
			}
		}
		csvtext.WriteRecord(&out, reader.Comma, record)
	}
	if !changed {
		return []byte(content)
	}
	return out.Bytes()
}
