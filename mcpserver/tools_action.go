package mcpserver

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func actionTools() []tool {
	return []tool{
		define("navigate", adds, "Load a URL. completed:false means it timed out; the page is still usable.", navigate),
		define("act", destructive, "Act on one element once it is usable, and confirm the effect. "+action.ElementHelp+
			" fill replaces the text with value or secret; select takes labels as value or values; drag takes to or deltas. "+
			action.Help(), act),
		define("fill_form", destructive, `Set several text fields, selects and checkboxes ("true" or "false") in one call.`, fillForm),
	}
}

// observed is the argument of actions that can say what they changed.
type observed struct {
	Observe bool `json:"observe" help:"Also return the outline lines that changed"`
}

func (o observed) observes() bool { return o.Observe }

// effects are what an action did beyond its own result.
type effects struct {
	news
	Changes *string `json:"changes,omitempty"`
	// ChangesError says why there are no Changes. The action itself succeeded.
	ChangesError string       `json:"changes_error,omitempty"`
	Dialog       *page.Dialog `json:"dialog,omitempty"`
	NewTabs      []string     `json:"new_tabs,omitempty"`
	// Synthetic says that a script made the input, which a page can tell from a person's.
	Synthetic bool `json:"synthetic,omitempty"`
}

func (c *call) effects(ctx context.Context, b *browser.Browser, o observed) effects {
	state := b.State()
	e := effects{NewTabs: state.NewTabs, Synthetic: state.Synthetic}
	if o.Observe && state.Dialog == nil {
		if changes, err := b.Changes(ctx, 0); err != nil {
			e.ChangesError = err.Error()
		} else {
			e.Changes = &changes
		}
	}
	state = b.State()
	e.news, e.Dialog = c.news(state), state.Dialog
	return e
}

type navigateArguments struct {
	timed
	observed
	URL  string `json:"url" required:"" bytes:"8192"`
	Wait string `json:"wait" default:"commit" enum:"dispatched commit dom_content_loaded domcontentloaded"`
}

func (in *navigateArguments) check() error {
	in.TimeoutMillis = max(in.TimeoutMillis, 1000)
	in.Wait = strings.Replace(in.Wait, "domcontentloaded", string(page.UntilDOMContentLoaded), 1)
	return nil
}

func (in *navigateArguments) confine(host *panel.Host) (err error) {
	in.URL, err = host.ConfineURL(in.URL)
	return err
}

func (in *navigateArguments) step(*panel.Host) (page.Step, error) {
	return page.Navigate(in.URL, page.Milestone(in.Wait)), nil
}

type navigated struct {
	*receipt
	page.Navigation
	effects
}

func navigate(c *call, in navigateArguments) (navigated, error) {
	out := navigated{receipt: &c.receipt}
	err := c.act(in.timed, panel.Action{Type: "navigate", Destination: in.URL}, func(ctx context.Context, b *browser.Browser) (err error) {
		out.Navigation, err = b.Navigate(ctx, in.URL, page.Milestone(in.Wait))
		if err == nil && !out.Completed && c.inBatch { // The next step would act on the wrong page.
			err = fault.Errorf(page.ErrNavigationFailed, "the page did not load in time")
		} else if err == nil {
			out.effects = c.effects(ctx, b, in.observed)
		}
		return err
	})
	return out, err
}

type actArguments struct {
	timed
	observed
	action.Arguments
}

func (in *actArguments) check() error { return in.Check() }

func (in *actArguments) confine(host *panel.Host) (err error) {
	for i := 0; i < len(in.Files) && err == nil; i++ {
		in.Files[i], err = host.ConfinePath(in.Files[i])
	}
	return err
}

// hurried is the timeout below which the page might wait too long for a step ahead of its turn.
const hurried = 6 * time.Second

func (in *actArguments) step(host *panel.Host) (page.Step, error) {
	step, err := in.Step(host)
	if millis(in.TimeoutMillis) < hurried {
		return page.Step{}, err
	}
	return step, err
}

type acted struct {
	*receipt
	Completed bool `json:"completed"`
	action.Result
	// TypedPrivate tells a plan that a value, and not a secret, went into a password or card field.
	TypedPrivate bool `json:"typed_private,omitempty"`
	effects
}

func (c *call) typedPrivate(b *browser.Browser, value *string) bool {
	return c.isPlan && value != nil && b.IsPrivate(*value)
}

func act(c *call, in actArguments) (acted, error) {
	out := acted{receipt: &c.receipt, Completed: true}
	err := c.act(in.timed, in.Audit(), func(ctx context.Context, b *browser.Browser) (err error) {
		c.noteStable(ctx, b, append(in.Refs(), in.To.Refs()...))
		if out.Result, err = in.Run(ctx, c.host, b.Page); err == nil {
			out.TypedPrivate, out.effects = c.typedPrivate(b, in.Value), c.effects(ctx, b, in.observed)
		}
		return err
	})
	return out, err
}

type formArguments struct {
	timed
	observed
	Fields []struct {
		action.Element
		Value   *string `json:"value" required:"" bytes:"65536"`
		Becomes string  `json:"becomes" bytes:"65536"`
	} `json:"fields" required:"" range:"1 100"`
}

func (in *formArguments) check() error {
	for i, field := range in.Fields {
		if err := field.Target().Validate(); err != nil {
			return invalid("fields[%d]: %w", i, err)
		}
	}
	return nil
}

func (in *formArguments) fields() (fields []page.Field) {
	for _, field := range in.Fields {
		fields = append(fields, page.Field{Target: field.Target(), Value: *field.Value, Becomes: field.Becomes})
	}
	return fields
}

func (in *formArguments) step(*panel.Host) (page.Step, error) {
	return page.FillForm(in.fields()...), nil
}

func fillForm(c *call, in formArguments) (acted, error) {
	out := acted{receipt: &c.receipt, Completed: true}
	err := c.act(in.timed, panel.Action{Type: "fill_form", Count: len(in.Fields)}, func(ctx context.Context, b *browser.Browser) error {
		fields := in.fields()
		for _, field := range in.Fields {
			c.noteStable(ctx, b, field.Refs())
		}
		if err := b.FillForm(ctx, fields...); err != nil {
			return err
		}
		out.TypedPrivate = slices.ContainsFunc(fields, func(field page.Field) bool { return c.typedPrivate(b, &field.Value) })
		out.effects = c.effects(ctx, b, in.observed)
		return nil
	})
	return out, err
}
