package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

func referencedStep(ref string) string {
	id, _, _ := strings.Cut(ref, "#")
	return id
}

// earlierPanel returns the panel that a step takes from a result that is
// already there, or "".
func (x *run) earlierPanel(step Step) string {
	value, _ := x.scope.lookup(step.arguments().member("panel_id").member("$ref").text())
	return value.text()
}

// lostPanel stands for the panel of a skipped step, which no result names.
const lostPanel = "unknown"

// recallUsualPanel finds the panel that the steps so far leave to one that names none.
func (x *run) recallUsualPanel(ctx context.Context) {
	var earlier panels
	for _, step := range x.plan.Steps[:x.next] {
		if result := x.scope.results[step.ID]; result != nil && x.client.leavesOutPanel(step) {
			earlier.note(step.Tool, "", result)
		} else if result != nil {
			earlier.note(step.Tool, cmp.Or(x.earlierPanel(step), step.arguments().member("panel_id").text()), result)
		} else if x.client.leavesOutPanel(step) {
			earlier.unnamed = true
		}
	}
	switch {
	case earlier.usual != "":
		x.panels.usual = earlier.usual
	case len(earlier.open) == 1:
		x.panels.usual = earlier.open[0]
	case earlier.unnamed:
		x.panels.usual = cmp.Or(x.askForPanel(ctx), lostPanel)
	}
}

// findPanels returns the panels that the remaining steps use and that are
// gone. It refuses if a new browser cannot stand in for one.
func (x *run) findPanels(ctx context.Context) (gone []string, err error) {
	var seen []string
	x.recallUsualPanel(ctx)
	usual := x.panels.usual
	for i := x.next; i < len(x.plan.Steps); i++ {
		step := x.plan.Steps[i]
		id := x.earlierPanel(step)
		if x.client.leavesOutPanel(step) {
			id = usual
		}
		if step.Tool == "browser_create" || step.Tool == "browser_close" && id == usual {
			usual = ""
		}
		if id == "" {
			continue
		}
		first := !slices.Contains(seen, id)
		if first {
			seen = append(seen, id)
			if lives, err := x.takeLease(ctx, id); err != nil {
				return nil, err
			} else if !lives {
				gone = append(gone, id)
			}
		}
		if !slices.Contains(gone, id) {
			continue
		}
		if need := x.needOfOldBrowser(step, first); need != "" {
			return nil, fault.Errorf(ErrNotResumable,
				"the job's browser is gone, and %s needs %s; run the plan again (under `horizon-browser serve`, a browser outlives its job)",
				stepLabel(i, step.ID), need)
		}
	}
	return gone, nil
}

// takeLease takes a panel's lease with a call that changes nothing. A killed runner
// keeps the lease for some seconds, and a step refused for that would be left uncertain.
func (x *run) takeLease(ctx context.Context, id string) (lives bool, err error) {
	_, err = x.client.call(ctx, "browser_panel", arguments{"panel_id": quote(id)})
	if _, refused := errors.AsType[*toolError](err); refused {
		return false, nil
	} else if err != nil {
		return false, fault.Errorf(ErrServer, "cannot look for the job's browser: %w", err)
	}
	if x.client.tools["browser_query"] != nil {
		_, err = x.client.call(ctx, "browser_query", arguments{"panel_id": quote(id), "selector": quote("html")})
		if err != nil && slices.Contains([]string{"panel_owned", "user_active", "handoff_pending"}, fault.CodeOf(err)) {
			return true, fault.Errorf(ErrJobLive, "the job's panel is not free; try again in 10 seconds (%w)", err)
		}
	}
	return true, nil
}

// needOfOldBrowser says why a new browser will not do for step, or returns "".
func (x *run) needOfOldBrowser(step Step, first bool) (need string) {
	used := slices.ContainsFunc(x.plan.Steps[:x.next], func(s Step) bool { return x.client.takes(s.Tool, "panel_id") })
	switch {
	case x.runner.Shared:
		return "that panel" // whatever else the host lists is someone else's
	case slices.ContainsFunc(x.plan.Steps[:x.next], func(s Step) bool { return s.Tool == "browser_create" }):
		return "the panel that the plan created"
	case first && used && step.Tool != "browser_navigate":
		return "the page as it was left"
	}
	step.arguments().walk(func(n *node) {
		_, err := x.scope.lookup(n.member("$ref").text())
		if err == nil && n.key != "panel_id" && toolspec.KindOf(n.key) == toolspec.Handle {
			need = "its " + n.key
		}
	})
	return need
}

// replacePanels opens a new browser in place of those that are gone.
func (x *run) replacePanels(ctx context.Context, gone []string) error {
	if len(gone) == 0 {
		return nil
	}
	x.note("the job's browser is gone, so the remaining steps run in a new one, without its cookies, storage or page")
	listed, waiting, err := x.client.callWatching(ctx, "browser_list", nil, x.tell)
	x.panels.note("browser_list", "", listed)
	if err == nil && len(x.panels.open) != 1 {
		err = errors.New("the server did not list exactly one")
	}
	if err != nil && ctx.Err() != nil && waiting != nil {
		return fmt.Errorf("%w: the new browser was %w", stopReason(ctx, nil), waiting)
	}
	if err != nil {
		return stopReason(ctx, fault.Errorf(ErrServer, "cannot open a new browser: %w", err))
	}
	x.panels.replaced = map[string]string{}
	for _, id := range gone {
		x.panels.replaced[id] = x.panels.open[0]
	}
	x.panels.usual = cmp.Or(x.panels.replaced[x.panels.usual], x.panels.usual)
	return nil
}
