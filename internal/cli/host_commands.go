package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver"
)

func (a *app) addHostCommands(root *cobra.Command) {
	root.AddCommand(a.mcpCommand(), a.serveCommand(), a.orientationCommand())
}

func (a *app) mcpCommand() *cobra.Command {
	var flags hostFlags
	var savePlan savePlanFlag
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the browser tools to an MCP client on stdin and stdout",
		Long: `Serve the browser tools to an MCP client on stdin and stdout.

The first browser_list opens a browser, or the device of --target. Everything is
released when stdin closes. With --connect, or with HORIZON_BROWSER_ACTOR set and
a host running, the panels are those of 'horizon-browser serve' instead.`,
		Example: `  horizon-browser mcp --emulate phone
  horizon-browser mcp --target ios_phone --secret SHOP_PASSWORD=https://shop.example.net
  horizon-browser mcp --connect`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags.preferShared = os.Getenv("HORIZON_BROWSER_ACTOR") != ""
			return a.withHost(cmd.Context(), &flags, savePlan.around(a.serveStdio))
		},
	}
	flags.add(cmd)
	flags.addConnect()
	savePlan.add(cmd)
	return cmd
}

// withHost runs use on the host that flags choose, with their one target, and closes it.
func (a *app) withHost(ctx context.Context, flags *hostFlags, use func(ctx context.Context, h *host, target string) error) error {
	target, err := flags.target()
	if err != nil {
		return err
	}
	h, err := a.openHost(ctx, flags)
	if err != nil {
		return err
	}
	return errors.Join(use(ctx, h, target), h.close())
}

func (a *app) serveStdio(ctx context.Context, h *host, target string) error {
	if h.shared() {
		return a.relayStdio(ctx, h)
	}
	stdio := &mcp.IOTransport{Reader: io.NopCloser(a.stdin), Writer: keptOpen{a.stdout}}
	return mcpserver.Serve(ctx, h.panels, stdio, h.toolsFor(target))
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

func (a *app) relayStdio(ctx context.Context, h *host) error {
	conn, err := mcpserver.Dial(ctx, "", h.tools.Caller)
	if err != nil {
		return err
	}
	defer conn.Close()
	ended := make(chan error, 2)
	go func() {
		_, err := io.Copy(conn, a.stdin)
		ended <- err
	}()
	go func() {
		_, err := io.Copy(a.stdout, conn)
		ended <- errors.Join(fault.Errorf(mcpserver.ErrNoHost, "the connection to the shared host has ended"), err)
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (a *app) serveCommand() *cobra.Command {
	flags := hostFlags{console: consoleFlags{enabled: true}, keepAudit: true}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Host panels that several agents and plans share",
		Long: `Host panels that several agents and plans share, until Ctrl-C.

Agents join with 'mcp --connect', and 'run' joins by itself. A device stays warm
between them until it is closed or reaches its provider's limits. The link to the
web console, where you watch panels and take over, goes to stderr.`,
		Example: `  horizon-browser serve
  horizon-browser serve --target ios_phone`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// First, so that a second host fails before it prints a link to its console.
			socket, err := mcpserver.Listen("")
			if err != nil {
				return err
			}
			defer socket.Close()
			return a.withHost(cmd.Context(), &flags, func(ctx context.Context, h *host, target string) error {
				// An agent that only looks for panels starts nothing, unless the flags say what to start.
				h.tools.FirstForPlans = target == "" && flags.backend == "" && flags.emulate == ""
				ended := h.serve(socket, target)
				fmt.Fprintln(a.stderr, "Serving. Agents join with `horizon-browser mcp --connect`; Ctrl-C releases every device.")
				select {
				case err := <-ended:
					return err
				case <-ctx.Done():
					return nil
				}
			})
		},
	}
	flags.add(cmd)
	return cmd
}

func (a *app) orientationCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "orientation PANEL portrait|landscape",
		Short:   "Rotate a device of the shared host",
		Example: `  horizon-browser orientation paaaa-k3j7 landscape`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[1] != "portrait" && args[1] != "landscape" {
				return fault.Errorf(errUsage, "the orientation must be portrait or landscape")
			}
			return a.withHost(cmd.Context(), &hostFlags{connect: true, cmd: cmd}, func(ctx context.Context, h *host, _ string) error {
				client, err := h.runner().Connect(ctx, "")
				if err != nil {
					return err
				}
				defer client.Close()
				result, err := client.CallTool(ctx, &mcp.CallToolParams{
					Name: "browser_orientation", Arguments: map[string]string{"panel_id": args[0], "orientation": args[1]},
				})
				if err != nil {
					return err
				}
				if text, ok := result.Content[0].(*mcp.TextContent); ok && result.IsError {
					return errors.New(text.Text)
				}
				return printJSON(a.stdout, result.StructuredContent)
			})
		},
	}
}
