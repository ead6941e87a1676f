package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// A batch makes each step a call of the step's own tool. So each is checked,
// audited and recorded as that call would be, and a person can take over between two.

const batchName = "browser_batch"

// otherSteps are the actions that stand for a tool other than browser_act.
var otherSteps = []string{"navigate", "wait", "query"}

func batchTool() tool {
	return define("batch", destructive, "Run up to 50 steps in one call, until one fails. A step has browser_act's arguments, "+
		"or action navigate, wait or query and that tool's.", batch)
}

type batchArguments struct {
	onPanel
	observed
	Steps []batchStep `json:"steps" required:"" range:"1 50" shows:"action url ref selector role name value submit text"`

	calls []batchCall
}

// A batchStep keeps its arguments for its own tool. The fields show a model the usual ones.
type batchStep struct {
	Action   string `json:"action"`
	URL      string `json:"url"`
	Ref      string `json:"ref"`
	Selector string `json:"selector"`
	Role     string `json:"role"`
	Name     string `json:"name"`
	Value    string `json:"value"`
	Submit   bool   `json:"submit"`
	Text     string `json:"text"`

	arguments map[string]json.RawMessage
}

func (s *batchStep) keep(arguments map[string]json.RawMessage) { s.arguments = arguments }

// A batchCall is a step whose arguments have been checked.
type batchCall struct {
	request *mcp.CallToolRequest
	prepared
}

func (in *batchArguments) confine(host *panel.Host) error {
	for i, step := range in.Steps {
		call, err := in.prepare(host, maps.Clone(step.arguments))
		if err != nil {
			return fmt.Errorf("steps[%d]: %w", i, err)
		}
		in.calls = append(in.calls, call)
	}
	return nil
}

func (in *batchArguments) prepare(host *panel.Host, arguments map[string]json.RawMessage) (call batchCall, err error) {
	var verb, panelID string
	_, _ = json.Unmarshal(arguments["action"], &verb), json.Unmarshal(arguments["panel_id"], &panelID) // the tool refuses what is no text
	name, acts := "browser_act", action.Name("").Values()
	switch {
	case verb == "":
		return call, invalid("action is required: navigate, wait, query or one of browser_act's")
	case slices.Contains(otherSteps, verb):
		name = "browser_" + verb
		delete(arguments, "action")
	case !slices.Contains(acts, verb):
		return call, invalid("action must be one of %s; call any other tool by itself", strings.Join(slices.Concat(otherSteps, acts), ", "))
	}
	if panelID != "" && panelID != in.PanelID {
		return call, invalid("all steps go to one panel; give panel_id beside steps")
	} else if in.PanelID != "" {
		arguments["panel_id"], _ = encode(in.PanelID) // a string always encodes
	}
	raw, _ := encode(arguments) // it was JSON
	call.request = &mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{Name: name, Arguments: raw}}
	if call.prepared, err = stepTools()[name].prepare(host, raw); err == nil && call.step != nil {
		_, err = call.step()
	}
	return call, err
}

type batchResult struct {
	PanelID   string            `json:"panel_id,omitempty"`
	Completed bool              `json:"completed"`
	Results   []json.RawMessage `json:"results"`
	effects

	// began says that a step reached the browser, and so may have changed the page even if it failed.
	began bool
}

// leastStepTime is what must be left of an agent's call for another step to begin.
const leastStepTime = 3 * time.Second

func batch(c *call, in batchArguments) (*mcp.CallToolResult, error) {
	// The connection's later calls wait here, or they would come between the steps.
	if err := c.awaitTurn(); err != nil {
		return nil, err
	}
	defer c.endTurn()
	if _, err := c.panel(in.PanelID); errors.Is(err, panel.ErrUnknown) && in.PanelID == "" { // The first step will open one.
		if err := c.checkForNewBrowser(c.request.Params.Arguments); err != nil {
			return nil, err
		}
	}
	out := batchResult{Results: []json.RawMessage{}}
	failed := c.runSteps(in, &out)
	if out.Completed = failed == nil; in.Observe && out.began {
		out.effects = c.observeBatch(out.PanelID)
	}
	result, err := c.render(out)
	if err != nil || failed == nil {
		return result, err
	}
	failed.Content = []mcp.Content{&mcp.TextContent{Text: textOf(failed) + "\n" + textOf(result)}}
	failed.StructuredContent = result.StructuredContent
	return failed, nil
}

func textOf(result *mcp.CallToolResult) (text string) {
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	return text
}

// runSteps adds each step's result to out, and returns the failure that stopped them, if any.
func (c *call) runSteps(in batchArguments, out *batchResult) *mcp.CallToolResult {
	all := make([]prepared, len(in.calls))
	for i, step := range in.calls {
		all[i] = step.prepared
	}
	for i, step := range in.calls {
		part := c.part(step.request)
		part.sharedBy = len(in.calls)
		if part.next = stepsOf(all[i+1:]); in.Observe && len(part.next) == len(all[i+1:]) {
			part.next = append(part.next, page.Changes(0, nil))
		}
		part.explain = func(err error) error {
			return fmt.Errorf("step %d of %d failed, after %d done and with %d not begun: %w", i+1, len(in.calls), i, len(in.calls)-i-1, err)
		}
		if c.limit(leastStepTime) < leastStepTime {
			return c.failure(fault.Errorf(errTimeout, "one call lasts at most %v; %d steps are done, so send the other %d again", agentCallTime, i, len(in.calls)-i))
		}
		result := part.invoke(step.prepared)
		if part.on != nil {
			out.PanelID = part.on.ID()
		}
		if out.began = out.began || part.receipt.ActionID != ""; result.IsError {
			return result
		}
		var fields map[string]json.RawMessage
		structured, _ := result.StructuredContent.(json.RawMessage)
		_ = json.Unmarshal(structured, &fields) // render made it
		delete(fields, "panel_id")
		structured, _ = encode(fields)
		out.Results = append(out.Results, structured)
	}
	return nil
}

// part returns a call within c's turn and time.
func (c *call) part(request *mcp.CallToolRequest) *call {
	request.Session = c.request.Session
	request.Params.Meta = c.request.Params.Meta
	return &call{toolset: c.toolset, ctx: c.ctx, request: request, started: c.started, isPlan: c.isPlan, inBatch: true, batchTrace: c.trace, stable: map[string]json.RawMessage{}}
}

// observeBatch is a look like any other, so a person's takeover refuses it too.
func (c *call) observeBatch(panelID string) (seen effects) {
	look := c.part(&mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{}})
	err := look.act(timed{onPanel{panelID}, 15000}, panel.Action{Type: "snapshot"}, func(ctx context.Context, b *browser.Browser) error {
		seen = look.effects(ctx, b, observed{true})
		seen.NewTabs, seen.Synthetic = nil, false // the last step has told of these
		return nil
	})
	if err != nil {
		seen.ChangesError = err.Error()
	}
	return seen
}
