package goal_test

import (
	"context"
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/plan/goal"
)

// The browser lives in this process. The agent reaches it through a socket.
func ExampleRun() {
	serve := func(ctx context.Context, root string) (func(bool) error, error) {
		listener, err := mcpserver.Listen(root)
		if err != nil {
			return nil, err
		}
		host, err := panel.NewHost(panel.Options{})
		if err != nil {
			listener.Close()
			return nil, err
		}
		go mcpserver.ServeListener(ctx, host, listener, mcpserver.Options{First: &panel.Request{}}) //nolint:errcheck // ends with ctx
		return func(bool) error { return host.Close() }, nil
	}
	report, err := goal.Run(context.Background(), "List the prices at http://localhost:8080, save to prices.csv",
		goal.Options{Serve: serve, Program: "horizon-browser"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Summary, *report.Artifact)
}
