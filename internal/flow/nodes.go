package flow

import (
	"cmp"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A cursor reads the nodes of one file, as one include reached it.
type cursor struct {
	*problems
	path string
	via  *place
}

func (c cursor) place(n *yaml.Node) place { return place{c.path, n.Line, n.Column, c.via} }

func (c cursor) fail(n *yaml.Node, format string, args ...any) { c.add(c.place(n), format, args...) }

// target returns what n stands for, if it is an alias.
func target(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }

// isEmpty reports a value that was left out, which is not the same as "".
func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == "" }

// An entry is a key and its value.
type entry struct{ key, value *yaml.Node }

type entries []entry

// get returns the value of a key, or nil.
func (es entries) get(key string) *yaml.Node {
	if i := slices.IndexFunc(es, func(e entry) bool { return e.key.Value == key }); i >= 0 {
		return es[i].value
	}
	return nil
}

// entries returns those of a mapping. It refuses a key that stands twice, since one value would be lost.
func (c cursor) entries(n *yaml.Node, what string) (es entries) {
	if n.Kind != yaml.MappingNode {
		c.fail(n, "%s must be keys with values, as in {key: value}", what)
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], target(pair[1])
		switch {
		case key.Kind != yaml.ScalarNode:
			c.fail(key, "a key must be a word; put quotes around text that starts with { or [")
		case seen[key.Value]:
			c.fail(key, "%.80q appears twice", key.Value)
		case n.Style == yaml.FlowStyle && isEmpty(value) && len(es) > 0:
			c.fail(key, "%.80q has no value; inside {…}, put quotes around text that has a comma", key.Value)
		default:
			es = append(es, entry{key, value})
		}
		seen[key.Value] = true
	}
	return es
}

// fields is entries for a mapping whose keys are known.
func (c cursor) fields(n *yaml.Node, what string, known ...string) entries {
	return slices.DeleteFunc(c.entries(n, what), func(e entry) bool {
		unknown := !slices.Contains(known, e.key.Value)
		if unknown {
			c.fail(e.key, "%s has no key %.80q%s", what, e.key.Value, hint(e.key.Value, known))
		}
		return unknown
	})
}

// tightComment is likelier the rest of a value, as in "Order #12", than a remark.
var tightComment = regexp.MustCompile(`^#[^\s#]`)

// text returns a scalar as it was typed. It refuses what YAML would silently cut short.
func (c cursor) text(n *yaml.Node, what string) (text string, ok bool) {
	switch {
	case n.Kind != yaml.ScalarNode:
		c.fail(n, `%s must be one value; put quotes around text that starts with { or [, or has ": "`, what)
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str":
		c.fail(n, "YAML reads %.80s as a tag; put quotes around text that starts with !", n.Tag)
	case isEmpty(n):
		c.fail(n, `%s has no value; put quotes around text that starts with #, and write "" for none`, what)
	case n.Style == 0 && tightComment.MatchString(n.LineComment):
		c.fail(n, "YAML reads the # after %s as a comment; put quotes around the whole text, or a space after the #", what)
	default:
		return n.Value, true
	}
	return "", false
}
