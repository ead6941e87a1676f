package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/plan"
)

func (a *app) addPlanCommands(root *cobra.Command) {
	root.AddCommand(a.runCommand(), a.resumeCommand(), a.jobsCommand(), a.doCommand())
	a.acceptGoal(root)
}

// jobFlags are those that run and resume share.
type jobFlags struct {
	hostFlags
	timeout       timeoutFlag
	trace         traceFlag
	output, junit string

	updateScreenshots bool
}

func (f *jobFlags) add(cmd *cobra.Command) {
	f.hostFlags.add(cmd)
	f.addConnect()
	f.timeout.add(cmd)
	f.trace.add(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the report to this private `file` and not to stdout")
	cmd.Flags().StringVar(&f.junit, "junit", "", "also write a JUnit XML report to this `file`")
	cmd.Flags().BoolVar(&f.updateScreenshots, "update-screenshots", false, "accept what each screenshot step sees as its baseline")
}

// checkOutputs refuses reports that could not be delivered, or would overwrite the plan.
func (f *jobFlags) checkOutputs(planPath string) error {
	if f.junit == "-" {
		return fault.Errorf(errUsage, "--junit needs a file, since stdout is for the report")
	}
	return checkOutputs(planPath, f.output, f.junit)
}

var schemas = map[string]func() []byte{"": plan.Schema, "plan": plan.Schema, "flow": plan.FlowSchema}

func (a *app) runCommand() *cobra.Command {
	var (
		flags         jobFlags
		variables     []string
		check, schema bool
	)
	cmd := &cobra.Command{
		Use:   "run FILE|FOLDER...",
		Short: "Run flows (.yaml) or JSON plans, from files, a folder, or - for stdin",
		Long: `Run flows (.yaml) or JSON plans, from files, a folder, or - for stdin.

Everything is checked first, and each file stops at its first failed step. The
report goes to stdout and progress to stderr. Several files share one browser,
which is reset between them. With several --target flags they run on all at
once, within each provider's quota.

Exit codes: 0 passed, 1 failed, 2 invalid input, 124 out of time, 130 cancelled.`,
		Example: `  horizon-browser run checkout.yaml --check
  horizon-browser run checkout.yaml --var base=http://localhost:8080 --emulate phone
  horizon-browser run flows --target ios_phone --target pixel --junit junit.xml
  horizon-browser run --schema flow`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !schema {
				return cobra.MinimumNArgs(1)(cmd, args)
			}
			if schemas[strings.Join(args, " ")] == nil {
				return errors.New("--schema takes the word flow, or nothing for a plan")
			}
			return nil
		},
		RunE: a.withQueuedStderr(func(ctx context.Context, args []string) error {
			if schema {
				_, err := a.stdout.Write(schemas[strings.Join(args, " ")]())
				return err
			}
			plans, err := a.readPlans(ctx, args, variables)
			if err != nil {
				return err
			}
			flags.preferShared = true
			switch {
			case check:
				return a.checkPlans(ctx, &flags, plans)
			case isSuite(args):
				return a.runSuite(ctx, &flags, plans, args)
			}
			return a.runPlan(ctx, &flags, plans[0], args[0])
		}),
	}
	flags.add(cmd)
	cmd.Flags().StringArrayVar(&variables, "var", nil, "set a variable that a file declares, given as `NAME=VALUE`")
	cmd.Flags().BoolVar(&check, "check", false, "check the files and stop; no browser or job is created")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a plan, or with the word flow that of a flow, and stop")
	return cmd
}

