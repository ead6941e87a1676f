package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/internal/upcoming"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// Many MCP clients give up on a call after a minute, so an agent gets an answer
// sooner. A call that is still queued after agentQueueTime is not begun.
const (
	agentCallTime  = 45 * time.Second
	agentQueueTime = 30 * time.Second
)

// A tool is its description, and how to make a runnable call of its arguments.
type tool struct {
	*mcp.Tool
	prepare func(*panel.Host, json.RawMessage) (prepared, error)
}

// A prepared call has had its arguments checked.
type prepared struct {
	run func(*call) (*mcp.CallToolResult, error)
	// step is set if the call is one step on the page, in the panel of that id, and observes if it then looks at the page.
	step     func() (page.Step, error)
	panelID  string
	observes bool
	// password is an argument that no listener is told, even if the call fails.
	password string
	// secret is the name of the one that the call uses.
	secret string
}

// The effects that a tool may have, as MCP annotations.
var (
	readsHost   = &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	readsWorld  = &mcp.ToolAnnotations{ReadOnlyHint: true}
	adds        = &mcp.ToolAnnotations{DestructiveHint: new(false)}
	sets        = &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true}
	destructive = &mcp.ToolAnnotations{DestructiveHint: new(true)}
)

// define makes a tool whose arguments are an In. If *In has a check method, it
// applies the rules that no schema states. A confine method then replaces its
// addresses and paths by those that the host permits.
func define[In, Out any](name string, effect *mcp.ToolAnnotations, description string, run func(*call, In) (Out, error)) tool {
	arguments := schemaOf(reflect.TypeFor[In]())
	return tool{
		Tool: &mcp.Tool{Name: "browser_" + name, Description: description, InputSchema: arguments, Annotations: effect},
		prepare: func(host *panel.Host, raw json.RawMessage) (prepared, error) {
			var in In
			err := arguments.decode("", raw, reflect.ValueOf(&in).Elem())
			if checker, ok := any(&in).(interface{ check() error }); ok && err == nil {
				err = checker.check()
			}
			if confined, ok := any(&in).(interface{ confine(*panel.Host) error }); ok && err == nil {
				err = confined.confine(host)
			}
			ready := prepared{run: func(c *call) (*mcp.CallToolResult, error) {
				out, err := run(c, in)
				if err != nil {
					return nil, err
				}
				return c.render(out)
			}}
			if one, ok := any(&in).(stepper); ok {
				ready.step, ready.panelID = func() (page.Step, error) { return one.step(host) }, one.panelID()
			}
			if o, ok := any(&in).(interface{ observes() bool }); ok {
				ready.observes = o.observes()
			}
			switch in := any(&in).(type) {
			case *authArguments:
				ready.password, ready.secret = *cmp.Or(in.Password, new(string)), in.Secret
			case *actArguments:
				ready.secret = in.Secret
			}
			return ready, err
		},
	}
}

// A call is one use of a tool.
type call struct {
	*toolset
	ctx     context.Context
	request *mcp.CallToolRequest
	started time.Time
	isPlan  bool
	// next is the steps that follow this call on its page.
	next []page.Step

	// inBatch marks a batch's step. It shares the room for results with sharedBy steps, and explain words its failure.
	inBatch  bool
	sharedBy int
	explain  func(error) error
	// batchTrace takes the trace of a batch's step.
	batchTrace *callTrace

	// on is set once the call has found its panel, and receipt once it has started an action.
	on      *panel.Panel
	receipt receipt
	stable  map[string]json.RawMessage
	trace   *callTrace
	// words describes, for the trace, a call that takes no step of the page's.
	words string
}

// A receipt leads the result of each action.
type receipt struct {
	PanelID  string `json:"panel_id"`
	ActionID string `json:"action_id"`
}

func (ts *toolset) handle(ctx context.Context, t tool, req *mcp.CallToolRequest) *mcp.CallToolResult {
	c := &call{toolset: ts, ctx: ctx, request: req, started: time.Now(), stable: map[string]json.RawMessage{}}
	if capabilities := req.ClientCapabilities(); capabilities != nil {
		_, c.isPlan = capabilities.Experimental[toolspec.PlanCapability]
	}
	ready, err := t.prepare(ts.host, req.Params.Arguments)
	if err != nil {
		return c.failure(err)
	}
	if req.Params.Meta[toolspec.CheckCapability] == true {
		if ready.secret != "" && req.Params.Meta[toolspec.CheckSecretsKey] == true {
			if _, err := ts.host.Secret(ready.secret); err != nil {
				return c.failure(err)
			}
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "The arguments are valid. Nothing was done."}}}
	}
	c.next = c.announced(ready)
	return c.invoke(ready)
}

