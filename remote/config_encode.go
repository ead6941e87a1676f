package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// nodeOf returns config as YAML, by way of JSON, whose tokens keep the order of
// the fields and give extensions the form that a hub receives.
func nodeOf(config Config) (*yaml.Node, error) {
	text, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return nextNode(tokens)
}

func nextNode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node = textNode(token)
	case json.Number:
		if number, isFloat := plainNumbers(token).(float64); isFloat {
			node.Value = strconv.FormatFloat(number, 'f', -1, 64)
		}
	case json.Delim:
		if node = mappingOf(); token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for tokens.More() {
			item, err := nextNode(tokens)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, item)
		}
		_, err = tokens.Token()
	}
	return node, err
}

var (
	startsWithLetter = regexp.MustCompile(`^[A-Za-z][ -~]*$`)
	oldBoolean       = regexp.MustCompile(`(?i)^(y|yes|n|no|on|off)$`)
)

// textNode quotes whatever some YAML reader might take for anything but text.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !startsWithLetter.MatchString(text) || oldBoolean.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func mappingOf(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

// nest returns the mapping that has node at path.
func nest(path keyPath, node *yaml.Node) *yaml.Node {
	for _, key := range slices.Backward(path) {
		node = mappingOf(textNode(key), node)
	}
	return node
}

func render(node *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return text.String(), err
}

// renderJSON is [render] for nodes that came from JSON. It keeps the order of
// the keys, and numbers as they were typed.
func renderJSON(node *yaml.Node) (string, error) {
	var text bytes.Buffer
	err := json.Indent(&text, appendJSON(nil, node), "", "  ")
	return text.String() + "\n", err
}

func appendJSON(text []byte, node *yaml.Node) []byte {
	brackets, separators := "[]", ",,"
	switch {
	case node.Kind == yaml.MappingNode:
		brackets, separators = "{}", ",:"
	case node.ShortTag() == "!!str":
		quoted, _ := json.Marshal(node.Value) // A string cannot fail.
		return append(text, quoted...)
	case node.Kind == yaml.ScalarNode:
		return append(text, node.Value...)
	}
	text = append(text, brackets[0])
	for i, item := range node.Content {
		if i > 0 {
			text = append(text, separators[i%2])
		}
		text = appendJSON(text, item)
	}
	return append(text, brackets[1])
}
