package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/internal/fault"
)

const (
	releaseTimeout  = time.Minute // longer than the server takes to give up, so that its reason arrives
	evidenceTimeout = 15 * time.Second
)

// panels follows the browsers that a run's results have named.
type panels struct {
	open []string
	// replaced maps a panel of an earlier run, which is gone, to its successor.
	replaced map[string]string
	// usual is the panel that the server chose for the steps that name none.
	usual string
	// unnamed says that such a step may have opened a panel, and gave no result.
	unnamed bool
}

// leavesOutPanel reports whether a step lets the server choose its panel.
func (c *client) leavesOutPanel(step Step) bool {
	return c.takes(step.Tool, "panel_id") && step.arguments().member("panel_id").isNull() && !step.arguments().isSubstitution()
}

// note takes in a step's result. panelID is its argument.
func (p *panels) note(tool, panelID string, result *node) {
	var named []*node
	p.unnamed = false
	switch tool {
	case "browser_list":
		named = result.member("panels").items()
	case "browser_create":
		named, p.usual = []*node{result.member("panel")}, ""
	case "browser_close":
		closed := cmp.Or(panelID, result.member("panel_id").text())
		if p.open = slices.DeleteFunc(p.open, func(id string) bool { return id == closed }); closed == p.usual {
			p.usual = ""
		}
	case "browser_audit": // which also answers for a panel that has ended
	default:
		if id := result.member("panel_id").text(); id != "" && panelID == "" {
			named, p.usual = []*node{result}, id
		}
	}
	for _, panel := range named {
		if id := panel.member("panel_id").text(); id != "" && !slices.Contains(p.open, id) {
			p.open = append(p.open, id)
		}
	}
}

// askForPanel returns the panel that the server chooses for a step that names none, or "". It opens none.
func (x *run) askForPanel(ctx context.Context) string {
	described, err := x.client.call(ctx, "browser_panel", nil)
	if err != nil {
		return ""
	}
	x.panels.note("browser_panel", "", described)
	return x.panels.usual
}

// completeArguments makes the runner's own changes to a step's arguments.
func (x *run) completeArguments(step Step, args arguments) {
	if args.panelID() == "" && x.client.takes(step.Tool, "panel_id") {
		// Naming it keeps a resumed job on its own panel, whatever else a shared host has by then.
		if x.panels.unnamed = x.panels.usual == ""; !x.panels.unnamed {
			args["panel_id"] = quote(x.panels.usual)
		}
	}
	if successor := x.panels.replaced[args.panelID()]; successor != "" {
		args["panel_id"] = quote(successor)
	}
	// A plan that closes its browser itself has passed on it, as far as it went.
	clean := len(x.job.state.Checkpoint.Skipped) == 0
	if step.Tool == "browser_close" && args["result"] == nil && x.client.takes(step.Tool, "result") {
		args["result"] = verdict(clean)
	}
}

func verdict(passed bool) []byte {
	if passed {
		return quote("passed")
	}
	return quote("failed")
}

// release closes the run's browsers, and tells their provider the outcome. It
// goes on after a cancellation or the deadline, since a device is billed.
func (x *run) release(ctx context.Context, outcome error) error {
	if x.runner.Shared || x.keepsPanels || len(x.panels.open) == 0 && !x.panels.unnamed || x.client.tools["browser_close"] == nil {
		return nil
	}
	if ctx.Err() != nil {
		x.emit(Event{Note: "releasing the browser, which can take up to 35 s"})
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	if x.panels.unnamed {
		x.askForPanel(ctx)
	}
	optional := arguments{"result": verdict(outcome == nil), "timeout_millis": []byte("60000")}
	if outcome != nil {
		// The error itself may quote the page, which the provider need not see.
		optional["reason"] = quote(x.whereStopped())
	}
	var group errgroup.Group
	for _, id := range x.panels.open {
		args := arguments{"panel_id": quote(id)}
		for name, value := range optional {
			if x.client.takes("browser_close", name) {
				args[name] = value
			}
		}
		group.Go(func() error {
			_, err := x.client.call(ctx, "browser_close", args)
			if err == nil || errors.Is(err, errUnknownPanel) {
				return nil
			}
			return fault.Errorf(ErrRelease, "cannot close panel %s: %w", id, err)
		})
	}
	return group.Wait()
}

// errUnknownPanel is the tools' answer for a panel that has ended.
var errUnknownPanel error = fault.Code("panel_unknown")

func (x *run) whereStopped() string {
	if steps := x.report.Steps; len(steps) > 0 && !steps[len(steps)-1].OK {
		return stepLabel(x.next-1, steps[len(steps)-1].ID) + " failed"
	}
	if x.next < len(x.plan.Steps) {
		return "stopped at " + stepLabel(x.next, x.plan.Steps[x.next].ID)
	}
	return "the plan did not pass"
}
