package remote

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxExpandedBytes = 2 * MaxConfigBytes
	maxDepth         = 64
)

// A document is YAML kept as nodes, which have the line and the text as typed:
// decoded the usual way, os_version: 17.10 would become 17.1.
type document struct {
	text string
	root *yaml.Node // nil if the text has only comments
}

func parseDocument(text string) (*document, error) {
	doc := &document{text: text}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return doc, nil
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		root := next.Content[0]
		switch budget := maxExpandedBytes; {
		case isNull(root):
			continue
		case doc.root != nil:
			return nil, invalidText(next.Line, "a second YAML document starts here; remove the --- and join the two")
		case root.Kind != yaml.MappingNode:
			return nil, invalidText(root.Line, "expected lines of the form `key: value`, with a space after the colon")
		case !fits(root, &budget, maxDepth):
			return nil, invalidText(0, "with its aliases expanded, the YAML is over %d MiB or %d levels deep; use fewer aliases", maxExpandedBytes>>20, maxDepth)
		}
		doc.root = root
	}
}

// fits spends budget on node with its aliases expanded, so that no later walk
// meets an alias bomb or a cycle.
func fits(node *yaml.Node, budget *int, depth int) bool {
	node = unalias(node)
	if *budget -= len(node.Value) + 1; *budget < 0 || depth == 0 {
		return false
	}
	for _, child := range node.Content {
		if !fits(child, budget, depth-1) {
			return false
		}
	}
	return true
}

var syntaxMessage = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)

// pasteFaults are causes of syntax errors that the parser's words do not name.
var pasteFaults = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^ *[\t\x{a0}]\s*\S`), "indented with a tab or a no-break space; YAML needs plain spaces"},
	{regexp.MustCompile(`:\x{a0}`), "a no-break space follows the colon; YAML needs a plain space"},
	{regexp.MustCompile("^```"), "a Markdown code fence; remove the lines that start with ```"},
}

func syntaxError(text string, err error) error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if strings.HasPrefix(parts[2], "unknown anchor") { // The library would quote the value.
		return invalidText(line, "a value starts with * but names no anchor above it; define the anchor, or put the value in quotes")
	}
	// The parser blames the line where a value starts or ends, which may be a neighbor.
	lines := strings.Split(text, "\n")
	for i := max(line-3, 0); i < min(line+2, len(lines)); i++ {
		for _, cause := range pasteFaults {
			if cause.pattern.MatchString(lines[i]) {
				return invalidText(i+1, "%s", cause.message)
			}
		}
	}
	return invalidText(line, "not valid YAML: %s; check the indentation, colons and quotes from here on", parts[2])
}

func unalias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

// An entry is a key of a mapping with its value, aliases followed.
type entry struct {
	key      string
	keyNode  *yaml.Node
	line     int
	value    *yaml.Node
	repeated bool // the mapping has this key twice
}

// entries lists a mapping's own entries, then those that it merges in with <<
// and does not override. A << that cannot be merged stays as an entry.
func entries(mapping *yaml.Node) []entry {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var own, inherited []entry
	index := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], unalias(mapping.Content[i+1])
		if merged, ok := mergedEntries(key, value); ok {
			inherited = append(inherited, merged...)
			continue
		}
		next := entry{key: unalias(key).Value, keyNode: key, line: key.Line, value: value}
		if at, seen := index[next.key]; seen {
			next.repeated = true
			own[at] = next
			continue
		}
		index[next.key] = len(own)
		own = append(own, next)
	}
	for _, next := range inherited {
		if _, seen := index[next.key]; !seen {
			index[next.key] = len(own)
			own = append(own, next)
		}
	}
	return own
}

func mergedEntries(key, value *yaml.Node) (merged []entry, ok bool) {
	if key.ShortTag() != "!!merge" {
		return nil, false
	}
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range sources {
		if source = unalias(source); source.Kind != yaml.MappingNode {
			return nil, false
		}
		merged = append(merged, entries(source)...)
	}
	return merged, true
}

// child returns the entry of mapping under key. Its value is nil if there is none.
func child(mapping *yaml.Node, key string) entry {
	for _, e := range entries(mapping) {
		if e.key == key {
			return e
		}
	}
	return entry{}
}

// lines returns for each path the line of its last key, or of the nearest one
// above it that exists. It lists a mapping once, however many paths cross it.
func (d *document) lines(paths []keyPath) []int {
	lines, listed := make([]int, len(paths)), map[*yaml.Node][]entry{}
	for i, path := range paths {
		node := d.root
		for _, key := range path {
			if listed[node] == nil {
				listed[node] = entries(node)
			}
			at := slices.IndexFunc(listed[node], func(e entry) bool { return e.key == key })
			if at < 0 {
				break
			}
			lines[i], node = listed[node][at].line, listed[node][at].value
		}
	}
	return lines
}
