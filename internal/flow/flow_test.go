package flow_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/plan"
)

// load reads text as a.yaml, beside more files given as name and text.
func load(t *testing.T, text string, more ...string) (*plan.Plan, error) {
	t.Chdir(t.TempDir())
	for files := append([]string{"a.yaml", text}, more...); len(files) > 0; files = files[2:] {
		if err := errors.Join(os.MkdirAll(filepath.Dir(files[0]), 0o700), os.WriteFile(files[0], []byte(files[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return plan.Load("a.yaml")
}

func argumentsOf(t *testing.T, p *plan.Plan, err error) (all string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range p.Steps {
		all += string(step.Arguments)
	}
	return all
}

func TestTheSample(t *testing.T) {
	t.Chdir("testdata")
	p, err := plan.Load("checkout-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got := p.Name + "\n"
	for _, step := range p.Steps {
		got += fmt.Sprintln(step.Source, step.ID, step.Tool, step.Optional, string(step.Arguments))
	}
	const want = `Checkout
login-v1.yaml:4:5 open browser_navigate false {"wait":"dom_content_loaded","url":"http://localhost:3000/login"}
login-v1.yaml:5:5 fill browser_act false {"action":"fill","name":"Email","value":"grace@example.test"}
login-v1.yaml:8:5 fill_2 browser_act false {"action":"fill","name":"Password","secret":"SHOP_PASSWORD","submit":true}
checkout-v1.yaml:6:5 open_2 browser_navigate false {"wait":"dom_content_loaded","url":"http://localhost:3000/cart"}
checkout-v1.yaml:7:5 click browser_act true {"action":"click","name":"Menu"}
checkout-v1.yaml:8:5 click_2 browser_act false {"action":"click","role":"button","name":"Delete","within":{"role":"row","has_text":"Bread"}}
checkout-v1.yaml:9:5 click_3 browser_act false {"action":"click","name":"One more","count":2}
checkout-v1.yaml:10:5 fill_3 browser_act false {"action":"fill","name":"Postcode","value":"007"}
checkout-v1.yaml:11:5 select browser_act false {"action":"select","name":"Country","value":"no"}
checkout-v1.yaml:12:5 press browser_act false {"action":"press","key":"Enter"}
checkout-v1.yaml:13:5 click_4 browser_act false {"action":"click","name":"Pay"}
checkout-v1.yaml:14:5 dialog browser_dialog false {"operation":"accept","text":"2024-03-04"}
checkout-v1.yaml:16:5 expect browser_wait false {"text":"Tusen takk, Åse"}
checkout-v1.yaml:17:5 total browser_wait false {"selector":"#total","text_is":"$12.50"}
checkout-v1.yaml:19:5 back browser_act false {"action":"back"}
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestValuesAreTheTextAsTyped(t *testing.T) {
	for _, text := range []string{"007", "no", "1.10", "2024-03-04", "null", "~", "true", "0x1F", "1e3", "12:30", ".inf", "+4712345678", "1_000", "$5", "a#b"} {
		p, err := load(t, "vars:\n  v: "+text+"\nsteps:\n- expect: "+text+"\n- expect: ${v}")
		if got := argumentsOf(t, p, err); got != strings.Repeat(`{"text":"`+text+`"}`, 2) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestShortForms(t *testing.T) {
	for steps, want := range map[string]string{
		"- drag: {name: A, to: 007, within: {name: 1, nth: -1, partial: TRUE}}": `{"action":"drag","name":"A","to":{"name":"007"},"within":{"name":"1","nth":-1,"partial":true}}`,
		"- click: {name: A, count: 02, modifiers: Shift, at: [.5, 1]}":          `{"action":"click","name":"A","count":2,"modifiers":["Shift"],"at":[0.5,1]}`,
		"- reload:\n- swipe: left":                                           `{"action":"reload"}{"action":"swipe","direction":"left"}`,
		"- &pay {click: Pay}\n- *pay":                                        `{"action":"click","name":"Pay"}{"action":"click","name":"Pay"}`,
		"- open: {url: a, wait: commit}\n- expect: '$${a}'":                  `{"url":"a","wait":"commit"}{"text":"${a}"}`,
		"- {tool: other, arguments: {a: [1, '1', true, 007]}}":               `{"a":[1,"1",true,"007"]}`,
		"- {tool: browser_tabs, id: t}\n- expect: {text: {$ref: 't#/tabs'}}": `{}{"text":{"$ref":"t#/tabs"}}`,
	} {
		p, err := load(t, "steps:\n"+steps)
		if got := argumentsOf(t, p, err); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", steps, got, want)
		}
	}
}

func TestAVariablesValueIsOnlyText(t *testing.T) {
	p, err := load(t, "vars: {a: '${b}', b: no}\nsteps:\n- include: {file: b.yaml, vars: {c: '${a}'}}", "b.yaml", "steps:\n- expect: <${c}>")
	if got := argumentsOf(t, p, err); got != `{"text":"<${b}>"}` {
		t.Errorf("got %s", got)
	}
	pieces := rapid.SampledFrom([]string{"${b}", "$${", `{"$ref":"x#"}`, `"`, `\`, "\n", "- ", ": ", " #", "*a", "é", "\x00"})
	testenv.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOf(pieces).Draw(t, "value"), "")
		var got struct{ Text string }
		if err := errors.Join(p.Set("a", value), json.Unmarshal(p.Steps[0].Arguments, &got)); err != nil || got.Text != "<"+value+">" {
			t.Fatalf("got %q, %v", got.Text, err)
		}
	})
}

func TestWhichVariableCounts(t *testing.T) {
	p, err := load(t, "vars: {a: outer}\nsteps:\n- include: parts/b.yaml\n- include: {file: parts/b.yaml, vars: {b: given}}",
		"parts/b.yaml", "vars: {a: inner, b: inner}\nsteps:\n- include: c.yaml", "parts/c.yaml", "steps:\n- expect: ${a} ${b}")
	if got := argumentsOf(t, p, err); got != `{"text":"outer inner"}{"text":"outer given"}` {
		t.Errorf("got %s", got)
	}
	if got := argumentsOf(t, p, errors.Join(p.Set("a", "A"), p.Set("b", "B"))); got != `{"text":"A B"}{"text":"A given"}` {
		t.Errorf("got %s", got)
	}
	for name, value := range map[string]string{"c": "", "a": strings.Repeat("x", 4097), "b": "\xff"} {
		if err := p.Set(name, value); !errors.Is(err, plan.ErrInvalid) {
			t.Errorf("Set(%s) = %v", name, err)
		}
	}
}

func TestErrorsSayWhere(t *testing.T) {
	large := "vars: {v: " + strings.Repeat("x", 4096) + "}\nsteps:\n"
	bomb := "steps:\n- tool: other\n  arguments:\n    a0: &a0 [x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("    a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{"", "a.yaml:1:1: the flow is empty"},
		{"- click: Pay", `a.yaml:1:1: a flow needs the line "steps:"`},
		{"version: 2\nsteps: [back]", `a.yaml:1:10: version "2" is not supported`},
		{"step: [back]", `a.yaml:1:1: a flow has no key "step"; did you mean "steps"?`},
		{"steps: [back]\n---\nsteps: [back]", "a.yaml:3:1: a file holds one flow"},
		{"steps:\n- clik: Pay", `a.yaml:2:3: unknown step "clik"; did you mean "click"?`},
		{"steps:\n- goto: /", `a.yaml:2:3: unknown step "goto"; did you mean "open"?`},
		{"steps:\n- expect: {text: a, timeout: 5}", `did you mean "timeout_millis"?`},
		{"steps:\n- swipe: top", `a.yaml:2:10: direction cannot be "top"; choose from up, down`},
		{"steps:\n- expect: {selector: #total, text: a}", `a # after a space starts a comment`},
		{"steps:\n- include: {file: login.yaml, vars: {usr: grace}}", `a.yaml:2:38: login.yaml has no variable "usr"; did you mean "user"?`},
		{"steps:\n- click Pay", "a.yaml:2:3: a step is a key"},
		{"steps:\n- {}", "a.yaml:2:3: the step is empty"},
		{"steps:\n- click: Pay\n  expect: Paid", `a.yaml:3:3: "expect" cannot stand beside click; start a new step`},
		{"steps:\n- click: Pay\n  optional: true", `a.yaml:3:3: "optional" cannot stand beside click; arguments go inside it`},
		{"steps:\n- click: {name: é, within: {has_txt: a}}", `a.yaml:2:29: within takes no "has_txt"; did you mean "has_text"?`},
		{"steps:\n- click: {name: a, value: b}", `a.yaml:2:20: click takes no "value"`},
		{"steps:\n- click: {name: a, name: b}", `a.yaml:2:20: "name" appears twice`},
		{"steps:\n- click: {name: a, count: two}", "a.yaml:2:27: count must be a number"},
		{"steps:\n- click: {name: a, optional: maybe}", "a.yaml:2:30: optional must be true or false"},
		{"steps:\n- expect: {text: a, optional: true}", "a.yaml:2:31: step 1 (expect): optional needs an element"},
		{"steps:\n- click:\n    selector: #pay", "a.yaml:3:14: selector has no value; put quotes"},
		{"steps:\n- expect: Order #12", "a.yaml:2:11: YAML reads the # after text as a comment"},
		{"steps:\n- expect: !Hola mundo", "a.yaml:2:11: YAML reads !Hola as a tag"},
		{"steps:\n- expect: {text: $1,200}", `a.yaml:2:21: "200" has no value; inside {…}, put quotes`},
		{"steps:\n- expect: {text: {$ref: 'x#'}}", `a.yaml:2:12: step 1 (expect): $ref names "x"`},
		{"vars: {base: a}\nsteps:\n- open: ${bse}/", `a.yaml:3:9: variable "bse" is not in vars; did you mean "base"?`},
		{"steps:\n- open: ${base/", `a.yaml:2:9: "${base/" is not a variable`},
		{"steps:\n  - back\n  - fill: {name: a, value: ${b}}\n  - back", "a.yaml:3:"},
		{"steps:\n  - back\n  - fill: {name: a, value: ${b}}\n  - back", "put quotes around a value with a variable"},
		{"steps:\n  - back\n\t- back", "a.yaml:3:1: not valid YAML: indent with spaces"},
		{"steps:\n  - click: a\n  - click: b\n - click: c", "a.yaml:4:2: not valid YAML"},
		{"name:\u00a0A\nsteps: [back]", "a.yaml:1:6: not valid YAML: replace this no-break space"},
		{"steps:\n  - expect: Total: 5", "a.yaml:2:18: not valid YAML"},
		{"steps:\n- include: absent.yaml", "a.yaml:2:12: cannot include absent.yaml"},
		{"steps:\n- include: .", "a.yaml:2:12: cannot include .: it is not a file"},
		{"steps:\n- include: {vars: {}}", `a.yaml:2:12: include needs "file"`},
		{"steps:\n- back\n- include: typo.yaml", "typo.yaml:1:10: unknown step \"clik\"; did you mean \"click\"?\n  included at a.yaml:3:12"},
		{"steps:\n- include: cycle.yaml", "cycle.yaml:1:19: a.yaml includes itself\n  included at a.yaml:2:12"},
		{"steps:\n" + strings.Repeat("- include: wide.yaml\n", 200), "more than 256 steps"},
		{large + "- expect: " + strings.Repeat("${v}", 300), "a.yaml:3:11: with its includes, aliases and variables the flow is over the limit"},
		{large + strings.Repeat("- expect: ${v}${v}\n", 150), "over the limit of 1 MiB"},
		{bomb, "over the limit of 1 MiB"},
		{"steps:\n- click: &a {within: *a}", "an alias holds itself"},
	} {
		_, err := load(t, c.text, "login.yaml", "vars: {user: ada}\nsteps:\n- expect: ${user}", "typo.yaml", "steps: [{clik: a}]", "cycle.yaml", "steps: [{include: ./a.yaml}]", "wide.yaml", "steps:\n"+strings.Repeat("- back\n", 200))
		if !errors.Is(err, plan.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200s\ngot  %.300v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestTheSchemaAgreesWithTheCompiler(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(plan.FlowSchema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	sample, _ := os.ReadFile("testdata/checkout-v1.yaml")
	login, _ := os.ReadFile("testdata/login-v1.yaml")
	for text, valid := range map[string]bool{
		strings.ReplaceAll(string(sample), "2024-03-04", "x"): true, // this library would decode it as a time

		"steps: [reload, {scroll: }, {pinch: 2}, {drag: {name: a, to: b}}, {tool: other, arguments: {a: 1}}]": true,

		"steps: []":                                 false,
		"{version: 2, steps: [back]}":               false,
		"{other: 1, steps: [back]}":                 false,
		"steps: [click]":                            false,
		"steps: [{clik: a}]":                        false,
		"steps: [{click: a, expect: b}]":            false,
		"steps: [{click: a, arguments: {}}]":        false,
		"steps: [{click: {files: a}}]":              false,
		"steps: [{click: {count: two}}]":            false,
		"steps: [{click: {within: {nam: a}}}]":      false,
		"steps: [{open: {url: a, optional: true}}]": false,

		"steps: [{tool: browser_dialog, arguments: {other: 1}}]": false,
	} {
		var instance any
		if err := yaml.Unmarshal([]byte(text), &instance); err != nil {
			t.Fatal(err)
		}
		_, compiled := load(t, text, "login-v1.yaml", string(login))
		if validated := resolved.Validate(instance); (validated == nil) != valid || (compiled == nil) != valid {
			t.Errorf("%s\nschema: %v\ncompiler: %v", text, validated, compiled)
		}
	}
}
