package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

const tooLarge = "with its includes, aliases and variables the flow is over the limit of 1 MiB"

// A Plan is the JSON of a plan, and where each part of it was written.
type Plan struct {
	JSON  []byte
	marks []mark
}

// A mark says that the JSON from offset on stands for what is at a place.
type mark struct {
	offset int
	place  place
}

// Explain adds to a message about the JSON at offset where that was written.
func (p *Plan) Explain(offset int, message string) string {
	next := sort.Search(len(p.marks), func(i int) bool { return p.marks[i].offset > offset })
	return p.marks[next-1].place.explain(message)
}

type compiler struct {
	found     problems
	overrides map[string]string
	out       bytes.Buffer
	marks     []mark
	ids       map[string]bool
	// mentions counts, by name, the declarations and uses of variables so far.
	mentions map[string]int
	// rootPath is that of the flow itself, whatever it includes.
	rootPath string
}

// A scope compiles one file's steps with the variables that they see.
type scope struct {
	cursor
	*compiler
	file *file
	vars map[string]string
}

// Compile returns the flow as a plan. The overrides take the place of the values in any file's vars.
func (f *Flow) Compile(overrides map[string]string) (*Plan, error) {
	c := &compiler{overrides: overrides, ids: map[string]bool{}, mentions: map[string]int{}, rootPath: f.absolute}
	c.marks = []mark{{0, place{f.root.path, 1, 1, nil}}}
	base := filepath.Base(f.root.path)
	c.write(`{"version":1,"name":`, quote(cmp.Or(f.root.name, strings.TrimSuffix(base, filepath.Ext(base)))), `,"steps":[`)
	c.compile(f.root, nil, nil)
	c.write("]}")
	if err := c.found.err(); err != nil {
		return nil, err
	}
	return &Plan{c.out.Bytes(), c.marks}, nil
}

// compile adds f's steps. What the includer has given counts before f's own variables.
func (c *compiler) compile(f *file, via *place, given map[string]string) {
	s := scope{cursor{&c.found, f.path, via}, c, f, maps.Clone(f.vars)}
	for name := range f.vars {
		c.mentions[name]++
	}
	for name, value := range c.overrides {
		if _, declared := s.vars[name]; declared {
			s.vars[name] = value
		}
	}
	maps.Copy(s.vars, given)
	for _, step := range f.steps {
		if !s.stopped {
			s.step(target(step))
		}
	}
}

func (s scope) step(n *yaml.Node) {
	keys := append(slices.Sorted(maps.Keys(verbs())), "include", "tool")
	var all entries
	if n.Kind != yaml.ScalarNode {
		all = s.entries(n, "a step")
	} else if v := verbs()[n.Value]; v != nil && v.standsAlone() {
		all = entries{{n, &yaml.Node{Kind: yaml.ScalarNode}}}
	} else {
		s.fail(n, `a step is a key, a colon, a space and a value, as in "click: Pay"`)
	}
	if len(all) == 0 {
		if n.Kind == yaml.MappingNode && len(n.Content) == 0 {
			s.fail(n, "the step is empty")
		}
		return
	}
	at := slices.IndexFunc(all, func(e entry) bool { return slices.Contains(keys, e.key.Value) })
	if at < 0 {
		s.fail(all[0].key, "unknown step %.80q%s", all[0].key.Value, hint(all[0].key.Value, keys))
		return
	}
	head := all[at]
	kind := head.key.Value
	for _, e := range all {
		if key := e.key.Value; e != head && (key != "id" || kind == "include") && (key != "arguments" || kind != "tool") {
			s.fail(e.key, `%.80q cannot stand beside %s; %s`, key, kind, whereItBelongs(key, kind, keys))
		}
	}
	switch kind {
	case "include":
		s.include(head.value)
	case "tool":
		s.tool(head, all)
	default:
		s.call(verbs()[kind], head.key, head.value, all.get("id"))
	}
}

func whereItBelongs(key, kind string, steps []string) string {
	switch {
	case slices.Contains(steps, key):
		return `start a new step with "- "`
	case kind == "tool":
		return `a tool's arguments go under "arguments:"`
	}
	return "arguments go inside it, in {…} or indented further"
}

