package action

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/session/page"
)

func TestAnUnknownActionIsRefused(t *testing.T) {
	unknown := Arguments{Action: "refresh"}
	_, err := unknown.Run(t.Context(), nil, nil)
	if !errors.Is(err, page.ErrInvalidInput) || !errors.Is(unknown.Check(), page.ErrInvalidInput) {
		t.Errorf("Run gave %v, and Check %v", err, unknown.Check())
	}
}

// samples has a value for each argument. Those that are not safe to show say "canary".
var samples = map[string]string{
	element: `"selector":"#canary","frame":"#canary"`, "value": `"value":"canary"`, "secret": `"secret":"PIN"`, "submit": `"submit":true`,
	"key": `"key":"Enter"`, "count": `"count":2`, "delta_x": `"delta_x":1`, "delta_y": `"delta_y":1`,
	"direction": `"direction":"up"`, "files": `"files":["a.png"]`,
	"values": `"values":["canary"]`, "becomes": `"becomes":"canary"`, "to": `"to":{"test_id":"canary","within":{"role":"row","has_text":"canary"}}`,
	"button": `"button":"right"`, "modifiers": `"modifiers":["Shift"]`, "at": `"at":[1,2]`, "scale": `"scale":2`,
}

func with(t *testing.T, r row, names ...string) *Arguments {
	members := []string{`"action":"` + string(r.name) + `"`}
	for _, name := range names {
		members = append(members, samples[name])
	}
	var a Arguments
	if err := json.Unmarshal([]byte("{"+strings.Join(members, ",")+"}"), &a); err != nil {
		t.Fatalf("%s with %v, each of which needs a sample: %v", r.name, names, err)
	}
	return &a
}

func TestEachRowIsHeldToItsArguments(t *testing.T) {
	for _, r := range table {
		all := slices.DeleteFunc(slices.Concat(r.needs, r.takes), func(name string) bool {
			return name == "secret" || name == "values" || r.name == "drag" && strings.HasPrefix(name, "delta") // each excludes another
		})
		if err := with(t, r, all...).Check(); err != nil {
			t.Errorf("%s with all its arguments: %v", r.name, err)
		}
		for name := range fields {
			names := append(slices.Clone(all), name)
			if slices.Contains(r.needs, name) {
				names = slices.DeleteFunc(names, func(other string) bool { return other == name })
			} else if r.has(name) {
				continue
			}
			if err := with(t, r, names...).Check(); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s with %v: %v", r.name, names, err)
			}
		}
		if audit, _ := json.Marshal(with(t, r, all...).Audit()); strings.Contains(string(audit), "canary") {
			t.Errorf("the audit of %s is %s", r.name, audit)
		}
	}
	for name, sample := range samples {
		if private := toolspec.KindOf(name).Show("canary") != "canary"; private != strings.Contains(sample, "canary") {
			t.Errorf("the sample of %s disagrees with its kind", name)
		}
	}
}
