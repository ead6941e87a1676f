package page

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// A Target names an element in one of four ways: by Ref, by Selector, by TestID,
// or by Role and Name, either of which may be left out. Its methods narrow it:
//
//	page.Role("row", "").WithText("Bob").Find(page.Role("button", "Delete"))
//
// An action needs exactly one match, except that a plain selector takes its
// first visible one. Targets can be compared, and are written in JSON as the tools take them.
type Target struct {
	// Ref comes from a snapshot. It means one node for as long as that lives.
	Ref string `json:"ref,omitempty"`
	// Selector is CSS. It reaches into open shadow roots.
	Selector string `json:"selector,omitempty"`
	// Role is an ARIA role, or "text".
	Role string `json:"role,omitempty"`
	// Name is the whole accessible name, or else the text. Case counts only to settle a tie.
	Name string `json:"name,omitempty"`
	// Frame is a selector of the iframe to look in. A ref knows its frame.
	Frame string `json:"frame,omitempty"`
	// TestID is the value of the attribute data-testid.
	TestID string `json:"test_id,omitempty"`

	// These are set by [Target.WithText], [Target.Partial], [Target.Nth] and [Target.Find].
	Text        string   `json:"has_text,omitempty"`
	PartialName bool     `json:"partial,omitempty"`
	Position    Position `json:"nth,omitzero"`
	Within      Scope    `json:"within,omitzero"`
}

// CSS targets the first visible element that matches selector.
func CSS(selector string) Target { return Target{Selector: selector} }

// Role targets the one element of that role and name. An empty name matches any.
func Role(role, name string) Target { return Target{Role: role, Name: name} }

// Name targets the one element of that accessible name or text.
func Name(name string) Target { return Target{Name: name} }

// TestID targets the one element whose data-testid is id.
func TestID(id string) Target { return Target{TestID: id} }

// Ref targets the element that a snapshot gave that ref.
func Ref(ref string) Target { return Target{Ref: ref} }

// In returns t, looked for in the iframe that matches the selector frame.
func (t Target) In(frame string) Target {
	if scope, ok := t.Within.target(); ok {
		t.Within = scopeOf(scope.In(frame))
	} else {
		t.Frame = frame
	}
	return t
}

// Find returns child, looked for inside each match of t. If that is an iframe, it is looked for in the frame's page.
func (t Target) Find(child Target) Target {
	if scope, ok := child.Within.target(); ok {
		t = t.Find(scope)
	}
	child.Within = scopeOf(t)
	return child
}

// WithText keeps the matches whose text contains text, in any case.
func (t Target) WithText(text string) Target {
	if t.Text != "" || t.Position.set {
		t = Target{Within: scopeOf(t)}
	}
	t.Text = text
	return t
}

// Nth keeps one match, counting from 0. From -1 it counts backwards.
func (t Target) Nth(index int) Target {
	if t.Position.set {
		t = Target{Within: scopeOf(t)}
	}
	t.Position = Position{index, true}
	return t
}

// Partial lets t's name be any part of an element's.
func (t Target) Partial() Target {
	if scope, ok := t.Within.target(); ok && t.ways() == 0 {
		t.Within = scopeOf(scope.Partial())
	} else {
		t.PartialName = true
	}
	return t
}

// A Position is the index of [Target.Nth], or none. In JSON it is a number.
type Position struct {
	index int
	set   bool
}

// MarshalJSON writes the index.
func (p Position) MarshalJSON() ([]byte, error) { return json.Marshal(p.pointer()) }

// UnmarshalJSON reads an index, or null for none.
func (p *Position) UnmarshalJSON(data []byte) error {
	*p = Position{set: string(data) != "null"}
	return json.Unmarshal(data, &p.index)
}

func (p Position) pointer() *int {
	if !p.set {
		return nil
	}
	return &p.index
}

// A Scope is the target that another is looked for in, or none. In JSON it is that target.
type Scope struct {
	// target holds a Target, which cannot hold itself. Unlike a pointer, it compares by value.
	value fmt.Stringer
}

func scopeOf(t Target) Scope { return Scope{t} }

func (s Scope) target() (Target, bool) {
	t, ok := s.value.(Target)
	return t, ok
}

// MarshalJSON writes the target.
func (s Scope) MarshalJSON() ([]byte, error) { return json.Marshal(s.value) }

// UnmarshalJSON reads a target, or null for none.
func (s *Scope) UnmarshalJSON(data []byte) error {
	var t *Target
	err := json.Unmarshal(data, &t)
	if *s = (Scope{}); t != nil {
		*s = scopeOf(*t)
	}
	return err
}

// String describes t for a message.
func (t Target) String() string { return t.script().String() }

func (t Target) script() script.Target {
	s := script.Target{
		Ref: t.Ref, Selector: t.Selector, Role: t.Role, Name: t.Name, Frame: t.Frame,
		TestID: t.TestID, Text: t.Text, Partial: t.PartialName, Nth: t.Position.pointer(),
	}
	if scope, ok := t.Within.target(); ok {
		s.Within = new(scope.script())
	}
	return s
}

// maxScopes is far more than a page needs, and bounds the work for a target that a program generated.
const maxScopes = 64

// Validate reports whether t, and each of its scopes, names an element in exactly one way.
func (t Target) Validate() error {
	for range maxScopes {
		scope, scoped := t.Within.target()
		filtersScope := scoped && t.ways() == 0 && t.Frame == "" && (t.Text != "" || t.Position.set)
		switch {
		case t.ways() == 0 && t.Text != "" && !filtersScope:
			return fault.Errorf(ErrInvalidInput, "a text only narrows the matches; also give exactly one of: a role such as row or listitem, a selector or a test id")
		case t.ways() != 1 && !filtersScope:
			return fault.Errorf(ErrInvalidInput, "give exactly one of: a ref, a selector, a test id, or a role and/or a name")
		case t.Ref != "" && (t.Frame != "" || scoped):
			return fault.Errorf(ErrInvalidInput, "a ref knows its frame and place; leave frame and within out")
		case t.PartialName && t.Name == "":
			return fault.Errorf(ErrInvalidInput, "partial is for a name; give one")
		case max(len(t.Selector), len(t.Frame), len(t.Name), len(t.Role), len(t.TestID), len(t.Text)) > maxSelector:
			return fault.Errorf(ErrInvalidInput, "a selector or name may have at most %d bytes", maxSelector)
		case t.Ref != "" && !script.IsRef(t.Ref):
			return fault.Errorf(ErrStaleReference, "%s was never issued; take a snapshot and use a ref from it", t)
		case !scoped:
			return nil
		}
		t = scope
	}
	return fault.Errorf(ErrInvalidInput, "a target may have at most %d scopes", maxScopes)
}

// validateOptional also accepts no element at all.
func (t Target) validateOptional() error {
	if t == (Target{}) {
		return nil
	}
	return t.Validate()
}

func (t Target) ways() (n int) {
	for _, way := range []string{t.Ref, t.Selector, t.TestID, t.Role + t.Name} {
		if strings.TrimSpace(way) != "" {
			n++
		}
	}
	return n
}
