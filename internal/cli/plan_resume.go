package cli

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/plan"
)

func (a *app) resumeCommand() *cobra.Command {
	var (
		flags       jobFlags
		onUncertain string
		options     plan.ResumeOptions
	)
	cmd := &cobra.Command{
		Use:   "resume JOB",
		Short: "Run the steps that a stopped job has left",
		Long: `Run the steps that a stopped job has left, with the flags that it had.

No step is ever called twice. If the job stopped in a step, that step may have
run: check, and then pass --on-uncertain skip. The job can then no longer pass.`,
		Example: `  horizon-browser resume job-3f2c9a1e-5b7d-4c8a-9e10-6d4f2b8a7c55 --on-uncertain skip`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withQueuedStderr(func(ctx context.Context, args []string) error {
			if onUncertain != "fail" && onUncertain != "skip" {
				return fault.Errorf(errUsage, "--on-uncertain takes fail or skip")
			}
			options.SkipUncertain = onUncertain == "skip"
			state, err := plan.Jobs{}.State(args[0])
			if err != nil {
				return err
			}
			if err := errors.Join(flags.restore(state), flags.checkOutputs("")); err != nil {
				return err
			}
			var report *plan.Report
			err = a.withRunner(ctx, &flags, func(h *host, runner *plan.Runner) (err error) {
				end := h.showResumed(runner, state)
				report, err = runner.Resume(ctx, state.JobID, options)
				end(err, report)
				return err
			})
			if report == nil {
				return err
			}
			return errors.Join(err, deliver(ctx, a, &flags, "plan", report, report))
		}),
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&onUncertain, "on-uncertain", "fail", "what to do about a step that may have run: `fail` or skip")
	cmd.Flags().BoolVar(&options.TakeOver, "take-over", false, "do not wait for the lease of a runner that has died")
	for _, name := range []string{"target", "ephemeral"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

// labels are the flags that a resume needs to get the same kind of browser.
func (f *jobFlags) labels(h *host) map[string]string {
	if h.shared() {
		return map[string]string{"host": "shared"}
	}
	labels := map[string]string{}
	flags := f.cmd.Flags()
	for _, name := range []string{"backend", "emulate", "visible", "config"} {
		if flags.Changed(name) {
			labels[name] = flags.Lookup(name).Value.String()
		}
	}
	if path, err := filepath.Abs(labels["config"]); err == nil && labels["config"] != "" {
		labels["config"] = path
	}
	if len(f.secrets) > 0 {
		labels["secret"] = strings.Join(f.secrets, " ")
	}
	if len(f.expose) > 0 {
		labels["expose"] = strings.Join(f.expose, " ")
	}
	if flags.Changed("quota") {
		labels["quota"] = "given" // its URL may hold a password
	}
	return labels
}

// restore sets the job's flags, where the user has not.
func (f *jobFlags) restore(state *plan.State) error {
	flags := f.cmd.Flags()
	switch {
	case len(f.targets) > 0 || f.ephemeral:
		return fault.Errorf(errUsage, "a job keeps its target and its folder; resume takes neither --target nor --ephemeral")
	case state.Labels["quota"] != "" && !flags.Changed("quota"):
		return fault.Errorf(errUsage, "the job ran with --quota; give it again")
	}
	f.preferShared = state.Labels["host"] == "shared"
	var errs []error
	if state.Target != "" {
		errs = append(errs, flags.Set("target", state.Target))
	}
	for _, name := range []string{"backend", "emulate", "visible", "config"} {
		if value := state.Labels[name]; value != "" && !flags.Changed(name) {
			errs = append(errs, flags.Set(name, value))
		}
	}
	if len(f.secrets) == 0 {
		f.secrets = strings.Fields(state.Labels["secret"])
	}
	if len(f.expose) == 0 {
		f.expose = strings.Fields(state.Labels["expose"])
	}
	return errors.Join(errs...)
}
