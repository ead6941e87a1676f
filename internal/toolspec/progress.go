package toolspec

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type progressKey struct{}

// WithProgress asks whoever connects a plan's client under ctx to pass its
// progress notifications to listen. MCP takes such a handler only when a client is made.
func WithProgress(ctx context.Context, listen func(*mcp.ProgressNotificationParams)) context.Context {
	return context.WithValue(ctx, progressKey{}, listen)
}

// ProgressHandler returns the client's handler that [WithProgress] asked for, or nil.
func ProgressHandler(ctx context.Context) func(context.Context, *mcp.ProgressNotificationClientRequest) {
	listen, ok := ctx.Value(progressKey{}).(func(*mcp.ProgressNotificationParams))
	if !ok {
		return nil
	}
	return func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { listen(req.Params) }
}
