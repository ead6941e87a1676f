package mcpserver_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

var update = flag.Bool("update", false, "write what flows know of the tools")

// The compiler of flows and their JSON Schema both read this file.
func TestFlowsKnowTheTools(t *testing.T) {
	const path = "../internal/flow/tools.json"
	line := func(name string, value any) string {
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%q: %s", name, text)
	}
	var actions, tools []string
	for _, name := range action.Name("").Values() {
		needs, takes := action.Name(name).Arguments()
		actions = append(actions, line(name, args{"needs": needs, "takes": takes}))
	}
	for tool, err := range connect(t, newHost(t, panel.Options{}), mcpserver.Options{}, asPlan).Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		tools = append(tools, line(tool.Name, tool.InputSchema))
	}
	want := fmt.Sprintf("{\"actions\": {\n%s\n}, \"tools\": {\n%s\n}}\n", strings.Join(actions, ",\n"), strings.Join(tools, ",\n"))
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("%s is out of date (%v); run `go test ./mcpserver -run FlowsKnow -update`\n%s", path, err, diff)
	}
	for field := range reflect.TypeFor[action.Element]().Fields() {
		if name := field.Tag.Get("json"); !toolspec.NamesElement(name) {
			t.Errorf("toolspec.NamesElement lacks %q", name)
		}
	}
}
