package sessiontest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page"
)

// openBrowser opens one that exposes the loopback URLs which its test opens. Close it with [closeBrowser].
func openBrowser(ctx context.Context, target string, opts browser.Options) (*browser.Browser, error) {
	// With the first page named, a missing tunnel program costs no device.
	if target != "" {
		opts.Expose = withLoopback(opts.Expose, opts.URL)
	}
	shared := shareManager(ctx, target, opts)
	if shared != nil {
		opts.Manager = shared.manager
	}
	b, err := browser.Open(gateway.Expect(ctx), target, opts)
	if err != nil {
		if output := session.ProviderNote(err); output != "" && errors.Is(err, session.ErrTunnelFailed) {
			err = fmt.Errorf("%w. It said:\n%s", err, output)
		}
		return nil, errors.Join(err, shared.leave())
	}
	if shared != nil {
		managers.byBrowser.Store(b, shared)
	}
	return b, nil
}

// withLoopback returns origins, and those of addresses that are on loopback.
func withLoopback(origins []string, addresses ...string) []string {
	origins = slices.Clip(origins)
	for _, address := range addresses {
		address, _ = page.NormalizeURL(address) // Whoever opens a bad one reports it.
		if origin := gateway.LoopbackOrigin(address); origin != "" && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	return origins
}

// openedBy returns the URLs that the suite's files open. One that a step takes
// from an earlier result may be a page's choice, and is left out.
func openedBy(suite plan.Suite) (addresses []string) {
	for _, p := range suite {
		for _, step := range p.Steps {
			var arguments struct{ URL json.RawMessage }
			if !slices.Contains([]string{"browser_create", "browser_navigate", "browser_tabs"}, step.Tool) || json.Unmarshal(step.Arguments, &arguments) != nil {
				continue
			}
			var variable map[string]string
			if json.Unmarshal(arguments.URL, &variable) == nil {
				arguments.URL = p.Variables[variable["$var"]]
			}
			var address string
			if json.Unmarshal(arguments.URL, &address) == nil {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

func closeBrowser(b *browser.Browser) error {
	err := b.Close(context.Background())
	if shared, ok := managers.byBrowser.LoadAndDelete(b); ok {
		return cmp.Or(err, shared.(*sharedManager).leave())
	}
	return err
}

// managers are those that open browsers share. A tunnel belongs to a manager,
// takes seconds to start, and an account may have only a few.
var managers struct {
	byBrowser sync.Map

	mu   sync.Mutex
	live []*sharedManager
}

type sharedManager struct {
	manager *session.Manager
	// parts are, with its configuration, all that it was made of.
	parts []any
	users int
}

// shareManager returns nil unless the target's provider has a tunnel program.
func shareManager(ctx context.Context, target string, opts browser.Options) *sharedManager {
	if target == "" || opts.Manager != nil {
		return nil
	}
	manager, err := browser.NewManager(opts)
	if err != nil {
		return nil // Open reports what is wrong with the configuration.
	}
	config := manager.Config()
	provider, inCatalog := remote.CatalogProvider(target)
	if !inCatalog {
		provider = config.Targets[target].Provider
	}
	var shared *sharedManager
	if config.Providers[provider].Tunnel.Kind == remote.TunnelManaged {
		shared = join(&sharedManager{manager: manager, parts: partsOf(opts, config)})
	}
	if shared == nil || shared.manager != manager {
		_ = manager.Close(ctx) // It has opened nothing.
	}
	return shared
}

func partsOf(opts browser.Options, config remote.Config) []any {
	root, _ := privatefile.Root(opts.Root) // NewManager has accepted it.
	parts := []any{root, opts.Stores, opts.Leaser, opts.TLS, opts.Logger}
	for _, adapter := range opts.Adapters {
		parts = append(parts, adapter)
	}
	for _, variable := range config.EnvironmentVariables() {
		parts = append(parts, sha256.Sum256([]byte(os.Getenv(variable))))
	}
	return parts
}

// join returns a live manager that is the same as candidate, or else candidate.
func join(candidate *sharedManager) *sharedManager {
	managers.mu.Lock()
	defer managers.mu.Unlock()
	identical := func(a, b any) bool { return (a == nil || reflect.ValueOf(a).Comparable()) && a == b }
	for _, s := range managers.live {
		if slices.EqualFunc(s.parts, candidate.parts, identical) && reflect.DeepEqual(s.manager.Config(), candidate.manager.Config()) {
			s.users++
			return s
		}
	}
	candidate.users, managers.live = 1, append(managers.live, candidate)
	return candidate
}

// leave closes the manager after its last user. s may be nil.
func (s *sharedManager) leave() error {
	if s == nil {
		return nil
	}
	managers.mu.Lock()
	s.users--
	last := s.users == 0
	managers.live = slices.DeleteFunc(managers.live, func(other *sharedManager) bool { return other.users == 0 })
	managers.mu.Unlock()
	if !last {
		return nil
	}
	return s.manager.Close(context.Background())
}
