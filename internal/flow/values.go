package flow

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var numberSyntax = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// members writes those of an object of that shape, which may be nil for any.
func (s scope) members(es entries, what string, of *shape, depth int) {
	for _, e := range es {
		name := e.key.Value
		if s.stopped {
			return
		}
		if of.isClosed() && of.Properties[name] == nil {
			s.fail(e.key, "%s takes no %.80q%s", what, name, hint(name, slices.Sorted(maps.Keys(of.Properties))))
			continue
		}
		s.separate()
		s.mark(e.key)
		s.write(quote(name), ":")
		s.value(e.value, name, of.property(name), depth+1)
	}
}

// value writes n as the JSON that an argument of that shape takes.
func (s scope) value(n *yaml.Node, what string, want *shape, depth int) {
	switch {
	case s.stopped:
	case depth > maxValueDepth:
		s.stop(s.place(n), "the value is nested more than %d deep, or an alias holds itself", maxValueDepth)
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Value == "$ref":
		ref, _ := s.expand(target(n.Content[1]), "$ref")
		s.write(`{"$ref":`, quote(ref), "}")
	case want.is("array") || want == nil && n.Kind == yaml.SequenceNode:
		s.list(n, what, want, depth)
	case want.isElement() && n.Kind == yaml.ScalarNode:
		name, _ := s.expand(n, what)
		s.write(`{"name":`, quote(name), "}")
	case want.is("object") || want == nil && n.Kind == yaml.MappingNode:
		s.write("{")
		s.members(s.entries(n, what), what, want.whole(), depth)
		s.write("}")
	default:
		s.scalar(n, what, want)
	}
}

// list takes one value for a list of one.
func (s scope) list(n *yaml.Node, what string, want *shape, depth int) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	s.write("[")
	for _, item := range items {
		if s.stopped {
			return
		}
		s.separate()
		s.mark(item)
		s.value(target(item), what, want.item(), depth+1)
	}
	s.write("]")
}

func (s scope) scalar(n *yaml.Node, what string, want *shape) {
	text, ok := s.expand(n, what)
	switch {
	case !ok:
	case want.is("boolean"):
		if text = strings.ToLower(text); text != "true" && text != "false" {
			s.fail(n, "%s must be true or false", what)
		}
		s.write(text)
	case want.is("integer"), want.is("number"):
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || !numberSyntax.MatchString(text) {
			s.fail(n, "%s must be a number, such as 1500 or 0.5", what)
		}
		s.write(strconv.FormatFloat(number, 'f', -1, 64))
	case want != nil && want.Enum != nil && !slices.Contains(want.Enum, text):
		s.fail(n, "%s cannot be %.80q%s", what, text, hint(text, want.Enum))
	case want == nil && n.Style == 0 && text == n.Value && json.Valid([]byte(text)):
		s.write(text) // Nothing says what another server's tool takes, so a bare 2 or true is that.
	default:
		s.write(quote(text))
	}
}
