package action

import (
	"fmt"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/session/page"
)

// ElementHelp explains an [Element] once, as six tools take one and each word of a schema costs a model tokens.
const ElementHelp = "Name it by ref (from a snapshot), CSS selector, test_id, or role and/or name (whole, unless partial). " +
	"Narrow it with has_text, nth (from 0; -1 is last), frame (an iframe's CSS) and within: another element, which takes all of these."

// An Element is the arguments that name an element, in any tool.
type Element struct {
	Ref      string   `json:"ref" bytes:"128"`
	Selector string   `json:"selector" bytes:"16384"`
	Role     string   `json:"role" bytes:"128"`
	Name     string   `json:"name" bytes:"16384"`
	Frame    string   `json:"frame" bytes:"16384"`
	TestID   string   `json:"test_id" bytes:"16384"`
	HasText  string   `json:"has_text" bytes:"16384"`
	Partial  bool     `json:"partial"`
	Nth      *int     `json:"nth" signed:""`
	Within   *Element `json:"within" shows:"ref selector role has_text"`
}

// Target returns the element as package page names it.
func (e Element) Target() page.Target {
	t := page.Target{Ref: e.Ref, Selector: e.Selector, Role: e.Role, Name: e.Name, Frame: e.Frame, TestID: e.TestID, Text: e.HasText, PartialName: e.Partial}
	var scope page.Target
	if e.Within != nil {
		scope = e.Within.Target()
	}
	// A 0 beside nothing, like an empty scope, is a model's filler.
	if e.Nth != nil && (*e.Nth != 0 || t != page.Target{} || scope != page.Target{}) {
		t = t.Nth(*e.Nth)
	}
	if scope != (page.Target{}) {
		return scope.Find(t)
	}
	return t
}

// Given reports whether any of the arguments is there.
func (e Element) Given() bool { return e.Target() != page.Target{} }

// FrameAlone reports whether only a frame is named.
func (e Element) FrameAlone() bool { return e.Given() && e.Target() == page.Target{Frame: e.Frame} }

// CheckOptional accepts one element, or none.
func (e Element) CheckOptional() error {
	switch {
	case !e.Given():
		return nil
	case e.FrameAlone():
		return invalid("frame needs an element to look for in it: a selector, a role or a name")
	}
	return e.Target().Validate()
}

// Refs lists those of the element and of its scopes. e may be nil.
func (e *Element) Refs() (refs []string) {
	for ; e != nil; e = e.Within {
		if e.Ref != "" {
			refs = append(refs, e.Ref)
		}
	}
	return refs
}

// Characters is the length of the text that names the element.
func (e Element) Characters() int {
	return utf8.RuneCountInString(e.Selector + e.Role + e.Name + e.TestID + e.HasText)
}

// ForAudit names the element without its text, which may hold what a user typed.
func (e Element) ForAudit() string {
	var own string
	switch {
	case e.Selector != "":
		own = fmt.Sprint("selector:", e.Characters())
	case e.TestID != "":
		own = fmt.Sprint("test_id:", e.Characters())
	case e.Role != "" || e.Name != "":
		own = fmt.Sprint("role:", e.Characters())
	default:
		own = e.Ref
	}
	if e.Within != nil && e.Within.Given() {
		return own + " within " + e.Within.ForAudit()
	}
	return own
}
