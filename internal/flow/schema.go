package flow

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

type (
	schema  = jsonschema.Schema
	schemas = map[string]*jsonschema.Schema
)

// Schema returns the JSON Schema of a flow. It is made of the tables that the compiler reads.
func Schema() []byte {
	root := object(schemas{
		"version": {Enum: []any{Version}},
		"name":    describe("Names the flow in reports. The default is the file's name.", def("text")),
		"vars":    describe("Texts that steps use as ${name}, and that --var NAME=VALUE replaces.", def("vars")),
		"steps":   {Type: "array", MinItems: new(1), MaxItems: new(maxSteps), Items: stepSchema()},
	}, "steps")
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "horizon-browser flow"
	root.Description = "Steps that run in order and stop at the first failure. `horizon-browser run --check` also checks includes, variables and the rules between arguments."
	root.Defs = schemas{
		"text": {Types: []string{"string", "number", "boolean"}, Description: "Taken as it is typed."},
		"vars": {Types: []string{"object", "null"}, MaxProperties: new(maxVariables), PropertyNames: &schema{Pattern: namePattern}, AdditionalProperties: def("text")},
		"later": either(
			&schema{Type: "string", Pattern: `\$\{`},
			describe("Part of an earlier step's result: its id, # and a JSON Pointer.", object(schemas{"$ref": {Type: "string"}}, "$ref")),
		),
		"element": either(def("string"), element().object()),
		"string":  either(def("text"), def("later")),
	}
	for _, kind := range []string{"integer", "number", "boolean"} {
		root.Defs[kind] = either(&schema{Type: kind}, def("later"))
	}
	text, _ := json.MarshalIndent(root, "", "  ") // it has no cycle and no odd value
	return append(text, '\n')
}

func stepSchema() *schema {
	step := object(schemas{
		"id": describe("Names the step in reports and in a $ref.", &schema{Type: "string", Pattern: namePattern}),
		"include": describe("Runs the steps of another file, whose path is relative to this one.",
			either(&schema{Type: "string"}, object(schemas{"file": {Type: "string"}, "vars": def("vars")}, "file"))),
		"tool":      describe("Calls any tool, with the arguments beside it.", &schema{Type: "string"}),
		"arguments": {Types: []string{"object", "null"}},
	})
	step.DependentRequired = map[string][]string{"arguments": {"tool"}}
	for _, tool := range slices.Sorted(maps.Keys(known().Tools)) {
		step.Properties["tool"].Examples = append(step.Properties["tool"].Examples, tool)
		step.AllOf = append(step.AllOf, &schema{
			If:   &schema{Properties: schemas{"tool": {Enum: []any{tool}}}, Required: []string{"tool"}},
			Then: &schema{Properties: schemas{"arguments": either(toolVerb(tool).object(), &schema{Type: "null"})}},
		})
	}
	alone := &schema{}
	step.OneOf = []*schema{{Required: []string{"include"}}, {Required: []string{"tool"}}}
	for _, name := range slices.Sorted(maps.Keys(verbs())) {
		v := verbs()[name]
		forms := either(v.object())
		if v.bare != "" {
			forms.AnyOf = append(forms.AnyOf, describe("The "+v.bare+".", v.arguments.property(v.bare).schema()))
		}
		if v.standsAlone() {
			forms.AnyOf, alone.Enum = append(forms.AnyOf, &schema{Type: "null"}), append(alone.Enum, name)
		}
		step.Properties[name], step.OneOf = forms, append(step.OneOf, &schema{Required: []string{name}})
	}
	return either(step, alone)
}

func (v *verb) object() *schema {
	s := v.arguments.object()
	if s.Properties["selector"] != nil {
		s.Properties["optional"] = describe("Pass over the step if its element does not show.", (&shape{Type: "boolean"}).schema())
	}
	return s
}

func (s *shape) object() *schema {
	o := &schema{Type: "object", Properties: schemas{}}
	if s.isClosed() {
		o = object(schemas{})
	}
	for name, property := range s.Properties {
		o.Properties[name] = describe(property.Description, property.schema())
	}
	return o
}

// schema returns all that a flow may say for a value of this shape.
func (s *shape) schema() *schema {
	own := &schema{Type: s.Type}
	switch {
	case s.isElement():
		return def("element")
	case s.is("object"):
		own = s.object()
	case s.is("array"):
		own = either(&schema{Type: "array", Items: s.Items.schema()}, s.Items.schema())
	case s.Enum == nil:
		return def(s.Type)
	}
	for _, value := range s.Enum {
		own.Enum = append(own.Enum, value)
	}
	return either(own, def("later"))
}

func object(properties schemas, required ...string) *schema {
	return &schema{Type: "object", Properties: properties, Required: required, AdditionalProperties: &schema{Not: &schema{}}}
}

func either(forms ...*schema) *schema { return &schema{AnyOf: forms} }

func def(name string) *schema { return &schema{Ref: "#/$defs/" + name} }

func describe(description string, s *schema) *schema {
	s.Description = description
	return s
}
