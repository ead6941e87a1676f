package goal_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/plan/goal"
)

// The test binary doubles as an agent that prints scripted events. The command
// line's tests have one that really calls the tools.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "exec" {
		os.Exit(m.Run())
	}
	prompt, _ := io.ReadAll(os.Stdin)
	fmt.Fprintln(os.Stderr, string(prompt), os.Args, "["+os.Getenv("SHOP_PASSWORD")+os.Getenv("HORIZON_BROWSER_ACTOR")+"]")
	fmt.Println(os.Getenv("EVENTS"))
	switch result := os.Getenv("RESULT"); result {
	case "hang":
		time.Sleep(time.Minute)
	case "crash":
		os.Exit(3)
	default:
		_ = os.WriteFile(os.Args[slices.Index(os.Args, "--output-last-message")+1], []byte(result), 0o600)
	}
}

func event(tool, arguments, rest string) string {
	return `{"type":"item.completed","item":{"type":"mcp_tool_call","server":"horizon-browser","tool":"` + tool +
		`","arguments":` + arguments + `,"status":"completed","error":null` + rest + "}}\n"
}

var listed = event("browser_list", "{}", `,"result":{"structured_content":{"panels":[{"panel_id":"p7"}]}}`)

const done = `{"ok":true,"summary":"done","artifact_content":null}`

