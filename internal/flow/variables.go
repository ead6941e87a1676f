package flow

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const namePattern = `^[A-Za-z0-9_-]{1,64}$`

var (
	nameSyntax = regexp.MustCompile(namePattern)
	// use matches the escape "$${", a variable, or one that is not closed.
	use = regexp.MustCompile(`\$\$\{|\$\{[^{}]*\}?`)
)

// variables returns those of the mapping n, which may be nil, with each value as read gives it.
func (c cursor) variables(n *yaml.Node, read func(*yaml.Node, string) (string, bool)) map[string]string {
	vars := map[string]string{}
	if n == nil || isEmpty(n) {
		return vars
	}
	if len(n.Content) > 2*maxVariables {
		c.fail(n, "vars may have at most %d values", maxVariables)
		return vars
	}
	for _, e := range c.entries(n, "vars") {
		name := e.key.Value
		if !nameSyntax.MatchString(name) {
			c.fail(e.key, "variable %.80q: a name is 1-64 letters, digits, _ or -", name)
		} else if vars[name], _ = read(e.value, name); len(vars[name]) > maxVariableBytes {
			c.fail(e.value, "variable %q is over the limit of 4 KiB", name)
			vars[name] = ""
		}
	}
	return vars
}

// expand returns a scalar with its variables' values, which are not searched for more.
func (s scope) expand(n *yaml.Node, what string) (string, bool) {
	text, ok := s.text(n, what)
	size := len(text)
	text = use.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name, closed := strings.CutSuffix(match[2:], "}")
		value, declared := s.vars[name]
		s.mentions[name]++
		switch size += len(value) - len(match); {
		case !ok || s.stopped:
		case !closed || !nameSyntax.MatchString(name):
			s.fail(n, "%.80q is not a variable such as ${name}; write $${ for the characters ${", match)
		case !declared:
			s.fail(n, "variable %q is not in vars%s", name, hint(name, slices.Sorted(maps.Keys(s.vars))))
		case size > maxBytes:
			s.stop(s.place(n), tooLarge)
		default:
			return value
		}
		ok = false
		return ""
	})
	return text, ok
}

// Escape returns what a step must say to mean text, whatever variables that seems to name.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }
