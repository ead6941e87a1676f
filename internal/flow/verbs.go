package flow

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/toolspec"
)

// A verb is a step's key, and the call that it stands for.
type verb struct {
	name, tool string
	// bare is the argument that a value without a key is given to, or "".
	bare string
	// preset are arguments that the step need not say.
	preset map[string]string
	// arguments are those that the step may say. It is nil for a tool of another server.
	arguments *shape
}

// standsAlone reports whether the step can do without arguments.
func (v *verb) standsAlone() bool { return v.tool == "browser_act" && len(v.arguments.Required) == 0 }

// verbs has a row for each action of browser_act, and these.
var verbs = sync.OnceValue(func() map[string]*verb {
	all := map[string]*verb{}
	add := func(name, tool, bare string, preset map[string]string) *verb {
		v := toolVerb(tool)
		v.name, v.bare, v.preset, all[name] = name, bare, preset, v
		return v
	}
	// The next step may be optional, and must not take a page that is still loading for one without its element.
	add("open", "browser_navigate", "url", map[string]string{"wait": "dom_content_loaded"})
	add("expect", "browser_wait", "text", nil)
	screenshot := add("screenshot", "browser_screenshot", "baseline", nil)
	screenshot.arguments = withBaseline(screenshot.arguments)
	for name, action := range known().Actions {
		v := add(name, "browser_act", action.bare(), map[string]string{"action": name})
		v.arguments = action.narrow(v.arguments)
	}
	return all
})

func toolVerb(tool string) *verb {
	return &verb{name: strings.TrimPrefix(tool, "browser_"), tool: tool, arguments: known().Tools[tool]}
}

// toolsJSON is what the server says of its tools, so that a flow compiles without
// one. `go test ./mcpserver -run FlowsKnow -update` writes it.
//
//go:embed tools.json
var toolsJSON []byte

type catalog struct {
	Actions map[string]action `json:"actions"`
	Tools   map[string]*shape `json:"tools"`
}

var known = sync.OnceValue(func() (c catalog) {
	_ = json.Unmarshal(toolsJSON, &c) // a test has written it
	return c
})

// An action names its arguments, with "element" for all that name one.
type action struct {
	Needs []string `json:"needs"`
	Takes []string `json:"takes"`
}

// bare is the element's name, unless the action needs something else instead, as press does a key.
func (a action) bare() string {
	switch {
	case len(a.Needs) == 1 && a.Needs[0] != "element":
		return a.Needs[0]
	case a.has("element"):
		return "name"
	}
	return ""
}

func (a action) has(name string) bool {
	return slices.Contains(a.Needs, name) || slices.Contains(a.Takes, name)
}

// narrow leaves out of browser_act's arguments those of the other actions.
func (a action) narrow(all *shape) *shape {
	own := *all
	own.Properties, own.Required = maps.Clone(all.Properties), a.Needs
	maps.DeleteFunc(own.Properties, func(name string, _ *shape) bool {
		if toolspec.NamesElement(name) {
			name = "element"
		}
		ofAnAction := slices.ContainsFunc(slices.Collect(maps.Values(known().Actions)), func(other action) bool { return other.has(name) })
		return name == "action" || ofAnAction && !a.has(name)
	})
	return &own
}

// A shape is the part of an argument's JSON Schema that a flow needs. Its methods work on nil, which is any shape.
type shape struct {
	Type                 string            `json:"type"`
	Description          string            `json:"description"`
	Enum                 []string          `json:"enum"`
	Items                *shape            `json:"items"`
	Properties           map[string]*shape `json:"properties"`
	Required             []string          `json:"required"`
	AdditionalProperties *bool             `json:"additionalProperties"`
}

func (s *shape) is(kind string) bool { return s != nil && s.Type == kind }

func (s *shape) isClosed() bool { return s != nil && s.AdditionalProperties != nil }

func (s *shape) property(name string) *shape {
	if s == nil {
		return nil
	}
	return s.Properties[name]
}

func (s *shape) item() *shape {
	if s == nil {
		return nil
	}
	return s.Items
}

// isElement reports an argument such as within, of which a tool's schema lists only a part.
func (s *shape) isElement() bool {
	return s.is("object") && len(s.Properties) > 0 &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(s.Properties)), func(name string) bool { return !toolspec.NamesElement(name) })
}

func (s *shape) whole() *shape {
	if s.isElement() {
		return element()
	}
	return s
}

var element = sync.OnceValue(func() *shape {
	properties := maps.Clone(known().Tools["browser_act"].Properties)
	maps.DeleteFunc(properties, func(name string, _ *shape) bool { return !toolspec.NamesElement(name) })
	return &shape{Type: "object", Properties: properties, AdditionalProperties: new(false)}
})
