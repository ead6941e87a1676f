package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/spelling"
)

// maxProblems bounds both the message and the work spent on a hopeless file.
const maxProblems = 100

// A ConfigError lists what is wrong with a configuration or a profile, up to
// 100 problems. It matches [ErrConfigInvalid]. It never quotes a value, since
// a misplaced one may be a secret.
type ConfigError struct {
	File     string // empty unless the text came from a file
	Problems []Problem
}

// A Problem is one broken rule.
type Problem struct {
	Path    string `json:"path,omitempty"` // such as browser.remote.providers.cloud.endpoint
	Line    int    `json:"line,omitempty"` // 0 for Go values
	Message string `json:"message"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

func (e *ConfigError) Error() string {
	var text strings.Builder
	if e.File != "" {
		text.WriteString(e.File + ": ")
	}
	if len(e.Problems) == 1 {
		return text.String() + e.Problems[0].String()
	}
	if len(e.Problems) == maxProblems {
		text.WriteString("the first ")
	}
	fmt.Fprintf(&text, "%d problems:", len(e.Problems))
	for _, problem := range e.Problems {
		text.WriteString("\n  " + problem.String())
	}
	return text.String()
}

// Code returns "config_invalid".
func (e *ConfigError) Code() string { return ErrConfigInvalid.Error() }

// Unwrap returns [ErrConfigInvalid].
func (e *ConfigError) Unwrap() error { return ErrConfigInvalid }

func invalidText(line int, format string, args ...any) error {
	return &ConfigError{Problems: []Problem{{Line: line, Message: fmt.Sprintf(format, args...)}}}
}

// A keyPath leads from the top of a document to a value.
type keyPath []string

func (p keyPath) to(keys ...string) keyPath { return slices.Concat(p, keys) }

func (p keyPath) within(parent keyPath) bool {
	return len(p) >= len(parent) && slices.Equal(p[:len(parent)], parent)
}

func (p keyPath) String() string {
	shown := make([]string, len(p))
	for i, key := range p {
		shown[i] = shownKey(key)
		if i > 0 && p[i-1] == "capability_extensions" && extensionKey.MatchString(key) {
			shown[i] = key
		}
	}
	return strings.Join(shown, ".")
}

var wordsOnly = regexp.MustCompile(`^[\pL\pN ._-]+$`)

// shownKey withholds a key such as "user:secret" or a URL, which a forgotten
// space or a slip of the clipboard makes of a value.
func shownKey(key string) string {
	if utf8.RuneCountInString(key) <= 64 && wordsOnly.MatchString(key) {
		return key
	}
	return "(key)"
}

// A report collects problems, at most one for a value and all that is in it.
type report struct {
	paths    []keyPath
	problems []Problem
	// zeros are the limits written as 0, which a [Limits] cannot tell from absent ones.
	zeros []keyPath
}

func (r *report) full() bool { return len(r.problems) == maxProblems }

func (r *report) add(path keyPath, format string, args ...any) {
	if r.full() || slices.ContainsFunc(r.paths, path.within) {
		return
	}
	r.paths = append(r.paths, path)
	r.problems = append(r.problems, Problem{Path: path.String(), Message: fmt.Sprintf(format, args...)})
}

// err returns the problems, with their lines if they come from doc.
func (r *report) err(doc *document) error {
	if len(r.problems) == 0 {
		return nil
	}
	if doc != nil {
		for i, line := range doc.lines(r.paths) {
			r.problems[i].Line = line
		}
		slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
	}
	return &ConfigError{Problems: r.problems}
}

// choices ends a message about a wrong word: with its nearest right one, or else with all of them.
func choices(word string, known []string) string {
	const listed = 12
	if match := nearest(word, known); match != "" {
		return "did you mean " + shownKey(match) + "?"
	}
	if len(known) == 0 {
		return "there are none"
	}
	var shown []string
	for _, name := range known[:min(len(known), listed)] {
		shown = append(shown, shownKey(name))
	}
	if len(known) > listed {
		shown = append(shown, "...")
	}
	return "use one of: " + strings.Join(shown, ", ")
}

// nearest returns the known word that word is a slip for, or "". It is bounded,
// because a file supplies both the words and the known ones.
func nearest(word string, known []string) string {
	const longest, mostCompared = 64, 1000
	if word == "" || len(word) > longest {
		return ""
	}
	return spelling.Nearest(word, known[:min(len(known), mostCompared)])
}
