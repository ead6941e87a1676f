package plan

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// node is a JSON value that remembers what encoding/json forgets: where it
// stood, the order of its keys and the spelling of its numbers.
type node struct {
	raw      json.RawMessage
	offset   int    // of the key, for a member of an object
	key      string // in the parent object
	children []*node
	members  map[string]*node // the last one, if a key repeats
}

func parseNode(data []byte) (*node, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readNode(decoder, data)
}

func readNode(decoder *json.Decoder, data []byte) (*node, error) {
	start := nextToken(decoder, data)
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	n := &node{offset: start}
	if token == json.Delim('{') {
		n.members = map[string]*node{}
	}
	if _, nested := token.(json.Delim); nested {
		if err := n.readChildren(decoder, data); err != nil {
			return nil, err
		}
	}
	n.raw = data[start:decoder.InputOffset()]
	return n, nil
}

func (n *node) readChildren(decoder *json.Decoder, data []byte) error {
	for decoder.More() {
		offset, key := nextToken(decoder, data), ""
		if n.isObject() {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		child, err := readNode(decoder, data)
		if err != nil {
			return err
		}
		child.offset, child.key = offset, key
		n.children = append(n.children, child)
		if n.isObject() {
			n.members[key] = child
		}
	}
	_, err := decoder.Token()
	return err
}

func nextToken(decoder *json.Decoder, data []byte) int {
	return len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n,:"))
}

func (n *node) isObject() bool { return n != nil && n.members != nil }
func (n *node) isArray() bool  { return n != nil && n.raw[0] == '[' }
func (n *node) isString() bool { return n != nil && n.raw[0] == '"' }
func (n *node) isNull() bool   { return n == nil || n.raw[0] == 'n' }

// member returns nil if there is no such key, and works on nil.
func (n *node) member(key string) *node {
	if n == nil {
		return nil
	}
	return n.members[key]
}

// items returns the children, and works on nil.
func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// text returns the value of a string, and "" for anything else.
func (n *node) text() string {
	var text string
	if !n.isString() || json.Unmarshal(n.raw, &text) != nil {
		return ""
	}
	return text
}

func (n *node) compact() json.RawMessage {
	var out bytes.Buffer
	_ = json.Compact(&out, n.raw) // parseNode has validated it
	return out.Bytes()
}

// walk visits n and everything in it.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

var (
	pointerSyntax    = regexp.MustCompile(`^(/([^~/]|~[01])*)*$`)
	indexSyntax      = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// at follows an RFC 6901 pointer, and returns nil if it misses.
func (n *node) at(pointer string) *node {
	for _, token := range strings.Split(pointer, "/")[1:] {
		if !n.isArray() {
			n = n.member(pointerUnescaper.Replace(token))
			continue
		}
		index, err := strconv.Atoi(token)
		if err != nil || !indexSyntax.MatchString(token) || index >= len(n.children) {
			return nil
		}
		n = n.children[index]
	}
	return n
}

// marshal is json.Marshal without the escaping of <, > and &, which makes
// selectors and scripts unreadable. An indent also adds a final newline.
func marshal[T any](value T, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	if indent == "" {
		out.Truncate(out.Len() - 1)
	}
	return out.Bytes(), nil
}

func quote(text string) json.RawMessage {
	quoted, _ := marshal(text, "") // a string always encodes
	return quoted
}
