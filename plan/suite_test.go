package plan_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/plan"
)

func suiteOf(plans ...*plan.Plan) plan.Suite {
	for i, p := range plans {
		p.Name = fmt.Sprint("plan", i)
	}
	return plans
}

func TestASeriesReplacesABrowserOnlyWhenItMust(t *testing.T) {
	const closeIt = `{"id":"close","tool":"browser_close","arguments":{` + onPanel + `}}`
	for name, c := range map[string]struct {
		first           []string
		failing         string
		resets, results string
	}{
		"after a failure":      {[]string{list, miss}, "", "1", "failed"},
		"after its own close":  {[]string{list, closeIt}, "", "0", "passed passed"},
		"after a failed reset": {[]string{list, miss}, "browser_storage", "1", "failed passed"},
	} {
		s := newServer(t)
		s.keepsPanel = true
		s.before = func(_ context.Context, tool string) error {
			if tool == c.failing {
				return errors.New("it broke")
			}
			return nil
		}
		summary, _ := s.runner.RunSuite(t.Context(), suiteOf(planOf(t, c.first...), planOf(t, list, pay)), []string{""})
		var results []string
		for _, arguments := range s.called("browser_close") {
			_, rest, _ := strings.Cut(arguments, `"result":"`)
			results = append(results, rest[:6])
		}
		if !summary.Jobs[1].OK || fmt.Sprint(len(s.called("browser_storage"))) != c.resets || strings.Join(results, " ") != c.results || len(s.panels) > 0 {
			t.Errorf("%s: %q", name, s.calls)
		}
	}
}

func TestASuiteFailsIfItsBrowserIsNotReleased(t *testing.T) {
	s := newServer(t)
	s.before = func(_ context.Context, tool string) error {
		if tool == "browser_close" {
			return errors.New("it broke")
		}
		return nil
	}
	summary, err := s.runner.RunSuite(t.Context(), suiteOf(planOf(t, list, pay)), []string{""})
	if !errors.Is(err, plan.ErrRelease) || summary.OK || summary.Jobs[1].Name != "(release)" {
		t.Errorf("%v: %+v", err, summary)
	}
}

func TestACancelledSuiteReleasesItsBrowserAndStartsNoMore(t *testing.T) {
	s := newServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.runner.OnEvent = func(plan.Event) { cancel() }
	summary, err := s.runner.RunSuite(ctx, suiteOf(planOf(t, list, pay), planOf(t, list, pay)), []string{""})
	if !errors.Is(err, plan.ErrCancelled) || summary.Failed != 2 || s.issued != 1 || len(s.panels) > 0 {
		t.Errorf("%v: %q", err, s.calls)
	}
}

func TestLoadSuite(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"b.YML": "name: Same\nvars: {v: 1}\nsteps: [{include: part.yaml}]", "a.yaml": "name: Same\nsteps: [back]",
		"part.yaml": "steps:\n- expect: ${v}", ".hidden.yaml": "", "plan.json": `{"version":1,"steps":[` + list + `]}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	suite, err := plan.LoadSuite(".", "a.yaml", "plan.json")
	if err != nil || suite.Set("v", "007") != nil {
		t.Fatal(err)
	}
	var got string
	for _, p := range suite {
		got += fmt.Sprintf("%s %s; ", p.Name, p.Steps[0].Arguments)
	}
	if got != `Same (a.yaml) {"action":"back"}; Same (b.YML) {"text":"007"}; plan ; ` {
		t.Errorf("got %s", got)
	}
	wantError(t, suite.Set("w", ""), plan.ErrInvalid, `no plan has the variable "w"`)
	_, err = plan.LoadSuite(".", "part.yaml", "absent.yaml")
	wantError(t, err, plan.ErrInvalid, "part.yaml:2:11: variable \"v\" is not in vars\ncannot read")
}

func TestVariablesThatOutgrowAStepAreRefusedByTheCheck(t *testing.T) {
	p := mustRead(t, `{"version":1,"variables":{"v":"`+strings.Repeat("x", 4000)+`"},"steps":[{"id":"a","tool":"echo","arguments":{"value":[`+
		strings.Repeat(`{"$var":"v"},`, 300)+`1]}}]}`)
	wantError(t, newServer(t).runner.Check(t.Context(), p, ""), plan.ErrInvalid, "over the limit of 1 MiB")
}

func TestOnlyAFlowFailsOnAPageThatDidNotLoad(t *testing.T) {
	runner, p := newServer(t).runner, planOf(t, list, strings.Replace(navigate, "shop.test", "slow.test", 1))
	if _, err := runner.Run(t.Context(), p, ""); err != nil {
		t.Error(err)
	}
	p.Steps[1].Source = "a.yaml:2:3"
	_, err := runner.Run(t.Context(), p, "")
	wantError(t, err, plan.ErrStepFailed, "a.yaml:2:3: step 2 (open): the page did not load")
}