// readPlans gives up on Ctrl-C, since stdin may stay open for ever.
func (a *app) readPlans(ctx context.Context, paths, variables []string) (plan.Suite, error) {
	var plans plan.Suite
	err := grace.Do(ctx, func() (err error) {
		plans, err = a.loadPlans(paths)
		return err
	})
	if ctx.Err() != nil {
		return nil, fault.Errorf(plan.ErrCancelled, "stopped while reading the plan; no job was created")
	} else if err != nil {
		return nil, err
	}
	for _, variable := range variables {
		name, value, ok := strings.Cut(variable, "=")
		if !ok {
			return nil, fault.Errorf(errUsage, "--var takes NAME=VALUE, such as url=https://shop.example.net")
		}
		if err := plans.Set(name, value); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// withRunner has closed the host, and so released every device, when it returns.
func (a *app) withRunner(ctx context.Context, flags *jobFlags, use func(*host, *plan.Runner) error) error {
	if err := flags.trace.parse(); err != nil {
		return err
	}
	h, err := a.openHost(ctx, &flags.hostFlags)
	if err != nil {
		return err
	}
	runner := h.runner()
	runner.Timeout, runner.Labels, runner.OnEvent = time.Duration(flags.timeout), flags.labels(h), a.showEvent
	runner.Trace, runner.UpdateScreenshots = flags.trace.Options, flags.updateScreenshots
	return errors.Join(use(h, runner), h.close())
}

func (f *jobFlags) targetsOrLocal() []string {
	if len(f.targets) == 0 {
		return []string{""}
	}
	return f.targets
}

func (a *app) checkPlans(ctx context.Context, flags *jobFlags, plans plan.Suite) error {
	return a.withRunner(ctx, flags, func(_ *host, runner *plan.Runner) error {
		for _, target := range flags.targetsOrLocal() {
			var errs []error
			for _, p := range plans {
				errs = append(errs, runner.Check(ctx, p, target))
			}
			if err := errors.Join(errs...); err != nil {
				return err
			}
		}
		for _, p := range plans {
			fmt.Fprintln(a.stderr, printable(cmp.Or(p.Name, "The plan")), "is valid.")
		}
		return nil
	})
}

func (a *app) runPlan(ctx context.Context, flags *jobFlags, p *plan.Plan, path string) error {
	if err := flags.checkOutputs(path); err != nil {
		return err
	}
	var (
		report  *plan.Report
		summary *plan.Summary
	)
	p.Name = cmp.Or(p.Name, planName(path))
	name, targets := p.Name, flags.targetsOrLocal()
	err := a.withRunner(ctx, flags, func(h *host, runner *plan.Runner) (err error) {
		end := h.showPlan(runner, name, p, targets...)
		if len(targets) == 1 {
			report, err = runner.Run(ctx, p, targets[0])
			end(err, report)
		} else if summary, err = runner.RunMatrix(ctx, p, targets); summary != nil {
			end(err, summary.Jobs...)
		} else {
			end(err)
		}
		return err
	})
	switch {
	case summary != nil:
		defer a.showSuitePage(summary, flags)
		return errors.Join(err, deliver(ctx, a, flags, name, summary, summary.Jobs...))
	case report != nil:
		return errors.Join(err, deliver(ctx, a, flags, name, report, report))
	}
	return err
}

func (a *app) showEvent(e plan.Event) {
	line := e.Note
	if step := e.Step; step != nil {
		outcome := passedOrFailed(step.OK)
		if step.PassedOver {
			outcome = "passed over, as its element did not show in"
		}
		line = fmt.Sprintf("[%d/%d] %s %s %s %v", e.Number, e.Total, step.ID, cmp.Or(step.Source, step.Tool), outcome, elapsed(step.ElapsedMillis))
	}
	if e.Target != "" {
		line = e.Target + ": " + line
	}
	fmt.Fprintln(a.stderr, printable(line))
}

func passedOrFailed(ok bool) string {
	if ok {
		return "passed"
	}
	return "FAILED"
}

func elapsed(millis int64) time.Duration { return time.Duration(millis) * time.Millisecond }

// deliver says how each job ended, and writes the reports.
func deliver[T any](ctx context.Context, a *app, flags *jobFlags, name string, document T, reports ...*plan.Report) error {
	for _, report := range reports {
		line := fmt.Sprintf("%s in %v", passedOrFailed(report.OK), elapsed(report.ElapsedMillis))
		if report.HTMLReport != "" && !flags.ephemeral {
			line += "; report: " + report.HTMLReport
		}
		a.showEvent(plan.Event{Target: report.Target, Note: line})
		a.showTrail(report)
	}
	return writeReports(ctx, a, flags, name, document, reports...)
}

// writeReports writes document, which is a report or a summary, and the JUnit file.
// Stdout comes last, because a reader can block it.
func writeReports[T any](ctx context.Context, a *app, flags *jobFlags, name string, document T, reports ...*plan.Report) error {
	var text bytes.Buffer
	if err := printJSON(&text, document); err != nil {
		return err
	}
	ctx, stop := grace.Extend(ctx)
	defer stop()
	err := grace.Do(ctx, func() (err error) {
		if flags.junit != "" {
			var junit bytes.Buffer
			if err = plan.WriteJUnit(&junit, name, withFilesBeside(flags.junit, reports)...); err == nil {
				err = writeOutput(flags.junit, junit.Bytes())
			}
		}
		if flags.output != "" && flags.output != "-" {
			return errors.Join(err, writeOutput(flags.output, text.Bytes()))
		}
		_, writeErr := a.stdout.Write(text.Bytes())
		return errors.Join(err, writeErr)
	})
	if err != nil {
		return fault.Errorf(errOutput, "cannot deliver the report; `horizon-browser jobs list` shows what was saved: %w", err)
	}
	return nil
}
