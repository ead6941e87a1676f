package remote

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
)

// ImportProfile applies [Config.Merge] to the configuration file at path, which
// need not exist, and returns the new configuration.
//
// The file is replaced atomically or not at all. It keeps its mode, its other
// keys and its comments, and concurrent edits by this package take turns.
func ImportProfile(ctx context.Context, path string, profile Config, adapters ...Adapter) (Config, []Change, error) {
	var changes []Change
	config, err := editFile(ctx, path, adapters, func(local Config) (merged Config, err error) {
		merged, changes, err = local.Merge(profile, adapters...)
		return merged, err
	})
	return config, changes, err
}

// Bind writes ref.Binding into the configuration file at path, in the way of
// [ImportProfile], and returns the new configuration.
func Bind(ctx context.Context, path string, ref credentials.Reference, adapters ...Adapter) (Config, error) {
	return editFile(ctx, path, adapters, func(local Config) (Config, error) {
		return local.WithBinding(ref, adapters...)
	})
}

// Reference returns the credential called name of a provider.
func (c Config) Reference(provider, name string) (credentials.Reference, error) {
	p, err := c.Provider(provider)
	if err != nil {
		return credentials.Reference{}, err
	}
	names := p.Authentication.references()
	at := slices.Index(names, name)
	if at < 0 { // The name is not repeated: it may be the value, typed in its place.
		return credentials.Reference{}, fault.Errorf(ErrConfigInvalid, "provider %s has no credential of that name; %s", provider, choices(name, names))
	}
	return p.References(provider)[at], nil
}

// WithBinding returns a copy of c in which ref has ref.Binding. A keychain
// binding without a slot gets remote-browser/PROVIDER/NAME. If ref has an
// origin, the provider must still be there.
func (c Config) WithBinding(ref credentials.Reference, adapters ...Adapter) (Config, error) {
	current, err := c.Reference(ref.Provider, ref.Name)
	if err != nil {
		return Config{}, err
	}
	if ref.Origin != "" && ref.Origin != current.Origin {
		return Config{}, fault.Errorf(ErrConfigInvalid, "the endpoint of provider %s has changed; check it, then try again", ref.Provider)
	}
	if ref.Binding == (credentials.Binding{Store: credentials.StoreKeychain}) {
		ref.Binding.Slot = "remote-browser/" + ref.Provider + "/" + ref.Name
	}
	c.Providers = maps.Clone(c.Providers)
	provider := c.Providers[ref.Provider]
	bindings := map[string]credentials.Binding{}
	maps.Copy(bindings, provider.CredentialBindings)
	bindings[ref.Name] = ref.Binding
	provider.CredentialBindings = bindings
	c.Providers[ref.Provider] = provider
	if err := c.Validate(adapters...); err != nil {
		return Config{}, err
	}
	return c, nil
}

func editFile(ctx context.Context, path string, adapters []Adapter, change func(Config) (Config, error)) (Config, error) {
	// Renaming over a symbolic link would cut it from the file that it stands for.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	if err := privatefile.MkdirAll(filepath.Dir(path)); err != nil {
		return Config{}, unwritable(path, err)
	}
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return Config{}, unwritable(path, err)
	}
	defer lock.Close()

	doc, err := loadDocument(path)
	if errors.Is(err, fs.ErrNotExist) {
		doc = new(document)
	} else if err != nil {
		return Config{}, err
	}
	local, err := doc.config(adapters)
	if err != nil {
		return Config{}, inFile(path, err)
	}
	wanted, err := change(local)
	if err != nil {
		return Config{}, err
	}
	text, err := doc.rewrite(local, wanted, adapters)
	if err != nil {
		return Config{}, inFile(path, err)
	}
	if text == doc.text {
		return wanted, nil
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := privatefile.WriteMode(path, []byte(text), mode); err != nil {
		return Config{}, unwritable(path, err)
	}
	return wanted, nil
}

func unwritable(path string, err error) error {
	return fault.Errorf(ErrConfigInvalid, "cannot rewrite %s: %w; use a file in a folder that you can write to", path, err)
}

// rewrite returns the document's text, which means local, changed to mean wanted.
func (d *document) rewrite(local, wanted Config, adapters []Adapter) (string, error) {
	before, errBefore := nodeOf(local)
	after, errAfter := nodeOf(wanted)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return "", err
	}
	if sameNode(before, after) {
		return d.text, nil
	}
	text, err := d.patched(nest(sectionPath, before), nest(sectionPath, after))
	if err != nil {
		return "", err
	}
	if len(text) > MaxConfigBytes {
		return "", invalidText(0, "the change would take the file over %d KiB, so it was not made; remove unused targets", MaxConfigBytes>>10)
	}
	// An edit inside an anchor reaches its aliases too, so the result is read back.
	if edited, err := readDocument(strings.NewReader(text), MaxConfigBytes); err == nil && sameOutsideSection(d.root, edited.root) {
		if got, err := edited.config(adapters); err == nil && sameConfig(got, wanted) {
			return text, nil
		}
	}
	return "", invalidText(0, "the change would also alter other parts of the file, as happens inside a YAML anchor, so it was not made; edit the file by hand")
}

func sameConfig(a, b Config) bool {
	x, errX := plainJSON(a.WithDefaults())
	y, errY := plainJSON(b.WithDefaults())
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}
