package flow

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/horizon-browser/sdk/internal/textfile"
)

// A file is one YAML file of a flow. Its steps are judged when they are
// compiled, since they may mean something else under each include.
type file struct {
	path string
	// info tells the file from others whatever its path. It is nil for a text that is in no file.
	info     os.FileInfo
	name     string
	vars     map[string]string
	steps    []*yaml.Node
	includes map[*yaml.Node]*file // by the node of its path
}

// A reader reads a flow's files, each once.
type reader struct {
	problems
	files []*file
	open  []*file // the includes that lead to the file at hand
}

func (r *reader) parse(path string, text []byte, via *place) *file {
	f := &file{path: path, includes: map[*yaml.Node]*file{}}
	f.info, _ = os.Stat(path)
	r.files, r.open = append(r.files, f), append(r.open, f)
	defer func() { r.open = r.open[:len(r.open)-1] }()

	c := cursor{&r.problems, path, via}
	if root := c.document(text); root != nil {
		c.header(f, root)
	}
	for _, step := range f.steps {
		if n := includedPath(target(step)); n != nil && !r.stopped {
			f.includes[n] = r.include(c, n)
		}
	}
	return f
}

// quiet returns a cursor that reports nothing.
func quiet() cursor { return cursor{problems: &problems{stopped: true}} }

// includedPath returns the node that names a step's file, or nil.
func includedPath(step *yaml.Node) *yaml.Node {
	n := quiet().entries(step, "").get("include") // compiling the step says what is wrong with it
	if n != nil && n.Kind == yaml.MappingNode {
		return quiet().entries(n, "").get("file")
	}
	return n
}

func (r *reader) include(c cursor, n *yaml.Node) *file {
	name, ok := c.text(n, "include")
	if !ok {
		return nil
	}
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(c.path), path)
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a file")
	}
	if err != nil {
		c.fail(n, "cannot include %.200s: %v", name, err)
		return nil
	}
	isIt := func(f *file) bool { return os.SameFile(f.info, info) }
	if slices.ContainsFunc(r.open, isIt) {
		c.fail(n, "%s includes itself", path)
		return nil
	}
	if i := slices.IndexFunc(r.files, isIt); i >= 0 {
		return r.files[i]
	}
	if len(r.open) > maxIncludeDepth || len(r.files) > maxSteps {
		r.stop(c.place(n), "a flow may include at most %d files, %d deep", maxSteps, maxIncludeDepth)
		return nil
	}
	text, err := readFile(path)
	if err != nil {
		c.fail(n, "cannot include %s: %v", name, err)
		return nil
	}
	return r.parse(path, text, new(c.place(n)))
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return textfile.Read(f, maxBytes)
}

// documents returns those of a text that are not empty.
func documents(text []byte) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; !isEmpty(root) {
			roots = append(roots, root)
		}
	}
}

func (c cursor) document(text []byte) *yaml.Node {
	switch roots, err := documents(text); {
	case err != nil:
		c.syntaxError(text, err)
	case len(roots) == 0:
		c.add(place{c.path, 1, 1, c.via}, `the flow is empty; it needs "steps:"`)
	case len(roots) > 1:
		c.fail(roots[1], `a file holds one flow; remove the "---" above, and put the steps under "steps:"`)
	case roots[0].Kind != yaml.MappingNode:
		c.fail(roots[0], `a flow needs the line "steps:" above its list of steps`)
	default:
		return roots[0]
	}
	return nil
}

var (
	libraryPrefix    = regexp.MustCompile(`^yaml: (line \d+: )?`)
	noBreakAsSyntax  = regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`)
	variableInBraces = regexp.MustCompile(`(^|[^$])[{\[][^"']*\$\{`)
	hashInBraces     = regexp.MustCompile(`[{\[][^}\]#]* #\S`)
)

// syntaxError finds the place itself, as the end of the shortest beginning of
// the text that fails in the same way. The library gives no column, and for a
// line often that of the enclosing list.
func (c cursor) syntaxError(text []byte, err error) {
	runes := bytes.Runes(text)
	end := sort.Search(len(runes), func(i int) bool {
		_, early := documents([]byte(string(runes[:i+1])))
		return early != nil && early.Error() == err.Error()
	})
	before := string(runes[:end])
	start := strings.LastIndexByte(before, '\n') + 1
	line, _, _ := strings.Cut(string(text[start:]), "\n")
	noBreak := noBreakAsSyntax.FindIndex(text[:start+len(line)])

	reason := libraryPrefix.ReplaceAllString(err.Error(), "")
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		reason = "indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		reason = "remove the Markdown code fence around the flow"
	case noBreak != nil: // which may make a later line fail
		reason, before = "replace this no-break space with a plain one", string(text[:noBreak[1]-len("\u00a0")])
		start = strings.LastIndexByte(before, '\n') + 1
	case variableInBraces.MatchString(line):
		reason = `inside {…} or […], put quotes around a value with a variable, as in {value: "${name}"}`
	case hashInBraces.MatchString(line):
		reason = `a # after a space starts a comment; put quotes around the value, as in {selector: "#total"}`
	case strings.Contains(reason, "expected key"), strings.Contains(reason, "expected '-'"):
		reason += "; check the indentation and the quotes"
	case strings.Contains(reason, "mapping values"):
		reason += `; check the indentation, and put quotes around text that has ": "`
	}
	c.add(place{c.path, 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[start:]), c.via}, "not valid YAML: %s", reason)
}

func (c cursor) header(f *file, root *yaml.Node) {
	keys := c.fields(root, "a flow", "version", "name", "vars", "steps")
	if n := keys.get("version"); n != nil {
		if number, _ := strconv.ParseFloat(n.Value, 64); number != Version {
			c.fail(n, "version %.20q is not supported; it must be %d", n.Value, Version)
		}
	}
	if n := keys.get("name"); n != nil {
		f.name, _ = c.text(n, "name")
	}
	f.vars = c.variables(keys.get("vars"), c.text)
	switch n := keys.get("steps"); {
	case n == nil:
		c.fail(root, `a flow needs "steps:"`)
	case n.Kind != yaml.SequenceNode || len(n.Content) == 0:
		c.fail(n, `steps must be a list, with a line such as "- click: Pay" for each`)
	default:
		f.steps = n.Content
	}
}
