package browser

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/credentials/keychain"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
	"github.com/horizon-browser/sdk/remote/saucelabs"
	"github.com/horizon-browser/sdk/remote/seleniumgrid"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// Options configure [Open]. The zero value is ready to use.
type Options struct {
	// URL is the first page. If it cannot be loaded, Open fails and releases the device.
	URL string
	// KeepOnFailedURL makes Open succeed even then; see [Browser.FirstPage].
	KeepOnFailedURL bool
	// Expose lists the origins of this machine or its network, such as
	// http://localhost:3000, that the browser reaches through this process. A
	// remote device does so only if its provider has a [remote.Tunnel].
	Expose []string
	// BasicAuth holds the logins of sites that ask for HTTP basic authentication.
	// Their origins are exposed, so that no device or provider sees a password.
	BasicAuth []page.BasicAuth
	// Timeout is how long an action waits for the page. The default is 15 seconds.
	Timeout time.Duration
	// Surroundings are set before the first page. If the browser lacks one, Open fails.
	Surroundings page.Surroundings
	// Storage, if set, is loaded before the first page; see [Browser.Restored].
	Storage *page.Storage
	// FilesDir holds network captures and downloads. By default captures go to
	// the temporary folder, and downloads to one that is removed at Close.
	FilesDir string
	// Mask, if set, is applied to console messages and to what captures write.
	Mask func(string) string

	// Local chooses the browser for the target "".
	Local launch.Options
	// Session names a remote session, and says whether it waits for a slot and
	// how it is held. Its Target is ignored.
	Session session.Request

	// Manager owns remote sessions. Share one among the browsers of a program, so
	// that a device which arrives after its Open gave up is still released at once.
	// If it is nil, each Open makes one of the fields below; see [NewManager].
	Manager *session.Manager

	// Root holds the slots and recovery records. The default is
	// HORIZON_BROWSER_ROOT, or else ~/.horizon.
	Root string
	// Config is the configuration. If it is nil, ConfigFile is read, whose
	// default is config.yaml in Root, if that exists.
	Config     *remote.Config
	ConfigFile string
	// Adapters are added to [Adapters], and replace those of the same name.
	Adapters []remote.Adapter
	// Stores hold the credentials. A nil Keychain is the system's.
	Stores credentials.Stores
	// Leaser keeps the quota. The default is slot files in Root.
	Leaser quota.SlotLeaser
	// TLS replaces the configuration that trusts the system's roots.
	TLS *tls.Config
	// Logger gets the events of sessions and local browsers. Nil discards them.
	Logger *slog.Logger
}

func (o Options) page() page.Options {
	return page.Options{Timeout: o.Timeout, Dir: o.FilesDir, Mask: o.Mask}
}

// Adapters returns those of this SDK: webdriver, browserstack, saucelabs and seleniumgrid.
func Adapters() []remote.Adapter {
	return []remote.Adapter{remote.Generic(), browserstack.New(), saucelabs.New(), seleniumgrid.New()}
}

// NewManager returns the owner of remote sessions that opts describe. It reads
// the configuration and contacts nobody. The caller must close it.
func NewManager(opts Options) (*session.Manager, error) {
	if err := gateway.Check(opts.Expose...); err != nil { // A host hears of it now, not with its first browser.
		return nil, err
	}
	adapters := slices.DeleteFunc(Adapters(), func(ours remote.Adapter) bool {
		return slices.ContainsFunc(opts.Adapters, func(theirs remote.Adapter) bool { return theirs.Name() == ours.Name() })
	})
	adapters = append(adapters, opts.Adapters...)
	config, err := opts.config(adapters)
	if err != nil {
		return nil, err
	}
	if opts.Stores.Keychain == nil {
		opts.Stores.Keychain = keychain.New()
	}
	return session.NewManager(session.Options{
		Config: config, Adapters: adapters, Stores: opts.Stores, Leaser: opts.Leaser, Root: opts.Root, TLS: opts.TLS, Logger: opts.Logger,
	})
}

func (o Options) config(adapters []remote.Adapter) (remote.Config, error) {
	if o.Config != nil {
		return *o.Config, nil
	}
	root, err := privatefile.Root(o.Root)
	if err != nil {
		return remote.Config{}, err
	}
	config, err := remote.Load(cmp.Or(o.ConfigFile, filepath.Join(root, "config.yaml")), adapters...)
	if o.ConfigFile == "" && errors.Is(err, fs.ErrNotExist) {
		return remote.Config{}, nil
	}
	return config, err
}
