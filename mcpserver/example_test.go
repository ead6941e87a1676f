package mcpserver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

func ExampleAddTools() {
	ctx := context.Background()
	host, err := panel.NewHost(panel.Options{Browser: browser.Options{Config: &remote.Config{}}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "my-tools"}, &mcp.ServerOptions{Instructions: mcpserver.Instructions()})
	mcpserver.AddTools(server, host, mcpserver.Options{})

	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		log.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "browser_navigate", Arguments: map[string]string{"ulr": "shop.example.net"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: browser action failed (invalid_input): unknown argument "ulr"; did you mean "url"?
}
