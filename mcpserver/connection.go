package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An orderedConnection keeps tool calls in the order in which a client sent
// them. The MCP SDK starts a goroutine for each, so of a fill and a click that
// were sent together, either might reach the panel first. This connection holds
// a call back until the one before it has its place in its panel's queue.
type orderedConnection struct {
	mcp.Connection
	unplaced chan struct{} // full while a call has yet to take its place
}

func newOrderedConnection(inner mcp.Connection) *orderedConnection {
	return &orderedConnection{inner, make(chan struct{}, 1)}
}

// Connect lets the connection be its own transport.
func (c *orderedConnection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *orderedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "tools/call" {
		select {
		case c.unplaced <- struct{}{}:
		case <-time.After(2 * time.Second): // the SDK rejected the last call as malformed
		}
	}
	return message, err
}

type placeKey struct{}

// middleware gives each tool call the means to say that it has its place.
func (c *orderedConnection) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method == "tools/call" {
			place := sync.OnceFunc(func() {
				select {
				case <-c.unplaced:
				default:
				}
			})
			defer place()
			ctx = context.WithValue(ctx, placeKey{}, place)
		}
		return next(ctx, method, req)
	}
}

// placed lets the connection's next call through. A tool calls it before anything that waits.
func placed(ctx context.Context) {
	if place, ok := ctx.Value(placeKey{}).(func()); ok {
		place()
	}
}