// invoke runs a call, and tells whoever listens. A batch is told of step by step.
func (c *call) invoke(ready prepared) *mcp.CallToolResult {
	if ready.step == nil {
		c.next = nil
	} else if ready.observes {
		c.next = []page.Step{page.Changes(0, nil)}
	}
	c.trace = c.traceOf(c.request)
	result, err := ready.run(c)
	if err != nil && c.explain != nil {
		err = c.explain(err)
	}
	if err != nil {
		result = c.failure(err)
	}
	c.endTrace(result, err)
	if c.OnCall != nil && c.request.Params.Name != batchName {
		structured, _ := result.StructuredContent.(json.RawMessage)
		arguments := maskJSON(c.request.Params.Arguments, func(text string) string {
			if text != "" && text == ready.password {
				return redact.Mask
			}
			return c.maskPrivate(text)
		})
		c.OnCall(Call{Tool: c.request.Params.Name, Arguments: arguments, Result: structured, Failed: result.IsError, Stable: c.stable})
	}
	return result
}

// maskPrivate hides an argument that was typed into a password or card field.
func (c *call) maskPrivate(text string) string {
	if c.on != nil {
		if b := c.on.Browser(); b != nil && b.IsPrivate(text) {
			return redact.Mask
		}
	}
	return text
}

// limit shortens a wait to what the caller's client is likely to sit through.
func (c *call) limit(wait time.Duration) time.Duration {
	if c.isPlan {
		return wait
	}
	return min(wait, agentCallTime-time.Since(c.started))
}

// agentRecords keeps an agent's default page of records or messages near 10 KB.
const agentRecords = 25

// pageSize gives an agent a smaller default than the 100 of a plan.
func (c *call) pageSize(asked int) int {
	if c.isPlan {
		return asked
	}
	return cmp.Or(asked, agentRecords)
}

func millis(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// onPanel are the arguments of every tool that has a panel.
type onPanel struct {
	PanelID string `json:"panel_id" bytes:"128"`
}

func (o onPanel) panelID() string { return o.PanelID }

// timed are the arguments of most actions.
type timed struct {
	onPanel
	TimeoutMillis int `json:"timeout_millis" default:"15000" clamp:"1 60000"`
}

// A starter is [panel.Panel.Start] or [panel.Panel.StartWatch].
type starter func(*panel.Panel, context.Context, panel.Caller, panel.Action, func(context.Context, *browser.Browser) error) *panel.Call

// act queues do on a panel and waits for it, and then the call has its receipt.
// The timeout counts from when do begins.
func (c *call) act(on timed, action panel.Action, do func(context.Context, *browser.Browser) error) error {
	return c.start((*panel.Panel).Start, on, action, do)
}

func (c *call) start(start starter, on timed, action panel.Action, do func(context.Context, *browser.Browser) error) error {
	if !c.inBatch {
		if err := c.awaitTurn(); err != nil {
			return err
		}
		c.endTurn()
	}
	p, opening, err := c.panelOrFirst(on.PanelID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	giveUp := time.AfterFunc(agentQueueTime, func() {
		if !c.isPlan {
			cancel(context.DeadlineExceeded)
		}
	})
	defer giveUp.Stop()
	started := start(p, ctx, c.Caller, action, func(ctx context.Context, b *browser.Browser) error {
		giveUp.Stop()
		c.beginHearing(b.State())
		ctx, cancel := context.WithTimeout(ctx, c.limit(millis(on.TimeoutMillis)))
		defer cancel()
		return c.trace.during(upcoming.With(ctx, c.next), b, do)
	})
	if opening { // only now, with the call in the queue, may the client's next one be let through
		var patience time.Duration
		if !c.isPlan {
			patience = agentQueueTime
		}
		if err := c.awaitOpen(p, patience); err != nil {
			c.forgetUnopened(p, err)
			return cmp.Or(c.await(p, started), err)
		}
	}
	return c.await(p, started)
}

// awaitTurn waits until no batch of this connection is running. It needs a matching endTurn.
func (c *call) awaitTurn() error {
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-c.ctx.Done():
		return fault.Errorf(errCancelled, "the call ended while a batch was running, and did not run: %w", c.ctx.Err())
	}
}

func (c *call) endTurn() { <-c.turn }

func (c *call) await(p *panel.Panel, started *panel.Call) error {
	admitNextCall(c.ctx)
	c.receipt = receipt{p.ID(), started.ID()}
	return c.trace.settle(started.Wait())
}
