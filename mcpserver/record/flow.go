package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/flow"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/plan"
)

// A flowWriter turns a recorded plan into the steps of a flow.
type flowWriter struct {
	plan *plan.Plan
	vars map[string]string
	// bases maps each origin that is opened to its variable.
	bases map[string]string
	// room is how many of those fit beside the other variables.
	room int
}

// flow returns the text of p as a flow. It needs r.mu.
func (r *Recorder) flow(p *plan.Plan) ([]byte, error) {
	w := flowWriter{p, map[string]string{}, map[string]string{}, maxVariables - len(p.Variables)}
	for _, step := range p.Steps {
		var address string
		_ = json.Unmarshal(p.Variables[decode(decode(step.Arguments)["url"]).text("$var")], &address) // "" stands for none
		if origin.MatchString(address) {                                                              // Its variable gives way to a base.
			w.room++
		}
	}
	oneBrowser := len(r.panels) <= 1 && !slices.ContainsFunc(p.Steps[1:], func(s plan.Step) bool { return s.Tool == "browser_create" })
	var steps []flow.Step
	for i, recorded := range p.Steps {
		step := flow.Step{Tool: recorded.Tool, Arguments: map[string]any{}, Comment: r.comments[recorded.ID]}
		decoder := json.NewDecoder(bytes.NewReader(recorded.Arguments))
		decoder.UseNumber()
		_ = decoder.Decode(&step.Arguments) // they are valid, or absent
		if !oneBrowser && (step.Tool == "browser_list" || step.Tool == "browser_create") {
			step.ID = recorded.ID
		}
		if !oneBrowser || leaveBrowserToRun(&step, i == len(p.Steps)-1) {
			w.rewrite("", step.Arguments)
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return nil, errNothingToReplay
	}
	text, err := flow.Write(w.vars, steps)
	if err == nil {
		_, err = plan.Read(bytes.NewReader(text))
	}
	if err != nil {
		return nil, fmt.Errorf("the recording does not fit in a flow: %w", err)
	}
	return text, nil
}

// leaveBrowserToRun takes the choice of a browser and its end out of a step, so that the
// flow runs on any target and shares a warm one. It reports whether anything is left.
func leaveBrowserToRun(step *flow.Step, last bool) bool {
	delete(step.Arguments, "panel_id")
	if step.Tool != "browser_create" {
		return step.Tool != "browser_list" && (step.Tool != "browser_close" || !last)
	}
	if step.Arguments["orientation"] == nil { // which needs its target
		delete(step.Arguments, "target")
	}
	maps.DeleteFunc(step.Arguments, func(name string, value any) bool {
		return value == "" || slices.Contains([]string{"visible", "allow_additional", "timeout_millis"}, name)
	})
	if len(step.Arguments) == 1 && step.Arguments["url"] != nil {
		step.Tool = "browser_navigate"
	}
	return len(step.Arguments) > 0
}

// rewrite turns each {"$var": name} in a decoded value into a flow's use of it, and escapes all other text.
func (w flowWriter) rewrite(key string, value any) any {
	switch value := value.(type) {
	case string:
		if key == "url" { // as one is when the plan has no variable left for it
			return w.address(value)
		}
		return flow.Escape(value)
	case []any:
		for i, item := range value {
			value[i] = w.rewrite(key, item)
		}
	case map[string]any:
		if name, ok := value["$var"].(string); ok {
			return w.use(key, name)
		}
		for key, member := range value {
			value[key] = w.rewrite(key, member)
		}
	}
	return value
}

var origin = regexp.MustCompile(`^https?://[^/?#]+`)

func (w flowWriter) use(key, name string) any {
	var value any
	_ = json.Unmarshal(w.plan.Variables[name], &value) // it is valid
	text, isText := value.(string)
	if !isText { // as a flow's variables all are
		return w.rewrite(key, value)
	}
	if key == "url" && origin.MatchString(text) {
		return w.address(text)
	}
	w.vars[name] = text
	return "${" + name + "}"
}

// address puts a variable for the origin, so that one --var moves the whole flow to another host.
func (w flowWriter) address(text string) string {
	site := origin.FindString(text)
	if site == "" || strings.Contains(text, redact.Mask) || w.bases[site] == "" && len(w.bases) == w.room {
		return flow.Escape(text)
	}
	if w.bases[site] == "" {
		w.bases[site] = unused("base", func(name string) bool { return w.plan.Variables[name] != nil || w.vars[name] != "" })
		w.vars[w.bases[site]] = site
	}
	return "${" + w.bases[site] + "}" + flow.Escape(strings.TrimPrefix(text, site))
}
