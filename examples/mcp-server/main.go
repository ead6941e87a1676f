// Command mcp-server mounts the browser tools on an MCP server of its own,
// beside a tool of its own, and serves them on stdin and stdout.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

func main() {
	if err := run(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	host, err := panel.NewHost(panel.Options{})
	if err != nil {
		return err
	}
	// The server waits for running calls when it stops; closing the host ends them.
	context.AfterFunc(ctx, func() { host.Close() })

	server := mcp.NewServer(&mcp.Implementation{Name: "shop-tools", Version: "v1"}, &mcp.ServerOptions{Instructions: mcpserver.Instructions()})
	mcpserver.AddTools(server, host, mcpserver.Options{First: &panel.Request{}, Unattended: true})
	mcp.AddTool(server, &mcp.Tool{Name: "staging_url", Description: "Give the address of the shop to test."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, staging, error) {
			return nil, staging{URL: os.Getenv("STAGING_URL")}, nil
		})
	return errors.Join(server.Run(ctx, &mcp.StdioTransport{}), host.Close())
}

type staging struct {
	URL string `json:"url"`
}
