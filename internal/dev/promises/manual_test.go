package promises

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/manual"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

func submatches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual.Pages(t)
	for name, text := range pages {
		if name != "README.md" && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range submatches(`\]\(([^):]+)\)`, regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.ToSlash(filepath.Join(filepath.Dir(name), file))
			if file == "" {
				target = name
			}
			_, err := os.Stat(filepath.Join(testenv.ModuleRoot(t), target))
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(anchor, "-", `\W+`) + `\W*$`)
			if err != nil || anchor != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s links to %s, which is not there", name, link)
			}
		}
	}
}

func TestConfigurationSamplesLoad(t *testing.T) {
	for _, sample := range manual.Samples(t, "yaml", "browser:") {
		if config, err := remote.Parse([]byte(sample.Text), browser.Adapters()...); err != nil || len(config.Providers) == 0 {
			t.Errorf("%s: %d providers, %v", sample.Page, len(config.Providers), err)
		}
	}
}

func TestErrorReferenceHasEveryCode(t *testing.T) {
	var source strings.Builder
	err := filepath.WalkDir(testenv.ModuleRoot(t), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			text, err := os.ReadFile(path)
			source.Write(text)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	reference := manual.Pages(t)["docs/errors.md"]
	documented := submatches("`([a-z_]+)`", strings.Join(submatches(`(?m)^\|([^|]+)\|`, reference), ""))
	declared := submatches(`= fault\.Code\("([a-z_]+)"\)`, source.String())
	if len(declared) < 50 {
		t.Fatalf("found only the codes %v", declared)
	}
	for _, code := range declared {
		if !slices.Contains(documented, code) {
			t.Errorf("docs/errors.md lacks %s", code)
		}
	}
	for _, code := range documented {
		if !strings.Contains(source.String(), `"`+code+`"`) {
			t.Errorf("docs/errors.md has %s, and the code has not", code)
		}
	}
	for _, pair := range regexp.MustCompile(`"(\w+)": +"((?:remote|credentials|target|browser)_\w+)",`).FindAllStringSubmatch(source.String(), -1) {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + pair[1] + "`[^|]*\\| `" + pair[2] + "`").MatchString(reference) {
			t.Errorf("docs/errors.md does not say that tools call %s %s", pair[1], pair[2])
		}
	}
}

func TestToolReferenceHasEveryArgument(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	mcpserver.AddTools(server, nil, mcpserver.Options{})
	ours, theirs := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), theirs, nil); err != nil {
		t.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), ours, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	list, err := client.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}

	reference := manual.Pages(t)["docs/tools.md"]
	_, actions, _ := strings.Cut(reference, "| `action` |")
	actions, _, _ = strings.Cut(actions, "\n\n")
	_, element, _ := strings.Cut(reference, "## Naming an element")
	element, _, _ = strings.Cut(element, "\n## ")
	if rows := submatches("(?m)^\\| `(browser_\\w+)` \\|", reference); len(rows) != len(list.Tools) {
		t.Errorf("docs/tools.md has %d tools, and the server %d", len(rows), len(list.Tools))
	}
	for _, tool := range list.Tools {
		row := strings.Join(submatches("(?m)^\\| `"+tool.Name+"` \\|([^|]*)\\|", reference), "") + "`panel_id` `timeout_millis`"
		if tool.Name == "browser_act" {
			row += actions
		}
		row = strings.ReplaceAll(row, "an element", element)
		for name := range maps.Keys(tool.InputSchema.(map[string]any)["properties"].(map[string]any)) {
			if !regexp.MustCompile("`" + name + "[`!=]").MatchString(row) {
				t.Errorf("docs/tools.md lacks %s of %s", name, tool.Name)
			}
		}
	}
}
