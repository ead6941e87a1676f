package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func isName(text string) bool { return len(text) <= 64 && nameSyntax.MatchString(text) }

const nameRule = "1-64 letters, digits, _ or -"

type parser struct {
	problems
	plan    *Plan
	earlier []string // ids of the steps read so far
}

func parse(src *source) (*Plan, error) {
	p := &parser{problems: problems{source: src}, plan: &Plan{Version: formatVersion, source: src}}
	src.steps = map[string]*node{}
	if root, err := parseNode(src.text); err != nil {
		p.syntaxError(err)
	} else {
		p.root(root)
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	return p.plan, nil
}

func (p *parser) syntaxError(err error) {
	text := p.source.text
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok || len(bytes.TrimSpace(text)) == 0 {
		p.add(&node{}, `the plan is empty; it needs {"version": 1, "steps": [...]}`)
		return
	}
	offset := max(int(syntax.Offset)-1, 0)
	before, rest := bytes.TrimSpace(text[:offset]), string(text[offset:])
	reason := err.Error()
	switch {
	case strings.Contains(reason, "unexpected end"):
		reason = "the text ends early; a closing bracket or quote is missing"
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), rest[0] == '#':
		reason = "JSON has no comments; remove this one"
	case bytes.HasSuffix(before, []byte(",")) && (rest[0] == '}' || rest[0] == ']'):
		reason = "remove the comma before this bracket"
	case strings.HasPrefix(rest, "```"):
		reason = "remove the Markdown code fence around the plan"
	case rest[0] == '\'', strings.HasPrefix(rest, "“"), strings.HasPrefix(rest, "”"):
		reason = `use straight double quotes (")`
	case strings.HasPrefix(rest, "\u00a0"):
		reason = "replace this no-break space with a plain one"
	}
	p.add(&node{offset: offset}, "not valid JSON: %s", reason)
}

// object reports whether n is one, and refuses keys other than those given.
func (p *parser) object(n *node, label string, keys ...string) bool {
	if !n.isObject() {
		p.add(n, "%s must be an object with the keys %s", label, strings.Join(keys, ", "))
		return false
	}
	for _, child := range n.children {
		if !slices.Contains(keys, child.key) {
			p.add(child, "%s: unknown key %.80q%s", label, child.key, hint(child.key, keys))
		}
	}
	return true
}

// repeats refuses a key that stands twice in n, since one value would be lost.
func (p *parser) repeats(n *node, label string) {
	for _, child := range n.items() {
		if n.isObject() && n.members[child.key] != child {
			p.add(child, "%s: key %.80q appears twice", label, child.key)
		}
	}
}

func (p *parser) root(root *node) {
	if !p.object(root, "the plan", "version", "name", "variables", "steps", "project", "$schema") {
		return
	}
	p.repeats(root, "the plan")
	if version := root.member("version"); version == nil {
		p.add(root, `the plan needs "version": 1`)
	} else if number, _ := strconv.ParseFloat(string(version.raw), 64); number != formatVersion {
		p.add(version, `version %.20s is not supported; it must be the number 1`, version.raw)
	}
	p.plan.Name = p.text(root.member("name"), "name")
	p.variables(root.member("variables"))
	switch steps := root.member("steps"); {
	case steps == nil:
		p.add(root, `the plan needs "steps"`)
	case !steps.isArray() || len(steps.children) == 0 || len(steps.children) > maxSteps:
		p.add(steps, "steps must be a list of 1 to %d steps", maxSteps)
	default:
		for i, step := range steps.children {
			p.step(i, step)
		}
	}
	if project := root.member("project"); !project.isNull() {
		p.project(project)
	}
}

// text returns a string that may be left out.
func (p *parser) text(n *node, label string) string {
	if !n.isNull() && !n.isString() {
		p.add(n, "%s must be a string", label)
	}
	return n.text()
}

func (p *parser) variables(n *node) {
	if n.isNull() {
		return
	}
	if !n.isObject() || len(n.children) > maxVariables {
		p.add(n, "variables must be an object of at most %d values", maxVariables)
		return
	}
	n.walk(func(n *node) { p.repeats(n, "variables") })
	p.plan.Variables = map[string]json.RawMessage{}
	for _, variable := range n.children {
		if !isName(variable.key) {
			p.add(variable, "variable %.80q: a name is %s", variable.key, nameRule)
		} else if problem := variableProblem(variable); problem != "" {
			p.add(variable, "variable %q %s", variable.key, problem)
		}
		p.plan.Variables[variable.key] = variable.compact()
	}
}

