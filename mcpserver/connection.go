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
// a call back until the one before it has joined its panel's queue.
type orderedConnection struct {
	mcp.Connection
	held chan struct{} // full while the last call has yet to join its queue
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
		case c.held <- struct{}{}:
		case <-time.After(2 * time.Second): // the SDK rejected the last call as malformed
		}
	}
	return message, err
}

type admitKey struct{}

// middleware gives each tool call the means to let the next one through.
func (c *orderedConnection) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method == "tools/call" {
			admit := sync.OnceFunc(func() {
				select {
				case <-c.held:
				default:
				}
			})
			defer admit()
			ctx = context.WithValue(ctx, admitKey{}, admit)
		}
		return next(ctx, method, req)
	}
}

// admitNextCall lets the connection's next call through. A tool calls it before anything that waits.
func admitNextCall(ctx context.Context) {
	if admit, ok := ctx.Value(admitKey{}).(func()); ok {
		admit()
	}
}
