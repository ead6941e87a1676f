package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An mcpServer is a command line, and how an agent words the todo task for it.
type mcpServer struct {
	name    string
	command []string
	dialect dialect
}

// mcpSample is one run of a server.
type mcpSample struct {
	start             time.Duration
	residentMiB       float64
	tools, toolsBytes int
	calls, textBytes  int
	snapshotBytes     int
}

func (b *bench) mcp(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "horizon-browser-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "horizon-browser")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "./examples/horizon-browser")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the CLI: %w: %s", err, output)
	}
	peer, err := b.playwrightCommand(dir)
	if err != nil {
		return err
	}
	servers := []mcpServer{{"horizon-browser", []string{binary, "mcp"}, ourDialect}, {"@playwright/mcp", peer, playwrightDialect}}
	samples := make([][]mcpSample, len(servers))
	for range b.runs {
		for i, server := range servers {
			sample, err := b.measureServer(ctx, server, dir)
			if err != nil {
				return fmt.Errorf("%s: %w", server.name, err)
			}
			samples[i] = append(samples[i], sample)
		}
	}

	fmt.Print("\n| MCP server | Spawn to tools/list | Idle RSS | Tools | Todo task | Snapshot of three todos |\n|---|--:|--:|--:|--:|--:|\n")
	for i, server := range servers {
		last := samples[i][b.runs-1] // counts do not vary
		fmt.Printf("| %s | %.0f ms | %.0f MiB | %d in %.1f KB | %d calls, %.1f KB | %d B |\n", server.name,
			median(samples[i], func(s mcpSample) float64 { return milliseconds(s.start) }),
			median(samples[i], func(s mcpSample) float64 { return s.residentMiB }),
			last.tools, float64(last.toolsBytes)/1000, last.calls, float64(last.textBytes)/1000, last.snapshotBytes)
	}
	return b.overhead(ctx, binary, dir)
}

// playwrightCommand runs the peer on our Chromium, and straight from its file, without npx's delay.
func (b *bench) playwrightCommand(dir string) ([]string, error) {
	script, err := filepath.Abs(peersDir + "/node_modules/@playwright/mcp/cli.js")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "playwright.json")
	err = os.WriteFile(config, fmt.Appendf(nil, `{"browser": {"launchOptions": {"args": [%q]}}}`, loopbackOnly), 0o600)
	return []string{"node", script, "--headless", "--isolated", "--no-sandbox", "--executable-path", b.chromium.Browser, "--config", config}, err
}

// spawn starts a server in dir, which is also our root, and connects to it.
func spawn(ctx context.Context, dir string, command ...string) (*mcp.ClientSession, *os.Process, error) {
	cmd := exec.Command(command[0], command[1:]...) // closing the session ends it
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Env = append(os.Environ(), "HORIZON_BROWSER_ROOT="+dir, "HORIZON_BROWSER_CHROMIUM_ARGS="+loopbackOnly)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	return session, cmd.Process, err
}

func (b *bench) measureServer(ctx context.Context, server mcpServer, dir string) (sample mcpSample, err error) {
	started := time.Now()
	session, process, err := spawn(ctx, dir, server.command...)
	if err != nil {
		return sample, err
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return sample, err
	}
	sample.start, sample.tools = time.Since(started), len(list.Tools)
	for _, tool := range list.Tools {
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil {
			return sample, err
		}
		sample.toolsBytes += len(tool.Name) + len(tool.Description) + len(schema)
	}
	time.Sleep(time.Second) // idle
	sample.residentMiB = residentMiB(process.Pid)

	a := &agent{session: session, dialect: server.dialect}
	sample.snapshotBytes, err = a.doTodoTask(ctx, b.site.URL+"/todos/")
	sample.calls, sample.textBytes = a.calls, a.seen.Len()
	return sample, err
}

// residentMiB is NaN where there is no /proc.
func residentMiB(pid int) float64 {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, pages int
	if _, err := fmt.Sscan(string(data), &size, &pages); err != nil {
		return math.NaN()
	}
	return float64(pages*os.Getpagesize()) / (1 << 20)
}

// callText returns the text that a model would read of a call.
func callText(ctx context.Context, session *mcp.ClientSession, call toolCall) (string, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.tool, Arguments: call.arguments})
	if err != nil {
		return "", fmt.Errorf("%s: %w", call.tool, err)
	}
	var text strings.Builder
	for _, content := range result.Content {
		if content, ok := content.(*mcp.TextContent); ok {
			text.WriteString(content.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s %v: %s", call.tool, call.arguments, &text)
	}
	return text.String(), nil
}
