package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/console"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
)

// consoleFlags choose whether and where a host serves its console.
type consoleFlags struct {
	enabled bool
	port    uint16
}

func (f *consoleFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.enabled, "console", f.enabled, "serve the web console, to watch and take over; its link goes to stderr")
	cmd.Flags().Uint16Var(&f.port, "console-port", 0, "serve the console on this `port` of 127.0.0.1 (default a free one)")
}

func (f consoleFlags) wanted() bool { return f.enabled || f.port != 0 }

// toleratesConfig reports whether the configuration is broken and the host
// starts all the same, so that its console can say what to mend.
func (h *host) toleratesConfig(flags consoleFlags) bool {
	if !flags.wanted() {
		return false
	}
	_, _, err := h.app.readConfig()
	if _, broken := errors.AsType[*remote.ConfigError](err); !broken {
		return false
	}
	fmt.Fprintf(h.app.stderr, "No remote device can be used until this is corrected: %v\n", err)
	return true
}

// serveConsole serves the console, if the flags ask for it, until the host is closed.
func (h *host) serveConsole(flags consoleFlags) error {
	if !flags.wanted() {
		return nil
	}
	configPath, err := h.app.configPath()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(flags.port))))
	if err != nil {
		return fault.Errorf(errUsage, "cannot serve the console: %w; choose another --console-port", err)
	}
	h.console = console.New(h.panels, console.Options{ConfigPath: configPath})
	server := &http.Server{
		Handler: h.console, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(h.app.logger().Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // Close ends it, and ErrorLog gets what goes wrong before.
	// It goes last, so that the page shows how the panels were released.
	h.cleanups = slices.Insert(h.cleanups, 0, func() error {
		h.console.End()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // Close ends the requests that outlast it.
		return server.Close()
	})
	fmt.Fprintln(h.app.stderr, "Console:", h.console.URL(listener.Addr()))
	return nil
}

// showPlan shows p in the console, if there is one, as runner runs it. Call end with the outcome.
func (h *host) showPlan(runner *plan.Runner, name string, p *plan.Plan, targets ...string) (end func(error, ...*plan.Report)) {
	if h.console == nil {
		return func(error, ...*plan.Report) {}
	}
	view := h.console.ShowPlan(name, p, targets...)
	toTerminal := runner.OnEvent
	runner.OnEvent = func(event plan.Event) {
		view.OnEvent(event)
		toTerminal(event)
	}
	return view.End
}

// showResumed is showPlan for the steps that a job has left.
func (h *host) showResumed(runner *plan.Runner, state *plan.State) (end func(error, ...*plan.Report)) {
	dir, _ := runner.Jobs.Path(state.JobID) // Resume reports what is wrong with the job.
	p, err := plan.Load(filepath.Join(dir, state.PlanFile))
	if err != nil {
		return func(error, ...*plan.Report) {}
	}
	p.Steps = p.Steps[min(len(state.Checkpoint.Completed)+len(state.Checkpoint.Skipped), len(p.Steps)):]
	return h.showPlan(runner, state.JobID, p, state.Target)
}

func planName(path string) string {
	if path == "-" {
		return "plan"
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}
