// Package planhost runs plans on real browsers.
//
//	host, err := panel.NewHost(panel.Options{})
//	if err != nil {
//		return err
//	}
//	defer host.Close()
//	report, err := planhost.Runner(host, mcpserver.Options{Unattended: true}).Run(ctx, p, "ios_phone")
//
// Package plan knows only an MCP client. This package connects it to the tools,
// inside the process with [Runner] or in `horizon-browser serve` with [SharedRunner].
package planhost

import (
	"cmp"
	"context"
	"io"
	"net"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/plan"
)

// Runner returns a runner of plans on host. Each job sees only the panels that
// it opens, waits for a slot of its provider's quota, and closes its panels when
// it ends. A plan that names a target or a secret which host lacks is refused
// before a device is rented.
//
// opts.First, if set, describes a job's first panel, apart from its target. Jobs
// go to the default folder unless you set the runner's Jobs.
func Runner(host *panel.Host, opts mcpserver.Options) *plan.Runner {
	opts.Caller = orDefault(opts.Caller)
	return &plan.Runner{
		Admit: func(p *plan.Plan, target string) error { return admit(host, p, target) },
		Connect: func(ctx context.Context, target string) (*mcp.ClientSession, error) {
			return connect(ctx, serve(ctx, host, opts, target))
		},
	}
}

// SharedRunner returns a runner of plans on the host that serves root, as
// caller. The zero values are the default root and [mcpserver.DefaultCaller].
// The panels are that host's, so a job takes the target "" and leaves them open.
func SharedRunner(root string, caller panel.Caller) *plan.Runner {
	runner := &plan.Runner{
		Shared: true, Admit: admitShared,
		Connect: func(ctx context.Context, _ string) (*mcp.ClientSession, error) {
			conn, err := mcpserver.Dial(ctx, root, orDefault(caller))
			if err != nil {
				return nil, err
			}
			return connect(ctx, conn)
		},
	}
	if root != "" {
		runner.Jobs.Dir = filepath.Join(root, jobdir.Name)
	}
	return runner
}

func orDefault(caller panel.Caller) panel.Caller {
	if caller.Actor != "" {
		return caller
	}
	fallback := mcpserver.DefaultCaller()
	return panel.Caller{Actor: fallback.Actor, Workspace: cmp.Or(caller.Workspace, fallback.Workspace)}
}

// serve starts the tools for one job, until the connection is closed.
func serve(ctx context.Context, host *panel.Host, opts mcpserver.Options, target string) io.ReadWriteCloser {
	first := *cmp.Or(opts.First, &panel.Request{})
	first.Target, first.WaitForSlot = target, true
	workspace, done := host.FreshWorkspace(opts.Caller.Workspace + target)
	opts.First, opts.Caller.Workspace = &first, workspace
	client, server := net.Pipe()
	go func() {
		// It outlasts ctx, because a job that is cancelled must still close its
		// panels. The client reports what goes wrong.
		_ = mcpserver.Serve(context.WithoutCancel(ctx), host, &mcp.IOTransport{Reader: server, Writer: server}, opts)
	}()
	return jobConnection{client, done}
}

type jobConnection struct {
	net.Conn
	done func()
}

func (c jobConnection) Close() error {
	defer c.done()
	return c.Conn.Close()
}

// maxResultBytes has room for a trace's pictures.
const maxResultBytes = 128 << 20

func connect(ctx context.Context, conn io.ReadWriteCloser) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "horizon-browser-plan", Version: "1"}, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{Experimental: map[string]any{toolspec.PlanCapability: struct{}{}}},
		ProgressNotificationHandler: toolspec.ProgressHandler(ctx),
	})
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: conn, MaxLineLength: maxResultBytes}, nil)
	if err != nil {
		_ = conn.Close() // the first failure says more
	}
	return session, err
}
