package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/flow"
	"github.com/horizon-browser/sdk/plan"
)

// isSuite reports whether run was given more than one file.
func isSuite(paths []string) bool {
	info, err := os.Stat(paths[0])
	return len(paths) > 1 || err == nil && info.IsDir()
}

func (a *app) runSuite(ctx context.Context, flags *jobFlags, suite plan.Suite, paths []string) error {
	for _, path := range paths {
		inputs := []string{path}
		entries, _ := os.ReadDir(path) // a file has none
		for _, entry := range entries {
			if flow.HasExtension(entry.Name()) {
				inputs = append(inputs, filepath.Join(path, entry.Name()))
			}
		}
		for _, input := range inputs {
			if err := flags.checkOutputs(input); err != nil {
				return err
			}
		}
	}
	var summary *plan.Summary
	err := a.withRunner(ctx, flags, func(h *host, runner *plan.Runner) (err error) {
		end := h.showSuite(runner, suite, flags.targetsOrLocal())
		summary, err = runner.RunSuite(ctx, suite, flags.targetsOrLocal())
		end(err, cmp.Or(summary, &plan.Summary{}).Jobs)
		return err
	})
	if summary == nil {
		return err
	}
	for _, report := range summary.Jobs {
		a.showTrail(report)
	}
	a.showSummary(summary, flags)
	a.showSuitePage(summary, flags)
	return errors.Join(err, writeReports(ctx, a, flags, "suite", summary, summary.Jobs...))
}

// showSuite is showPlan for each plan of a suite.
func (h *host) showSuite(runner *plan.Runner, suite plan.Suite, targets []string) (end func(error, []*plan.Report)) {
	listeners, ends := map[string]func(plan.Event){}, map[string]func(error, ...*plan.Report){}
	for _, p := range suite {
		own := *runner
		ends[p.Name] = h.showPlan(&own, p.Name, p, targets...)
		listeners[p.Name] = own.OnEvent
	}
	runner.OnEvent = func(event plan.Event) { listeners[event.Name](event) }
	return func(err error, reports []*plan.Report) {
		for name, end := range ends {
			end(err, slices.DeleteFunc(slices.Clone(reports), func(r *plan.Report) bool { return r.Name != name })...)
		}
	}
}

// showSummary prints a line for each plan on each target, and the totals.
func (a *app) showSummary(summary *plan.Summary, flags *jobFlags) {
	fmt.Fprintln(a.stderr)
	var text strings.Builder // one write, as stderr's queue drops what it cannot hold
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, report := range summary.Jobs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%v", passedOrFailed(report.OK), printable(report.Name), cmp.Or(report.Target, "local"), elapsed(report.ElapsedMillis))
		if !report.OK && !flags.ephemeral {
			fmt.Fprint(table, "\t", report.HTMLReport)
		} else if n := countPassedOver(report); n > 0 {
			fmt.Fprintf(table, "\toptional steps passed over: %d", n)
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // a Builder takes all
	fmt.Fprintf(a.stderr, "%s%d passed, %d failed\n", &text, summary.Passed, summary.Failed)
}

func countPassedOver(report *plan.Report) (n int) {
	for _, step := range report.Steps {
		if step.PassedOver {
			n++
		}
	}
	return n
}

// loadPlans reads what run was given. One file is a suite of one, as it is written.
func (a *app) loadPlans(paths []string) (plan.Suite, error) {
	var p *plan.Plan
	var err error
	switch {
	case len(paths) > 1 && slices.Contains(paths, "-"):
		err = fault.Errorf(errUsage, "stdin cannot go with other files")
	case paths[0] == "-":
		p, err = plan.Read(a.stdin)
	case isSuite(paths):
		return plan.LoadSuite(paths...)
	default:
		p, err = plan.Load(paths[0])
	}
	return plan.Suite{p}, err
}
