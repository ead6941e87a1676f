package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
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
			return nil, err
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
	if flags.ephemeral {
		if h.dir, err = os.MkdirTemp("", "horizon-browser-"); err != nil {
			return err
		}
		h.cleanups = append(h.cleanups, func() error { return os.RemoveAll(h.dir) })
	}
	opts.FilesDir = filepath.Join(h.dir, "browser-files")
	if h.panels, err = panel.NewHost(panel.Options{Browser: opts, Secrets: secrets}); err != nil {
		return err
	}
	h.cleanups = append(h.cleanups, h.closePanels)
	for _, target := range flags.targets {
		if _, inCatalog := remote.CatalogProvider(target); !inCatalog {
			if _, err := h.panels.Manager().Config().Target(target); err != nil {
				return err
			}
		}
	}
	h.tools.Unattended = !flags.console.enabled && flags.console.port == 0
	return h.serveConsole(flags.console)
}

func (h *host) closePanels() error {
	for _, p := range h.panels.Panels(panel.User) {
		if info := p.Info(panel.User); info.RemoteTarget != "" && mayHoldDevice(info) {
			fmt.Fprintln(h.app.stderr, "Releasing remote devices, for up to 35 s once each has arrived. A second Ctrl-C leaves that to the next run.")
			break
		}
	}
	return h.panels.Close()
}

func mayHoldDevice(info panel.Info) bool {
	return info.Open() || info.State == panel.Closing || errors.Is(info.Err, session.ErrAllocationUnknown)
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

// connect returns a plan's client. On a host inside the process each target has
// a workspace of its own, and queues for the provider's quota.
func (h *host) connect(ctx context.Context, target string) (*mcp.ClientSession, error) {
	var conn io.ReadWriteCloser
	if h.shared() {
		var err error
		if conn, err = mcpserver.Dial(ctx, "", h.tools.Caller); err != nil {
			return nil, err
		}
	} else {
		tools := h.toolsFor(target)
		tools.Caller.Workspace += target
		tools.First.WaitForSlot = true
		client, server := net.Pipe()
		conn = client
		// It ends when the client hangs up, and the client reports what went wrong.
		go func() {
			_ = mcpserver.Serve(context.WithoutCancel(ctx), h.panels, &mcp.IOTransport{Reader: server, Writer: server}, tools)
		}()
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "horizon-browser", Version: version()}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Experimental: map[string]any{"horizon-browser/plan": struct{}{}}},
	})
	return client.Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
}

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
