package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func pageTools() []tool {
	return []tool{
		define("snapshot", readsWorld, "Read the page as an outline: a node a line, with role, name, state and a ref that lasts as long as the node. "+
			"Narrow it with search or with an element as scope.", snapshot),
		define("query", readsWorld, "List the elements that match now, visible or not.", query),
		// Its expression can do anything, so no client may take it for read-only.
		define("wait", destructive, "Wait until all that is given holds of an element, or of the page. text and url are parts; expression is JavaScript. Fails if it never does.", wait),
		define("evaluate", destructive, "Run a JavaScript expression once and return its awaited value. A function is called, with the element if one is named.", evaluate),
		define("screenshot", readsWorld, "Picture the page or an element. To act, use browser_snapshot.", screenshot),
	}
}

type snapshotArguments struct {
	timed
	action.Element
	Format   string `json:"format" enum:"outline nodes"`
	Search   string `json:"search" bytes:"1024" help:"Keep rows and paragraphs with all these words"`
	Viewport bool   `json:"viewport" help:"Only what is on screen"`
	Links    bool   `json:"links" help:"Add link addresses"`
	Cursor   string `json:"cursor" bytes:"128" help:"The last next_cursor"`
	MaxBytes int    `json:"max_bytes" clamp:"256 1048576" help:"Of an outline; default 8000"`
	MaxNodes int    `json:"max_nodes" clamp:"1 1000" help:"For format nodes"`
}

func (in *snapshotArguments) check() error {
	if in.Given() || in.Search != "" || in.Cursor != "" || in.MaxBytes != 0 || in.Viewport || in.Links {
		if in.Format == "nodes" {
			return invalid("search, viewport, links, cursor, max_bytes and a scope need format outline; browser_query lists matching nodes")
		}
		in.Format = "outline"
	}
	if in.FrameAlone() { // the frame's whole document is the scope
		return nil
	}
	return in.CheckOptional()
}

func (in *snapshotArguments) options() page.OutlineOptions {
	return page.OutlineOptions{MaxBytes: in.MaxBytes, Cursor: in.Cursor, Search: in.Search, Scope: in.Target(), Viewport: in.Viewport, Links: in.Links}
}

func (in *snapshotArguments) step(*panel.Host) (page.Step, error) {
	if in.Format != "outline" { // A plan's default is the list of nodes.
		return page.Step{}, nil
	}
	return page.ReadOutline(in.options(), nil), nil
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
			c.noteStable(ctx, b, in.Refs())
			outline.Outline, err = b.Outline(ctx, in.options())
		}
		if err == nil && in.Cursor == "" {
			c.heardPlace(b.State())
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

func (in *queryArguments) step(*panel.Host) (page.Step, error) {
	return page.Query(in.Target(), in.MaxResults, nil), nil
}

type matches struct {
	*receipt
	page.Matches
	Truncated bool `json:"truncated,omitempty"`
}

func query(c *call, in queryArguments) (matches, error) {
	out := matches{receipt: &c.receipt}
	record := panel.Action{Type: "query", SelectorCharacters: in.Characters(), MaxResults: in.MaxResults}
	err := c.act(in.timed, record, func(ctx context.Context, b *browser.Browser) (err error) {
		c.noteStable(ctx, b, in.Refs())
		out.Matches, err = b.Query(ctx, in.Target(), in.MaxResults)
		return err
	})
	out.Truncated = fit(c, &out.Nodes)
	return out, err
}

type evaluateArguments struct {
	timed
	action.Element
	Expression string `json:"expression" required:"" bytes:"131072"`
}

// functionLiteral goes by the text: an expression that merely gives a function, as an assignment does, must not call it.
var functionLiteral = regexp.MustCompile(`(?s)^\s*(async\b\s*)?((\([^()]*\)|[\w$]+)\s*=>|function\s*\(.*\}[;\s]*$)`)

func (in *evaluateArguments) check() error {
	if in.Given() && !functionLiteral.MatchString(in.Expression) {
		return invalid("with an element, the expression must be a function such as (el) => el.id")
	}
	return in.CheckOptional()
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
	record := panel.Action{Type: "evaluate", Target: in.ForAudit(), ExpressionCharacters: utf8.RuneCountInString(in.Expression)}
	err := c.act(in.timed, record, func(ctx context.Context, b *browser.Browser) (err error) {
		if c.noteStable(ctx, b, in.Refs()); functionLiteral.MatchString(in.Expression) {
			out.Value, err = page.Call[json.RawMessage](ctx, b.Page, in.Target(), in.Expression)
		} else {
			out.Value, err = b.Evaluate(ctx, in.Expression)
		}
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
