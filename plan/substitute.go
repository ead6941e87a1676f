package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

func (n *node) isSubstitution() bool { return n.member("$ref") != nil || n.member("$var") != nil }

// references returns the $ref strings in n.
func (n *node) references() (refs []string) {
	n.walk(func(n *node) {
		if ref := n.member("$ref"); ref != nil {
			refs = append(refs, ref.text())
		}
	})
	return refs
}

// scope holds what substitutions stand for. A substituted value is never
// searched for more of them, so a page cannot smuggle one in.
type scope struct {
	variables map[string]json.RawMessage
	results   map[string]*node // by step id
}

func (s *scope) lookup(ref string) (*node, error) {
	id, pointer, _ := strings.Cut(ref, "#")
	result := s.results[id]
	if result == nil {
		return nil, fmt.Errorf("$ref %q needs the result of step %q, which has none", ref, id)
	}
	value := result.at(pointer)
	if value == nil {
		return nil, fmt.Errorf("$ref %q selects nothing in the result of step %q", ref, id)
	}
	return value, nil
}

var errArgumentsTooLarge = errors.New("the resolved arguments are over the limit of 1 MiB")

// leastSize returns the length of n once it is resolved, if each $ref selects next to nothing.
func (s *scope) leastSize(n *node) int {
	size := len(n.compact())
	n.walk(func(n *node) {
		if n.isSubstitution() {
			size += max(len(s.variables[n.member("$var").text()]), 1) - len(n.compact())
		}
	})
	return size
}

// resolve returns n with its substitutions made.
func (s *scope) resolve(n *node) (json.RawMessage, error) {
	var out bytes.Buffer
	if err := s.write(&out, n); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func (s *scope) write(out *bytes.Buffer, n *node) error {
	switch {
	case n.member("$var") != nil:
		out.Write(s.variables[n.member("$var").text()])
	case n.member("$ref") != nil:
		value, err := s.lookup(n.member("$ref").text())
		if err != nil {
			return err
		}
		out.Write(value.raw)
	case len(n.children) == 0:
		out.Write(n.raw)
	default:
		out.WriteByte(n.raw[0])
		for i, child := range n.children {
			if i > 0 {
				out.WriteByte(',')
			}
			if n.isObject() {
				out.Write(quote(child.key))
				out.WriteByte(':')
			}
			if err := s.write(out, child); err != nil {
				return err
			}
		}
		out.WriteByte(n.raw[len(n.raw)-1])
	}
	if out.Len() > maxBytes {
		return errArgumentsTooLarge
	}
	return nil
}

// arguments are those of one call, with the substitutions made.
type arguments map[string]json.RawMessage

func (s *scope) arguments(step Step) (arguments, error) {
	resolved, err := s.resolve(step.arguments())
	if err != nil {
		return nil, err
	}
	var args arguments
	if json.Unmarshal(resolved, &args) != nil || args == nil {
		return nil, errors.New("the resolved arguments are not an object")
	}
	return args, nil
}

func (a arguments) panelID() string {
	var id string
	_ = json.Unmarshal(a["panel_id"], &id) // "" stands for none
	return id
}
