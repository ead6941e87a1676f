package record_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/record"
	"github.com/horizon-browser/sdk/plan"
)

func gives(c mcpserver.Call, result string) mcpserver.Call {
	c.Result = []byte(result)
	return c
}

func flowOf(t *testing.T, calls ...mcpserver.Call) (text string, notes []string) {
	var r record.Recorder
	for _, c := range calls {
		r.Add(c)
	}
	path := filepath.Join(t.TempDir(), "flow.yaml")
	if err := r.Save(path); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(path)
	return string(saved), r.Notes()
}

func TestAFlowIsWrittenAsAPersonWould(t *testing.T) {
	got, notes := flowOf(t,
		gives(call("create", `{"target":"ios","url":"https://shop.test/cart?a=1"}`), `{"panel":{"panel_id":"p1"}}`),
		gives(call("snapshot", `{"panel_id":"p1"}`), `{"url":"https://shop.test/cart?a=1"}`),
		call("act", `{"action":"fill","name":"Unités","within":{"role":"row","has_text":"Bread"},"value":"007"}`),
		call("fill_form", `{"fields":[{"selector":"form input[name=\"firstName\"]","value":"Ada"},{"ref":"e2","value":"hunter2"}]}`),
		call("act", `{"action":"select","test_id":"size","values":["S","${M}"]}`),
		call("act", `{"action":"click","selector":"li:nth-child(2)>button"}`),
		gives(call("act", `{"panel_id":"p1","action":"click","name":"Pay"}`), `{"url":"https://shop.test/paying"}`),
		gives(call("snapshot", `{}`), `{"url":"https://shop.test/orders/1042/receipt?token=abc"}`),
		gives(call("act", `{"action":"press","key":"Enter"}`), `{"url":"https://shop.test/orders/1043"}`),
		gives(call("navigate", `{"url":"https://shop.test/help"}`), `{"url":"https://shop.test/help"}`),
		call("act", `{"action":"reload"}`),
		call("dialog", `{"operation":"accept"}`),
		call("close", `{"panel_id":"p1"}`),
	)
	const want = `version: 1
vars:
  base: https://shop.test
  bread_unites: "007"
  first_name: Ada
  password: <redacted>
steps:
  - open: ${base}/cart?a=1
  - fill: {name: Unités, within: {role: row, has_text: Bread}, value: '${bread_unites}'}
  - tool: browser_fill_form
    arguments:
      fields:
        - {selector: 'form input[name="firstName"]', value: '${first_name}'}
        - {role: textbox, name: Password, value: '${password}'}
  - select: {test_id: size, values: [S, '$${M}']}
  # This names its element by position, and would act on another if the page were reordered.
  - click: {selector: 'li:nth-child(2)>button'}
  - click: Pay
  - expect: {url: /orders/}
  - press: Enter
  - open: ${base}/help
  - reload
  - tool: browser_dialog
    arguments: {operation: accept}
`
	if diff := cmp.Diff(want, got); diff != "" || len(notes) != 2 || !strings.Contains(notes[1], "step click names its element by position") {
		t.Errorf("%s\nnotes: %q", diff, notes)
	}
}

func TestAStepThatLeadsUpThePathExpectsToLeave(t *testing.T) {
	for from, to := range map[string]string{"/login": "/", "/orders/new": "/orders/7"} {
		got, _ := flowOf(t,
			gives(call("navigate", `{"url":"https://shop.test`+from+`"}`), `{"url":"https://shop.test`+from+`"}`),
			gives(call("act", `{"action":"click","name":"Go"}`), `{"url":"https://shop.test`+to+`"}`),
		)
		if !strings.HasSuffix(got, `- expect: {expression: '!location.href.includes("`+from+`")'}`+"\n") {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestEveryAddressOfALongFlowFollowsItsBase(t *testing.T) {
	open, fill := call("navigate", `{"url":"https://shop.test/new"}`), call("act", `{"action":"fill","name":"Title","value":"a"}`)
	got, _ := flowOf(t, append(slices.Repeat([]mcpserver.Call{open, fill}, 20), call("wait", `{"url":"https://shop.test/done"}`))...)
	if strings.Count(got, "shop.test") != 1 || strings.Count(got, "${base}/") != 21 {
		t.Errorf("got\n%s", got)
	}
	// Where typed values have taken every variable, the flow is still saved.
	if got, _ = flowOf(t, append(slices.Repeat([]mcpserver.Call{fill}, 32), open)...); !strings.Contains(got, "open: https://shop.test/new") {
		t.Errorf("got\n%s", got)
	}
}

func TestAFlowKeepsSeveralBrowsersApart(t *testing.T) {
	got, _ := flowOf(t,
		call("act", `{"panel_id":"p1","action":"back"}`),
		gives(call("create", `{"allow_additional":true}`), `{"panel":{"panel_id":"p2"}}`),
		call("act", `{"panel_id":"p2","action":"back"}`),
	)
	if !strings.Contains(got, "ref: panels#/panels/0/panel_id") || !strings.Contains(got, "ref: create#/panel/panel_id") {
		t.Errorf("got\n%s", got)
	}
}

func TestAnyTextSurvivesTheFlow(t *testing.T) {
	testenv.Seed(t)
	pieces := rapid.SampledFrom([]string{"$", "{", "}", "${a}", " ", "#", ": ", ",", "\n", "\t", "'", `"`, "!", "&", "*", "- ", "no", "007", "~", "<<", "é", "😀", "\u2028", "\u0085", "\ufeff", "?"})
	text := rapid.Map(rapid.SliceOfN(pieces, 1, 6), func(parts []string) string { return strings.Join(parts, "") })
	path := filepath.Join(t.TempDir(), "flow.yaml")
	rapid.Check(t, func(t *rapid.T) {
		name, value := text.Draw(t, "name"), text.Draw(t, "value")
		sent := []map[string]string{{"action": "click", "name": name}, {"action": "fill", "name": name, "value": value}}
		var r record.Recorder
		for _, arguments := range sent {
			encoded, _ := json.Marshal(arguments)
			r.Add(call("act", string(encoded)))
		}
		if err := r.Save(path); err != nil {
			t.Fatal(err)
		}
		p, err := plan.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range p.Steps {
			var got map[string]string
			if err := json.Unmarshal(step.Arguments, &got); err != nil || !cmp.Equal(got, sent[i]) {
				t.Fatalf("got %s, want %q", step.Arguments, sent[i])
			}
		}
	})
}
