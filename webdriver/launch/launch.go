// Package launch starts a local browser under its WebDriver server.
//
//	browser, err := launch.Start(ctx, launch.Options{})
//	if err != nil {
//		return err
//	}
//	defer browser.Close(context.WithoutCancel(ctx))
//	return browser.Session().Navigate(ctx, "http://localhost:8080")
//
// Each browser has a new profile. The browser, its driver and the profile go
// away at Close, and also when this process is killed without it. (On Windows
// the profile then stays.) Nothing is downloaded: [Find] says what to install.
package launch

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/driverproc"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

var (
	// ErrUnavailable means that a browser or its driver is not installed.
	ErrUnavailable error = fault.Code("browser_unavailable")
	// ErrUnsupportedBackend means that the backend is unknown, or cannot do what the options ask.
	ErrUnsupportedBackend error = fault.Code("unsupported_backend")
	// ErrStartFailed means that the driver or the browser is installed but did not start.
	ErrStartFailed error = fault.Code("browser_start_failed")
	// ErrCleanupFailed means that the browser is gone but some of its files remain.
	ErrCleanupFailed error = fault.Code("browser_cleanup_failed")
)

// A Backend is a kind of local browser.
type Backend string

// The backends.
const (
	Chromium Backend = "chromium" // or Chrome
	Firefox  Backend = "firefox"
	Safari   Backend = "safari" // on macOS, and only Visible
)

// Options choose and configure a browser. The zero value is a headless
// Chromium, or a headless Firefox where there is none.
type Options struct {
	Backend Backend
	// Visible shows the browser's window.
	Visible bool
	// Phone emulates a 390 by 844 touch screen. It needs Chromium.
	Phone bool
	// BiDi asks for a WebDriver BiDi socket. Safari ignores it.
	BiDi bool
	// Proxy is the host and port of an HTTP proxy for all of the browser's
	// traffic, that to loopback included. Safari cannot have one.
	Proxy string

	// Browser and Driver name the programs, and need Backend. Where they are
	// empty, HORIZON_BROWSER_CHROMIUM and HORIZON_BROWSER_CHROMEDRIVER, or
	// HORIZON_BROWSER_FIREFOX and HORIZON_BROWSER_GECKODRIVER, do; then PATH
	// and the usual folders are searched.
	Browser, Driver string
	// Args are added to the browser's command line. So are the words of
	// HORIZON_BROWSER_CHROMIUM_ARGS, for Chromium; a word there starts at each
	// " --", so that values may hold spaces.
	Args []string
	// Dir is the folder in which the browser's private folder is made; empty
	// means the temporary one. A snap can reach neither, so it uses ~/snap/NAME/common.
	Dir string
	// Logger gets debug records of starts and stops. Nil discards them.
	Logger *slog.Logger
}

const (
	driverStartTimeout  = 30 * time.Second
	browserStartTimeout = 90 * time.Second
	// quitTimeout bounds the polite DELETE, which a driver queues behind a stuck command.
	quitTimeout = 3 * time.Second
)

// A Driver is a running WebDriver server without a session, for a hub to stand
// in front of.
type Driver struct {
	// URL is its endpoint, on loopback.
	URL string
	// Capabilities start the browser that the options describe.
	Capabilities webdriver.Capabilities
	Backend      Backend

	process *driverproc.Process
	logger  *slog.Logger
}

// StartDriver starts only the driver. ctx bounds the start, not the driver's
// life; the caller must close it.
func StartDriver(ctx context.Context, opts Options) (*Driver, error) {
	found, err := Find(opts)
	if err != nil {
		return nil, err
	}
	if opts.Proxy != "" && found.Backend == Safari {
		return nil, fault.Errorf(ErrUnsupportedBackend, "Safari takes its proxy from the system's settings only")
	}
	parent, err := profileParent(found, opts.Dir)
	if err != nil {
		return nil, fault.Errorf(ErrStartFailed, "cannot make a folder for the browser's profile: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, driverStartTimeout)
	defer cancel()
	process, err := driverproc.Start(ctx, parent, func(port, dir string) *exec.Cmd {
		return driverCommand(found, opts, port, dir)
	})
	if err != nil {
		return nil, fault.Errorf(ErrStartFailed, "cannot start %s: %w", found.Driver, err)
	}
	logger := opts.Logger
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	logger.DebugContext(ctx, "driver started", "driver", found.Driver, "browser", found.Browser, "dir", process.Dir)
	return &Driver{process.URL, capabilities(found, opts, process.Dir), found.Backend, process, logger}, nil
}

// profileParent makes the folder that will hold the profile.
func profileParent(found Installation, dir string) (string, error) {
	if found.Snap != "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(home, "snap", found.Snap, "common")
	}
	if dir == "" {
		return "", nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// Close kills the driver and its browsers and removes their profiles. It may
// be called more than once.
func (d *Driver) Close() error {
	if err := d.process.Stop(); err != nil {
		return fault.Errorf(ErrCleanupFailed, "%w; remove them by hand", err)
	}
	d.logger.Debug("driver stopped", "dir", d.process.Dir)
	return nil
}

// A Browser is a running local browser with its session.
type Browser struct {
	driver  *Driver
	session *webdriver.Session
	quit    sync.Once
}

// Start starts a browser. Its session returns from navigation once the
// document is parsed, and leaves dialogs open for the caller to answer. ctx
// bounds the start, not the browser's life; the caller must close it.
func Start(ctx context.Context, opts Options) (*Browser, error) {
	driver, err := StartDriver(ctx, opts)
	if err != nil {
		return nil, err
	}
	client, err := webdriver.NewLocal(driver.URL, webdriver.Options{AllocationTimeout: browserStartTimeout})
	if err != nil {
		return nil, errors.Join(err, driver.Close())
	}
	session, err := client.NewSession(ctx, driver.Capabilities)
	if err != nil {
		client.Close()
		err = fault.Errorf(ErrStartFailed, "%s did not start: %w; %s", driver.Backend, err, startAdvice(driver.Backend, opts))
		driver.logger.DebugContext(ctx, "browser did not start", "output", driver.process.Output())
		return nil, errors.Join(err, driver.Close())
	}
	return &Browser{driver: driver, session: session}, nil
}

func startAdvice(backend Backend, opts Options) string {
	switch {
	case backend == Safari:
		return "run `safaridriver --enable` once, and end any other automated Safari"
	case opts.Visible:
		return "check that there is a display, and that the driver matches the browser's version"
	}
	return "check that the browser starts by hand, and that the driver matches its version"
}

// Session returns the browser's session.
func (b *Browser) Session() *webdriver.Session { return b.session }

// Dir returns the browser's private folder, which it can write to and which goes away with it.
func (b *Browser) Dir() string { return b.driver.process.Dir }

// Backend returns the kind of browser that was started.
func (b *Browser) Backend() Backend { return b.driver.Backend }

// Close asks the browser to quit, for a few seconds or until ctx ends, then
// kills what is left and removes the profile. It may be called more than once.
func (b *Browser) Close(ctx context.Context) error {
	b.quit.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, quitTimeout)
		defer cancel()
		if err := b.session.Delete(ctx); err != nil {
			b.driver.logger.DebugContext(ctx, "browser did not quit; killing it", "error", err)
		}
		b.session.Client().Close()
	})
	return b.driver.Close()
}
