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

// A move is a step whose ref is known.
type move struct {
	todoStep
	ref string
}

// A dialect is one server's tool calls for the task.
type dialect struct {
	open func(url string) toolCall
	// act makes as many of the moves as one call can.
	act func(moves []move) (call toolCall, made int)
}

var snapshotCall = toolCall{"browser_snapshot", map[string]any{}}

var ourDialect = dialect{
	open: func(url string) toolCall {
		return toolCall{"browser_navigate", map[string]any{"url": url, "observe": true}}
	},
	act: func(moves []move) (toolCall, int) {
		var steps []map[string]any
		for _, m := range moves {
			if m.clicks > 0 {
				steps = append(steps, map[string]any{"action": "click", "ref": m.ref, "count": m.clicks})
			} else {
				steps = append(steps, map[string]any{"action": "fill", "ref": m.ref, "value": m.text, "submit": true})
			}
		}
		return toolCall{"browser_batch", map[string]any{"steps": steps, "observe": true}}, len(moves)
	},
}

var playwrightDialect = dialect{
	open: func(url string) toolCall { return toolCall{"browser_navigate", map[string]any{"url": url}} },
	act: func(moves []move) (toolCall, int) {
		m := moves[0]
		if m.clicks > 0 {
			return toolCall{"browser_click", map[string]any{"target": m.ref, "doubleClick": m.clicks == 2}}, 1
		}
		return toolCall{"browser_type", map[string]any{"target": m.ref, "text": m.text, "submit": true}}, 1
	},
}

var refPattern = regexp.MustCompile(`\[ref=([\w-]+)\]`)

// An agent stands in for a model under one rule for every server: it acts only
// on refs that it has read, on as many at once as the server allows, and takes
// a snapshot only when it lacks one.
type agent struct {
	session *mcp.ClientSession
	dialect dialect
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

func (a *agent) knownMoves(steps []todoStep) (moves []move) {
	for _, step := range steps {
		ref := a.knownRef(step.line)
		if ref == "" {
			break
		}
		moves = append(moves, move{step, ref})
	}
	return moves
}

func (a *agent) ref(ctx context.Context, pattern string) (string, error) {
	if a.knownRef(pattern) == "" {
		if err := a.call(ctx, snapshotCall); err != nil {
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
	for done := 0; done < len(todoTask); {
		if _, err := a.ref(ctx, todoTask[done].line); err != nil {
			return 0, err
		}
		if done == len(todoTitles) {
			text, err := callText(ctx, a.session, snapshotCall)
			if snapshotBytes = len(text); err != nil {
				return 0, err
			}
		}
		call, made := a.dialect.act(a.knownMoves(todoTask[done:]))
		if err := a.call(ctx, call); err != nil {
			return 0, err
		}
		done += made
	}
	if _, err := a.ref(ctx, "Toggle Walk the cat"); err != nil {
		return 0, err
	}
	end, err := callText(ctx, a.session, snapshotCall)
	if err == nil && (!strings.Contains(end, "2 items left") || strings.Contains(end, "Clear completed")) {
		err = fmt.Errorf("the task ended at:\n%s", end)
	}
	return snapshotBytes, err
}