func scripted(t *testing.T, events, result string) goal.Options {
	t.Setenv("EVENTS", events)
	t.Setenv("RESULT", result)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	var home string
	stopped := false
	t.Cleanup(func() {
		if _, err := os.Stat(home); home != "" && (err == nil || !stopped) {
			t.Errorf("the agent's home is left (%v), or the browser (stopped: %v)", err, stopped)
		}
	})
	return goal.Options{
		Agent: os.Args[0], Dir: t.TempDir(), Jobs: plan.Jobs{Dir: t.TempDir()},
		Serve: func(_ context.Context, root string) (func(bool) error, error) {
			home = filepath.Dir(root)
			return func(bool) error { stopped = true; return nil }, nil
		},
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTraceIsRedacted(t *testing.T) {
	options := scripted(t, "a banner\n"+listed+
		event("browser_navigate", `{"panel_id":"p7","url":"https://ada:hunter2@shop.test/a?k=hunter2#hunter2"}`, "")+
		event("browser_fill_form", `{"panel_id":"p7","fields":[{"selector":"#hunter2","value":"hunter2"}]}`, `,"result":"hunter2"`)+
		event("browser_audit", `{"panel_id":"p7"}`, `,"result":{"structuredContent":{"records_retained":2,"entries":["hunter2"]}}`), done)
	t.Setenv("SHOP_PASSWORD", "hunter2")
	t.Setenv("HORIZON_BROWSER_ACTOR", "someone")
	options.Secrets = []string{"SHOP_PASSWORD"}
	report, err := goal.Run(t.Context(), "Sign in", options)
	if err != nil || report.ToolCalls != 4 || report.Replayable || *report.Observability.Audit.RecordsRetained != 2 {
		t.Fatalf("%+v, %v", report, err)
	}
	if got, want := read(t, report.Trace), read(t, "testdata/trace-v1.jsonl"); got != want {
		t.Errorf("trace:\n%s\nwant:\n%s", got, want)
	}
	if all := read(t, report.Path) + read(t, report.ExecutedPlan); strings.Contains(all, "hunter2") || strings.Contains(all, "p7") {
		t.Errorf("not redacted: %s", all)
	}
	seen := read(t, filepath.Join(filepath.Dir(report.Path), "agent-stderr.log"))
	for _, want := range []string{"Goal:\nSign in", "SHOP_PASSWORD", `-c mcp_servers.horizon-browser.args=["mcp","--connect"]`, " -] []"} {
		if !strings.Contains(seen, want) {
			t.Errorf("the agent did not get %q: %s", want, seen)
		}
	}
	if jobs, err := options.Jobs.List(); err != nil || len(jobs) != 1 || jobs[0].Status != plan.Succeeded {
		t.Errorf("listed as %+v, %v", jobs, err)
	}
	var sample, saved map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal([]byte(read(t, "testdata/report-v1.json")), &sample), json.Unmarshal([]byte(read(t, report.Path)), &saved)); err != nil {
		t.Fatal(err)
	}
	for key := range sample {
		if saved[key] == nil {
			t.Errorf("report.json lacks %s", key)
		}
	}
}

func TestReplayable(t *testing.T) {
	open := event("browser_navigate", `{"panel_id":"p7","url":"https://shop.test/"}`, "")
	for events, want := range map[string]bool{
		listed + open:                            true,
		event("browser_list", "null", "") + open: true,
		open + listed:                            false,
		listed + event("browser_act", `{"panel_id":"p7","ref":"e1"}`, ""):  false,
		listed + strings.Replace(open, `"completed","e`, `"failed","e`, 1): false,
	} {
		report, err := goal.Run(t.Context(), "Open the shop", scripted(t, events, done))
		if err != nil || report.Replayable != want {
			t.Fatalf("%s: %+v, %v", events, report, err)
		}
		p, err := plan.Load(report.ExecutedPlan)
		if err != nil || want && !strings.Contains(string(p.Steps[1].Arguments), `{"$ref":"step-001#/panels/0/panel_id"}`) {
			t.Errorf("%+v, %v", p, err)
		}
	}
}

func TestAnAgentIsNotTakenAtItsWord(t *testing.T) {
	const content = `{"ok":true,"summary":"","artifact_content":"x"}`
	for _, c := range []struct {
		goal, events, result string
		want                 error
		text                 string
	}{
		{"Look", "", done, goal.ErrAgent, "no call"},
		{"Look", `{"type":"error","message":"not signed in"}`, "crash", goal.ErrAgent, "not signed in"},
		{"Look", listed, `{"ok":true,"summary":""}`, goal.ErrAgent, "exactly"},
		{"Look", listed, `{"ok":true,"summary":"","artifact_content":null,"path":"a.txt"}`, goal.ErrAgent, "exactly"},
		{"Look", strings.Repeat(listed, 257), "hang", goal.ErrAgent, "256 calls"},
		{"Look", listed, content, goal.ErrArtifact, "names no file"},
		{"Look, save to a.txt", listed, done, goal.ErrArtifact, "no content"},
		{"Look, save to a.txt", listed, strings.Replace(content, "true", "false", 1), goal.ErrNotReached, ""},
		{"Look", "", "hang", plan.ErrDeadline, ""},
	} {
		options := scripted(t, c.events, c.result)
		if errors.Is(c.want, plan.ErrDeadline) {
			options.Timeout = 100 * time.Millisecond
		}
		report, err := goal.Run(t.Context(), c.goal, options)
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.text) || report.OK || !strings.Contains(read(t, report.Path), `"ok": false`) {
			t.Errorf("%s: got %v, want %v with %q", c.result, err, c.want, c.text)
		}
		if jobs, _ := options.Jobs.List(); len(jobs) != 1 || jobs[0].Error != err.Error() ||
			(jobs[0].Status == plan.TimedOut) != errors.Is(err, plan.ErrDeadline) {
			t.Errorf("%s: listed as %+v", c.result, jobs)
		}
		if files, _ := os.ReadDir(options.Dir); len(files) > 0 {
			t.Errorf("%s: wrote %v", c.result, files)
		}
	}
}

