package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/traceflag"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session/trace"
)

// traceFlag is --trace. Its Options are set once it is parsed.
type traceFlag struct {
	text string
	trace.Options
}

func (f *traceFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.text, "trace", os.Getenv(traceflag.Variable),
		"add these to the report's page, as a `list`: screenshots of each step, values that were typed")
	_ = cmd.RegisterFlagCompletionFunc("trace", cobra.FixedCompletions([]string{"screenshots", "values"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (f *traceFlag) parse() (err error) {
	if f.Options, err = traceflag.Parse(f.text); err != nil {
		return fault.Errorf(errUsage, "--trace, like %s, %w", traceflag.Variable, err)
	}
	return nil
}

// showTrail prints the errors of a failed job's page, and the link to its provider's dashboard.
func (a *app) showTrail(report *plan.Report) {
	var lines []string
	for _, step := range report.Steps {
		for _, problem := range step.Problems {
			if line := problem.String(); !report.OK && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	if lines = lines[max(0, len(lines)-shownProblems):]; report.Dashboard != "" {
		lines = append(lines, "dashboard: "+report.Dashboard)
	}
	for _, line := range lines {
		a.showEvent(plan.Event{Target: strings.TrimSpace(report.Name + " " + report.Target), Note: line})
	}
}

const shownProblems = 5

func (a *app) showSuitePage(summary *plan.Summary, flags *jobFlags) {
	if summary.HTMLReport != "" && !flags.ephemeral {
		fmt.Fprintln(a.stderr, "All runs:", summary.HTMLReport)
	}
}

const lastSceneTime = 15 * time.Second

// traceTools has the host's tools keep a trace from now on, and returns the function that ends it.
func (h *host) traceTools(opts trace.Options) func(ctx context.Context, passed bool) *trace.Trace {
	var mu sync.Mutex
	record := &trace.Trace{}
	h.tools.Trace, h.tools.OnTrace = opts, func(part *trace.Trace) {
		mu.Lock()
		defer mu.Unlock()
		record.Append(part)
	}
	return func(ctx context.Context, passed bool) *trace.Trace {
		mu.Lock()
		ended := record
		record = &trace.Trace{} // for a call that outlives the agent
		mu.Unlock()
		// A call that failed has brought its own scene, with its target marked.
		if steps := ended.Steps; !passed && ctx.Err() == nil && (ended.Scene == nil || steps[len(steps)-1].Error == "") {
			h.addLastScene(ctx, ended, opts)
		}
		return ended
	}
}

// addLastScene looks at the page on which an agent gave up.
func (h *host) addLastScene(ctx context.Context, record *trace.Trace, opts trace.Options) {
	ctx, cancel := context.WithTimeout(ctx, lastSceneTime)
	defer cancel()
	for _, p := range h.panels.Panels(panel.User) {
		if b := p.Browser(); b != nil {
			tracer := b.Trace(opts, nil)
			tracer.Stop()
			record.Append(&trace.Trace{Scene: tracer.Scene(ctx), Browsers: []trace.Browser{b.Describe(ctx)}})
			return
		}
	}
}
