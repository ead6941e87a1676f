package plan_test

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/horizon-browser/sdk/plan"
)

func TestReadNamesEachFault(t *testing.T) {
	steps := func(text string) string { return `{"version":1,"steps":[` + list + ",\n" + text + `]}` }
	args := func(text string) string { return steps(`{"id":"b","tool":"echo","arguments":` + text + `}`) }
	root := func(text string) string { return `{"version":1,"steps":[` + list + `],` + text + `}` }
	schema := resolvedSchema(t)
	for _, c := range []struct {
		text, want string
		inSchema   bool
	}{
		{"", "is empty", false},
		{`{"version":1,"steps":[`, "ends early", false},
		{"{\n  // why\n}", "plan:2:3: not valid JSON: JSON has no comments", false},
		{"```json\n{}\n```", "Markdown code fence", false},
		{`{"version":1,}`, "remove the comma", false},
		{`{“version”:1}`, "straight double quotes", false},
		{root(`"variables":{}`) + "{}", "after top-level value", false},
		{`[]`, "must be an object", true},
		{`{"version":2,"steps":[` + list + `]}`, "version 2 is not supported", true},
		{`{"version":1,"steps":[]}`, "1 to 256 steps", true},
		{steps(strings.Repeat(list+",", 255) + list), "1 to 256 steps", true},
		{root(`"variabels":{}`), `unknown key "variabels"; did you mean "variables"?`, true},
		{root(`"version":1`), `key "version" appears twice`, false},
		{root(`"variables":{"a b":1}`), "a name is 1-64", true},
		{root(`"variables":{"a":[{"$var":"a"}]}`), "must be a literal", false},
		{root(`"variables":{"a":"` + strings.Repeat("x", 4096) + `"}`), "4 KiB", false},
		{root(`"project":{"format":"xml","from":{"$ref":"panels#"}}`), `"json" or "csv"`, true},
		{root(`"project":{"format":"csv","from":"panels#"}`), `"from" must be`, true},
		{root(`"project":{"format":"csv","from":{"$ref":"panels#"},"columns":["a","a"]}`), "only once", true},
		{steps(list), "plan:2:2: step 2 (panels): step 1 has the same id", false},
		{steps(`{"id":"é","tool":"echo"}`), `plan:2:1: step 2: "id" must be`, true},
		{steps(`{"id":"b"}`), `step 2 (b): "tool" must name`, true},
		{args(`[]`), "arguments must be an object", true},
		{args(`{"a":1,"a":2}`), `key "a" appears twice`, false},
		{args(`{"é":[{"$ref":"b#/x"}]}`), `plan:2:44: step 2 (b): $ref names "b", which is not an earlier step`, false},
		{args(`{"a":{"$ref":"panels#x"}}`), "must have the form", true},
		{args(`{"a":{"$ref":"panels#/~2"}}`), "must have the form", true},
		{args(`{"a":[{"$ref":"panels#","b":1}]}`), "only key", true},
		{args(`{"a":{"$var":1}}`), "$var must be a string", true},
		{args(`{"a":{"$var":"url"}}`), `variable "url" is not in`, false},
		{args(`{"a":"` + strings.Repeat("x", 1<<20) + `"}`), "too large", false},
		{args(strings.Repeat("[", 20000)), "max depth", false},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := plan.Read(strings.NewReader(c.text))
			wantError(t, err, plan.ErrInvalid, c.want)
			if c.inSchema && schema(c.text) == nil {
				t.Error("the JSON Schema accepts it")
			}
		})
	}
	for _, text := range []string{readFile(t, "testdata/job-v4/plan.json"), steps(navigate), root(`"$schema":"plan.schema.json"`)} {
		mustRead(t, text)
		if err := schema(text); err != nil {
			t.Errorf("the JSON Schema refuses %s: %v", text, err)
		}
	}
}

func resolvedSchema(t *testing.T) func(text string) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal(plan.Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var instance any
		if err := json.Unmarshal([]byte(text), &instance); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(instance)
	}
}

func TestPlansSavedOnWindows(t *testing.T) {
	clean := readFile(t, "testdata/job-v4/plan.json")
	windows := "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
	want, _ := mustRead(t, clean).Encode()
	for _, text := range []string{windows, string(wide), string(want)} {
		if got, err := mustRead(t, text).Encode(); err != nil || string(got) != string(want) {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestSetKeepsTheDeclaredType(t *testing.T) {
	p := mustRead(t, `{"version":1,"variables":{"code":"1","count":1},"steps":[`+list+`]}`)
	for name, c := range map[string][2]string{"code": {`007 "<a>"`, `"007 \"<a>\""`}, "count": {" 12 ", "12"}} {
		if err := p.Set(name, c[0]); err != nil || string(p.Variables[name]) != c[1] {
			t.Errorf("%s = %s, %v; want %s", name, p.Variables[name], err, c[1])
		}
	}
	wantError(t, p.Set("cuont", "1"), plan.ErrInvalid, `did you mean "count"?`)
	wantError(t, p.Set("count", "many"), plan.ErrInvalid, "must be JSON")
	wantError(t, p.Set("count", `{"$ref":"panels#"}`), plan.ErrInvalid, "literal")
}

func TestCheckFindsALateTypoBeforeAnyCall(t *testing.T) {
	act := func(args string) string {
		return `{"id":"last","tool":"browser_act","arguments":{` + onPanel + ",\n" + args + `}}`
	}
	for step, want := range map[string]string{
		`{"id":"last","tool":"browser_navigat"}`:       `plan:4:14: step 3 (last): unknown tool "browser_navigat"; did you mean "browser_navigate"?`,
		`{"id":"last","tool":"act"}`:                   `did you mean "browser_act"?`,
		`{"id":"last","tool":"browser_navigate"}`:      `step 3 (last): arguments needs "url"`,
		act(`"selecter":"a"`):                          `plan:5:1: step 3 (last): unknown argument "selecter"; did you mean "selector"?`,
		act(`"action":"clik"`):                         `plan:5:1: step 3 (last): arguments/action: `,
		act(`"count":"2"`):                             `want "integer"`,
		act(`"selector":"<redacted>"`):                 `arguments/selector was redacted`,
		act(`"count":4`):                               `maximum`,
		act(`"ref":{"$ref":"open#/r"},"selector":"a"`): `step 3 (last): give ref or selector, not both`,
	} {
		s := newServer(t)
		report, err := s.runner.Run(t.Context(), planOf(t, list, navigate, step), "")
		wantError(t, err, plan.ErrInvalid, want)
		if jobs, _ := s.runner.Jobs.List(); report != nil || len(s.calls) > 0 || len(jobs) > 0 {
			t.Errorf("%s: report %v, calls %v, jobs %v; want none", step, report, s.calls, jobs)
		}
	}
}

func TestATargetThatThePlanWouldIgnoreIsRefused(t *testing.T) {
	runner, p := newServer(t).runner, planOf(t, `{"id":"open","tool":"browser_create","arguments":{"target":"ios"}}`)
	wantError(t, runner.Check(t.Context(), p, "android"), plan.ErrInvalid, `would not run on "android"`)
	for _, target := range []string{"", "ios"} {
		if err := runner.Check(t.Context(), p, target); err != nil {
			t.Error(err)
		}
	}
}
