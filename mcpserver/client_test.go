package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

type args = map[string]any

var asPlan = &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{Experimental: args{"horizon-browser/plan": args{}}}}

func newHost(t testing.TB, opts panel.Options) *panel.Host {
	t.Helper()
	opts.Browser.Root, opts.Browser.Local.Args = t.TempDir(), []string{browsertest.LoopbackOnly}
	host, err := panel.NewHost(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host
}

func hostOn(t testing.TB, hub *webdrivertest.Hub) *panel.Host {
	t.Cleanup(hub.Close)
	return newHost(t, panel.Options{Browser: browser.Options{Config: hubconfig.For(hub, 1), TLS: hub.TLSConfig()}})
}

// A client calls tools on one panel, once it has one.
type client struct {
	*mcp.ClientSession
	t       testing.TB
	panelID string
}

func connect(t testing.TB, host *panel.Host, opts mcpserver.Options, clientOptions *mcp.ClientOptions) *client {
	t.Helper()
	ours, theirs := mcp.NewInMemoryTransports()
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = mcpserver.Serve(t.Context(), host, theirs, opts) // the client reports what went wrong
	}()
	t.Cleanup(func() { <-served })
	return connectOver(t, ours, clientOptions)
}

func connectOver(t testing.TB, transport mcp.Transport, opts *mcp.ClientOptions) *client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(context.Background(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return &client{ClientSession: session, t: t}
}

type result struct{ *mcp.CallToolResult }

func (r result) text() string { return r.Content[0].(*mcp.TextContent).Text }

// at returns the structured value at a path such as "panels/0/state", as text.
func (r result) at(path string) string {
	value := r.StructuredContent
	for key := range strings.SplitSeq(path, "/") {
		if i, err := strconv.Atoi(key); err == nil {
			value = value.([]any)[i]
		} else {
			value = value.(args)[key]
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (c *client) try(tool string, arguments args) result {
	c.t.Helper()
	all := args{}
	if c.panelID != "" && !regexp.MustCompile("list|create|provider|remote").MatchString(tool) {
		all["panel_id"] = c.panelID
	}
	for name, value := range arguments {
		all[name] = value
	}
	r, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: "browser_" + tool, Arguments: all})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	return result{r}
}

// call expects success, and each "path=value" of want in the result.
func (c *client) call(tool string, arguments args, want ...string) result {
	c.t.Helper()
	r := c.try(tool, arguments)
	if r.IsError {
		c.t.Fatalf("%s %v: %s", tool, arguments, r.text())
	}
	for _, pair := range want {
		if path, value, _ := strings.Cut(pair, "="); r.at(path) != value {
			c.t.Errorf("%s: %s is %s, want %s", tool, path, r.at(path), value)
		}
	}
	return r
}

// fail expects an error of that code which says each of words.
func (c *client) fail(tool string, arguments args, code string, words ...string) string {
	c.t.Helper()
	r := c.try(tool, arguments)
	if !r.IsError || r.StructuredContent != nil {
		c.t.Errorf("%s %v did not fail with text alone: %s", tool, arguments, r.text())
	}
	contains(c.t, r.text(), append(words, fmt.Sprintf("failed (%s): ", code))...)
	return r.text()
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %.2000s", word, text)
		}
	}
}

// A rawClient writes JSON-RPC lines itself, so that their order is known.
type rawClient struct {
	t       *testing.T
	conn    net.Conn
	replies *json.Decoder
}

func connectRaw(t *testing.T, host *panel.Host, opts mcpserver.Options) *rawClient {
	ours, theirs := net.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = mcpserver.Serve(t.Context(), host, &mcp.IOTransport{Reader: theirs, Writer: theirs}, opts)
	}()
	t.Cleanup(func() {
		ours.Close()
		<-served
	})
	return initialize(t, ours)
}

func initialize(t *testing.T, conn net.Conn) *rawClient {
	c := &rawClient{t, conn, json.NewDecoder(conn)}
	fmt.Fprintln(conn, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`)
	c.receive()
	fmt.Fprintln(conn, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *rawClient) send(id int, tool string, arguments args) {
	request := args{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": args{"name": tool, "arguments": arguments}}
	if err := json.NewEncoder(c.conn).Encode(request); err != nil {
		c.t.Error(err)
	}
}

func (c *rawClient) receive() string {
	var reply json.RawMessage
	if err := c.replies.Decode(&reply); err != nil {
		c.t.Fatal(err)
	}
	return string(reply)
}
