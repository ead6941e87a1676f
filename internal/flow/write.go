package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A Step is a tool call to be written.
type Step struct {
	// ID is needed only by a step that a $ref names.
	ID, Tool string
	// Arguments are decoded JSON. Their texts may use variables; see [Escape].
	Arguments map[string]any
	Comment   string
}

// Write returns the text of a flow, with a line for each step.
func Write(vars map[string]string, steps []Step) ([]byte, error) {
	root := mapping(0, word("version"), &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(Version)})
	if len(vars) > 0 {
		values := mapping(0)
		for _, name := range slices.Sorted(maps.Keys(vars)) {
			values.Content = append(values.Content, word(name), word(vars[name]))
		}
		root.Content = append(root.Content, word("vars"), values)
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, step := range steps {
		n := step.node()
		if n.HeadComment = step.Comment; step.ID != "" {
			n.Content = append(n.Content, word("id"), word(step.ID))
		}
		list.Content = append(list.Content, n)
	}
	root.Content = append(root.Content, word("steps"), list)

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

func (s Step) node() *yaml.Node {
	arguments := maps.Clone(s.Arguments)
	for _, v := range verbs() {
		if v.tool != s.Tool || v.tool == "browser_act" && arguments["action"] != v.name {
			continue
		}
		maps.DeleteFunc(arguments, func(name string, value any) bool { return v.preset[name] != "" && value == v.preset[name] })
		switch only, isText := arguments[v.bare].(string); {
		case len(arguments) == 1 && isText:
			return mapping(0, word(v.name), word(only))
		case len(arguments) == 0 && s.ID == "" && v.standsAlone():
			return word(v.name)
		}
		return mapping(0, word(v.name), nodeOf(arguments))
	}
	return mapping(0, word("tool"), word(s.Tool), word("arguments"), nodeOf(arguments))
}

// leadingKeys puts the element before what is done with it, as a person would.
var leadingKeys = []string{"test_id", "role", "name", "selector", "has_text", "nth", "within", "frame", "url", "operation"}

func nodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case string:
		return word(value)
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range value {
			n.Content = append(n.Content, nodeOf(item))
		}
		return n
	case map[string]any:
		n := mapping(yaml.FlowStyle)
		rest := slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(key string) bool { return slices.Contains(leadingKeys, key) })
		for _, key := range slices.Concat(leadingKeys, rest) {
			if value[key] != nil {
				n.Content = append(n.Content, word(key), nodeOf(value[key]))
			}
		}
		if fields, ok := value["fields"].([]any); ok && len(fields) > 1 { // a form is too long for a line
			at := slices.IndexFunc(n.Content, func(n *yaml.Node) bool { return n.Value == "fields" })
			n.Style, n.Content[at+1].Style = 0, 0
		}
		return n
	}
	text, _ := json.Marshal(value) // a number or a switch
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}

func mapping(style yaml.Style, content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Style: style, Content: content}
}

// word is quoted where any reader of YAML would take it for something else.
func word(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
