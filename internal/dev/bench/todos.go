package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var todoTitles = []string{"Buy milk", "Walk the dog", "Write the report"}

// A todoStep clicks an element, or fills it and presses Enter.
type todoStep struct {
	line   string // a pattern of the element's line in either server's snapshot
	clicks int
	text   string
}

// todoTask adds three todos, completes one, filters, edits one and clears the completed.
var todoTask = []todoStep{
	{line: `textbox "New todo"`, text: todoTitles[0]},
	{line: `textbox "New todo"`, text: todoTitles[1]},
	{line: `textbox "New todo"`, text: todoTitles[2]},
	{line: `checkbox "Toggle Buy milk"`, clicks: 1},
	{line: `link "Active"`, clicks: 1},
	{line: `("|: )Walk the dog`, clicks: 2},
	{line: `textbox "Edit todo"`, text: "Walk the cat"},
	{line: `button "Clear completed"`, clicks: 1},
}

type toolCall struct {
	tool      string
	arguments map[string]any
}

// A dialect is one server's tool calls for the task. panel is "" for a server without panels.
type dialect struct {
	open     func(url string) toolCall
	snapshot func(panel string) toolCall
	act      func(panel, ref string, step todoStep) toolCall
}

var ourDialect = dialect{
	open:     func(url string) toolCall { return toolCall{"browser_create", map[string]any{"url": url}} },
	snapshot: func(panel string) toolCall { return toolCall{"browser_snapshot", map[string]any{"panel_id": panel}} },
	act: func(panel, ref string, step todoStep) toolCall {
		arguments := map[string]any{"panel_id": panel, "ref": ref, "observe": true}
		if step.clicks > 0 {
			arguments["action"], arguments["count"] = "click", step.clicks
		} else {
			arguments["action"], arguments["value"], arguments["submit"] = "fill", step.text, true
		}
		return toolCall{"browser_act", arguments}
	},
}

var playwrightDialect = dialect{
	open:     func(url string) toolCall { return toolCall{"browser_navigate", map[string]any{"url": url}} },
	snapshot: func(string) toolCall { return toolCall{"browser_snapshot", map[string]any{}} },
	act: func(_, ref string, step todoStep) toolCall {
		if step.clicks > 0 {
			return toolCall{"browser_click", map[string]any{"target": ref, "doubleClick": step.clicks == 2}}
		}
		return toolCall{"browser_type", map[string]any{"target": ref, "text": step.text, "submit": true}}
	},
}

var (
	panelPattern = regexp.MustCompile(`"panel_id":"([^"]+)"`)
	refPattern   = regexp.MustCompile(`\[ref=([\w-]+)\]`)
)

// An agent stands in for a model under one rule for every server: it acts only
// on refs that it has read, and takes a snapshot only when it lacks one.
type agent struct {
	session *mcp.ClientSession
	dialect dialect
	panel   string
	calls   int
	seen    strings.Builder
}

func (a *agent) call(ctx context.Context, call toolCall) error {
	text, err := callText(ctx, a.session, call)
	a.calls++
	a.seen.WriteString(text + "\n")
	return err
}

// knownRef returns the ref on the latest line that matches.
func (a *agent) knownRef(pattern string) string {
	unescaped := strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(a.seen.String())
	wanted := regexp.MustCompile(pattern)
	for _, line := range slices.Backward(strings.Split(unescaped, "\n")) {
		if ref := refPattern.FindStringSubmatch(line); ref != nil && wanted.MatchString(line) {
			return ref[1]
		}
	}
	return ""
}

func (a *agent) ref(ctx context.Context, pattern string) (string, error) {
	if a.knownRef(pattern) == "" {
		if err := a.call(ctx, a.dialect.snapshot(a.panel)); err != nil {
			return "", err
		}
	}
	if ref := a.knownRef(pattern); ref != "" {
		return ref, nil
	}
	return "", fmt.Errorf("nothing matches %s in:\n%s", pattern, &a.seen)
}

// doTodoTask ends once the agent has read its edit back. Two more snapshots,
// which are not counted, size the page of three todos and check the outcome.
func (a *agent) doTodoTask(ctx context.Context, url string) (snapshotBytes int, err error) {
	if err := a.call(ctx, a.dialect.open(url)); err != nil {
		return 0, err
	}
	if match := panelPattern.FindStringSubmatch(a.seen.String()); match != nil {
		a.panel = match[1]
	}
	for i, step := range todoTask {
		ref, err := a.ref(ctx, step.line)
		if err != nil {
			return 0, err
		}
		if i == len(todoTitles) {
			text, err := callText(ctx, a.session, a.dialect.snapshot(a.panel))
			if snapshotBytes = len(text); err != nil {
				return 0, err
			}
		}
		if err := a.call(ctx, a.dialect.act(a.panel, ref, step)); err != nil {
			return 0, err
		}
	}
	if _, err := a.ref(ctx, "Toggle Walk the cat"); err != nil {
		return 0, err
	}
	end, err := callText(ctx, a.session, a.dialect.snapshot(a.panel))
	if err == nil && (!strings.Contains(end, "2 items left") || strings.Contains(end, "Clear completed")) {
		err = fmt.Errorf("the task ended at:\n%s", end)
	}
	return snapshotBytes, err
}