func TestArtifactPath(t *testing.T) {
	const table = "name,change\n=cmd(),-1.5\n"
	for text, want := range map[string]string{
		"List them, save to out/products.csv.":              "out/products.csv",
		`Write to first.md, then Export as "my list.txt"`:   "my list.txt",
		"Save the names, prices and links of all to a.csv":  "a.csv",
		"Write them as a table to a.md with a title":        "a.md",
		"Export old.json as new.csv":                        "new.csv",
		`Save to "my output list.txt".`:                     "my output list.txt",
		"Save to: output.txt":                               "output.txt",
		"Press Save and go to cart.html":                    "",
		"Press Save now. Scroll to terms.html":              "",
		"Save the price as 9.99":                            "",
		"Save the link as localhost:8080/a.html":            "",
		"Output notes.md and save time":                     "notes.md",
		"Press Save and write to ada@shop.test":             "",
		"Export to https://shop.test/a.json, autosave x.md": "",
	} {
		result := done
		if want != "" {
			result = strings.Replace(done, "null", fmt.Sprintf("%q", table), 1)
		}
		options := scripted(t, listed, result)
		report, err := goal.Run(t.Context(), text, options)
		if err != nil || (report.Artifact == nil) != (want == "") {
			t.Fatalf("%s: %+v, %v", text, report, err)
		}
		wantContent := table
		if strings.HasSuffix(want, ".csv") {
			wantContent = "name,change\r\n'=cmd(),-1.5\r\n"
		}
		if want != "" && (*report.Artifact != filepath.Join(options.Dir, want) || read(t, *report.Artifact) != wantContent) {
			t.Errorf("%s: %s holds %q", text, *report.Artifact, read(t, *report.Artifact))
		}
	}
}

func TestFormulasAreDefusedBetweenSemicolons(t *testing.T) {
	result := strings.Replace(done, "null", `"price;name\n1,5;=cmd()\n"`, 1)
	report, err := goal.Run(t.Context(), "Save to a.csv", scripted(t, listed, result))
	if err != nil || read(t, *report.Artifact) != "price;name\r\n1,5;'=cmd()\r\n" {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestAFileThatIsNotWrittenIsNamed(t *testing.T) {
	for text, result := range map[string]string{
		"Put the list at https://shop.test/c.html in b.csv": done,
		"Save to b.csv, then export to a.json":              strings.Replace(done, "null", `"[]"`, 1),
	} {
		report, err := goal.Run(t.Context(), text, scripted(t, listed, result))
		if err != nil || len(report.Notes) != 1 || !strings.HasPrefix(report.Notes[0], "b.csv is not written") {
			t.Errorf("%s: %+v, %v", text, report, err)
		}
	}
}

func TestRefusedBeforeTheAgentStarts(t *testing.T) {
	options := scripted(t, listed, done)
	outside := t.TempDir()
	if err := errors.Join(os.Symlink(outside, filepath.Join(options.Dir, "out")), os.Symlink("b.txt", filepath.Join(options.Dir, "a.txt"))); err != nil {
		t.Skip("cannot create symbolic links:", err)
	}
	for _, text := range []string{
		" ", strings.Repeat("x", 64<<10+1), "save to " + filepath.Join(outside, "a.txt"), "write to " + filepath.Join(outside, "a"),
		"save to ../a.txt", "save to x/../b.txt", `save to ..\a.txt`, "save to ~/a.txt", "save to a.xlsx", "save the list to a.xlsx", "save the list to ../b.txt",
		"save to out/a.txt", "save to a.txt",
	} {
		if report, err := goal.Run(t.Context(), text, options); report != nil || !errors.Is(err, goal.ErrInvalid) {
			t.Errorf("%.40q: %+v, %v", text, report, err)
		}
	}
	options.Agent = filepath.Join(outside, "absent")
	if _, err := goal.Run(t.Context(), "Look", options); !errors.Is(err, goal.ErrNoAgent) {
		t.Errorf("got %v", err)
	}
	if jobs, _ := options.Jobs.List(); len(jobs) > 0 {
		t.Errorf("created %v", jobs)
	}
}

func TestAnArgumentIsMaskedUnlessItIsKnownToBeSafe(t *testing.T) {
	report, err := goal.Run(t.Context(), "Sign in", scripted(t, listed+
		event("browser_act", `{"action":"press","key":"Enter","count":2,"files":["a.png"]}`, "")+
		event("browser_act", `{"key":"7","new_text":"hunter2","new_number":1234,"new_object":{"count":1},"count":{"a":"hunter2"}}`, ""), done))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`{"action":"press","count":2,"files":["a.png"],"key":"Enter"}`,
		`{"count":"<redacted>","key":"<redacted>","new_number":"<redacted>","new_object":"<redacted>","new_text":"<redacted>"}`,
	} {
		if trace := read(t, report.Trace); !strings.Contains(trace, want) {
			t.Errorf("%s is not in:\n%s", want, trace)
		}
	}
}
