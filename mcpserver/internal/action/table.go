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
	// step makes the action. One that has a [Result] has run instead.
	step func(call) page.Step
	run  func(context.Context, *page.Page, *Arguments) (Result, error)
}

// element stands, in needs and takes, for all the arguments of an [Element].
const element = "element"

var table = []row{
	{name: "click", needs: []string{element}, takes: []string{"count", "button", "modifiers", "at"}, check: checkClick, step: click},
	{name: "fill", needs: []string{element}, takes: []string{"value", "secret", "submit", "becomes"}, check: checkFill, step: fill},
	{name: "select", needs: []string{element}, takes: []string{"value", "values"}, check: checkSelect, step: func(c call) page.Step {
		if c.Value == nil || c.given("values") {
			return page.SelectAll(c.Target(), c.Values...)
		}
		return page.Select(c.Target(), *c.Value)
	}},
	{name: "check", needs: []string{element}, step: func(c call) page.Step { return page.Check(c.Target()) }},
	{name: "uncheck", needs: []string{element}, step: func(c call) page.Step { return page.Uncheck(c.Target()) }},
	{name: "hover", needs: []string{element}, step: func(c call) page.Step { return page.Hover(c.Target()) }},
	{name: "press", needs: []string{"key"}, takes: []string{element, "count"}, check: checkKey, step: func(c call) page.Step {
		return page.Press(c.Target(), c.Key, c.times())
	}},
	{name: "scroll", takes: []string{element, "delta_x", "delta_y"}, run: func(ctx context.Context, p *page.Page, a *Arguments) (Result, error) {
		scrolled, err := p.Scroll(ctx, a.Target(), a.DeltaX, a.DeltaY)
		return Result{Scrolled: &scrolled}, err
	}},
	{name: "swipe", needs: []string{"direction"}, takes: []string{element}, run: func(ctx context.Context, p *page.Page, a *Arguments) (Result, error) {
		swiped, err := p.Swipe(ctx, a.Target(), a.Direction)
		return Result{Method: swiped.Method}, err
	}},
	{name: "drag", needs: []string{element}, takes: []string{"to", "delta_x", "delta_y"}, check: checkDrag, step: func(c call) page.Step {
		if c.given("to") {
			return page.Drag(c.Target(), c.To.Target())
		}
		return page.DragBy(c.Target(), c.DeltaX, c.DeltaY)
	}},
	{name: "long_press", needs: []string{element}, step: func(c call) page.Step { return page.LongPress(c.Target()) }},
	{name: "pinch", needs: []string{"scale"}, takes: []string{element}, step: func(c call) page.Step {
		return page.Pinch(c.Target(), c.Scale)
	}},
	{name: "hide_keyboard", step: func(call) page.Step { return page.HideKeyboard() }},
	{name: "set_files", needs: []string{element, "files"}, run: func(ctx context.Context, p *page.Page, a *Arguments) (Result, error) {
		files, err := p.SetFiles(ctx, a.Target(), a.Files...)
		return Result{Files: files}, err
	}},
	{name: "reload", step: func(call) page.Step { return page.Reload() }},
	{name: "back", step: func(call) page.Step { return page.Back() }},
	{name: "forward", step: func(call) page.Step { return page.Forward() }},
}

func checkClick(a *Arguments) error {
	if a.Count > 3 {
		return invalid("count must be from 1 to 3 for a click")
	}
	return nil
}

func click(c call) page.Step {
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
	return page.Click(c.Target(), options...)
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

func fill(c call) page.Step {
	var options []page.FillOption
	if c.Submit {
		options = append(options, page.Submit())
	}
	if c.Becomes != "" {
		options = append(options, page.Becomes(c.Becomes))
	}
	if c.Secret == "" {
		return page.Fill(c.Target(), *c.Value, options...)
	}
	return page.Fill(c.Target(), c.secret.Value.Reveal(), append(options, page.Secret(c.secret.Origin))...)
}
