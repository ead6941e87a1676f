package mcpserver

import (
	"encoding/json"
	"sync"

	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
)

// A call that knows which calls follow it lets the page prepare them in the
// request that confirms it. A batch knows, and a plan says so in _meta.

// A stepper is the arguments of a call that is one step on the page.
type stepper interface {
	step(*panel.Host) (page.Step, error)
	panelID() string
}

// stepTools holds, by name, the tools whose calls a page can prepare.
var stepTools = sync.OnceValue(func() map[string]tool {
	tools := map[string]tool{}
	for _, t := range append(actionTools(), pageTools()...) {
		tools[t.Name] = t
	}
	return tools
})

// stepsOf returns the steps of calls, for as long as the page can go from one to the next.
func stepsOf(calls []prepared) (steps []page.Step) {
	for _, call := range calls {
		if call.step == nil {
			break
		}
		step, err := call.step()
		if err != nil {
			break
		}
		if steps = append(steps, step); call.observes {
			break
		}
	}
	return steps
}

// announced returns the steps that c's _meta says will follow it on its panel. It is a hint, so what is wrong with it is passed over.
func (c *call) announced(own prepared) []page.Step {
	var next []toolspec.Next
	raw, err := json.Marshal(c.request.Params.Meta[toolspec.NextKey])
	if own.step == nil || err != nil || json.Unmarshal(raw, &next) != nil {
		return nil
	}
	var calls []prepared
	for _, announced := range next[:min(len(next), toolspec.MaxNext)] {
		t, known := stepTools()[announced.Tool]
		if !known {
			break
		}
		call, err := t.prepare(c.host, announced.Arguments)
		if err != nil || call.panelID != own.panelID {
			break
		}
		calls = append(calls, call)
	}
	return stepsOf(calls)
}
