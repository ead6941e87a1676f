package sessiontest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session/browser"
)

// FlowOptions configure [Flows]. The zero value is ready to use.
type FlowOptions struct {
	// Targets are as for [Each].
	Targets []string
	// Vars replace the values of the flows' variables. Some flow must declare each.
	Vars map[string]string
	// Secrets are those that the flows may type, by name.
	Secrets map[string]panel.Secret
	// Browser is what each target's browser is opened with.
	Browser browser.Options
}

// Flows runs the flows at path, a folder or a file as for [plan.LoadSuite], as
// subtests named TARGET/FLOW, and returns when they have ended. All are checked
// before a browser is opened. Targets run at once, each on one browser that is
// reset between its flows. A failure logs the step's file and line, and the report's path.
// The loopback URLs that the flows open are exposed.
//
// It needs a slot of its own, so close a [Pool] that may be holding the last one.
func Flows(t *testing.T, path string, opts FlowOptions) {
	t.Helper()
	suite, err := plan.LoadSuite(path)
	for name, value := range opts.Vars {
		if err == nil {
			err = suite.Set(name, value)
		}
	}
	if err != nil {
		t.Fatalf("sessiontest: %v", err)
	}
	opts.Browser.Session.Name = cmp.Or(opts.Browser.Session.Name, t.Name())
	opts.Browser.Expose = withLoopback(opts.Browser.Expose, append(openedBy(suite), opts.Browser.URL)...)
	var targets sync.WaitGroup
	for _, target := range orChosen(opts.Targets) {
		targets.Go(func() {
			t.Run(cmp.Or(target, localName), func(t *testing.T) { runFlows(t, suite, resolve(target, opts.Browser), opts) })
		})
	}
	targets.Wait()
}

func runFlows(t *testing.T, suite plan.Suite, target string, opts FlowOptions) {
	runner := flowRunner(t, opts)
	var refusals []error
	for _, p := range suite {
		err := cmp.Or(runner.Admit(p, target), runner.Check(t.Context(), p, target))
		// Flows that share an include share its faults.
		if err != nil && !slices.ContainsFunc(refusals, func(other error) bool { return other.Error() == err.Error() }) {
			refusals = append(refusals, err)
		}
	}
	if err := errors.Join(refusals...); err != nil {
		t.Fatalf("sessiontest: %v", err)
	}
	series := runner.Series(target)
	t.Cleanup(func() {
		if err := series.Close(context.Background()); err != nil {
			t.Errorf("sessiontest: %v", err)
		}
	})
	for _, p := range suite {
		t.Run(p.Name, func(t *testing.T) {
			ctx, cancel := openContext(t)
			defer cancel()
			report, err := series.Run(ctx, p)
			for _, step := range cmp.Or(report, &plan.Report{}).Steps {
				if step.PassedOver {
					t.Logf("%s: passed over, as its element did not show", step.Source)
				}
			}
			if err != nil && report != nil {
				t.Errorf("%v\n%s\nreport: %s", err, report.Explain(), report.HTMLReport)
			} else if err != nil {
				t.Error(err)
			}
			addFlow(t, report, runner.Jobs.Dir)
		})
	}
}

// flowRunner keeps its jobs with the evidence of other tests, and only if t fails or all reports are wanted.
func flowRunner(t *testing.T, opts FlowOptions) *plan.Runner {
	tracing := traceOptions(t)
	dir, err := evidenceParent(opts.Browser.Root)
	if err == nil {
		dir, err = evidenceDir(dir, t.Name())
	}
	if err != nil {
		t.Fatalf("sessiontest: %v", err)
	}
	t.Cleanup(func() {
		if !t.Failed() && !keepsAll() {
			_ = os.RemoveAll(dir) // what is left does no harm
		}
	})
	opts.Browser.FilesDir = cmp.Or(opts.Browser.FilesDir, dir)
	host, err := panel.NewHost(panel.Options{Browser: opts.Browser, Secrets: opts.Secrets})
	if err != nil {
		t.Fatalf("sessiontest: %v", err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Errorf("sessiontest: %v", err)
		}
	})
	first := &panel.Request{URL: opts.Browser.URL, Orientation: opts.Browser.Session.Orientation}
	runner := planhost.Runner(host, mcpserver.Options{First: first, Unattended: true})
	runner.Jobs.Dir, runner.Trace, runner.UpdateScreenshots = dir, tracing, updatesScreenshots(t)
	return runner
}
