// Package record turns what an agent did into a flow or a plan that replays without a model.
//
//	var recorder record.Recorder
//	err := mcpserver.Serve(ctx, host, transport, mcpserver.Options{OnCall: recorder.Add})
//	…
//	err = recorder.Save("checkout.yaml")
//
// Calls that only looked, and calls that failed, are left out. A ref becomes
// what named only its element when the call was made: a test id, a role and
// name, or those within the row that has its text. Addresses and typed values
// become variables, a secret stays a name, and a step that led to another page
// is followed by a wait for it.
package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/flow"
	"github.com/horizon-browser/sdk/internal/panelref"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/plan"
)

// ErrEmpty means that no call has been made that a plan could replay.
var ErrEmpty error = fault.Code("recording_empty")

var errNothingToReplay = fault.Errorf(ErrEmpty, "the agent has done nothing that a plan could replay")

// A Recorder collects calls. The zero value is ready, and safe for concurrent use.
type Recorder struct {
	mu        sync.Mutex
	steps     []plan.Step
	variables map[string]json.RawMessage
	panels    map[string]string // id to the $ref that stands for it
	notes     []string
	comments  map[string]string // by step id, for a flow
	places    map[string]*place // by panel id
}

// Add records a call. It is an [mcpserver.Options] OnCall.
func (r *Recorder) Add(call mcpserver.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.panels == nil {
		r.panels, r.variables, r.comments = map[string]string{}, map[string]json.RawMessage{}, map[string]string{}
		r.places = map[string]*place{}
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
	r.expectArrival(call)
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
	r.placeOf(call).noteStep(step, args)
	if byPosition.Match(step.Arguments) {
		r.comments[step.ID] = "This names its element by position, and would act on another if the page were reordered."
		r.note("step %s names its element by position, and would act on another if the page were reordered; give it a data-testid or a name of its own", step.ID)
	}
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
		return nil, errNothingToReplay
	}
	p := &plan.Plan{Version: 1, Variables: maps.Clone(r.variables), Steps: slices.Clone(r.steps)}
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("the recording does not fit in a plan: %w", err)
	}
	return p, nil
}

// Save replaces path with the plan so far, in a file for its owner alone: as a
// flow if path ends in .yaml or .yml. On an error, the file stays as it was.
func (r *Recorder) Save(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock() // so that an older plan never replaces a newer one
	p, err := r.plan()
	if err != nil {
		return err
	}
	write := (*plan.Plan).Encode
	if flow.HasExtension(path) {
		write = r.flow
	}
	text, err := write(p)
	if err != nil {
		return err
	}
	return privatefile.Write(path, text)
}
