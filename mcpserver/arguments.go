package mcpserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/spelling"
)

// errInvalidInput means that a tool's arguments break its rules. Nothing was done.
var errInvalidInput error = fault.Code("invalid_input")

func invalid(format string, args ...any) error {
	return fault.Errorf(errInvalidInput, format, args...)
}

// A schema is the small part of JSON Schema that every MCP client accepts,
// read from a struct's tags. It both describes arguments and checks them.
//
//	json:"name"      the argument's name
//	help:"…"         its description
//	required:""      it must be given, and not be empty unless it is a pointer
//	enum:"a b"       its values, unless its type lists them with a Values method
//	range:"1 100"    a number, or a list's length, outside it is refused
//	clamp:"1 100"    a number outside it is moved into it
//	bytes:"128"      the longest text
//	signed:""        a whole number may be negative
//	shows:"a b"      of an object, or of a list's objects, only these properties are listed, though all are taken
//	default:"10"     its value when absent
type schema struct {
	Type        string          `json:"type"`
	Description string          `json:"description,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Minimum     *float64        `json:"minimum,omitempty"`
	Maximum     *float64        `json:"maximum,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Items       *schema         `json:"items,omitempty"`
	// Properties is present on every object, even when empty.
	Properties map[string]*schema `json:"properties,omitzero"`
	Required   []string           `json:"required,omitempty"`
	// AdditionalProperties lets a plan's check point at a misspelt argument.
	AdditionalProperties *bool `json:"additionalProperties,omitempty"`

	index        []int // of the field in its struct
	limit, clamp []float64
	maxBytes     int
	signed       bool
	// whole, if set, returns the schema of which this one shows a part.
	whole func() *schema
}

func schemaOf(t reflect.Type) *schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Struct:
		s := &schema{Type: "object", Properties: map[string]*schema{}, AdditionalProperties: new(false)}
		for _, field := range reflect.VisibleFields(t) {
			if name := field.Tag.Get("json"); name != "" {
				s.Properties[name] = fieldSchema(field)
				if _, ok := field.Tag.Lookup("required"); ok {
					s.Required = append(s.Required, name)
				}
			}
		}
		return s
	default:
		names := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number"}
		s := &schema{Type: names[t.Kind()]}
		if listed, ok := reflect.Zero(t).Interface().(interface{ Values() []string }); ok {
			s.Enum = listed.Values()
		}
		return s
	}
}

// partialSchema is how an object can hold its own kind: popular clients do not follow a $ref.
func partialSchema(t reflect.Type, shown []string) *schema {
	if t.Kind() == reflect.Slice {
		return &schema{Type: "array", Items: partialSchema(reflect.PointerTo(t.Elem()), shown)}
	}
	s := &schema{Type: "object", Properties: map[string]*schema{}, whole: sync.OnceValue(func() *schema { return schemaOf(t) })}
	for field := range t.Elem().Fields() {
		if name := field.Tag.Get("json"); slices.Contains(shown, name) {
			s.Properties[name] = fieldSchema(field)
		}
	}
	return s
}

// maxDepth bounds the nesting of arguments.
const maxDepth = 64

func fieldSchema(field reflect.StructField) (s *schema) {
	tag := field.Tag
	if shown := strings.Fields(tag.Get("shows")); len(shown) > 0 {
		s = partialSchema(field.Type, shown)
	} else {
		s = schemaOf(field.Type)
	}
	_, s.signed = tag.Lookup("signed")
	s.index, s.Description = field.Index, tag.Get("help")
	s.limit, s.clamp = bounds(tag.Get("range")), bounds(tag.Get("clamp"))
	s.maxBytes, _ = strconv.Atoi(tag.Get("bytes"))
	if s.Type == "array" {
		s.Items.Enum, s.Items.maxBytes = strings.Fields(tag.Get("enum")), s.maxBytes
	} else {
		s.Enum = append(s.Enum, strings.Fields(tag.Get("enum"))...)
	}
	if s.limit != nil && s.Type != "array" {
		s.Minimum, s.Maximum = &s.limit[0], &s.limit[1]
	}
	if value := tag.Get("default"); value != "" && s.Type == "string" {
		s.Default = strconv.AppendQuote(nil, value)
	} else if value != "" {
		s.Default = json.RawMessage(value)
	}
	return s
}

