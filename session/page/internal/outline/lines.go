// Package outline prints the lines that describe a page: it pages, searches and compares them.
package outline

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
)

// A Line is one line of an outline.
type Line struct {
	mark            string // in a list of changes
	depth           int
	role, text, ref string
	href            string
	// A long or preformatted text is several lines. Each has the ref of the first as its owner, and counts as a piece from 0.
	owner string
	piece int

	onScreen  bool
	paragraph string
}

// The marks in a list of changes.
const (
	added   = "+ "
	removed = "- "
	inView  = "> "
)

// A Node is a line as the script sends it: these fields, with tabs between.
type Node struct {
	Depth                          int
	Role, Name, Ref, States, Value string
	// Shown is the part of its height that is on the screen, in shares from the top. It is zero for none, or if that was not asked.
	Shown struct{ From, To float64 }
	// Paragraph is the same for the nodes that flow together, or "".
	Paragraph string
	Href      string

	preformatted bool
}

// Parse checks that the parts which are printed without quotes are plain words.
func Parse(text string) (l Node, ok bool) {
	var depth, shown string
	for _, field := range [...]*string{&depth, &l.Role, &l.Name, &l.Ref, &l.States, &l.Value, &shown, &l.Paragraph, &l.Href} {
		*field, text, _ = strings.Cut(text, "\t")
	}
	level, err := strconv.ParseUint(depth, 10, 16)
	l.Depth = int(level)
	if shown != "" && err == nil {
		_, err = fmt.Sscan(shown, &l.Shown.From, &l.Shown.To)
	}
	if l.preformatted = l.States == "pre"; l.preformatted && err == nil { // Its white space travels as JSON.
		l.States, err = "", json.Unmarshal([]byte(l.Name), &l.Name)
	}
	return l, err == nil && isWords(l.Role) && isWords(l.States) && (l.Ref == "" || script.IsRef(l.Ref))
}

func isWords(text string) bool {
	return len(text) < 200 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789=- ") == ""
}

const (
	// maxLineText is where long text goes on in a next line, so that all of it can be paged and searched.
	maxLineText = 1000
	maxIndent   = 24
)

// Note returns a line of our own words.
func Note(depth int, text string) Line { return Line{depth: depth, text: text} }

// AppendTo adds l to lines, as several if its text is long or has lines of its own.
func (l Node) AppendTo(lines []Line) []Line {
	pieces := l.pieces()
	first := len(lines)
	for i, piece := range pieces {
		if len(lines) == first && l.preformatted && piece == "" {
			continue
		}
		line := Line{depth: l.Depth + 1, role: "text", owner: l.Ref, piece: len(lines) - first, paragraph: l.Paragraph}
		line.onScreen = float64(i+1) > l.Shown.From*float64(len(pieces)) && float64(i) < l.Shown.To*float64(len(pieces))
		if line.piece == 0 {
			line.depth, line.role, line.text, line.ref, line.href = l.Depth, l.Role, l.describe(piece), l.Ref, l.Href
		} else {
			line.text = "text " + quote(piece)
		}
		lines = append(lines, line)
	}
	return lines
}

func (l Node) describe(name string) string {
	text := l.Role
	if name != "" {
		text += " " + quote(name)
	}
	if l.States != "" {
		text += " " + l.States
	}
	if l.Value != "" {
		text += " value=" + quote(l.Value)
	}
	return text
}

// pieces returns l's name as it is spread over lines.
func (l Node) pieces() (pieces []string) {
	for rest := range strings.SplitSeq(strings.TrimRightFunc(l.Name, unicode.IsSpace), "\n") {
		rest = strings.ReplaceAll(strings.TrimRightFunc(rest, unicode.IsSpace), "\t", "    ")
		for more := true; more; more = rest != "" {
			var piece string
			piece, rest = splitText(rest)
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// splitText takes one line's worth from text, ending at a space if there is one.
func splitText(text string) (head, rest string) {
	if len(text) <= maxLineText {
		return text, ""
	}
	if space := strings.LastIndexByte(text[:maxLineText], ' '); space > maxLineText/2 {
		return text[:space], text[space+1:]
	}
	end := maxLineText
	for end > maxLineText-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote keeps a page's text from passing for structure. Unlike strconv.Quote
// it leaves the joiners in emoji and the like as they are.
func quote(text string) string {
	return `"` + quoteEscaper.Replace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, text)) + `"`
}

// format prints l in at most limit bytes. The ref is never cut.
func (l Line) format(limit int) string {
	prefix, suffix := l.mark+strings.Repeat(" ", min(l.depth, maxIndent)), ""
	if l.ref != "" {
		suffix = " [ref=" + l.ref + "]"
	}
	if l.href != "" {
		l.text += " url=" + quote(l.href)
	}
	return prefix + textcut.Shorten(l.text, limit-len(prefix)-len(suffix)) + suffix
}

// Render prints the lines that fit in maxBytes, at least one, and then a note on the rest.
func Render(lines []Line, maxBytes int, note func(shown, left int) string) (text string, shown int) {
	const noteBytes = 80
	var printed []string
	size, withNote := 0, 0
	for _, l := range lines {
		next := l.format(maxBytes - noteBytes - 1)
		if size += len(next) + 1; size > maxBytes+1 {
			return strings.Join(append(printed[:withNote], note(withNote, len(lines)-withNote)), "\n"), withNote
		}
		if printed = append(printed, next); size <= maxBytes-noteBytes {
			withNote = len(printed)
		}
	}
	return strings.Join(printed, "\n"), len(lines)
}

// maxOptions is how many options of a select are listed unasked.
const maxOptions = 25

// FoldOptions shortens long selects, so that a list of countries does not push
// the rest of its form out of the outline.
func FoldOptions(lines []Line) []Line {
	var kept []Line
	options := 0
	for _, l := range lines {
		if options++; l.ref != "" || !strings.HasPrefix(l.text, "option") {
			options = 0
		}
		if options <= maxOptions+1 {
			kept = append(kept, l)
		} else {
			kept[len(kept)-1].text = fmt.Sprintf("… %d more options; search, or give the select as scope", options-maxOptions)
		}
	}
	return kept
}

// SameDocument reports whether two outlines have lines, and are of one document.
func SameDocument(a, b []Line) bool {
	return len(a) > 0 && len(b) > 0 && script.DocumentOf(a[0].ref) == script.DocumentOf(b[0].ref)
}

// Fits reports whether all of lines can be printed in maxBytes.
func Fits(lines []Line, maxBytes int) bool {
	_, shown := Render(lines, maxBytes, func(int, int) string { return "" })
	return shown == len(lines)
}

// Difference lists what is new or changed in after, and then what is gone.
// The lines of a document that was left are not listed: they are all gone.
func Difference(before, after []Line) []Line {
	type key struct{ text, ref string }
	unmatched := make(map[key]int, len(before))
	for _, l := range before {
		unmatched[key{l.text, l.ref}]++
	}
	var changes []Line
	changed := map[string]bool{}
	for _, l := range after {
		if k := (key{l.text, l.ref}); unmatched[k] > 0 {
			unmatched[k]--
			continue
		}
		l.mark, changed[l.ref] = added, l.ref != ""
		changes = append(changes, l)
	}
	if len(after) > 0 && !SameDocument(before, after) {
		return changes
	}
	for _, l := range before {
		if k := (key{l.text, l.ref}); unmatched[k] > 0 && !changed[l.ref] {
			unmatched[k]--
			changes = append(changes, Line{mark: removed, depth: l.depth, text: l.text})
		}
	}
	return changes
}
