package session

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
)

// Options configure a [Manager].
type Options struct {
	Config remote.Config
	// Adapters are those that providers may name, beside [remote.Generic].
	Adapters []remote.Adapter
	// Stores hold the credentials. The session store defaults to an empty one in
	// memory, and the environment to this process's as it is now.
	Stores credentials.Stores
	// Leaser grants slots. The default is [quota.Files] under Root. The manager
	// does not close one that it is given.
	Leaser quota.SlotLeaser
	// Root holds slots and recovery records; processes that share it share a
	// quota. The default is $HORIZON_BROWSER_ROOT, or else ~/.horizon.
	Root string
	// TLS, for hubs and provider APIs, defaults to trusting the system's roots.
	TLS *tls.Config
	// Logger gets every [Event]. The default discards them.
	Logger *slog.Logger
}

// A Manager opens sessions and answers for each until its device is known to be
// free. It is safe for concurrent use.
type Manager struct {
	adapters map[string]remote.Adapter
	stores   credentials.Stores
	leaser   quota.SlotLeaser
	files    *quota.Files // the leaser, if it is the manager's own
	root     string
	records  recordStore
	tls      *tls.Config
	logger   *slog.Logger
	timing   timing
	settings atomic.Pointer[settings]
	usage    sampleCache[remote.Usage]
	catalogs sampleCache[[]CatalogDevice]

	// closing ends when Close begins, listening when it stops waiting for
	// replies to New Session, and releasing when its time is up.
	closing, listening, releasing            context.Context
	beginClose, stopListening, stopReleasing context.CancelFunc
	work                                     sync.WaitGroup // calls and goroutines that Close waits for
	keeper                                   sync.WaitGroup // keeps the leases of that work, and so ends after it
	keepOnce, closeOnce                      sync.Once

	mu         sync.Mutex
	tracked    map[string]*lifecycle // by reference
	recovering map[string]record     // the orphans that are being released in the background
	tunnels    map[*account]*sharedTunnel
	history    []Allocation // the latest that were released
}

// settings are a configuration and what was derived from it.
type settings struct {
	remote.Config

	mu       sync.Mutex
	accounts map[string]*account
}

func (s *settings) closeIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, account := range s.accounts {
		account.closeIdle()
	}
}

// NewManager checks the configuration. It contacts nobody and writes nothing.
func NewManager(opts Options) (*Manager, error) {
	root, err := privatefile.Root(opts.Root)
	if err != nil {
		return nil, err
	}
	m := &Manager{
		adapters:   map[string]remote.Adapter{},
		stores:     opts.Stores,
		leaser:     opts.Leaser,
		root:       root,
		records:    recordsUnder(root),
		tls:        opts.TLS,
		logger:     cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		timing:     defaultTiming,
		tracked:    map[string]*lifecycle{},
		recovering: map[string]record{},
		tunnels:    map[*account]*sharedTunnel{},
	}
	for _, adapter := range append([]remote.Adapter{remote.Generic()}, opts.Adapters...) {
		m.adapters[adapter.Name()] = adapter
	}
	if m.stores.Session == nil {
		m.stores.Session = credentials.NewMemory()
	}
	if m.stores.Environment == nil {
		m.stores.Environment = credentials.NewEnvironment()
	}
	if m.leaser == nil {
		m.files = quota.NewFiles(filepath.Join(root, "remote-slots"))
		m.files.Logger, m.leaser = m.logger, m.files
	}
	if err := m.SetConfig(opts.Config); err != nil {
		return nil, err
	}
	m.closing, m.beginClose = context.WithCancel(context.Background())
	m.listening, m.stopListening = context.WithCancel(context.Background())
	m.releasing, m.stopReleasing = context.WithCancel(context.Background())
	return m, nil
}

// Config returns a copy of the configuration, with its defaults.
func (m *Manager) Config() remote.Config { return m.settings.Load().WithDefaults() }

// SetConfig replaces the configuration, unless the new one is invalid. Existing
// allocations keep the endpoint, the credential and the limits that they had.
func (m *Manager) SetConfig(config remote.Config) error {
	if err := config.Validate(m.Adapters()...); err != nil {
		return err
	}
	if environment, ok := m.stores.Environment.(*credentials.Environment); ok {
		environment.Capture(config.EnvironmentVariables()...)
	}
	if old := m.settings.Swap(&settings{Config: config.WithDefaults(), accounts: map[string]*account{}}); old != nil {
		old.closeIdle()
	}
	return nil
}

// Adapters returns those that a configuration may name, sorted by name.
func (m *Manager) Adapters() []remote.Adapter {
	return slices.SortedFunc(maps.Values(m.adapters), func(a, b remote.Adapter) int { return cmp.Compare(a.Name(), b.Name()) })
}

// Stores returns the stores that credentials are read from.
func (m *Manager) Stores() credentials.Stores { return m.stores }

// Close releases every session, and returns within 35 seconds. It waits up to 30
// of them for devices that are still being allocated, to release those too. If
// ctx ends during the call it stops waiting for them. No cancellation cuts a
// release short, and a ctx that had ended before is ignored, so a deferred Close
// works after Ctrl-C.
//
// The error names what is unresolved. Its records stay for the next process.
func (m *Manager) Close(ctx context.Context) (err error) {
	m.closeOnce.Do(func() {
		if ctx.Err() == nil {
			defer context.AfterFunc(ctx, m.stopListening)()
		}
		defer time.AfterFunc(m.timing.release, m.stopListening).Stop()
		defer time.AfterFunc(m.timing.close, m.stopReleasing).Stop()
		m.mu.Lock()
		m.beginClose()
		m.mu.Unlock()
		m.work.Wait()
		m.stopListening()
		m.stopReleasing()
		m.keeper.Wait()

		for _, l := range m.lifecycles() {
			if !l.snapshot().refused() { // Open has said all that is known of that one
				err = errors.Join(err, l.unresolvedError())
			}
			l.untrack()
		}
		if m.files != nil {
			err = errors.Join(err, m.files.Close())
		}
		m.settings.Load().closeIdle()
	})
	return err
}

// begin registers a call that Close must wait for, and returns a context that
// Close ends. The caller must call done.
func (m *Manager) begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closing.Err() != nil {
		return nil, nil, errManagerClosed
	}
	m.work.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(m.closing, func() { cancel(errManagerClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
		m.work.Done()
	}, nil
}

func (m *Manager) lifecycles() []*lifecycle {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.tracked))
}

func (m *Manager) lifecycle(reference string) *lifecycle {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tracked[reference]
}

// othersRecords reads the records that this manager does not hold.
func (m *Manager) othersRecords() ([]record, error) {
	return m.records.list(func(reference string) bool { return m.lifecycle(reference) != nil })
}
