package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Target names an element, as page.Target does.
type Target struct {
	Ref      string  `json:"ref,omitempty"`
	Selector string  `json:"selector,omitempty"`
	Role     string  `json:"role,omitempty"`
	Name     string  `json:"name,omitempty"`
	Frame    string  `json:"frame,omitempty"`
	TestID   string  `json:"testId,omitempty"`
	Text     string  `json:"text,omitempty"`
	Partial  bool    `json:"partial,omitempty"`
	Nth      *int    `json:"nth,omitempty"`
	Within   *Target `json:"within,omitempty"`
}

// String describes t for a message.
func (t Target) String() string {
	var parts []string
	name := "name"
	if t.Partial {
		name = "name containing"
	}
	for _, part := range [][2]string{
		{"ref", t.Ref}, {"selector", t.Selector}, {"test id", t.TestID}, {"role", t.Role}, {name, t.Name}, {"with text", t.Text}, {"in frame", t.Frame},
	} {
		if part[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %.200q", part[0], part[1]))
		}
	}
	if t.Nth != nil {
		parts = append(parts, fmt.Sprint("at index ", *t.Nth))
	}
	if t.Within != nil {
		parts = append(parts, "within "+t.Within.String())
	}
	if parts == nil {
		return "the page"
	}
	return strings.Join(parts, " ")
}

// outermost returns the scope in which the search begins.
func (t Target) outermost() Target {
	for t.Within != nil {
		t = *t.Within
	}
	return t
}

// beyondFrame returns what is left of t inside a frame that was met depth scopes out,
// as the scope there or else as its Frame.
func (t Target) beyondFrame(depth int, asScope bool) Target {
	if depth > 0 && t.Within != nil {
		t.Within = new(t.Within.beyondFrame(depth-1, asScope))
		return t
	}
	if t.Within = nil; !asScope {
		t.Frame = ""
	}
	return t
}

// needs returns the rarer functions that finding t is sure to use.
func (t Target) needs() (names []string) {
	if t.Within != nil {
		names = t.Within.needs()
	}
	if t.Role != "" || t.Name != "" {
		names = append(names, "matchName")
	}
	if t.Within != nil || t.TestID != "" || t.Text != "" || t.Nth != nil {
		names = append(names, "matchChain")
	}
	return names
}

var refPattern = regexp.MustCompile(`^[a-z]{1,8}[1-9][0-9]{0,8}$`)

// IsRef reports whether text has the form of a ref: its document's id and a number.
func IsRef(text string) bool { return refPattern.MatchString(text) }

// DocumentOf returns the id of the document that issued ref.
func DocumentOf(ref string) string { return strings.TrimRight(ref, "0123456789") }

// documentID returns a for 1, b for 2, … z, aa, ab and so on.
func documentID(n int) string {
	var letters []byte
	for ; n > 0; n = (n - 1) / 26 {
		letters = append(letters, byte('a'+(n-1)%26))
	}
	slices.Reverse(letters)
	return string(letters)
}
