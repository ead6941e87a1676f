package plan

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// Check finds what is wrong with a plan without running a step, opening a
// browser or creating a job: beyond [Plan.Validate], unknown tools, and
// arguments that are unknown, missing or of the wrong type or value.
func (r *Runner) Check(ctx context.Context, p *Plan, target string) error {
	if err := p.Validate(); err != nil {
		return err
	}
	ctx, cancel, err := r.withDeadline(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	c, err := r.open(ctx, p, 0, target)
	if err != nil {
		return stopReason(ctx, err)
	}
	c.close(ctx)
	return nil
}

// open connects, and checks the plan's steps from index first on.
func (r *Runner) open(ctx context.Context, p *Plan, first int, target string) (*client, error) {
	c, err := r.dial(ctx, target)
	if err != nil {
		return nil, err
	}
	if err := c.check(ctx, p, first, target); err != nil {
		c.close(ctx)
		return nil, err
	}
	return c, nil
}

func (c *client) check(ctx context.Context, p *Plan, first int, target string) error {
	k := &checker{client: c, scope: scope{variables: p.Variables}, problems: problems{source: p.source}}
	if k.source == nil {
		k.source = &source{}
	}
	for i := first; i < len(p.Steps); i++ {
		if err := k.step(ctx, i, p.Steps[i]); err != nil {
			return err
		}
	}
	k.target(p, target)
	return k.err()
}

type checker struct {
	problems
	client *client
	scope  scope
	label  string // of the step at hand
	placed *node  // that step in the source, if there is one
}

func (k *checker) step(ctx context.Context, index int, step Step) error {
	k.label, k.placed = stepLabel(index, step.ID), k.source.steps[step.ID]
	schema := k.client.tools[step.Tool]
	if schema == nil {
		known := slices.Sorted(maps.Keys(k.client.tools))
		suggestion := hint(step.Tool, known)
		if slices.Contains(known, "browser_"+step.Tool) {
			suggestion = hint("browser_"+step.Tool, known)
		}
		k.add(k.place("/tool"), "%s: unknown tool %.80q%s", k.label, step.Tool, suggestion)
		return nil
	}
	if k.scope.leastSize(step.arguments()) > maxBytes {
		k.add(k.place("/arguments"), "%s: with their variables the arguments are over the limit of 1 MiB", k.label)
		return nil
	}
	before := len(k.lines)
	k.value(step.arguments(), schema, "/arguments")
	if len(k.lines) > before || k.more || !k.client.checksCalls() {
		return nil
	}
	return k.askServer(ctx, step)
}

// target refuses a plan that would be reported as run on a target that it never opens.
func (k *checker) target(p *Plan, target string) {
	elsewhere := -1
	for i, step := range p.Steps {
		if (step.Tool == "browser_list" || k.client.leavesOutPanel(step)) && elsewhere < 0 {
			return
		}
		if step.Tool != "browser_create" {
			continue
		}
		chosen := step.arguments().member("target")
		if name := chosen.member("$var"); name != nil {
			chosen, _ = parseNode(p.Variables[name.text()]) // validated
		}
		if chosen.text() == target || chosen.isNull() && step.arguments().member("backend").isNull() {
			return
		}
		elsewhere = i
	}
	if target != "" && elsewhere >= 0 {
		id := p.Steps[elsewhere].ID
		k.add(k.source.steps[id], "%s chooses its own browser, so the plan would not run on %q; remove its target and backend", stepLabel(elsewhere, id), target)
	}
}

// place returns the nearest node of the source to a pointer into the step.
func (k *checker) place(pointer string) *node {
	if n := k.placed.at(pointer); n != nil {
		return n
	}
	return k.placed
}

var validatorPrefix = regexp.MustCompile(`^(validating [^ ]+: )+`)

// value checks as much of n as is known before the run.
func (k *checker) value(n *node, schema *jsonschema.Schema, pointer string) {
	if name := n.member("$var"); name != nil {
		n, _ = parseNode(k.scope.variables[name.text()]) // validated
	}
	switch {
	case n.isNull() || n.isSubstitution():
	case n.text() == redact.Mask || n.key == "url" && strings.Contains(n.text(), redact.Mask):
		k.add(k.place(pointer), "%s: %s was redacted when the plan was recorded; put the value back, with --var if it is a variable", k.label, pointer[1:])
	case schema == nil:
	case n.isObject() && (schema.Properties != nil || schema.Type == "object"):
		k.object(n, schema, pointer)
	case n.isArray() && schema.Items != nil:
		for i, item := range n.children {
			k.value(item, schema.Items, pointer+"/"+strconv.Itoa(i))
		}
	case len(n.references()) == 0:
		literal, err := k.scope.resolve(n)
		var instance any
		if err == nil {
			err = json.Unmarshal(literal, &instance)
		}
		// A schema that cannot stand alone is left to the server.
		if resolved, resolveErr := schema.Resolve(nil); err == nil && resolveErr == nil {
			err = resolved.Validate(instance)
		}
		if err != nil {
			k.add(k.place(pointer), "%s: %s: %.300s", k.label, pointer[1:], validatorPrefix.ReplaceAllString(err.Error(), ""))
		}
	}
}

func (k *checker) object(n *node, schema *jsonschema.Schema, pointer string) {
	closed := schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil
	for _, child := range n.children {
		if property := schema.Properties[child.key]; property != nil || !closed {
			k.value(child, property, pointer+"/"+child.key)
			continue
		}
		known := slices.Sorted(maps.Keys(schema.Properties))
		k.add(k.place(pointer+"/"+child.key), "%s: unknown argument %.80q%s", k.label, child.key, hint(child.key, known))
	}
	for _, name := range schema.Required {
		if n.member(name) == nil {
			k.add(k.place(pointer), "%s: %s needs %q", k.label, pointer[1:], name)
		}
	}
}

// askServer applies the rules between arguments, which no schema states.
func (k *checker) askServer(ctx context.Context, step Step) error {
	n := step.arguments()
	if n.isSubstitution() {
		return nil
	}
	args := arguments{}
	for _, argument := range n.children {
		value, err := k.scope.resolve(argument)
		if err != nil && toolspec.KindOf(argument.key) != toolspec.Handle {
			return nil // known only when the plan runs
		}
		if err != nil {
			value = k.client.sampleHandle(step.Tool, argument.key)
		}
		args[argument.key] = value
	}
	meta := mcp.Meta{toolspec.CheckCapability: true, toolspec.CheckSecretsKey: k.client.shared}
	_, err := k.client.send(ctx, &mcp.CallToolParams{Name: step.Tool, Arguments: args, Meta: meta})
	if refused, ok := errors.AsType[*toolError](err); ok {
		k.add(k.place("/arguments"), "%s: %s", k.label, refused.failure.Message)
	} else if err != nil {
		return fault.Errorf(ErrServer, "cannot check %s: %w", k.label, err)
	}
	return nil
}

// sampleHandle stands in for an id that only a browser can give.
func (c *client) sampleHandle(tool, argument string) json.RawMessage {
	if c.takes(tool, argument) && c.tools[tool].Properties[argument].Type == "integer" {
		return json.RawMessage("1")
	}
	return quote("e1")
}
