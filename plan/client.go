package plan

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// client is an MCP session and the input schema of each of its tools.
type client struct {
	session *mcp.ClientSession
	tools   map[string]*jsonschema.Schema
	slots   *slotWatch
	traces  traceLine
	// shared says that only the server knows which secrets it has.
	shared bool
}

func (r *Runner) dial(ctx context.Context, target string) (*client, error) {
	if r.Connect == nil {
		return nil, fault.Errorf(ErrInvalid, "Runner.Connect is not set")
	}
	slots := &slotWatch{}
	session, err := r.Connect(toolspec.WithProgress(ctx, slots.hear), target)
	if err != nil {
		if fault.CodeOf(err) == "" {
			err = fault.Errorf(ErrServer, "cannot connect to the MCP server: %w", err)
		}
		return nil, err
	}
	c := &client{session: session, tools: map[string]*jsonschema.Schema{}, slots: slots, shared: r.Shared}
	c.traces.request.Options = r.Trace
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			c.close(ctx)
			return nil, fault.Errorf(ErrServer, "cannot list the server's tools: %w", err)
		}
		schema := &jsonschema.Schema{}
		if data, err := json.Marshal(tool.InputSchema); err != nil || json.Unmarshal(data, schema) != nil {
			schema = &jsonschema.Schema{} // the server alone will judge the arguments
		}
		c.tools[tool.Name] = schema
	}
	return c, nil
}

// close frees the leases on a shared host. Once ctx has ended it waits only briefly.
func (c *client) close(ctx context.Context) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = c.session.Close() // the job's outcome does not depend on it
	}()
	ctx, stop := grace.Extend(ctx)
	defer stop()
	select {
	case <-closed:
	case <-ctx.Done():
	}
}

func (c *client) takes(tool, argument string) bool {
	return c.tools[tool] != nil && c.tools[tool].Properties[argument] != nil
}

func (c *client) checksCalls() bool {
	result := c.session.InitializeResult()
	return result != nil && result.Capabilities != nil && result.Capabilities.Experimental[toolspec.CheckCapability] != nil
}

func (c *client) send(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	result, err := c.session.CallTool(ctx, params)
	if err != nil {
		return nil, err
	}
	if c.traces.hear(result); result.IsError {
		return result, failureOf(result)
	}
	return result, nil
}

// call makes one call, once, and returns its structured content.
func (c *client) call(ctx context.Context, tool string, args arguments) (*node, error) {
	return c.callWith(ctx, paramsOf(tool, args))
}

// callWatching is call for a step, which is traced and may wait for a slot. It tells of
// that wait. If it fails while waiting, waiting says for what.
func (c *client) callWatching(ctx context.Context, tool string, args arguments, tell func(string), next ...toolspec.Next) (value *node, waiting, err error) {
	params := paramsOf(tool, args)
	if len(next) > 0 {
		params.Meta = mcp.Meta{toolspec.NextKey: next}
	}
	c.traces.ask(params)
	end := c.slots.begin(params, tell)
	value, err = c.callWith(ctx, params)
	return value, end(), err
}

func paramsOf(tool string, args arguments) *mcp.CallToolParams {
	if args == nil {
		args = arguments{}
	}
	return &mcp.CallToolParams{Name: tool, Arguments: args}
}

func (c *client) callWith(ctx context.Context, params *mcp.CallToolParams) (*node, error) {
	result, err := c.send(ctx, params)
	if err != nil {
		return nil, err
	}
	if result.StructuredContent == nil {
		return nil, errors.New("the tool returned no structured content, so its outcome is unverified")
	}
	// The SDK decodes structured content into maps and floats. Its copy in the
	// text keeps the order of keys and the digits of large numbers.
	text := []byte(resultText(result))
	var copied any
	if json.Unmarshal(text, &copied) != nil || !reflect.DeepEqual(copied, result.StructuredContent) {
		if text, err = marshal(result.StructuredContent, ""); err != nil {
			return nil, err
		}
	}
	return parseNode(text)
}

func resultText(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			parts = append(parts, text.Text)
		}
	}
	return strings.Join(parts, "\n")
}
