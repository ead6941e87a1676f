package mcpserver

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func actionTools() []tool {
	return []tool{
		define("navigate", adds, "Load a URL. completed:false means it timed out; the page is still usable.", navigate),
		define("act", destructive, "Act on one element, named by ref, by selector, or by role and/or name. "+
			"Waits until it is usable and confirms the effect. fill replaces the text with value or secret; select takes an option's label as value. "+
			"scroll, swipe and press need no element; reload, back and forward take none.", act),
		define("fill_form", destructive, `Set several text fields, selects and checkboxes ("true" or "false") in one call.`, fillForm),
	}
}

// observed is the argument of actions that can say what they changed.
type observed struct {
	Observe bool `json:"observe" help:"Also return the outline lines that changed"`
}

// effects are what an action did beyond its own result.
type effects struct {
	Changes *string `json:"changes,omitempty"`
	// ChangesError says why there are no Changes. The action itself succeeded.
	ChangesError string       `json:"changes_error,omitempty"`
	Dialog       *page.Dialog `json:"dialog,omitempty"`
	NewTabs      []string     `json:"new_tabs,omitempty"`
}

func (o observed) effects(ctx context.Context, b *browser.Browser) effects {
	e := effects{NewTabs: b.State().NewTabs}
	if o.Observe && b.State().Dialog == nil {
		if changes, err := b.Changes(ctx, 0); err != nil {
			e.ChangesError = err.Error()
		} else {
			e.Changes = &changes
		}
	}
	e.Dialog = b.State().Dialog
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

type navigated struct {
	*receipt
	page.Navigation
	effects
}

func navigate(c *call, in navigateArguments) (navigated, error) {
	out := navigated{receipt: &c.receipt}
	err := c.act(in.timed, panel.Action{Type: "navigate", Destination: in.URL}, func(ctx context.Context, b *browser.Browser) (err error) {
		if out.Navigation, err = b.Navigate(ctx, in.URL, page.Milestone(in.Wait)); err == nil {
			out.effects = in.effects(ctx, b)
		}
		return err
	})
	return out, err
}

type actArguments struct {
	timed
	target
	observed
	Action    string         `json:"action" required:"" enum:"click fill select check uncheck hover press scroll swipe set_files reload back forward"`
	Value     *string        `json:"value" bytes:"65536"`
	Secret    string         `json:"secret" bytes:"128" help:"Name of a host secret to fill in place of value"`
	Submit    bool           `json:"submit" help:"Press Enter after fill"`
	Key       string         `json:"key" bytes:"128" help:"Such as Enter or Shift+Tab"`
	Count     int            `json:"count" range:"1 100" help:"Clicks (2 is a double click) or key presses"`
	DeltaX    float64        `json:"delta_x"`
	DeltaY    float64        `json:"delta_y"`
	Direction page.Direction `json:"direction" enum:"up down left right" help:"Of the finger"`
	Files     []string       `json:"files" range:"1 32" bytes:"4096" help:"Paths in the working directory"`
}

// actionArguments lists what each action takes. "!" marks what it needs.
var actionArguments = map[string][]string{
	"click": {"target!", "count"}, "fill": {"target!", "value", "secret", "submit"}, "select": {"target!", "value!"},
	"check": {"target!"}, "uncheck": {"target!"}, "hover": {"target!"}, "press": {"target", "key!", "count"},
	"scroll": {"target", "delta_x", "delta_y"}, "swipe": {"target", "direction!"}, "set_files": {"target!", "files!"},
	"reload": {}, "back": {}, "forward": {},
}

func (in *actArguments) check() error {
	given := map[string]bool{
		"target": in.given(), "secret": in.Secret != "", "submit": in.Submit, "key": in.Key != "", "count": in.Count > 1,
		"delta_x": in.DeltaX != 0, "delta_y": in.DeltaY != 0, "direction": in.Direction != "", "files": in.Files != nil,
		"value": in.Value != nil && (*in.Value != "" || in.Action == "select" || in.Action == "fill" && in.Secret == ""),
	}
	takes := actionArguments[in.Action]
	for _, name := range slices.Sorted(maps.Keys(given)) {
		needed, described := slices.Contains(takes, name+"!"), strings.Replace(name, "target", "element (ref, selector, role or name)", 1)
		if needed && !given[name] {
			return invalid("%s lacks its %s", in.Action, described)
		} else if given[name] && !needed && !slices.Contains(takes, name) {
			return invalid("%s takes no %s", in.Action, described)
		}
	}
	switch {
	case in.Action == "fill" && given["value"] == given["secret"]:
		return invalid("fill needs either value or secret")
	case in.Action == "click" && in.Count > 3:
		return invalid("count must be from 1 to 3 for a click")
	case in.Action == "press":
		return cmp.Or(page.ValidateKey(in.Key), in.checkOptional())
	case slices.Contains(takes, "target!"):
		return in.element().Validate()
	}
	return in.checkOptional()
}

func (in *actArguments) confine(host *panel.Host) (err error) {
	for i := 0; i < len(in.Files) && err == nil; i++ {
		in.Files[i], err = host.ConfinePath(in.Files[i])
	}
	return err
}

func (in *actArguments) auditAction() panel.Action {
	action := panel.Action{Type: in.Action, Target: in.forAudit(), Paths: in.Files}
	switch in.Action {
	case "click", "press":
		action.Count = cmp.Or(in.Count, 1)
	case "scroll":
		action.DeltaX, action.DeltaY = &in.DeltaX, &in.DeltaY
	case "fill":
		if in.Secret == "" { // even a secret's length stays out
			action.Characters = new(utf8.RuneCountInString(*in.Value))
		}
	}
	return action
}

type acted struct {
	*receipt
	Completed bool           `json:"completed"`
	Files     []page.File    `json:"files,omitempty"`
	Scrolled  *page.Scrolled `json:"scrolled,omitempty"`
	// Method is how a swipe was made.
	Method string `json:"method,omitempty"`
	effects
}

func act(c *call, in actArguments) (acted, error) {
	out := acted{receipt: &c.receipt, Completed: true}
	err := c.act(in.timed, in.auditAction(), func(ctx context.Context, b *browser.Browser) error {
		c.noteStable(ctx, b, in.target)
		err := c.perform(ctx, b, in, &out)
		if err == nil {
			out.effects = in.effects(ctx, b)
		}
		return err
	})
	return out, err
}

func (c *call) perform(ctx context.Context, b *browser.Browser, in actArguments, out *acted) error {
	element, count := in.element(), cmp.Or(in.Count, 1)
	switch in.Action {
	case "click":
		return b.Click(ctx, element, page.Times(count))
	case "fill":
		return c.fill(ctx, b, in)
	case "select":
		return b.Select(ctx, element, *in.Value)
	case "check":
		return b.Check(ctx, element)
	case "uncheck":
		return b.Uncheck(ctx, element)
	case "hover":
		return b.Hover(ctx, element)
	case "press":
		return b.Press(ctx, element, in.Key, count)
	case "scroll":
		scrolled, err := b.Scroll(ctx, element, in.DeltaX, in.DeltaY)
		out.Scrolled = &scrolled
		return err
	case "swipe":
		swiped, err := b.Swipe(ctx, element, in.Direction)
		out.Method = swiped.Method
		return err
	case "set_files":
		files, err := b.SetFiles(ctx, element, in.Files...)
		out.Files = files
		return err
	case "back":
		return b.Back(ctx)
	case "forward":
		return b.Forward(ctx)
	default:
		return b.Reload(ctx)
	}
}

func (c *call) fill(ctx context.Context, b *browser.Browser, in actArguments) error {
	var options []page.FillOption
	if in.Submit {
		options = append(options, page.Submit())
	}
	if in.Secret == "" {
		return b.Fill(ctx, in.element(), *in.Value, options...)
	}
	secret, err := c.host.Secret(in.Secret)
	if err != nil {
		return err
	}
	return b.Fill(ctx, in.element(), secret.Value.Reveal(), append(options, page.Secret(secret.Origin))...)
}

type formArguments struct {
	timed
	observed
	Fields []struct {
		target
		Value *string `json:"value" required:"" bytes:"65536"`
	} `json:"fields" required:"" range:"1 100"`
}

func (in *formArguments) check() error {
	for i, field := range in.Fields {
		if err := field.element().Validate(); err != nil {
			return invalid("fields[%d]: %w", i, err)
		}
	}
	return nil
}

func fillForm(c *call, in formArguments) (acted, error) {
	out := acted{receipt: &c.receipt, Completed: true}
	err := c.act(in.timed, panel.Action{Type: "fill_form", Count: len(in.Fields)}, func(ctx context.Context, b *browser.Browser) error {
		var fields []page.Field
		for _, field := range in.Fields {
			c.noteStable(ctx, b, field.target)
			fields = append(fields, page.Field{Target: field.element(), Value: *field.Value})
		}
		err := b.FillForm(ctx, fields...)
		if err == nil {
			out.effects = in.effects(ctx, b)
		}
		return err
	})
	return out, err
}
