package goal

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/panelref"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/plan"
)

const (
	maxCalls      = 256
	maxTraceBytes = 1 << 20
)

// event is a line of the agent's stdout.
type event struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Item    struct {
		Type      string          `json:"type"`
		Server    string          `json:"server"`
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments"`
		Status    string          `json:"status"`
		Error     json.RawMessage `json:"error"`
		Result    struct {
			// Agents pass MCP's own spelling on, or their language's.
			Structured      json.RawMessage `json:"structuredContent"`
			StructuredSnake json.RawMessage `json:"structured_content"`
			IsError         bool            `json:"isError"`
			IsErrorSnake    bool            `json:"is_error"`
		} `json:"result"`
	} `json:"item"`
}

// trace is the redacted record of the agent's calls.
type trace struct {
	lines  bytes.Buffer
	steps  []plan.Step
	health []plan.StepResult // with results for the audit and network tools alone
	// panels maps a listed panel to the reference that stands for it in the plan.
	panels     map[string]string
	firstList  string
	incomplete bool   // the plan lacks something that a replay needs
	lastError  string // the agent's own, as the end of a sentence
}

func (t *trace) anySucceeded() bool {
	return slices.ContainsFunc(t.health, func(step plan.StepResult) bool { return step.OK })
}

// follow reads events until their end, or until one is past a limit.
func (t *trace) follow(events io.Reader, onCall func(string, bool)) error {
	scanner := bufio.NewScanner(events)
	scanner.Buffer(nil, maxMessageBytes)
	for scanner.Scan() {
		// Other lines are the agent's own affair, and a result of another shape is optional.
		var e event
		_ = json.Unmarshal(scanner.Bytes(), &e)
		if e.Type == "error" {
			t.lastError = fmt.Sprintf(", saying %.300q", e.Message)
		}
		item := e.Item
		if e.Type != "item.completed" || item.Type != "mcp_tool_call" || item.Server != serverName || item.Tool == "" {
			continue
		}
		ok := item.Status == "completed" && isNull(item.Error) && !item.Result.IsError && !item.Result.IsErrorSnake
		result := item.Result.Structured
		if isNull(result) {
			result = item.Result.StructuredSnake
		}
		if err := t.add(item.Tool, item.Arguments, result, ok); err != nil {
			return err
		}
		if onCall != nil {
			onCall(item.Tool, ok)
		}
	}
	if err := scanner.Err(); err != nil {
		return fault.Errorf(ErrAgent, "cannot read the agent's events, of at most 32 MiB each: %w", err)
	}
	return nil
}

func isNull(value json.RawMessage) bool { return value == nil || string(value) == "null" }

func (t *trace) add(tool string, arguments, result json.RawMessage, ok bool) error {
	number := len(t.steps) + 1
	var args map[string]json.RawMessage
	if !isNull(arguments) && json.Unmarshal(arguments, &args) != nil {
		t.incomplete = true
	}
	args = t.maskObject(args)
	line, err := encode(struct {
		Sequence  int                        `json:"sequence"`
		Tool      string                     `json:"tool"`
		Arguments map[string]json.RawMessage `json:"arguments"`
		OK        bool                       `json:"ok"`
	}{number, tool, args, ok}, "")
	if err != nil {
		return err
	}
	if number > maxCalls || t.lines.Len()+len(line) > maxTraceBytes {
		t.incomplete = true
		return fault.Errorf(ErrAgent, "the agent was stopped at the limit of %d calls or 1 MiB of trace; split the goal", maxCalls)
	}
	t.lines.Write(line)

	step := plan.Step{ID: fmt.Sprintf("step-%03d", number), Tool: tool}
	t.incomplete = t.incomplete || !ok || number == 1 && tool == "browser_create"
	t.referToPanel(args)
	if step.Arguments, err = encode(args, ""); err != nil {
		return err
	}
	t.steps = append(t.steps, step)
	if ok {
		t.notePanels(step, result)
	}
	if tool != "browser_audit" && !strings.HasPrefix(tool, "browser_network") {
		result = nil
	}
	t.health = append(t.health, plan.StepResult{Tool: tool, OK: ok, Result: result})
	return nil
}

func (t *trace) notePanels(step plan.Step, result json.RawMessage) {
	if t.panels == nil {
		t.panels = map[string]string{}
	}
	if step.Tool == "browser_list" && isNull(result) {
		t.firstList = cmp.Or(t.firstList, step.ID)
	}
	for id, ref := range panelref.In(step.ID, step.Tool, result) {
		t.panels[id] = cmp.Or(t.panels[id], ref)
	}
}

// referToPanel replaces a panel's id, which dies with the browser.
func (t *trace) referToPanel(args map[string]json.RawMessage) {
	var id string
	if json.Unmarshal(args["panel_id"], &id) != nil {
		return
	}
	if t.panels[id] == "" && t.firstList != "" {
		// The events carry no results. The first panel in use is the one that was listed.
		t.panels[id], t.firstList = t.firstList+"#/panels/0/panel_id", ""
	}
	if t.panels[id] == "" {
		t.incomplete = true
		return
	}
	args["panel_id"], _ = json.Marshal(plan.Reference{Ref: t.panels[id]}) // a string always encodes
}

func (t *trace) maskObject(object map[string]json.RawMessage) map[string]json.RawMessage {
	masked := map[string]json.RawMessage{}
	for key, value := range object {
		if key == "$ref" || key == "$var" {
			t.incomplete = true // a plan would read it as a substitution
			continue
		}
		masked[key] = t.mask(key, value)
	}
	return masked
}

// mask keeps only what the argument's kind says is safe.
func (t *trace) mask(key string, value json.RawMessage) json.RawMessage {
	var (
		object map[string]json.RawMessage
		items  []json.RawMessage
		text   string
	)
	kind := toolspec.KindOf(key)
	isText := json.Unmarshal(value, &text) == nil
	switch {
	case isNull(value):
		return value
	case kind == toolspec.Nested && json.Unmarshal(value, &object) == nil:
		value, _ = encode(t.maskObject(object), "")
	case (kind == toolspec.Nested || kind == toolspec.Plain) && json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			items[i] = t.mask(key, item)
		}
		value, _ = encode(items, "")
	case isText && kind.Show(text) == text:
	case isText:
		t.incomplete = true
		value, _ = encode(kind.Show(text), "")
	case kind != toolspec.Plain && kind != toolspec.Handle, value[0] == '{', value[0] == '[':
		t.incomplete = true
		value, _ = encode(redact.Mask, "")
	}
	// A panel's id is the one handle that the plan replaces by a reference.
	t.incomplete = t.incomplete || kind == toolspec.Handle && key != "panel_id"
	return value // each encoding above is of valid JSON, and cannot fail
}
