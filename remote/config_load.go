package remote

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/textfile"
)

// MaxConfigBytes is the size of the largest configuration file.
const MaxConfigBytes = 1 << 20

var sectionPath = keyPath{"browser", "remote"}

// Load is [Parse] for a file. If the file does not exist, the error matches
// [fs.ErrNotExist] as well as [ErrConfigInvalid].
func Load(path string, adapters ...Adapter) (Config, error) {
	doc, err := loadDocument(path)
	if err != nil {
		return Config{}, err
	}
	config, err := doc.config(adapters)
	return config, inFile(path, err)
}

// Parse reads and validates the browser.remote section of a YAML file, and
// ignores the other keys. A file without that section gives the zero Config.
// Text is kept as typed, so os_version: 17.10 needs no quotes. The error is a
// [*ConfigError]. Defaults are left to [Config.WithDefaults].
func Parse(text []byte, adapters ...Adapter) (Config, error) {
	doc, err := readDocument(bytes.NewReader(text), MaxConfigBytes)
	if err != nil {
		return Config{}, err
	}
	return doc.config(adapters)
}

func loadDocument(path string) (*document, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Errorf(ErrConfigInvalid, "%w; correct the path, or run `horizon-browser init PROVIDER`", err)
	} else if err != nil {
		return nil, fault.Errorf(ErrConfigInvalid, "%w", err)
	}
	defer file.Close()
	doc, err := readDocument(file, MaxConfigBytes)
	return doc, inFile(path, err)
}

func readDocument(r io.Reader, limit int64) (*document, error) {
	text, err := textfile.Read(r, limit)
	if errors.Is(err, textfile.ErrTooLarge) || errors.Is(err, textfile.ErrEncoding) {
		return nil, invalidText(0, "the file %v", err)
	} else if err != nil {
		return nil, fault.Errorf(ErrConfigInvalid, "%w", err)
	}
	return parseDocument(string(text))
}

func inFile(path string, err error) error {
	if invalid, ok := errors.AsType[*ConfigError](err); ok {
		invalid.File = path
	}
	return err
}

func (d *document) config(adapters []Adapter) (Config, error) {
	var r report
	var config Config
	browser := child(d.root, "browser")
	section := child(browser.value, "remote")
	if browser.repeated {
		r.add(sectionPath[:1], "appears twice; join the two")
	} else if !isNull(browser.value) && browser.value.Kind != yaml.MappingNode {
		r.add(sectionPath[:1], notMapping)
	} else if section.repeated {
		r.add(sectionPath, "appears twice; join the two")
	}
	r.findStrays(d, isNull(section.value))
	r.decode(sectionPath, section.value, reflect.ValueOf(&config).Elem())
	r.validate(sectionPath, config, adapters)
	if err := r.err(d); err != nil {
		return Config{}, err
	}
	return config, nil
}

// findStrays reports our keys in the part of the file that is otherwise
// ignored, where a slip in spelling or indentation would silently lose them.
func (r *report) findStrays(d *document, noSection bool) {
	const misplaced = "is ignored here; providers and targets belong under `browser:` and then `remote:`, each indented further"
	for _, e := range entries(child(d.root, "browser").value) {
		if e.key == "providers" || e.key == "targets" || (noSection && e.key != "remote" && holdsSection(e)) {
			r.add(keyPath{"browser", e.key}, misplaced)
		}
	}
	for _, e := range entries(d.root) {
		switch at := (keyPath{e.key}); {
		case e.value.Anchor != "" && !noSection: // kept here for the section to refer to
		case e.key == "targets" && anyChildHas(e, "browser_name"), e.key == "providers" && anyChildHas(e, "endpoint"):
			r.add(at, misplaced)
		case !noSection || e.key == "browser":
		case e.key == profileKey:
			r.add(at, "this is a portable profile, not a configuration; bring it in with --import-remote-profile")
			return
		case strings.HasPrefix(e.key, "\u00a0"):
			r.add(at, "indented with a no-break space; YAML needs plain spaces")
		case holdsSection(e), holdsSection(child(e.value, "remote")):
			r.add(at, misplaced)
		}
	}
}

func holdsSection(e entry) bool {
	return anyChildHas(child(e.value, "providers"), "endpoint") || anyChildHas(child(e.value, "targets"), "browser_name")
}

func anyChildHas(parent entry, key string) bool {
	for _, e := range entries(parent.value) {
		if child(e.value, key).value != nil {
			return true
		}
	}
	return false
}
