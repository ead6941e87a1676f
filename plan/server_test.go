package plan_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/plan"
)

// server is a small MCP server with the shape of the browser tools.
type server struct {
	dir    string
	runner *plan.Runner
	// before runs ahead of each call, and fails it by returning an error.
	before func(ctx context.Context, tool string) error
	// keepsPanel makes browser_list open a panel only when there is none.
	keepsPanel bool

	mu     sync.Mutex
	calls  []string // "tool arguments"
	panels map[string]bool
	issued int
}

var toolSchemas = map[string]string{
	"browser_list":       `{}`,
	"browser_create":     `{"target":{"type":"string"}}`,
	"browser_panel":      `{"panel_id":{"type":"string"}}`,
	"browser_screenshot": `{"panel_id":{"type":"string"}}`,
	"browser_query":      `{"panel_id":{"type":"string"},"selector":{"type":"string"}}`,
	"browser_snapshot":   `{"panel_id":{"type":"string"},"format":{"type":"string"}}`,
	"browser_close":      `{"panel_id":{"type":"string"},"result":{"type":"string"},"reason":{"type":"string"}}`,
	"browser_navigate":   `{"panel_id":{"type":"string"},"url":{"type":"string"}},"required":["panel_id","url"]`,
	"browser_act":        `{"panel_id":{"type":"string"},"action":{"enum":["click","fill"]},"ref":{"type":"string"},"selector":{"type":"string"},"count":{"type":"integer","maximum":3}}`,
	"browser_http_auth":  `{"username":{"type":"string"},"password":{"type":"string"}}`,
	"browser_storage":    `{"panel_id":{"type":"string"},"operation":{"type":"string"}}`,
	"echo":               `{"value":true}`,
}

func newServer(t testing.TB) *server {
	s := &server{dir: t.TempDir(), panels: map[string]bool{}}
	m := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Experimental: map[string]any{"horizon-browser/check": struct{}{}}},
	})
	for name, properties := range toolSchemas {
		schema := json.RawMessage(`{"type":"object","additionalProperties":false,"properties":` + properties + `}`)
		m.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := s.answer(ctx, r.Params)
			if err != nil {
				return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}, nil
			}
			return &mcp.CallToolResult{StructuredContent: json.RawMessage(text), Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	s.runner = &plan.Runner{
		Jobs: plan.Jobs{Dir: filepath.Join(s.dir, "jobs")},
		Connect: func(ctx context.Context, _ string) (*mcp.ClientSession, error) {
			near, far := mcp.NewInMemoryTransports()
			if _, err := m.Connect(context.WithoutCancel(ctx), far, nil); err != nil {
				return nil, err
			}
			return mcp.NewClient(&mcp.Implementation{Name: "plan"}, nil).Connect(ctx, near, nil)
		},
	}
	return s
}

func (s *server) answer(ctx context.Context, call *mcp.CallToolParamsRaw) (string, error) {
	var args struct {
		PanelID            string `json:"panel_id"`
		Ref, Selector, URL string
	}
	if err := json.Unmarshal(call.Arguments, &args); err != nil {
		return "", err
	}
	if args.Ref != "" && args.Selector != "" {
		return "", errors.New("browser action failed (invalid_input): give ref or selector, not both")
	}
	if call.Meta["horizon-browser/check"] == true {
		return "{}", nil
	}
	s.mu.Lock()
	s.calls = append(s.calls, call.Name+" "+string(call.Arguments))
	s.mu.Unlock()
	if s.before != nil {
		if err := s.before(ctx, call.Name); err != nil {
			return "", err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case args.PanelID != "" && !s.panels[args.PanelID]:
		return "", errors.New("browser action failed (panel_unknown): no such panel")
	case args.URL == "slow.test":
		return `{"completed":false}`, nil
	case args.Selector == "#missing":
		return "", errors.New("browser action a1 failed (no_such_element): nothing matches <b>it</b>")
	}
	switch call.Name {
	case "browser_list":
		if !s.keepsPanel || len(s.panels) == 0 {
			s.issued++
		}
		s.panels[fmt.Sprint("p", s.issued)] = true
		return fmt.Sprintf(`{"panels":[{"panel_id":"p%d"}]}`, s.issued), nil
	case "browser_close":
		delete(s.panels, args.PanelID)
	case "browser_snapshot":
		return `{"url":"http://shop.test/","outline":"- heading <script>alert(1)</script>"}`, nil
	case "browser_screenshot":
		path := filepath.Join(s.dir, "shot.png")
		quoted, _ := json.Marshal(path)
		return `{"path":` + string(quoted) + `}`, os.WriteFile(path, []byte("PNG"), 0o600)
	case "echo":
		return string(call.Arguments), nil
	}
	return `{"completed":true}`, nil
}

// called returns the arguments of each call of a tool.
func (s *server) called(tool string) (arguments []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.calls {
		if rest, ok := strings.CutPrefix(call, tool+" "); ok {
			arguments = append(arguments, rest)
		}
	}
	return arguments
}

func (s *server) state(t *testing.T, id string) *plan.State {
	t.Helper()
	state, err := s.runner.Jobs.State(id)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// Steps for planOf.
const (
	onPanel  = `"panel_id":{"$ref":"panels#/panels/0/panel_id"}`
	list     = `{"id":"panels","tool":"browser_list"}`
	navigate = `{"id":"open","tool":"browser_navigate","arguments":{` + onPanel + `,"url":"shop.test"}}`
	pay      = `{"id":"pay","tool":"browser_act","arguments":{` + onPanel + `,"action":"click","selector":"#pay"}}`
	miss     = `{"id":"miss","tool":"browser_act","arguments":{` + onPanel + `,"action":"click","selector":"#missing"}}`
)

func planOf(t testing.TB, steps ...string) *plan.Plan {
	t.Helper()
	return mustRead(t, `{"version":1,"steps":[`+"\n"+strings.Join(steps, ",\n")+`]}`)
}

func mustRead(t testing.TB, text string) *plan.Plan {
	t.Helper()
	p, err := plan.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantError(t *testing.T, err, sentinel error, text string) {
	t.Helper()
	if !errors.Is(err, sentinel) || !strings.Contains(fmt.Sprint(err), text) {
		t.Fatalf("got error %v\nwant %v with %q", err, sentinel, text)
	}
}
