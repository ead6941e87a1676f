package mcpserver_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

// TestToolListSuitsEveryClient holds tools/list to what popular clients accept.
func TestToolListSuitsEveryClient(t *testing.T) {
	c := connect(t, newHost(t, panel.Options{}), mcpserver.Options{}, nil)
	list, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	size := 0
	for _, tool := range list.Tools {
		schema, _ := json.Marshal(tool.InputSchema)
		size += len(tool.Name) + len(tool.Description) + len(schema)
		if !regexp.MustCompile(`^browser_[a-z_]{1,22}$`).MatchString(tool.Name) || len(tool.Description) < 20 || len(tool.Description) > 500 {
			t.Errorf("%s has a bad name, or a description of %d bytes", tool.Name, len(tool.Description))
		}
		if tool.Annotations == nil || tool.OutputSchema != nil || tool.InputSchema.(args)["type"] != "object" {
			t.Errorf("%s needs annotations, an object as input, and no output schema", tool.Name)
		}
		lintSchema(t, tool.Name, tool.InputSchema)
	}
	instructions := c.InitializeResult().Instructions
	if len(list.Tools) > 30 || size > 18_000 || len(instructions) > 2000 || !strings.Contains(instructions, "untrusted") {
		t.Errorf("%d tools in %d bytes, with the instructions: %s", len(list.Tools), size, instructions)
	}
	t.Logf("%d tools in %d bytes", len(list.Tools), size)
}

func lintSchema(t *testing.T, path string, value any) {
	schema, _ := value.(args)
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "$ref"} {
		if schema[keyword] != nil {
			t.Errorf("%s uses %s", path, keyword)
		}
	}
	switch schema["type"] {
	case "string", "boolean", "integer", "number":
	case "array":
		lintSchema(t, path+"[]", schema["items"])
	case "object":
		properties, ok := schema["properties"].(args)
		if !ok {
			t.Errorf("%s has no properties", path)
		}
		for name, property := range properties {
			lintSchema(t, path+"."+name, property)
		}
	default:
		t.Errorf("%s has not one plain type: %v", path, value)
	}
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	c := connect(t, newHost(t, panel.Options{}), mcpserver.Options{}, nil)
	c.panelID = "absent" // arguments are checked first
	for _, bad := range []struct {
		tool      string
		arguments args
		says      string
	}{
		{"navigate", args{"ulr": "shop.test"}, `"ulr"; did you mean "url"`},
		{"navigate", args{"URL": "shop.test"}, `"URL"; did you mean "url"`},
		{"navigate", args{"url": ""}, "url is required"},
		{"navigate", args{"url": 7}, "url must be a string"},
		{"navigate", args{"url": strings.Repeat("a", 8193)}, "the limit is 8192"},
		{"navigate", args{"url": " JavaScript:alert(1)"}, "javascript"},
		{"navigate", args{"url": "a.test", "wait": "load"}, "wait must be one of"},
		{"navigate", args{"url": "a.test", "timeout_millis": "5"}, "must be a number"},
		{"navigate", args{"url": "a.test", "timeout_millis": 1.5}, "whole number"},
		{"list", args{"all": true}, `unknown argument "all"`},
		{"create", args{"target": "a", "backend": "firefox"}, "not both"},
		{"create", args{"orientation": "portrait"}, "needs a target"},
		{"act", args{"action": "click"}, "click lacks its element"},
		{"act", args{"action": "click", "ref": "a1", "selector": "a"}, "ref"},
		{"act", args{"action": "click", "ref": "a1", "count": 4}, "1 to 3"},
		{"act", args{"action": "click", "ref": "a1", "value": "hunter2"}, "click takes no value"},
		{"act", args{"action": "reload", "selector": "a"}, "reload takes no element"},
		{"act", args{"action": "press", "key": "Entr"}, "Enter"},
		{"act", args{"action": "fill", "ref": "a1"}, "either value or secret"},
		{"act", args{"action": "fill", "ref": "a1", "value": "hunter2", "secret": "B"}, "either value or secret"},
		{"act", args{"action": "set_files", "ref": "a1", "files": []string{}}, "1 to 32 items"},
		{"fill_form", args{"fields": []args{{"ref": "a1", "value": ""}, {"ref": "a2"}}}, "fields[1].value is required"},
		{"fill_form", args{"fields": []args{{"value": "hunter2"}}}, "fields[0]"},
		{"snapshot", args{"format": "nodes", "search": "a"}, "need format outline"},
		{"wait", args{"text": "Paid", "frame": "#pay"}, "frame needs an element"},
		{"act", args{"action": "press", "key": "Tab", "frame": "#pay"}, "frame needs an element"},
		{"act", args{"action": "refresh"}, "action must be one of click, fill"},
		{"wait", args{"state": "hidden"}, "give an element"},
		{"wait", args{"count": 1}, "need an element"},
		{"query", args{"role": "row", "within": args{"within": args{"txt": "a"}}}, `"within.within.txt"`},
		{"query", args{"role": "row", "within": args{"has_text": "a"}}, "exactly one of"},
		{"query", args{"role": "row", "within": json.RawMessage(strings.Repeat(`{"within":`, 99) + "{}" + strings.Repeat("}", 99))}, "nested more than"},
		{"query", args{"role": "row", "nth": 0.5}, "whole number"},
		{"wait", args{"role": "row", "count": -1}, "not negative"},
		{"evaluate", args{"role": "row", "expression": "document.title"}, "must be a function"},
		{"act", args{"action": "drag", "ref": "a1", "to": args{}}, "either to"},
		{"act", args{"action": "drag", "ref": "a1", "to": args{"ref": "a2", "selector": "a"}}, "to: give exactly one"},
		{"act", args{"action": "click", "name": "Delete", "within": args{"has_text": "Bread"}}, "a text only narrows"},
		{"act", args{"action": "select", "ref": "a1", "value": "hunter2", "values": []string{"a"}}, "either value or values"},
		{"act", args{"action": "pinch"}, "lacks its scale"},
		{"resize", args{"width": 400}, "width and height, or reset"},
		{"resize", args{"width": 100, "height": 400}, "from 320 to 8000"},
		{"orientation", args{"orientation": "portrait", "timeout_millis": 60001}, "from 1 to 60000"},
		{"network", args{"operation": "stop", "include_sent": false}, "takes no capture options"},
		{"visibility", nil, "visible is required"},
		{"remote_allocations", args{"operation": "reconcile"}, "reference"},
	} {
		if text := c.fail(bad.tool, bad.arguments, "invalid_input", bad.says); strings.Contains(text, "hunter2") {
			t.Errorf("a value is repeated: %s", text)
		}
	}
	c.fail("snapshot", args{"frame": "#pay"}, "panel_unknown") // a frame alone is a scope
	c.fail("act", args{"action": "reload", "nth": 0, "within": args{}, "to": args{}, "values": []string{}, "button": "left"}, "panel_unknown")
	// Nulls, blanks and clamped numbers pass, and only then is the panel missed.
	c.fail("act", args{"action": "click", "ref": "a1", "selector": "", "value": "", "key": nil, "timeout_millis": 1e12}, "panel_unknown", "browser_list")
}

