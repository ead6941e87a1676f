package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/picture"
	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// The largest picture that MCP clients pass on to a model.
const (
	imageSide  = 1568
	imageBytes = 700_000
)

func pageTools() []tool {
	return []tool{
		define("snapshot", readsWorld, "Read the page as an outline: a node a line, with role, name, state and a ref that lasts as long as the node. "+
			"Narrow it with search or with an element as scope.", snapshot),
		define("query", readsWorld, "List the elements that match now, visible or not.", query),
		define("wait", readsWorld, "Wait until an element is in a state or contains text, or the address contains url. Fails if it never does.", wait),
		define("evaluate", destructive, "Run a JavaScript expression once in the top document and return its value. Promises are awaited.", evaluate),
		define("screenshot", readsWorld, "Take a picture of the visible page. To act, use browser_snapshot instead.", screenshot),
	}
}

type snapshotArguments struct {
	timed
	action.Element
	Format   string `json:"format" enum:"outline nodes"`
	Search   string `json:"search" bytes:"1024" help:"Keep lines with all these words"`
	Cursor   string `json:"cursor" bytes:"128" help:"The last next_cursor"`
	MaxBytes int    `json:"max_bytes" clamp:"256 1048576" help:"Of an outline; default 8000"`
	MaxNodes int    `json:"max_nodes" clamp:"1 1000" help:"For format nodes"`
}

func (in *snapshotArguments) check() error {
	if in.Given() || in.Search != "" || in.Cursor != "" || in.MaxBytes != 0 {
		if in.Format == "nodes" {
			return invalid("search, cursor, max_bytes and a scope need format outline; browser_query lists matching nodes")
		}
		in.Format = "outline"
	}
	if in.FrameAlone() { // the frame's whole document is the scope
		return nil
	}
	return in.CheckOptional()
}

type snapshotNodes struct {
	*receipt
	page.Snapshot
}

type snapshotOutline struct {
	*receipt
	page.Outline
}

// text spares a model the escapes that JSON would add to every line.
func (o snapshotOutline) text() string {
	text := fmt.Sprintf("url: %s\ntitle: %q\n%s", o.URL, o.Title, strings.TrimSuffix(o.Text, "\n"))
	if o.NextCursor != "" {
		text += fmt.Sprintf("\n(%d more lines; continue with cursor %q)", o.OmittedLines, o.NextCursor)
	}
	return text
}

