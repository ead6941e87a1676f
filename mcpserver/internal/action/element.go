package action

import (
	"fmt"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/session/page"
)

// An Element is the arguments that name an element, in any tool.
type Element struct {
	Ref      string `json:"ref" bytes:"128" help:"From a snapshot"`
	Selector string `json:"selector" bytes:"16384" help:"CSS"`
	Role     string `json:"role" bytes:"128"`
	Name     string `json:"name" bytes:"16384" help:"Whole accessible name"`
	Frame    string `json:"frame" bytes:"16384" help:"CSS of an iframe to look in"`
}

// Target returns the element as package page names it.
func (e Element) Target() page.Target {
	return page.Target{Ref: e.Ref, Selector: e.Selector, Role: e.Role, Name: e.Name, Frame: e.Frame}
}

// Given reports whether any of the arguments is there.
func (e Element) Given() bool { return e != Element{} }

// FrameAlone reports whether only a frame is named.
func (e Element) FrameAlone() bool { return e.Given() && e == Element{Frame: e.Frame} }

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

// Characters is the length of the text that names the element.
func (e Element) Characters() int { return utf8.RuneCountInString(e.Selector + e.Role + e.Name) }

// ForAudit names the element without its text, which may hold what a user typed.
func (e Element) ForAudit() string {
	switch {
	case e.Selector != "":
		return fmt.Sprint("selector:", e.Characters())
	case e.Role != "" || e.Name != "":
		return fmt.Sprint("role:", e.Characters())
	}
	return e.Ref
}
