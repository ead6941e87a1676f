package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/console"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

const maxActorBytes = 128

// A host has a command's browsers: in this process, or in the shared `serve`.
type host struct {
	// panels is nil for the shared host.
	panels *panel.Host
	// dir is where jobs go: the root, or the folder of --ephemeral.
	dir string
	// tools are the options of each client's tools.
	tools mcpserver.Options

	app      *app
	console  *console.Console // nil unless it is served
	cleanups []func() error
}

func (h *host) shared() bool { return h.panels == nil }

// openHost checks the flags and the configuration. It starts no browser.
func (a *app) openHost(ctx context.Context, flags *hostFlags) (*host, error) {
	if err := flags.check(); err != nil {
		return nil, err
	}
	if len(mcpserver.DefaultCaller().Actor) > maxActorBytes {
		return nil, fault.Errorf(errUsage, "HORIZON_BROWSER_ACTOR is over the limit of %d bytes", maxActorBytes)
	}
	root, err := privatefile.Root("")
	if err != nil {
		return nil, err
	}
	h := &host{app: a, dir: root, tools: mcpserver.Options{Caller: mcpserver.DefaultCaller(), Version: version()}}
	if flags.connect || flags.preferShared && flags.configuring() == "" {
		// As nobody, since hanging up frees the caller's leases.
		probe, err := mcpserver.Dial(ctx, "", panel.Caller{})
		if err == nil {
			fmt.Fprintln(a.stderr, "Using the shared host that `horizon-browser serve` runs.")
			return h, probe.Close()
		} else if flags.connect {
			return h, nil // each command fails when it connects, and a run leaves a job that says so
		}
	}
	if err := h.start(flags); err != nil {
		return nil, errors.Join(err, h.close())
	}
	return h, nil
}

func (h *host) start(flags *hostFlags) error {
	secrets, err := flags.readSecrets()
	if err != nil {
		return err
	}
	opts, err := h.app.browserOptions()
	if err != nil {
		return err
	}
	opts.Local = launch.Options{Backend: launch.Backend(flags.backend), Visible: flags.visible, Phone: flags.emulate != ""}
	opts.Expose = flags.expose
	if flags.storage != "" {
		if opts.Storage, err = page.ReadStorage(flags.storage); err != nil {
			return fault.Errorf(errUsage, "--storage: %w", err)
		}
	}
	if flags.ephemeral {
		if h.dir, err = os.MkdirTemp("", "horizon-browser-"); err != nil {
			return err
		}
		h.cleanups = append(h.cleanups, func() error { return os.RemoveAll(h.dir) })
	}
	opts.FilesDir = filepath.Join(h.dir, "browser-files")
	broken := h.toleratesConfig(flags.console)
	if broken {
		opts.Config = new(remote.Config)
	}
	options := panel.Options{Browser: opts, Secrets: secrets}
	if flags.keepAudit {
		options.AuditDir = filepath.Join(h.dir, "browser-audit")
	}
	if h.panels, err = panel.NewHost(options); errors.Is(err, page.ErrInvalidInput) {
		return fault.Errorf(errUsage, "--expose: %w", err)
	} else if err != nil {
		return err
	}
	h.cleanups = append(h.cleanups, h.closePanels)
	for _, target := range flags.targets {
		if err := h.panels.CheckTarget(target); err != nil && !broken {
			return err
		}
	}
	h.tools.Unattended = !flags.console.wanted()
	return h.serveConsole(flags.console)
}

func (h *host) closePanels() error {
	for _, p := range h.panels.Panels(panel.User) {
		if info := p.Info(panel.User); info.RemoteTarget != "" && mayHoldDevice(info) {
			fmt.Fprintln(h.app.stderr, "Releasing remote devices, for up to 35 s; one that is on its way is waited for. A second Ctrl-C leaves that to the next run.")
			break
		}
	}
	return h.panels.Close()
}

func mayHoldDevice(info panel.Info) bool {
	return (info.Open() || info.State == panel.Closing) && info.SlotWait == nil || errors.Is(info.Err, session.ErrAllocationUnknown)
}

// close releases the devices and ends the browsers of a host inside the process.
func (h *host) close() error {
	var errs []error
	for len(h.cleanups) > 0 {
		last := len(h.cleanups) - 1
		errs, h.cleanups = append(errs, h.cleanups[last]()), h.cleanups[:last]
	}
	return errors.Join(errs...)
}

// toolsFor returns tools whose first panel is target's, or a local one for "".
func (h *host) toolsFor(target string) mcpserver.Options {
	tools := h.tools
	tools.First = &panel.Request{Target: target}
	return tools
}

// runner returns a runner of plans on the host.
func (h *host) runner() *plan.Runner {
	if h.shared() {
		return planhost.SharedRunner("", h.tools.Caller)
	}
	runner := planhost.Runner(h.panels, h.tools)
	runner.Jobs = h.jobs()
	return runner
}

func (h *host) jobs() plan.Jobs { return plan.Jobs{Dir: filepath.Join(h.dir, jobdir.Name)} }

// listen serves the host on the socket of root until it is closed, with
// target as the first panel. The channel gets a failure to go on serving.
func (h *host) listen(root, target string) (<-chan error, error) {
	l, err := mcpserver.Listen(root)
	if err != nil {
		return nil, err
	}
	return h.serve(l, target), nil
}

// serve is listen on a socket that is open already.
func (h *host) serve(l net.Listener, target string) <-chan error {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- mcpserver.ServeListener(ctx, h.panels, l, h.toolsFor(target))
	}()
	h.cleanups = append(h.cleanups, func() error {
		cancel()
		return <-ended
	})
	return ended
}