func TestACheckRunsNothing(t *testing.T) {
	host := newHost(t, panel.Options{})
	c := connect(t, host, mcpserver.Options{}, nil)
	r, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "browser_create", Meta: mcp.Meta{"horizon-browser/check": true}})
	if err != nil || r.IsError || len(host.Panels(panel.User)) != 0 {
		t.Errorf("got %v, %v and %d panels", r, err, len(host.Panels(panel.User)))
	}
	for tool, arguments := range map[string]args{
		"browser_create":   {"url": "file:///absent.html"},
		"browser_navigate": {"panel_id": "p", "url": "file:///absent.html"},
		"browser_act":      {"panel_id": "p", "action": "set_files", "ref": "a1", "files": []string{"absent.png"}},
	} {
		r, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments, Meta: mcp.Meta{"horizon-browser/check": true}})
		if err != nil {
			t.Fatal(err)
		}
		contains(t, result{r}.text(), "attachment_policy")
	}
}

// TestOnlyTextIsLeftPrivate finds a number, a switch or a choice that a trace would mask for want of a kind.
func TestOnlyTextIsLeftPrivate(t *testing.T) {
	c := connect(t, newHost(t, panel.Options{}), mcpserver.Options{}, nil)
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		for name, property := range tool.InputSchema.(args)["properties"].(args) {
			schema := property.(args)
			if items, ok := schema["items"].(args); ok {
				schema = items
			}
			if isText := schema["type"] == "string" && schema["enum"] == nil; !isText && toolspec.KindOf(name) == toolspec.Private {
				t.Errorf("%s of %s has no kind in package toolspec", name, tool.Name)
			}
		}
	}
}
