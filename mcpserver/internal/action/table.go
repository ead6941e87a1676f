// Package action is the table of what browser_act can do.
//
// A new action is one row of the table. The tool's schema and description, its
// argument checks, its audit record and its dispatch all come from the rows.
// Recordings and traces go by the arguments' kinds in package toolspec, where
// a new argument is masked until it is listed as safe.
package action

import (
	"context"

	"github.com/horizon-browser/sdk/session/page"
)

// A row is one action.
type row struct {
	name Name
	// needs and takes name its required and its optional arguments.
	needs, takes []string
	// check, if set, applies the rules that the two lists cannot state.
	check func(*Arguments) error
	run   func(context.Context, *call) error
}

// element stands, in needs and takes, for all the arguments of an [Element].
const element = "element"

var table = []row{
	{name: "click", needs: []string{element}, takes: []string{"count", "button", "modifiers", "at"}, check: checkClick, run: click},
	{name: "fill", needs: []string{element}, takes: []string{"value", "secret", "submit", "becomes"}, check: checkFill, run: fill},
	{name: "select", needs: []string{element}, takes: []string{"value", "values"}, check: checkSelect, run: func(ctx context.Context, c *call) error {
		if c.Value == nil || c.given("values") {
			return c.page.SelectAll(ctx, c.Target(), c.Values...)
		}
		return c.page.Select(ctx, c.Target(), *c.Value)
	}},
	{name: "check", needs: []string{element}, run: func(ctx context.Context, c *call) error { return c.page.Check(ctx, c.Target()) }},
	{name: "uncheck", needs: []string{element}, run: func(ctx context.Context, c *call) error { return c.page.Uncheck(ctx, c.Target()) }},
	{name: "hover", needs: []string{element}, run: func(ctx context.Context, c *call) error { return c.page.Hover(ctx, c.Target()) }},
	{name: "press", needs: []string{"key"}, takes: []string{element, "count"}, check: checkKey, run: func(ctx context.Context, c *call) error {
		return c.page.Press(ctx, c.Target(), c.Key, c.times())
	}},
	{name: "scroll", takes: []string{element, "delta_x", "delta_y"}, run: func(ctx context.Context, c *call) error {
		scrolled, err := c.page.Scroll(ctx, c.Target(), c.DeltaX, c.DeltaY)
		c.result.Scrolled = &scrolled
		return err
	}},
	{name: "swipe", needs: []string{"direction"}, takes: []string{element}, run: func(ctx context.Context, c *call) error {
		swiped, err := c.page.Swipe(ctx, c.Target(), c.Direction)
		c.result.Method = swiped.Method
		return err
	}},
	{name: "drag", needs: []string{element}, takes: []string{"to", "delta_x", "delta_y"}, check: checkDrag, run: func(ctx context.Context, c *call) error {
		if c.given("to") {
			return c.page.Drag(ctx, c.Target(), c.To.Target())
		}
		return c.page.DragBy(ctx, c.Target(), c.DeltaX, c.DeltaY)
	}},
	{name: "long_press", needs: []string{element}, run: func(ctx context.Context, c *call) error { return c.page.LongPress(ctx, c.Target()) }},
	{name: "pinch", needs: []string{"scale"}, takes: []string{element}, run: func(ctx context.Context, c *call) error {
		return c.page.Pinch(ctx, c.Target(), c.Scale)
	}},
	{name: "hide_keyboard", run: func(ctx context.Context, c *call) error { return c.page.HideKeyboard(ctx) }},
	{name: "set_files", needs: []string{element, "files"}, run: func(ctx context.Context, c *call) (err error) {
		c.result.Files, err = c.page.SetFiles(ctx, c.Target(), c.Files...)
		return err
	}},
	{name: "reload", run: func(ctx context.Context, c *call) error { return c.page.Reload(ctx) }},
	{name: "back", run: func(ctx context.Context, c *call) error { return c.page.Back(ctx) }},
	{name: "forward", run: func(ctx context.Context, c *call) error { return c.page.Forward(ctx) }},
}

func checkClick(a *Arguments) error {
	if a.Count > 3 {
		return invalid("count must be from 1 to 3 for a click")
	}
	return nil
}

func click(ctx context.Context, c *call) error {
	options := []page.ClickOption{page.Times(c.times())}
	switch c.Button {
	case "right":
		options = append(options, page.RightButton())
	case "middle":
		options = append(options, page.MiddleButton())
	}
	if c.given("modifiers") {
		options = append(options, page.Holding(c.Modifiers...))
	}
	if c.given("at") {
		options = append(options, page.At(c.At[0], c.At[1]))
	}
	return c.page.Click(ctx, c.Target(), options...)
}

func checkSelect(a *Arguments) error {
	if a.Value == nil && a.Values == nil || a.given("value") && a.given("values") {
		return invalid("select needs either value or values")
	}
	return nil
}

func checkDrag(a *Arguments) error {
	if a.given("to") == (a.DeltaX != 0 || a.DeltaY != 0) {
		return invalid("drag needs either to, or delta_x and delta_y")
	}
	if a.given("to") {
		if err := a.To.CheckOptional(); err != nil {
			return invalid("to: %w", err)
		}
	}
	return nil
}

func checkKey(a *Arguments) error { return page.ValidateKey(a.Key) }

func checkFill(a *Arguments) error {
	if a.Secret == "" && a.Value == nil || a.Secret != "" && a.given("value") {
		return invalid("fill needs either value or secret")
	}
	return nil
}

func fill(ctx context.Context, c *call) error {
	var options []page.FillOption
	if c.Submit {
		options = append(options, page.Submit())
	}
	if c.Becomes != "" {
		options = append(options, page.Becomes(c.Becomes))
	}
	if c.Secret == "" {
		return c.page.Fill(ctx, c.Target(), *c.Value, options...)
	}
	secret, err := c.host.Secret(c.Secret)
	if err != nil {
		return err
	}
	return c.page.Fill(ctx, c.Target(), secret.Value.Reveal(), append(options, page.Secret(secret.Origin))...)
}
