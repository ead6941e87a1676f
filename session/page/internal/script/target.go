package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Target names an element, as page.Target does.
type Target struct {
	Ref      string `json:"ref,omitempty"`
	Selector string `json:"selector,omitempty"`
	Role     string `json:"role,omitempty"`
	Name     string `json:"name,omitempty"`
	Frame    string `json:"frame,omitempty"`
}

// String describes t for a message.
func (t Target) String() string {
	var parts []string
	for _, part := range [][2]string{{"ref", t.Ref}, {"selector", t.Selector}, {"role", t.Role}, {"name", t.Name}, {"in frame", t.Frame}} {
		if part[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %.200q", part[0], part[1]))
		}
	}
	if parts == nil {
		return "the page"
	}
	return strings.Join(parts, " ")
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
