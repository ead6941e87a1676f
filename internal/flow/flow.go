// Package flow compiles the YAML that people write into the JSON of a plan,
// and remembers where each part came from. Package plan is its public face.
//
// YAML is read as nodes and never decoded, so a value is the text as typed.
// Only the type of the argument that it is given to makes it a number or a switch.
package flow

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/spelling"
)

// Version is that of the format.
const Version = 1

// The limits of a plan, which a flow must meet as it grows and not only at the end.
const (
	maxBytes         = 1 << 20
	maxSteps         = 256
	maxVariables     = 32
	maxVariableBytes = 4 << 10
)

const (
	maxIncludeDepth = 16
	maxValueDepth   = 64
	maxProblems     = 20
)

// HasExtension reports whether path is named like a flow.
func HasExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

var stepsKey = regexp.MustCompile(`(?m)^steps *:`)

// Resembles reports whether a text that has no file name is meant as a flow.
func Resembles(text []byte) bool { return stepsKey.Match(text) }

// A Flow is a file with all that it includes. It does not change once it is read.
type Flow struct {
	root  *file
	files []*file
	// absolute is the root's path, which holds for a resume in another directory.
	absolute string
}

// Read parses the text of the file at path, and the files that it includes.
func Read(path string, text []byte) (*Flow, error) {
	var r reader
	root := r.parse(path, text, nil)
	if err := r.err(); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	return &Flow{root: root, files: r.files, absolute: absolute}, err
}

// Variables returns the names that the flow and its includes declare.
func (f *Flow) Variables() (names []string) {
	for _, file := range f.files {
		for name := range file.vars {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Includes returns the paths of the flow's other files.
func (f *Flow) Includes() (paths []string) {
	for _, file := range f.files {
		if file != f.root {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// A place is a position in a file.
type place struct {
	path         string
	line, column int
	// via is the include that led to the file.
	via *place
}

func (p place) String() string { return fmt.Sprintf("%s:%d:%d", p.path, p.line, p.column) }

// explain puts the place before a message, and the way there after it.
func (p place) explain(message string) string {
	message = fmt.Sprintf("%s: %s", p, message)
	for via := p.via; via != nil; via = via.via {
		message += fmt.Sprintf("\n  included at %s", via)
	}
	return message
}

// problems collects what is wrong, so that one run reports it all.
type problems struct {
	lines []string
	// stopped means that reading on would be slow, or would only say more of the same.
	stopped bool
}

func (p *problems) add(at place, format string, args ...any) {
	if p.stopped {
		return
	}
	if p.stopped = len(p.lines) == maxProblems; p.stopped {
		p.lines = append(p.lines, "and more")
		return
	}
	p.lines = append(p.lines, at.explain(fmt.Sprintf(format, args...)))
}

func (p *problems) stop(at place, format string, args ...any) {
	p.add(at, format, args...)
	p.stopped = true
}

func (p *problems) err() error {
	if len(p.lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.lines, "\n"))
}

// otherWords has our word for one that other test tools use.
var otherWords = map[string]string{
	"goto": "open", "navigate": "open", "visit": "open", "openLink": "open", "tap": "click", "tapOn": "click", "type": "fill", "inputText": "fill",
	"wait": "expect", "assert": "expect", "assertVisible": "expect", "runFlow": "include", "env": "vars", "variables": "vars",
	"timeout": "timeout_millis", "text": "name", "label": "name", "css": "selector",
}

// hint ends a message about an unknown name with what could stand there.
func hint(unknown string, known []string) string {
	if ours := otherWords[unknown]; slices.Contains(known, ours) {
		return fmt.Sprintf("; did you mean %q?", ours)
	}
	if nearest := spelling.Nearest(unknown, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return ""
	}
	return "; choose from " + strings.Join(known, ", ")
}
