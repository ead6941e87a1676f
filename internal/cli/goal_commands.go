package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/spelling"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/plan/goal"
)

type goalFlags struct {
	hostFlags
	timeout  timeoutFlag
	savePlan savePlanFlag
	trace    traceFlag
	asJSON   bool
}

func (a *app) doCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "do GOAL",
		Short: "Have an agent program reach a goal given in words",
		Long: `Have an agent program reach a goal given in words.

The agent is $HORIZON_BROWSER_AGENT_COMMAND, or codex. A goal that ends with
"save to FILE" gets that one text file, inside the working directory.`,
		Example: `  horizon-browser do "List the prices at http://localhost:8080, save to prices.csv"
  horizon-browser do "Buy a desk lamp at shop.example.net" --target ios_phone --save-plan checkout.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("do takes one goal, in quotes")
			}
			return nil
		},
	}
	cmd.RunE = a.goalRunner(cmd)
	return cmd
}

// acceptGoal makes a quoted goal the default command. A single word, or a command
// line in quotes, is taken for a slip, since a goal costs money and may act on a site.
func (a *app) acceptGoal(root *cobra.Command) {
	root.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, cmd := range root.Commands() {
			names = append(names, cmd.Name())
		}
		words := strings.Fields(args[0])
		// Some scripts put no spaces between words.
		unspaced := strings.ContainsFunc(args[0], func(r rune) bool { return r > unicode.MaxASCII })
		switch {
		case len(args) > 1:
		case len(words) > 1 && slices.Contains(names, words[0]) && (len(words) == 2 || strings.Contains(args[0], " --")):
			return fmt.Errorf("%.60q looks like a command line; remove the quotes, or put do before it if it is a goal", args[0])
		case len(words) > 1 || unspaced:
			return nil
		}
		if nearest := spelling.Nearest(args[0], names); nearest != "" {
			return fmt.Errorf("unknown command %.60q; did you mean %q?", args[0], nearest)
		}
		return fmt.Errorf("unknown command %.60q; a goal is several words in one pair of quotes", args[0])
	}
	run := a.goalRunner(root)
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return run(cmd, args)
	}
}

func (a *app) goalRunner(cmd *cobra.Command) func(*cobra.Command, []string) error {
	var flags goalFlags
	flags.add(cmd)
	flags.timeout.add(cmd)
	flags.savePlan.add(cmd)
	flags.trace.add(cmd)
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print a goal's progress and outcome as JSON lines")
	return a.withQueuedStderr(func(ctx context.Context, args []string) error {
		if path := flags.savePlan.path; path != "" && mentions(args[0], filepath.Clean(path)) {
			return fault.Errorf(errUsage, "the goal names %s, which --save-plan would overwrite; choose another file", path)
		}
		if err := flags.trace.parse(); err != nil {
			return err
		}
		out := newQueuedWriter(a.stdout)
		err := a.withHost(ctx, &flags.hostFlags, flags.savePlan.around(func(ctx context.Context, h *host, target string) error {
			report, err := goal.Run(ctx, args[0], flags.options(h, target, out))
			if report != nil {
				for _, note := range report.Notes {
					fmt.Fprintln(a.stderr, "Note:", note)
				}
				flags.printOutcome(out, report)
			}
			return err
		}))
		flushing, stop := grace.Extend(ctx)
		defer stop()
		return errors.Join(err, out.flush(flushing))
	})
}

// mentions reports whether name stands in text, and not as the end of a longer name.
func mentions(text, name string) bool {
	return regexp.MustCompile(`[\s"'“](\./)?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `\b`).MatchString(text)
}

func (f *goalFlags) options(h *host, target string, out *queuedWriter) goal.Options {
	options := goal.Options{
		Jobs: h.jobs(), Timeout: time.Duration(f.timeout), Backend: h.openedBackend, Target: target, Visible: f.visible,
		Trace: h.traceTools(f.trace.Options),
		Serve: func(_ context.Context, root string) (func(bool) error, error) {
			_, err := h.listen(root, target) // if serving fails later, so does the agent
			return h.closeAgentPanels, err
		},
		OnCall: func(tool string, ok bool) {
			switch {
			case f.asJSON:
				_ = encodeJSON(out, toolCompleted{"tool_completed", tool}, "") // out reports failures when it is flushed
			case ok:
				fmt.Fprintln(out, tool)
			default:
				fmt.Fprintln(out, tool, "(failed)")
			}
		},
	}
	for _, secret := range f.secrets {
		name, _, _ := strings.Cut(secret, "=")
		options.Secrets = append(options.Secrets, name)
	}
	// The agent has a shell, and no need of the providers' keys.
	for _, provider := range h.panels.Manager().Config().Providers {
		for _, binding := range provider.CredentialBindings {
			if binding.Store == credentials.StoreEnvironment {
				options.Withhold = append(options.Withhold, binding.Slot)
			}
		}
	}
	return options
}

// openedBackend returns the kind of the first browser that opened, or "".
func (h *host) openedBackend() string {
	for _, p := range h.panels.Panels(panel.User) {
		// The agent may have closed it, and a device may have expired.
		if info := p.Info(panel.User); info.State == panel.Ready || info.Changes > 0 {
			return info.Backend
		}
	}
	return ""
}

// closeAgentPanels releases the browsers, and tells their providers the outcome.
func (h *host) closeAgentPanels(passed bool) error {
	var closing []*panel.Call
	for _, p := range h.panels.Panels(panel.User) {
		info := p.Info(panel.User)
		if info.State == panel.Failed && !passed {
			// Only the agent was told, and its summary may not say.
			fmt.Fprintf(h.app.stderr, "The browser failed: %v\n", info.Err)
		}
		if info.Open() {
			if info.RemoteTarget != "" {
				fmt.Fprintf(h.app.stderr, "Releasing %s, for up to 35 s.\n", info.RemoteTarget)
			}
			closing = append(closing, p.StartClose(context.Background(), panel.User, &panel.Verdict{Passed: passed}))
		}
	}
	var errs []error
	for _, call := range closing {
		errs = append(errs, call.Wait())
	}
	return errors.Join(errs...)
}

type toolCompleted struct {
	Type string `json:"type"`
	Tool string `json:"tool"`
}

type jobCompleted struct {
	Type         string  `json:"type"`
	OK           bool    `json:"ok"`
	Summary      string  `json:"summary"`
	Artifact     *string `json:"artifact"`
	Report       string  `json:"report"`
	ExecutedPlan string  `json:"executed_plan"`
	Trace        string  `json:"trace"`
	Replayable   bool    `json:"replayable"`
}

func (f *goalFlags) printOutcome(out *queuedWriter, r *goal.Report) {
	if f.asJSON {
		_ = encodeJSON(out, jobCompleted{"job_completed", r.OK, r.Summary, r.Artifact, r.Path, r.ExecutedPlan, r.Trace, r.Replayable}, "") // as above
		return
	}
	if r.Summary != "" {
		fmt.Fprintf(out, "\n%s\n\n", r.Summary)
	}
	if r.Artifact != nil {
		fmt.Fprintln(out, "Saved:", *r.Artifact)
	}
	if r.Path != "" && !f.ephemeral {
		fmt.Fprintln(out, "Report:", r.Path)
		fmt.Fprintln(out, "Steps:", r.HTMLReport)
	}
	if r.Dashboard != "" {
		fmt.Fprintln(out, "Dashboard:", r.Dashboard)
	}
}