func bounds(tag string) []float64 {
	var low, high float64
	if _, err := fmt.Sscan(tag, &low, &high); err != nil {
		return nil
	}
	return []float64{low, high}
}

// decode checks raw against s and stores it in v. Its errors name the argument
// by path, and repeat no value, since a value may be a password.
func (s *schema) decode(path string, raw json.RawMessage, v reflect.Value) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch s.Type {
	case "object":
		return s.decodeObject(path, raw, v)
	case "array":
		return s.decodeArray(path, raw, v)
	case "integer", "number":
		return s.decodeNumber(path, raw, v)
	}
	if isNull(raw) || json.Unmarshal(raw, v.Addr().Interface()) != nil {
		return invalid("%s must be a %s", path, s.Type)
	}
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, v.String()) {
		return invalid("%s must be one of %s", path, strings.Join(s.Enum, ", "))
	}
	if s.maxBytes > 0 && v.Len() > s.maxBytes {
		return invalid("%s has %d bytes; the limit is %d", path, v.Len(), s.maxBytes)
	}
	return nil
}

func (s *schema) decodeObject(path string, raw json.RawMessage, v reflect.Value) error {
	if strings.Count(path, ".") >= maxDepth {
		return invalid("the arguments are nested more than %d deep", maxDepth)
	}
	if s.whole != nil {
		s = s.whole()
	}
	var given map[string]json.RawMessage
	if !isNull(raw) && json.Unmarshal(raw, &given) != nil {
		return invalid("%s must be an object", strings.TrimSpace("the arguments "+path))
	}
	if keeper, ok := v.Addr().Interface().(interface {
		keep(map[string]json.RawMessage)
	}); ok { // another schema will check it
		keeper.keep(given)
		return nil
	}
	if path != "" {
		path += "."
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if s.Properties[name] == nil {
			if near := spelling.Nearest(name, names); near != "" {
				return invalid("unknown argument %.64q; did you mean %q?", path+name, near)
			}
			return invalid("unknown argument %.64q; the known ones are %v", path+name, names)
		}
	}
	for _, name := range names {
		property, value, required := s.Properties[name], given[name], slices.Contains(s.Required, name)
		field := v.FieldByIndex(property.index)
		if isNull(value) { // models send null for what they leave out
			value = property.Default
		}
		if required && (value == nil || string(value) == `""` && field.Kind() != reflect.Pointer) {
			return invalid("%s is required", path+name)
		}
		if value != nil {
			if err := property.decode(path+name, value, field); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *schema) decodeArray(path string, raw json.RawMessage, v reflect.Value) error {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return invalid("%s must be an array", path)
	}
	if n := float64(len(items)); s.limit != nil && (n < s.limit[0] || n > s.limit[1]) {
		return invalid("%s must have %.0f to %.0f items", path, s.limit[0], s.limit[1])
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := s.Items.decode(fmt.Sprintf("%s[%d]", path, i), item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *schema) decodeNumber(path string, raw json.RawMessage, v reflect.Value) error {
	var n float64
	if json.Unmarshal(raw, &n) != nil {
		return invalid("%s must be a number", path)
	}
	if s.clamp != nil {
		n = min(max(n, s.clamp[0]), s.clamp[1])
	}
	switch {
	case s.limit != nil && (n < s.limit[0] || n > s.limit[1]):
		return invalid("%s must be from %.0f to %.0f", path, s.limit[0], s.limit[1])
	case s.Type == "number":
		v.SetFloat(n)
	case n != math.Trunc(n) || math.Abs(n) > 1<<53:
		return invalid("%s must be a whole number", path)
	case n < 0 && !s.signed:
		return invalid("%s must be a whole number, not negative", path)
	default:
		v.SetInt(int64(n))
	}
	return nil
}

func isNull(raw json.RawMessage) bool {
	return len(raw) == 0 || bytes.Equal(raw, []byte("null"))
}
