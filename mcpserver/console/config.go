package console

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

// A configFile keeps a manager's configuration equal to what a file says now.
// Until there is a file, the manager's own stands in for it.
type configFile struct {
	path     string // "" for a host that has none
	manager  *session.Manager
	adapters []remote.Adapter

	mu      sync.Mutex
	existed bool
	// own is the stand-in, and applied what the manager was last given.
	own, applied remote.Config
	// overridden holds the credentials, as the file binds them, that come from
	// the session store in this host alone. It is all that the file does not say.
	overridden map[credentials.Reference]bool
}

func newConfigFile(path string, manager *session.Manager) *configFile {
	return &configFile{path: path, manager: manager, adapters: manager.Adapters(), overridden: map[credentials.Reference]bool{}}
}

// load returns the saved configuration, and makes the manager use it.
func (f *configFile) load() (remote.Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	saved, err := f.read()
	if err != nil {
		return saved, err
	}
	// Whoever binds a credential anew, or moves its provider, ends its override.
	refs, inUse := saved.References(), saved
	maps.DeleteFunc(f.overridden, func(ref credentials.Reference, _ bool) bool { return !slices.Contains(refs, ref) })
	for ref := range f.overridden {
		if inUse, err = inUse.WithBinding(inSession(ref), f.adapters...); err != nil {
			return saved, err
		}
	}
	// A new configuration costs the providers' connections.
	if f.applied = inUse.WithDefaults(); !reflect.DeepEqual(f.applied, f.manager.Config()) {
		err = f.manager.SetConfig(inUse)
	}
	return saved, err
}

// read needs f.mu.
func (f *configFile) read() (remote.Config, error) {
	if f.path != "" {
		config, err := remote.Load(f.path, f.adapters...)
		if !errors.Is(err, fs.ErrNotExist) {
			f.existed = true
			return config, err
		}
	}
	if f.existed {
		return remote.Config{}, nil
	}
	if current := f.manager.Config(); !reflect.DeepEqual(current, f.applied) {
		f.own = current // The program has set it.
	}
	return f.own, nil
}

func (f *configFile) reload() error {
	_, err := f.load()
	return err
}

// reference returns a credential as the file binds it.
func (f *configFile) reference(provider, name string) (credentials.Reference, error) {
	saved, err := f.load()
	if err != nil {
		return credentials.Reference{}, err
	}
	return saved.Reference(provider, name)
}

func inSession(ref credentials.Reference) credentials.Reference {
	ref.Binding = credentials.Binding{Store: credentials.StoreSession}
	return ref
}

func (f *configFile) isOverridden(ref credentials.Reference) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.overridden[ref]
}

// override makes this host read ref from the session store, or as the file says again.
func (f *configFile) override(ref credentials.Reference, on bool) error {
	f.mu.Lock()
	if delete(f.overridden, ref); on && ref != inSession(ref) {
		f.overridden[ref] = true
	}
	f.mu.Unlock()
	return f.reload()
}

// bind saves ref's binding.
func (f *configFile) bind(ctx context.Context, ref credentials.Reference) (err error) {
	if f.path == "" {
		return f.editOwn(func(own remote.Config) (remote.Config, error) { return own.WithBinding(ref, f.adapters...) })
	}
	_, err = remote.Bind(ctx, f.path, ref, f.adapters...)
	return err
}

// merge saves a profile's providers and targets.
func (f *configFile) merge(ctx context.Context, profile remote.Config) (err error) {
	if f.path == "" {
		return f.editOwn(func(own remote.Config) (remote.Config, error) {
			merged, _, err := own.Merge(profile, f.adapters...)
			return merged, err
		})
	}
	_, _, err = remote.ImportProfile(ctx, f.path, profile, f.adapters...)
	return err
}

func (f *configFile) editOwn(change func(remote.Config) (remote.Config, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, err := change(f.own)
	if err == nil {
		f.own = changed
	}
	return err
}
