package flow_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session/visual"
)

func TestAScreenshotsBaselineIsBesideTheFlow(t *testing.T) {
	p, err := load(t, "steps: [{screenshot: 007}, {include: parts/b.yaml}]",
		"parts/b.yaml", "vars: {n: total}\nsteps:\n  - screenshot: {baseline: 'cart/${n}', name: Total, mask: [Clock, {test_id: ad}], tolerance: {pixels: 20}}")
	if got, want := argumentsOf(t, p, err), `{}{"name":"Total","mask":[{"name":"Clock"},{"test_id":"ad"}]}`; got != want {
		t.Errorf("the arguments are %s, want %s", got, want)
	}
	dir, _ := filepath.Abs("a.screenshots")
	for i, want := range []plan.Baseline{{Dir: dir, Name: "007"}, {Dir: dir, Name: "cart/total", Tolerance: visual.Tolerance{Pixels: 20}}} {
		if got := p.Steps[i].Baseline; got == nil || *got != want {
			t.Errorf("step %d has the baseline %v, want %v", i+1, got, want)
		}
	}
	for step, want := range map[string]string{
		"../cart":                                   `a.yaml:2:17: step 1 (screenshot): baseline: "../cart" cannot name a screenshot`,
		"{full_page: true}":                         "a.yaml:2:5: screenshot needs a name",
		"{baseline: a, tolerance: 5}":               "tolerance must be keys with values",
		"{baseline: a, tolerance: {pixel: 5}}":      `did you mean "pixels"?`,
		"{baseline: a, tolerance: {pixels: 0.5}}":   "whole numbers",
		"{baseline: a, tolerance: {shade: 255}}":    "from 1 to 254",
		"{baseline: a, dir: /tmp}":                  `takes no "dir"`,
		"{baseline: {$ref: 'a#/b'}, name: Another}": "must be one value",
	} {
		if _, err := load(t, "steps:\n  - screenshot: "+step); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", step, err, want)
		}
	}
}