func variableProblem(value *node) (problem string) {
	if len(value.compact()) > maxVariableBytes {
		return "is over the limit of 4 KiB"
	}
	value.walk(func(n *node) {
		if n.isSubstitution() {
			problem = "must be a literal, with no $ref or $var inside"
		}
	})
	return problem
}

func (p *parser) step(index int, n *node) {
	step := Step{ID: n.member("id").text(), Tool: n.member("tool").text()}
	label := stepLabel(index, step.ID)
	if !p.object(n, label, "id", "tool", "arguments", "optional", "source", "baseline") {
		return
	}
	n.walk(func(n *node) { p.repeats(n, label) })
	if !isName(step.ID) {
		p.add(n, `%s: "id" must be a string of %s`, label, nameRule)
	} else if first := slices.Index(p.earlier, step.ID); first >= 0 {
		p.add(n.member("id"), "%s: step %d has the same id", label, first+1)
	}
	if step.Tool == "" {
		p.add(n, `%s: "tool" must name a tool, such as "browser_navigate"`, label)
	}
	if arguments := n.member("arguments"); arguments.isObject() {
		arguments.walk(func(n *node) { p.substitution(n, label) })
		step.Arguments = arguments.compact()
	} else if !arguments.isNull() {
		p.add(arguments, "%s: arguments must be an object", label)
	}
	step.Optional, step.Source = p.optional(n.member("optional"), n.member("arguments"), label), p.text(n.member("source"), label+": source")
	step.Baseline = p.baseline(n.member("baseline"), step.Tool, label)
	p.earlier = append(p.earlier, step.ID)
	p.source.steps[step.ID] = n
	p.plan.Steps = append(p.plan.Steps, step)
}

func (p *parser) substitution(n *node, label string) {
	if !n.isSubstitution() || p.more {
		return
	}
	value := n.children[0]
	switch {
	case len(n.children) > 1:
		p.add(n, "%s: $ref and $var must be the only key of their object", label)
	case !value.isString():
		p.add(value, "%s: %s must be a string", label, value.key)
	case value.key == "$var":
		if _, ok := p.plan.Variables[value.text()]; !ok {
			known := slices.Sorted(maps.Keys(p.plan.Variables))
			p.add(value, "%s: variable %.80q is not in \"variables\"%s", label, value.text(), hint(value.text(), known))
		}
	default:
		id, pointer, found := strings.Cut(value.text(), "#")
		if !found || !pointerSyntax.MatchString(pointer) {
			p.add(value, `%s: $ref %.80q must have the form "step-id#/json/pointer"`, label, value.text())
		} else if !slices.Contains(p.earlier, id) {
			p.add(value, "%s: $ref names %.80q, which is not an earlier step%s", label, id, hint(id, p.earlier))
		}
	}
}

func (p *parser) project(n *node) {
	if !p.object(n, "project", "format", "from", "columns") {
		return
	}
	n.walk(func(n *node) { p.repeats(n, "project") })
	from, columns := n.member("from"), n.member("columns")
	project := &Projection{Format: n.member("format").text(), From: Reference{from.member("$ref").text()}}
	p.plan.Project = project
	if project.Format != "json" && project.Format != "csv" {
		p.add(n, `project: "format" must be "json" or "csv"`)
	}
	if from.member("$ref") == nil {
		p.add(n, `project: "from" must be {"$ref": "step-id#/json/pointer"}`)
	} else {
		p.substitution(from, "project")
	}
	if columns.isNull() {
		return
	}
	if !columns.isArray() || len(columns.children) > maxColumns {
		p.add(columns, "project: columns must be a list of at most %d names", maxColumns)
		return
	}
	if project.Format == "json" && len(columns.children) > 0 {
		p.add(columns, `project: columns need "format": "csv"`)
	}
	for _, column := range columns.children {
		if column.text() == "" || slices.Contains(project.Columns, column.text()) {
			p.add(column, "project: each column must be a name, and stand only once")
		}
		project.Columns = append(project.Columns, column.text())
	}
}
