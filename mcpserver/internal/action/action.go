package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
)

// A Name is that of a row.
type Name string

// Values lists the names, for the schema.
func (Name) Values() []string { return names(func(row) bool { return true }) }

func names(keep func(row) bool) (kept []string) {
	for _, r := range table {
		if keep(r) {
			kept = append(kept, string(r.name))
		}
	}
	return kept
}

// Help tells a model which actions do without an element.
func Help() string {
	optional := names(func(r row) bool { return slices.Contains(r.takes, element) })
	none := names(func(r row) bool { return !r.has(element) })
	return fmt.Sprintf("%s need no element; %s take none.", strings.Join(optional, ", "), strings.Join(none, ", "))
}

func (r row) has(argument string) bool {
	return slices.Contains(r.needs, argument) || slices.Contains(r.takes, argument)
}

// Arguments are those of all actions. The tags make the schema; see package mcpserver.
type Arguments struct {
	Element
	Action    Name           `json:"action" required:""`
	Value     *string        `json:"value" bytes:"65536"`
	Values    []string       `json:"values" range:"0 1000" bytes:"65536"`
	Becomes   string         `json:"becomes" bytes:"65536" help:"What the page will turn the value into"`
	Secret    string         `json:"secret" bytes:"128" help:"Name of a host secret to fill in place of value"`
	Submit    bool           `json:"submit" help:"Press Enter after fill"`
	Key       string         `json:"key" bytes:"128" help:"Such as Enter or Shift+Tab"`
	Count     int            `json:"count" range:"1 100" help:"Clicks (2 is a double click) or key presses"`
	Button    string         `json:"button" enum:"left right middle"`
	Modifiers []string       `json:"modifiers" range:"0 4" enum:"Shift Control Alt Meta"`
	At        []float64      `json:"at" range:"2 2" help:"Click's x, y in the element"`
	To        *Element       `json:"to" shows:"ref selector role name"`
	Scale     float64        `json:"scale"`
	DeltaX    float64        `json:"delta_x"`
	DeltaY    float64        `json:"delta_y"`
	Direction page.Direction `json:"direction" enum:"up down left right" help:"Of the finger"`
	Files     []string       `json:"files" range:"1 32" bytes:"4096" help:"Paths in the working directory"`
}

// fields has the index in [Arguments] of each that a row may list.
var fields = func() map[string]int {
	byName := map[string]int{}
	for field := range reflect.TypeFor[Arguments]().Fields() {
		byName[cmp.Or(field.Tag.Get("json"), element)] = field.Index[0]
	}
	delete(byName, "action")
	return byName
}()

// present reports whether the caller sent an argument.
func (a *Arguments) present(name string) bool {
	switch name {
	case element:
		return a.Given()
	case "to":
		return a.To != nil && a.To.Given()
	}
	return !reflect.ValueOf(a).Elem().Field(fields[name]).IsZero()
}

// given is present without the fillers that models send for arguments which they do not mean.
func (a *Arguments) given(name string) bool {
	switch name {
	case "value":
		return a.Value != nil && *a.Value != ""
	case "values":
		return len(a.Values) > 0
	case "modifiers":
		return len(a.Modifiers) > 0
	case "count":
		return a.Count > 1
	case "button":
		return a.Button != "" && a.Button != "left"
	}
	return a.present(name)
}

func (a *Arguments) times() int { return cmp.Or(a.Count, 1) }

func (a *Arguments) row() (row, error) {
	if i := slices.IndexFunc(table, func(r row) bool { return r.name == a.Action }); i >= 0 {
		return table[i], nil
	}
	return row{}, invalid("action must be one of %s", strings.Join(a.Action.Values(), ", "))
}

// Check refuses an unknown action, and arguments that do not suit the action.
func (a *Arguments) Check() error {
	r, err := a.row()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		described := strings.Replace(name, element, "element (ref, selector, test_id, role or name)", 1)
		if slices.Contains(r.needs, name) && !a.present(name) {
			return invalid("%s lacks its %s", a.Action, described)
		} else if !r.has(name) && a.given(name) {
			return invalid("%s takes no %s", a.Action, described)
		}
	}
	if r.check != nil {
		err = r.check(a)
	}
	return cmp.Or(err, a.CheckOptional())
}

// Audit returns the record of checked arguments. It has only what is named
// here, so a new argument stays out of the audit until it is added.
func (a *Arguments) Audit() panel.Action {
	r, _ := a.row() // Check has refused an unknown one
	record := panel.Action{Type: string(a.Action), Target: a.ForAudit(), Paths: a.Files}
	if r.has("count") {
		record.Count = a.times()
	}
	if a.present("to") {
		record.To = a.To.ForAudit()
	} else if r.has("delta_x") {
		record.DeltaX, record.DeltaY = new(a.DeltaX), new(a.DeltaY)
	}
	if r.has("value") && a.Value != nil && a.Secret == "" { // even a secret's length stays out
		record.Characters = new(utf8.RuneCountInString(*a.Value))
	}
	return record
}

// A Result is what some actions report beyond their success.
type Result struct {
	Files    []page.File    `json:"files,omitempty"`
	Scrolled *page.Scrolled `json:"scrolled,omitempty"`
	// Method is how a swipe was made.
	Method string `json:"method,omitempty"`
}

// Step returns the step of checked arguments, or the empty one for an action
// that has a [Result]. The host has the secrets.
func (a *Arguments) Step(host *panel.Host) (page.Step, error) {
	r, err := a.row()
	if err != nil || r.step == nil {
		return page.Step{}, err
	}
	c := call{Arguments: a}
	if a.Secret != "" {
		if c.secret, err = host.Secret(a.Secret); err != nil {
			return page.Step{}, err
		}
	}
	return r.step(c), nil
}

// A call is what a row makes its step of.
type call struct {
	*Arguments
	secret panel.Secret
}

// Run does the action of checked arguments on p.
func (a *Arguments) Run(ctx context.Context, host *panel.Host, p *page.Page) (Result, error) {
	if r, _ := a.row(); r.run != nil {
		return r.run(ctx, p, a)
	}
	step, err := a.Step(host)
	if err == nil {
		err = p.Run(ctx, step)
	}
	if failed, ok := errors.AsType[*page.StepError](err); ok {
		err = failed.Err
	}
	return Result{}, err
}

func invalid(format string, args ...any) error {
	return fault.Errorf(page.ErrInvalidInput, format, args...)
}