func snapshot(c *call, in snapshotArguments) (*mcp.CallToolResult, error) {
	nodes, outline := snapshotNodes{receipt: &c.receipt}, snapshotOutline{receipt: &c.receipt}
	asNodes := in.Format == "nodes" || in.Format == "" && c.isPlan
	record := panel.Action{Type: "snapshot", Target: in.ForAudit(), MaxNodes: cmp.Or(in.MaxNodes, 250)}
	err := c.act(in.timed, record, func(ctx context.Context, b *browser.Browser) (err error) {
		if asNodes {
			nodes.Snapshot, err = b.Snapshot(ctx, record.MaxNodes)
		} else {
			c.noteStable(ctx, b, in.Element)
			outline.Outline, err = b.Outline(ctx, page.OutlineOptions{MaxBytes: in.MaxBytes, Cursor: in.Cursor, Search: in.Search, Scope: in.Target()})
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case asNodes:
		nodes.Truncated = fit(c, &nodes.Nodes) || nodes.Truncated
		return c.render(nodes)
	}
	return c.render(outline)
}

type queryArguments struct {
	timed
	action.Element
	MaxResults int `json:"max_results" default:"50" clamp:"1 250"`
}

func (in *queryArguments) check() error { return in.Target().Validate() }

type matches struct {
	*receipt
	page.Matches
	Truncated bool `json:"truncated,omitempty"`
}

func query(c *call, in queryArguments) (matches, error) {
	out := matches{receipt: &c.receipt}
	record := panel.Action{Type: "query", SelectorCharacters: in.Characters(), MaxResults: in.MaxResults}
	err := c.act(in.timed, record, func(ctx context.Context, b *browser.Browser) (err error) {
		c.noteStable(ctx, b, in.Element)
		out.Matches, err = b.Query(ctx, in.Target(), in.MaxResults)
		return err
	})
	out.Truncated = fit(c, &out.Nodes)
	return out, err
}

type waitArguments struct {
	onPanel
	action.Element
	State         page.WaitState `json:"state" default:"visible" enum:"present visible hidden"`
	Text          string         `json:"text" bytes:"16384"`
	URL           string         `json:"url" bytes:"8192"`
	TimeoutMillis int            `json:"timeout_millis" default:"10000" clamp:"1000 60000"`
	PollMillis    int            `json:"poll_millis" help:"Ignored"`
}

func (in *waitArguments) check() error {
	if in.Text == "" && in.URL == "" && !in.Given() {
		return invalid("give an element (ref, selector, role or name), text or url")
	}
	return in.CheckOptional()
}

type waited struct {
	*receipt
	page.Waited
	Truncated bool `json:"truncated,omitempty"`
}

// waitReplyTime lets a wait use its whole timeout, and still hear the page's last word.
const waitReplyTime = 3 * time.Second

func wait(c *call, in waitArguments) (waited, error) {
	out, timeout := waited{receipt: &c.receipt}, millis(in.TimeoutMillis)
	conditions := []page.Condition{in.State, page.Within(timeout)}
	if in.Text != "" {
		conditions = append(conditions, page.HasText(in.Text))
	}
	if in.URL != "" {
		conditions = append(conditions, page.HasURL(in.URL))
	}
	record := panel.Action{Type: "wait_for_selector", SelectorCharacters: in.Characters(), State: string(in.State), TimeoutMillis: in.TimeoutMillis}
	on := timed{in.onPanel, int((timeout + waitReplyTime).Milliseconds())}
	err := c.act(on, record, func(ctx context.Context, b *browser.Browser) (err error) {
		c.noteStable(ctx, b, in.Element)
		out.Waited, err = b.Wait(ctx, in.Target(), conditions...)
		return err
	})
	out.Truncated = fit(c, &out.Nodes)
	if errors.Is(err, page.ErrWaitTimeout) && time.Since(c.started) < timeout {
		err = fmt.Errorf("%w; one call waits at most %v, so call again to go on waiting", err, agentCallTime)
	}
	return out, err
}

type evaluateArguments struct {
	timed
	Expression string `json:"expression" required:"" bytes:"131072"`
}

type evaluated struct {
	*receipt
	Value json.RawMessage `json:"value,omitempty"`
	// For an agent, a long value is in the file at Path, and begins with Preview.
	Path    string `json:"path,omitempty"`
	Preview string `json:"preview,omitempty"`
}

func evaluate(c *call, in evaluateArguments) (evaluated, error) {
	out := evaluated{receipt: &c.receipt}
	record := panel.Action{Type: "evaluate", ExpressionCharacters: utf8.RuneCountInString(in.Expression)}
	err := c.act(in.timed, record, func(ctx context.Context, b *browser.Browser) (err error) {
		out.Value, err = b.Evaluate(ctx, in.Expression)
		return err
	})
	if err != nil || c.isPlan || len(out.Value) <= agentValueBytes {
		return out, err
	}
	value := maskJSON(out.Value, c.host.Mask)
	out.Value, out.Preview = nil, fmt.Sprintf("%.2000s… (%d bytes in all; return a smaller part to see it here)", value, len(value))
	out.Path, err = c.on.SaveFile(".json", value)
	return out, err
}

type screenshotArguments struct {
	timed
	CopyToClipboard bool `json:"copy_to_clipboard" help:"Must be false"`
}

func (in *screenshotArguments) check() error {
	if in.CopyToClipboard {
		return invalid("there is no clipboard to copy to; use the file at the result's path")
	}
	return nil
}

type screenshotFile struct {
	*receipt
	Path string `json:"path"`
	page.Frame
	ClipboardRequested bool `json:"clipboard_requested"`
}

func screenshot(c *call, in screenshotArguments) (*mcp.CallToolResult, error) {
	out := screenshotFile{receipt: &c.receipt}
	err := c.act(in.timed, panel.Action{Type: "screenshot"}, func(ctx context.Context, b *browser.Browser) (err error) {
		out.Frame, err = b.Screenshot(ctx)
		return err
	})
	if err == nil {
		out.Path, err = c.on.SaveFile(".png", out.PNG)
	}
	if err != nil {
		return nil, err
	}
	result, err := c.render(out)
	if err != nil || c.isPlan {
		return result, err
	}
	small, err := picture.Fit(out.PNG, imageSide, imageBytes)
	if err != nil {
		return nil, fault.Errorf(page.ErrInvalidResult, "the screenshot cannot be read: %w", err)
	}
	// Several clients drop the image of a result that has structured content.
	return &mcp.CallToolResult{Content: append(result.Content, &mcp.ImageContent{Data: small.Data, MIMEType: small.MIME})}, nil
}
