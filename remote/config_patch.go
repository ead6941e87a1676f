package remote

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlLine matches a line with its end, as the YAML parser counts them.
var yamlLine = regexp.MustCompile(`[^\r\n\x{85}\x{2028}\x{2029}]*(?:\r\n|[\r\n\x{85}\x{2028}\x{2029}]|$)`)

// A patcher copies a document's text from top to bottom and renders only the
// entries that change. Encoding the whole tree again would drop blank lines,
// move comments and change the indentation of what is not ours.
type patcher struct {
	lines   []string
	copied  int // lines before this index have been dealt with
	newline string
	out     strings.Builder
	err     error
}

// patched returns the text with the differences between two mappings applied.
func (d *document) patched(before, after *yaml.Node) (string, error) {
	p := &patcher{newline: "\n"}
	if strings.Contains(d.text, "\r\n") {
		p.newline = "\r\n"
	}
	if d.root != nil && json.Valid([]byte(d.text)) { // Whatever else reads the file may know no YAML.
		text, err := renderJSON(overlay(d.root, before, after))
		return strings.ReplaceAll(text, "\n", p.newline), err
	}
	text := d.text
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += p.newline
	}
	p.lines = yamlLine.FindAllString(text, -1)
	switch end := len(p.lines); {
	case d.root == nil:
		p.replace(end, end, 0, after)
	case isBlockMapping(d.root):
		p.mapping(d.root, end, before, after)
	default:
		root := *overlay(d.root, before, after)
		root.HeadComment, root.FootComment = "", ""
		p.replace(d.root.Line-1, p.contentEnd(end), 0, &root)
	}
	p.replace(len(p.lines), len(p.lines), 0, nil)
	return p.out.String(), p.err
}

// mapping patches a block mapping whose lines stop before index end.
func (p *patcher) mapping(node *yaml.Node, end int, before, after *yaml.Node) {
	was, want := valuesByKey(before), valuesByKey(after)
	indent := node.Content[0].Column - 1
	for i := 0; i < len(node.Content); i += 2 {
		key, value, stop := *node.Content[i], node.Content[i+1], end
		if i+2 < len(node.Content) {
			stop = node.Content[i+2].Line - 1
		}
		from, to := was[key.Value], want[key.Value]
		delete(want, key.Value)
		switch {
		case sameNode(from, to):
		case to == nil:
			p.replace(key.Line-1, p.contentEnd(stop), indent, nil)
		case isBlockMapping(value) && isBlockMapping(to) && !dropsInherited(value, from, to):
			p.mapping(value, stop, from, to)
		default:
			key.HeadComment, key.FootComment = "", "" // Their lines stay where they are.
			p.replace(key.Line-1, p.contentEnd(stop), indent, mappingOf(&key, overlay(value, from, to)))
		}
	}
	inherited := valuesByKey(node)
	for _, e := range entries(after) {
		if want[e.key] != nil && !sameNode(was[e.key], e.value) {
			at := end
			if !endsInBlockScalar(node) {
				at = p.contentEnd(end)
			}
			p.replace(at, at, indent, mappingOf(textNode(e.key), overlay(inherited[e.key], was[e.key], e.value)))
		}
	}
}

// contentEnd steps back from index end over blank lines, comments and document markers.
func (p *patcher) contentEnd(end int) int {
	for ; end > p.copied; end-- {
		line := strings.TrimSpace(p.lines[end-1])
		if line != "" && line[0] != '#' && line != "---" && line != "..." {
			break
		}
	}
	return end
}

// replace puts node, or nothing if it is nil, in place of lines[start:end].
func (p *patcher) replace(start, end, indent int, node *yaml.Node) {
	for ; p.copied < start; p.copied++ {
		p.out.WriteString(p.lines[p.copied])
	}
	p.copied = max(p.copied, end)
	if node == nil {
		return
	}
	text, err := render(node)
	p.err = errors.Join(p.err, err)
	for line := range strings.Lines(text) {
		p.out.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n") + p.newline)
	}
}

// overlay returns typed, the node in the file, with the differences between
// before and after applied. What it inherited is written out.
func overlay(typed, before, after *yaml.Node) *yaml.Node {
	if typed == nil {
		return after
	}
	result := *after
	result.LineComment = typed.LineComment
	if after.Kind != yaml.ScalarNode && typed.Style&yaml.FlowStyle != 0 && len(typed.Content) > 0 {
		result.Style = yaml.FlowStyle
	}
	if typed = unalias(typed); typed.Kind == yaml.MappingNode && after.Kind == yaml.MappingNode {
		result.Content = overlayEntries(typed, before, after)
	}
	if result.Kind != yaml.ScalarNode && result.Style&yaml.FlowStyle == 0 && len(result.Content) > 0 {
		// A block has no line of its own to end with a comment.
		first := *result.Content[0]
		first.HeadComment = strings.TrimSpace(result.LineComment + "\n" + first.HeadComment)
		result.Content, result.LineComment = slices.Concat([]*yaml.Node{&first}, result.Content[1:]), ""
	}
	return &result
}

func overlayEntries(typed, before, after *yaml.Node) (content []*yaml.Node) {
	was, want := valuesByKey(before), valuesByKey(after)
	for _, e := range entries(typed) {
		if sameNode(was[e.key], want[e.key]) {
			content = append(content, e.keyNode, e.value)
		} else if want[e.key] != nil {
			content = append(content, e.keyNode, overlay(e.value, was[e.key], want[e.key]))
		}
		delete(want, e.key)
	}
	for _, e := range entries(after) {
		if want[e.key] != nil {
			content = append(content, e.keyNode, e.value)
		}
	}
	return content
}

// dropsInherited reports whether a key must go from a mapping that merges in another.
func dropsInherited(node, before, after *yaml.Node) bool {
	want := valuesByKey(after)
	return slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.ShortTag() == "!!merge" }) &&
		slices.ContainsFunc(entries(before), func(e entry) bool { return want[e.key] == nil })
}

// sameOutsideSection reports whether b has all that a has outside browser.remote.
func sameOutsideSection(a, b *yaml.Node) bool {
	for _, key := range sectionPath {
		others := valuesByKey(b)
		for _, e := range entries(a) {
			if e.key != key && !sameNode(e.value, others[e.key]) {
				return false
			}
		}
		a, b = child(a, key).value, others[key]
	}
	return true
}

func sameNode(a, b *yaml.Node) bool {
	if a, b = unalias(a), unalias(b); a == nil || b == nil {
		return a == b
	}
	return a.ShortTag() == b.ShortTag() && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameNode)
}

func isBlockMapping(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0 && len(node.Content) > 0
}

// endsInBlockScalar reports whether what looks like blank lines and comments
// at the end of node may be part of a value.
func endsInBlockScalar(node *yaml.Node) bool {
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func valuesByKey(mapping *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for _, e := range entries(mapping) {
		values[e.key] = e.value
	}
	return values
}
