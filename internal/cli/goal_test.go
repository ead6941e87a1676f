package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// A shopper uses the tools as a model would: it reads the outline and acts by ref.
type shopper struct {
	session *mcp.ClientSession
	events  io.Writer
	panel   string
}

func (s *shopper) call(tool string, args map[string]any) string {
	if s.panel != "" {
		args["panel_id"] = s.panel
	}
	result, err := s.session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		panic(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		panic(text)
	}
	_ = json.NewEncoder(s.events).Encode(map[string]any{"type": "item.completed", "item": map[string]any{
		"type": "mcp_tool_call", "server": "horizon-browser", "tool": tool, "arguments": args, "status": "completed", "error": nil, "result": result,
	}})
	return strings.NewReplacer(`\"`, `"`, `\n`, "\n").Replace(text)
}

func captured(pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		panic(fmt.Sprintf("no %s in %s", pattern, text))
	}
	return match[1]
}

// checkOut returns the receipt.
func (s *shopper) checkOut(url string) string {
	type args = map[string]any
	var outline string
	ref := func(node string) string { return captured(node+`.*\[ref=(\w+)\]`, outline) }
	s.panel = captured(`"panel_id":"([^"]+)"`, s.call("browser_list", args{}))
	s.call("browser_navigate", args{"url": url})
	outline = s.call("browser_snapshot", args{})
	s.call("browser_act", args{"action": "click", "ref": ref(`button "Add Desk lamp to cart"`)})
	s.call("browser_act", args{"action": "click", "ref": ref(`link "Checkout"`)})
	s.call("browser_wait", args{"selector": "#pay", "state": "visible"})
	outline = s.call("browser_snapshot", args{})
	s.call("browser_fill_form", args{"fields": []args{
		{"ref": ref(`textbox "Name"`), "value": "Ada Lovelace"},
		{"ref": ref(`textbox "Email"`), "value": "ada@example.test"},
		{"ref": ref(`combobox "Country"`), "value": "Norway"},
		{"ref": ref(`checkbox "Accept the terms"`), "value": "true"},
	}})
	s.call("browser_act", args{"action": "fill", "ref": ref(`textbox "Address"`), "secret": "HOME_ADDRESS"})
	s.call("browser_act", args{"action": "click", "ref": ref(`button "Pay"`)})
	return captured(`(Thank you[^"]*)`, s.call("browser_wait", args{"selector": "#receipt", "state": "visible", "text": "Thank you"}))
}

func newShopper(server *exec.Cmd, events io.Writer) *shopper {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "shopper"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: server, TerminateDuration: time.Minute}, nil)
	if err != nil {
		panic(err)
	}
	return &shopper{session: session, events: events}
}

// standInAgent has the interface of `codex exec`, and a script in place of a model.
func standInAgent() {
	command := strings.Join(os.Args, "\n")
	setting := func(pattern string) string {
		value, _ := strconv.Unquote(captured(pattern+`("[^"]*")`, command))
		return value
	}
	prompt, _ := io.ReadAll(os.Stdin)
	if os.Getenv("HOME_ADDRESS") != "" {
		panic("the agent can read the secret")
	}
	server := exec.Command(setting(`\.command=`), "mcp", "--connect")
	server.Env = []string{"HOME=" + setting(`\{HOME=`), "HORIZON_BROWSER_ROOT=" + setting(`_ROOT=`)}
	s := newShopper(server, os.Stdout)
	defer s.session.Close()
	result, _ := json.Marshal(map[string]any{"ok": true, "summary": "Bought it.", "artifact_content": s.checkOut(captured(`(http://\S+/)`, string(prompt)))})
	if err := os.WriteFile(os.Args[slices.Index(os.Args, "--output-last-message")+1], result, 0o600); err != nil {
		panic(err)
	}
}

func TestAGoalSaysWhyItsDeviceDidNotOpen(t *testing.T) {
	u := newTestUser(t)
	u.env = append(u.env, "HORIZON_BROWSER_AGENT_COMMAND=stand-in-agent", "ABSENT_TOKEN=")
	u.write("root/config.yaml", `browser: {remote: {
  providers: {grid: {endpoint: "http://127.0.0.1:1", authentication: {kind: bearer, token_ref: key},
    credential_bindings: {key: {store: environment, slot: ABSENT_TOKEN}}}},
  targets: {phone: {provider: grid, browser_name: safari, platform_name: iOS}}}}`)
	if _, stderr := u.run(1, "Look at http://127.0.0.1:1/", "--target=phone"); !strings.Contains(stderr, "ABSENT_TOKEN") {
		t.Errorf("stderr: %s", stderr)
	}
}

func TestACheckoutRecordedInChromiumReplaysInFirefox(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	browsertest.Require(t, launch.Firefox)
	shop := fixture.Start()
	defer shop.Close()
	u := newTestUser(t)
	u.env = append(u.env, "HORIZON_BROWSER_AGENT_COMMAND=stand-in-agent", "HOME_ADDRESS=12 Hidden Lane")
	secret := "--secret=HOME_ADDRESS=" + shop.URL

	stdout, _ := u.run(0, "Buy a lamp at "+shop.URL+"/shop/ and save to receipt.txt", "--json", "--save-plan=checkout.json", secret)
	lines := strings.Split(strings.TrimSpace(stdout), "\n")
	last := decodeOutput[jobCompleted](t, lines[len(lines)-1])
	if len(lines) != 12 || lines[0] != `{"type":"tool_completed","tool":"browser_list"}` || !last.OK || last.Replayable ||
		!strings.HasPrefix(u.read("receipt.txt"), "Thank you") {
		t.Errorf("stdout:\n%s", stdout)
	}
	if kept := u.read(last.Trace) + u.read(last.ExecutedPlan) + u.read(last.Report); strings.Contains(kept, "Lovelace") {
		t.Errorf("a typed value was kept: %s", kept)
	}
	if report := u.read(last.Report); !strings.Contains(report, `"backend": "chromium"`) {
		t.Errorf("the report does not say what ran: %s", report)
	}
	saved := u.read("checkout.json")
	if strings.Contains(saved, `"ref"`) || strings.Contains(saved, "Hidden Lane") {
		t.Errorf("the plan holds a ref or the secret: %s", saved)
	}

	server := u.command("mcp", "--backend=chromium", "--save-plan=again.json", secret)
	s := newShopper(server, io.Discard)
	s.checkOut(shop.URL + "/shop/")
	if err := s.session.Close(); err != nil || u.read("again.json") != saved {
		t.Errorf("%v; mcp recorded another plan: %s", err, u.read("again.json"))
	}

	u.run(0, "run", "checkout.json", "--backend=firefox", "--var=name=Grace Hopper", secret)
	ada := fixture.Order{Name: "Ada Lovelace", Email: "ada@example.test", Address: "12 Hidden Lane", Country: "Norway", Items: []string{"Desk lamp"}}
	grace := ada
	grace.Name = "Grace Hopper"
	if diff := cmp.Diff([]fixture.Order{ada, ada, grace}, shop.Orders()); diff != "" {
		t.Error(diff)
	}
}
