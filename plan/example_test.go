package plan_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/plan"
)

// A plan runs on any MCP server whose tools return structured content.
func ExampleRunner_Run() {
	type words struct {
		Text string `json:"text"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "words"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "shout"}, func(_ context.Context, _ *mcp.CallToolRequest, in words) (*mcp.CallToolResult, words, error) {
		return nil, words{strings.ToUpper(in.Text) + "!"}, nil
	})
	p, err := plan.Read(strings.NewReader(`{
	  "version": 1,
	  "variables": {"greeting": "hello"},
	  "steps": [
	    {"id": "once", "tool": "shout", "arguments": {"text": {"$var": "greeting"}}},
	    {"id": "twice", "tool": "shout", "arguments": {"text": {"$ref": "once#/text"}}}
	  ]
	}`))
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "jobs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	runner := &plan.Runner{
		Jobs: plan.Jobs{Dir: dir},
		Connect: func(ctx context.Context, _ string) (*mcp.ClientSession, error) {
			near, far := mcp.NewInMemoryTransports()
			if _, err := server.Connect(ctx, far, nil); err != nil {
				return nil, err
			}
			return mcp.NewClient(&mcp.Implementation{Name: "example"}, nil).Connect(ctx, near, nil)
		},
	}
	report, err := runner.Run(context.Background(), p, "")
	fmt.Println(report.OK, string(report.Steps[1].Result), err)
	// Output: true {"text":"HELLO!!"} <nil>
}

func ExampleRead() {
	_, err := plan.Read(strings.NewReader(`{"version": 1, "steps": [
  {"id": "panels", "tool": "browser_list"},
  {"id": "look", "tool": "browser_snapshot", "arguments": {"panel_id": {"$ref": "panel#/panels/0/panel_id"}}}
]}`))
	fmt.Println(err)
	// Output: plan:3:73: step 2 (look): $ref names "panel", which is not an earlier step; did you mean "panels"?
}
