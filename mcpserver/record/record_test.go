package record_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/record"
	"github.com/horizon-browser/sdk/plan"
)

func call(tool, arguments string) mcpserver.Call {
	return mcpserver.Call{Tool: "browser_" + tool, Arguments: []byte(arguments), Stable: map[string]json.RawMessage{
		"e1": []byte(`{"role":"textbox","name":"Email"}`),
		"e2": []byte(`{"role":"textbox","name":"Password"}`),
		"e3": []byte(`{"selector":"#pay","frame":"#payment"}`),
	}}
}

func Example() {
	var recorder record.Recorder // pass recorder.Add as mcpserver.Options.OnCall
	recorder.Add(mcpserver.Call{
		Tool:      "browser_act",
		Arguments: []byte(`{"panel_id":"p1","action":"fill","ref":"e1","value":"ada@example.test"}`),
		Stable:    map[string]json.RawMessage{"e1": []byte(`{"role":"textbox","name":"Email"}`)},
	})
	p, err := recorder.Plan()
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s\n%s\n", p.Variables, p.Steps[1].Arguments)
	// Output:
	// map[email:"ada@example.test"]
	// {"action":"fill","name":"Email","panel_id":{"$ref":"panels#/panels/0/panel_id"},"role":"textbox","value":{"$var":"email"}}
}

func TestRecording(t *testing.T) {
	var r record.Recorder
	create, failed := call("create", `{"backend":"firefox","url":"https://ada:hunter2@shop.test/"}`), call("act", `{"action":"click"}`)
	create.Result, failed.Failed = []byte(`{"panel":{"panel_id":"p1"}}`), true
	for _, c := range []mcpserver.Call{
		create,
		call("snapshot", `{"panel_id":"p1"}`),
		call("tabs", `{"panel_id":"p1"}`),
		call("tabs", `{"panel_id":"p1","operation":"list"}`),
		failed,
		call("fill_form", `{"panel_id":"p1","fields":[{"ref":"e1","selector":null,"value":"a"},{"ref":"e1","value":"b"},{"ref":"e2","value":"hunter2"}]}`),
		call("act", `{"panel_id":"p1","action":"fill","ref":"e2","secret":"SHOP_PASSWORD"}`),
		call("act", `{"panel_id":"p1","action":"click","ref":"e3","observe":true}`),
		call("act", `{"panel_id":"p1","action":"click","ref":"e4"}`),
		call("act", `{"panel_id":"p1","action":"drag","role":"img","within":{"ref":"e3"},"to":{"ref":"e1"}}`),
		call("act", `{"panel_id":"p1","action":"fill","test_id":"iban","value":"<redacted>","becomes":"HUNTER2"}`),
	} {
		r.Add(c)
	}
	p, err := r.Plan()
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%s\n", p.Variables)
	for _, step := range p.Steps {
		got += step.ID + " " + strings.Replace(string(step.Arguments), `"panel_id":{"$ref":"create#/panel/panel_id"}`, "P", 1) + "\n"
	}
	const want = `map[click_2_selector:"<redacted>" email:"a" email_2:"b" iban:"<redacted>" iban_2:"<redacted>" password:"<redacted>" url:"<redacted>"]
create {"url":{"$var":"url"}}
fill_form {"fields":[{"name":"Email","role":"textbox","value":{"$var":"email"}},{"name":"Email","role":"textbox","value":{"$var":"email_2"}},{"name":"Password","role":"textbox","value":{"$var":"password"}}],P}
fill {"action":"fill","name":"Password",P,"role":"textbox","secret":"SHOP_PASSWORD"}
click {"action":"click","frame":"#payment",P,"selector":"#pay"}
click_2 {"action":"click",P,"selector":{"$var":"click_2_selector"}}
drag {"action":"drag",P,"role":"img","to":{"name":"Email","role":"textbox"},"within":{"frame":"#payment","selector":"#pay"}}
fill_2 {"action":"fill","becomes":{"$var":"iban"},P,"test_id":"iban","value":{"$var":"iban_2"}}
`
	if got != want || len(r.Notes()) != 6 {
		t.Errorf("got:\n%s\nwant:\n%s\nnotes: %q", got, want, r.Notes())
	}
}

func TestWhatIsTypedIsAVariableAndNeverAPassword(t *testing.T) {
	typed := func(c mcpserver.Call) string {
		var r record.Recorder
		r.Add(c)
		p, err := r.Plan()
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%s", p.Variables)
	}
	for selector, kept := range map[string]bool{
		"#pw": false, "input[name=user_pass]": false, "#apiToken": false, "#api-key": false, "#card_cvv2": false, "#passWord": false,
		"#passenger": true, "#shipping": true,
	} {
		if got := typed(call("act", `{"panel_id":"p1","action":"fill","selector":"`+selector+`","value":"hunter2"}`)); strings.Contains(got, "hunter2") != kept {
			t.Errorf("%s: %s", selector, got)
		}
	}
	if got := typed(call("dialog", `{"panel_id":"p1","operation":"accept","text":"Ada"}`)); got != `map[answer:"Ada"]` {
		t.Errorf("a prompt's answer: %s", got)
	}
}

func TestLimitsLoseNothing(t *testing.T) {
	var r record.Recorder
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := r.Save(path); !errors.Is(err, record.ErrEmpty) {
		t.Errorf("got %v", err)
	}
	fill := call("act", `{"panel_id":"p1","action":"fill","ref":"e1","value":"x"}`)
	for range 255 {
		r.Add(fill)
	}
	if err := r.Save(path); err != nil {
		t.Fatal(err)
	}
	r.Add(fill)
	err := r.Save(path)
	saved, _ := os.ReadFile(path)
	if !errors.Is(err, plan.ErrInvalid) || strings.Count(string(saved), `"x"`) != 255 {
		t.Errorf("got %v, and %d values", err, strings.Count(string(saved), `"x"`))
	}
}
