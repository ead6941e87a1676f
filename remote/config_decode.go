package remote

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decode fills into from node, and reports whatever does not fit its type.
// Unlike a library's decoder it goes on after a problem and quotes no value.
func (r *report) decode(path keyPath, node *yaml.Node, into reflect.Value) {
	if isNull(node) || r.full() {
		return
	}
	if !strings.HasPrefix(node.ShortTag(), "!!") || node.ShortTag() == "!!binary" {
		r.add(path, "YAML tags are not supported; put a value that starts with ! in quotes")
		return
	}
	switch into.Kind() {
	case reflect.Struct:
		r.decodeStruct(path, node, into)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, e := range r.mapping(path, node) {
			item := reflect.New(into.Type().Elem()).Elem()
			r.decode(path.to(e.key), e.value, item)
			into.SetMapIndex(reflect.ValueOf(e.key), item)
		}
	case reflect.Interface:
		into.Set(reflect.ValueOf(r.decodeJSON(path, node)))
	case reflect.Bool:
		truth := strings.ToLower(node.Value)
		if truth != "true" && truth != "false" {
			r.add(path, "write true or false")
		}
		into.SetBool(truth == "true")
	case reflect.Int:
		number, err := strconv.Atoi(node.Value)
		if err != nil {
			r.add(path, "must be a whole number in plain digits, without a unit")
		} else if number == 0 {
			r.zeros = append(r.zeros, path)
		}
		into.SetInt(int64(number))
	default:
		if node.Kind != yaml.ScalarNode {
			r.add(path, "must be a single value, not a list or a mapping")
		}
		into.SetString(node.Value)
	}
}

const notMapping = "must be a mapping: indented `key: value` lines with a space after the colon and no leading dash"

func (r *report) mapping(path keyPath, node *yaml.Node) []entry {
	if !isNull(node) && node.Kind != yaml.MappingNode {
		r.add(path, notMapping)
	}
	all := entries(node)
	for _, e := range all {
		if e.repeated {
			r.add(path.to(e.key), "appears twice; keep one")
		} else if e.keyNode.ShortTag() == "!!merge" {
			r.add(path.to(e.key), "<< merges only mappings")
		}
	}
	return all
}

func (r *report) decodeStruct(path keyPath, node *yaml.Node, into reflect.Value) {
	fields := map[string]reflect.Value{}
	for field, value := range into.Fields() {
		fields[fieldKey(field)] = value
	}
	for _, e := range r.mapping(path, node) {
		field, known := fields[e.key]
		switch {
		case r.full():
			return
		case known:
			r.decode(path.to(e.key), e.value, field)
		default:
			r.add(path.to(e.key), "unknown key; %s", unknownKeyAdvice(e.key, sortedKeys(fields)))
		}
	}
}

func unknownKeyAdvice(key string, known []string) string {
	switch {
	case strings.Contains(key, ":"):
		return "put a space after the colon"
	case strings.ContainsRune(key, '\u00a0'):
		return "it has a no-break space, and YAML needs plain spaces"
	case nearest(key, known) == "" && namesCredential(key):
		return "a credential never goes in this file: name it under authentication with username_ref, password_ref or token_ref, then run `horizon-browser credentials set`"
	}
	return choices(key, known)
}

func fieldKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// decodeJSON reads a value that has no declared type.
func (r *report) decodeJSON(path keyPath, node *yaml.Node) any {
	switch node.Kind {
	case yaml.MappingNode:
		var object map[string]any
		r.decode(path, node, reflect.ValueOf(&object).Elem())
		return object
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			r.decode(path.to(strconv.Itoa(i)), unalias(item), reflect.ValueOf(&items[i]).Elem())
		}
		return items
	}
	switch node.ShortTag() {
	case "!!bool":
		if truth := strings.ToLower(node.Value); truth == "true" || truth == "false" {
			return truth == "true"
		}
		r.add(path, "write true or false")
	case "!!int", "!!float":
		if number, ok := exactNumber(node.Value); ok {
			return number
		}
		r.add(path, "as a number this would not be sent as typed (17.10 becomes 17.1); put it in quotes, or write the number in its shortest form")
	}
	return node.Value
}

// exactNumber returns the int or float64 that prints as text again.
func exactNumber(text string) (any, bool) {
	if whole, err := strconv.Atoi(text); err == nil && strconv.Itoa(whole) == text {
		return whole, true
	}
	number, err := strconv.ParseFloat(text, 64)
	finite := err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
	return number, finite && (strconv.FormatFloat(number, 'f', -1, 64) == text || strconv.FormatFloat(number, 'g', -1, 64) == text)
}