func (s scope) include(n *yaml.Node) {
	path, given := n, maps.Clone(s.vars)
	var named entries
	if n.Kind == yaml.MappingNode {
		keys := s.fields(n, "include", "file", "vars")
		if path = keys.get("file"); path == nil {
			s.fail(n, `include needs "file"`)
			return
		}
		maps.Copy(given, s.variables(keys.get("vars"), s.expand))
		if vars := keys.get("vars"); vars != nil {
			named = quiet().entries(vars, "")
		}
	}
	included, before := s.file.includes[path], maps.Clone(s.mentions)
	s.compile(included, new(s.place(path)), given)
	if len(s.lines) > 0 { // A step with a fault may hold a use.
		return
	}
	for _, e := range named { // With a misspelt name, the file's own value would quietly be used.
		if name := e.key.Value; s.mentions[name] == before[name] {
			s.fail(e.key, "%s has no variable %q%s", included.path, name, hint(name, slices.Sorted(maps.Keys(included.vars))))
		}
	}
}

func (s scope) tool(head entry, step entries) {
	if head.value.Kind != yaml.ScalarNode {
		s.fail(head.value, `tool takes a name such as browser_dialog, with "arguments:" on the next line`)
	} else if name, ok := s.text(head.value, "tool"); ok {
		arguments := cmp.Or(step.get("arguments"), &yaml.Node{Kind: yaml.ScalarNode})
		s.call(toolVerb(name), head.key, arguments, step.get("id"))
	}
}

// call compiles a step that calls a tool.
func (s scope) call(v *verb, key, value, id *yaml.Node) {
	var arguments entries
	if value.Kind == yaml.ScalarNode && v.bare != "" && (!isEmpty(value) || !v.standsAlone()) {
		arguments = entries{{&yaml.Node{Value: v.bare, Line: value.Line, Column: value.Column}, value}}
	} else if !isEmpty(value) {
		arguments = s.entries(value, "the arguments of "+v.name)
	}
	stepID := s.freeID(v.name)
	if id != nil {
		if stepID, _ = s.text(id, "id"); s.ids[stepID] {
			s.fail(id, "an earlier step has the id %.80q", stepID)
		}
	}
	s.begin(key, stepID, v.tool)
	if optional := arguments.get("optional"); optional != nil {
		s.write(",")
		s.mark(optional)
		s.write(`"optional":`)
		s.value(optional, "optional", &shape{Type: "boolean"}, 0)
		arguments = slices.DeleteFunc(arguments, func(e entry) bool { return e.key.Value == "optional" })
	}
	if v.arguments.property("baseline") != nil {
		arguments = s.baseline(key, arguments)
	}
	s.write(",")
	s.mark(key)
	s.write(`"arguments":{`)
	for _, name := range slices.Sorted(maps.Keys(v.preset)) {
		if arguments.get(name) == nil {
			s.separate()
			s.write(quote(name), ":", quote(v.preset[name]))
		}
	}
	s.members(arguments, v.name, v.arguments, 0)
	s.write("}}")
}

// begin writes a step up to its arguments.
func (s scope) begin(key *yaml.Node, id, tool string) {
	if len(s.ids) == maxSteps {
		s.stop(s.place(key), "with its includes the flow has more than %d steps", maxSteps)
	}
	s.ids[id] = true
	s.separate()
	s.mark(key)
	s.write(`{"id":`, quote(id), `,"tool":`, quote(tool), `,"source":`, quote(s.place(key).String()))
}

func (c *compiler) freeID(name string) string {
	if !nameSyntax.MatchString(name + "_999") {
		name = "step"
	}
	id := name
	for n := 2; c.ids[id]; n++ {
		id = fmt.Sprint(name, "_", n)
	}
	return id
}

func (s scope) mark(n *yaml.Node) { s.marks = append(s.marks, mark{s.out.Len(), s.place(n)}) }

func (c *compiler) write(parts ...string) {
	for _, part := range parts {
		c.out.WriteString(part)
	}
	if c.out.Len() > maxBytes {
		c.found.stop(c.marks[len(c.marks)-1].place, tooLarge)
	}
}

// separate writes a comma, unless a list or an object has just begun.
func (c *compiler) separate() {
	if last := c.out.Bytes()[c.out.Len()-1]; last != '[' && last != '{' {
		c.write(",")
	}
}

func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
