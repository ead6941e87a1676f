// Package record turns what an agent did into a plan that replays without a model.
//
//	var recorder record.Recorder
//	err := mcpserver.Serve(ctx, host, transport, mcpserver.Options{OnCall: recorder.Add})
//	…
//	err = recorder.Save("checkout.json")
//
// Calls that only looked, and calls that failed, are left out. A ref becomes
// the role and name, or the selector, that matched only its element when the
// call was made. Addresses and typed values become variables, and a secret
// stays a name.
package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/panelref"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/plan"
)

// ErrEmpty means that no call has been made that a plan could replay.
var ErrEmpty error = fault.Code("recording_empty")

// A Recorder collects calls. The zero value is ready, and safe for concurrent use.
type Recorder struct {
	mu        sync.Mutex
	steps     []plan.Step
	variables map[string]json.RawMessage
	panels    map[string]string // id to the $ref that stands for it
	notes     []string
}

// Add records a call. It is an [mcpserver.Options] OnCall.
func (r *Recorder) Add(call mcpserver.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.panels == nil {
		r.panels, r.variables = map[string]string{}, map[string]json.RawMessage{}
	}
	args := decode(call.Arguments)
	switch {
	case call.Tool == "browser_handoff" && !call.Failed:
		r.note("a person took over after step %d; what they did is not in the plan", len(r.steps))
	case !toolspec.Replayed(call.Tool, args.text("operation")):
	case call.Failed:
		r.note("a failed %s after step %d is left out; add it if it had an effect", call.Tool, len(r.steps))
	default:
		r.addStep(call, args)
	}
}

func (r *Recorder) addStep(call mcpserver.Call, args arguments) {
	if id := args.text("panel_id"); id != "" {
		args["panel_id"] = encode(plan.Reference{Ref: r.panelRef(id)})
	}
	step := plan.Step{ID: r.stepID(call.Tool, args), Tool: call.Tool}
	maps.DeleteFunc(args, func(name string, _ json.RawMessage) bool { return toolspec.ForThisRun(name) })
	if call.Tool == "browser_create" {
		r.toVariable(args, "target", "target")
	}
	if call.Tool == "browser_dialog" {
		r.toVariable(args, "text", "answer")
	}
	if call.Tool != "browser_wait" { // whose url is a part to look for
		r.urlToVariable(args)
	}
	r.rewrite(step.ID, args, call.Stable)
	step.Arguments = encode(args)
	r.steps = append(r.steps, step)
	maps.Copy(r.panels, panelref.In(step.ID, call.Tool, call.Result))
}

// panelRef lists a panel that the agent did not create, as a plan does.
func (r *Recorder) panelRef(id string) string {
	if r.panels[id] == "" {
		listed := 0
		for _, ref := range r.panels {
			if strings.HasPrefix(ref, "panels#") {
				listed++
			}
		}
		if listed == 0 {
			r.steps = slices.Insert(r.steps, 0, plan.Step{ID: "panels", Tool: "browser_list"})
		}
		r.panels[id] = fmt.Sprintf("panels#/panels/%d/panel_id", listed)
	}
	return r.panels[id]
}

func (r *Recorder) stepID(tool string, args arguments) string {
	name := strings.TrimPrefix(tool, "browser_")
	if action := args.text("action"); action != "" {
		name = slug(action)
	}
	return unused(name, func(id string) bool {
		return slices.ContainsFunc(r.steps, func(s plan.Step) bool { return s.ID == id })
	})
}

func (r *Recorder) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// Notes say what the plan lacks, and what must be set before it runs.
func (r *Recorder) Notes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.notes)
}

// Plan returns the plan so far. It fails with [ErrEmpty], or with
// [plan.ErrInvalid] when the recording has outgrown a plan's limits.
func (r *Recorder) Plan() (*plan.Plan, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.plan()
}

func (r *Recorder) plan() (*plan.Plan, error) {
	if len(r.steps) == 0 {
		return nil, fault.Errorf(ErrEmpty, "the agent has done nothing that a plan could replay")
	}
	p := &plan.Plan{Version: 1, Variables: maps.Clone(r.variables), Steps: slices.Clone(r.steps)}
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("the recording does not fit in a plan: %w", err)
	}
	return p, nil
}

// Save replaces path with the plan so far, in a file for its owner alone. On
// an error, the file stays as it was.
func (r *Recorder) Save(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock() // so that an older plan never replaces a newer one
	p, err := r.plan()
	if err != nil {
		return err
	}
	text, err := p.Encode()
	if err != nil {
		return err
	}
	return privatefile.Write(path, text)
}
