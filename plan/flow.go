package plan

import (
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/flow"
)

// FlowSchema returns the JSON Schema of a flow, for editors.
func FlowSchema() []byte { return flow.Schema() }

// A compiledFlow is what a plan was made of, so that [Plan.Set] can make it again.
type compiledFlow struct {
	*flow.Flow
	overrides map[string]string
}

func readFlow(path string, text []byte) (*Plan, error) {
	f, err := flow.Read(path, text)
	if err != nil {
		return nil, fault.Errorf(ErrInvalid, "%w", err)
	}
	return compiledFlow{f, map[string]string{}}.plan()
}

func (f compiledFlow) plan() (*Plan, error) {
	compiled, err := f.Compile(f.overrides)
	if err != nil {
		return nil, fault.Errorf(ErrInvalid, "%w", err)
	}
	return parse(&source{text: compiled.JSON, flow: &f, explain: compiled.Explain})
}

// flow returns nil for a plan that is not a flow.
func (p *Plan) flow() *compiledFlow {
	if p.source == nil {
		return nil
	}
	return p.source.flow
}

// declared returns the names that [Plan.Set] takes.
func (p *Plan) declared() []string {
	if f := p.flow(); f != nil {
		return f.Variables()
	}
	return slices.Sorted(maps.Keys(p.Variables))
}

func (p *Plan) setInFlow(name, value string) error {
	if len(value) > maxVariableBytes {
		return fault.Errorf(ErrInvalid, "variable %q is over the limit of 4 KiB", name)
	} else if !utf8.ValidString(value) {
		return fault.Errorf(ErrInvalid, "variable %q is not UTF-8 text", name)
	}
	f := compiledFlow{p.flow().Flow, maps.Clone(p.flow().overrides)}
	f.overrides[name] = value
	again, err := f.plan()
	if err == nil {
		p.Steps, p.source = again.Steps, again.source
	}
	return err
}

// label names a step in a message, with its place if it comes from a flow.
func (s Step) label(index int) string {
	if s.Source != "" {
		return s.Source + ": " + stepLabel(index, s.ID)
	}
	return stepLabel(index, s.ID)
}

// errNotLoaded fails a flow's open. In a JSON plan that passes, as it does in Horizon.
var errNotLoaded = fault.Errorf(fault.Code("navigation_failed"), "the page did not load in time; raise timeout_millis")

func (s Step) leftPageUnloaded(args arguments, result *node) bool {
	completed := result.member("completed")
	return s.Source != "" && s.Tool == "browser_navigate" && string(args["wait"]) != `"dispatched"` &&
		completed != nil && string(completed.raw) == "false" && result.member("dialog") == nil
}
