package cli

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/console"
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

// serveConsole serves the console, if the flags ask for it, until the host is closed.
func (h *host) serveConsole(flags consoleFlags) error {
	if !flags.enabled && flags.port == 0 {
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
	handler := console.New(h.panels, console.Options{ConfigPath: configPath})
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(h.app.logger().Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // Close ends it, and ErrorLog gets what goes wrong before.
	h.cleanups = append(h.cleanups, server.Close)
	fmt.Fprintln(h.app.stderr, "Console:", handler.URL(listener.Addr()))
	return nil
}
