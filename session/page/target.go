package page

import (
	"context"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// A Target names an element in one of three ways: by Ref, by Selector, or by
// Role and Name, either of which may be left out.
type Target struct {
	// Ref comes from a snapshot. It means one node for as long as that lives.
	Ref string `json:"ref,omitempty"`
	// Selector is CSS. It reaches into open shadow roots and takes the first match.
	Selector string `json:"selector,omitempty"`
	// Role is an ARIA role, or "text".
	Role string `json:"role,omitempty"`
	// Name is the whole accessible name, or the text of an element that has
	// none. Case counts only to settle a tie. Exactly one element must match.
	Name string `json:"name,omitempty"`
	// Frame is a selector of the iframe to look in. A ref knows its frame.
	Frame string `json:"frame,omitempty"`
}

// CSS targets the first element that matches selector.
func CSS(selector string) Target { return Target{Selector: selector} }

// Role targets the one element of that role and name. An empty name matches any.
func Role(role, name string) Target { return Target{Role: role, Name: name} }

// Name targets the one element of that accessible name or text.
func Name(name string) Target { return Target{Name: name} }

// Ref targets the element that a snapshot gave that ref.
func Ref(ref string) Target { return Target{Ref: ref} }

// In returns t, looked for in the iframe that matches the selector frame.
func (t Target) In(frame string) Target {
	t.Frame = frame
	return t
}

// String describes t for a message.
func (t Target) String() string { return t.script().String() }

func (t Target) script() script.Target { return script.Target(t) }

// Validate reports whether t names an element in exactly one way.
func (t Target) Validate() error {
	switch ways := t.ways(); {
	case ways != 1:
		return fault.Errorf(ErrInvalidInput, "give exactly one of: a ref, a selector, or a role and/or a name")
	case t.Ref != "" && t.Frame != "":
		return fault.Errorf(ErrInvalidInput, "a ref knows its frame; leave frame out")
	case max(len(t.Selector), len(t.Frame), len(t.Name), len(t.Role)) > maxSelector:
		return fault.Errorf(ErrInvalidInput, "a selector or name may have at most %d bytes", maxSelector)
	case t.Ref != "" && !script.IsRef(t.Ref):
		return fault.Errorf(ErrStaleReference, "%s was never issued; take a snapshot and use a ref from it", t)
	}
	return nil
}

// validateOptional also accepts no element at all.
func (t Target) validateOptional() error {
	if t == (Target{}) {
		return nil
	}
	return t.Validate()
}

func (t Target) ways() (n int) {
	for _, way := range []string{t.Ref, t.Selector, t.Role + t.Name} {
		if strings.TrimSpace(way) != "" {
			n++
		}
	}
	return n
}

type stableArgs struct {
	SelectorOnly bool `json:"selectorOnly,omitempty"`
}

var stableTarget = script.Op[stableArgs, Target]{Name: "stableTarget"}

// StableTarget returns a target for the same element that may outlive the
// document: its role and name if they are unique, and otherwise a selector.
// It fails with [ErrAmbiguousTarget] if there is none.
func (p *Page) StableTarget(ctx context.Context, target Target) (Target, error) {
	if err := target.Validate(); err != nil {
		return Target{}, err
	}
	var stable Target
	err := p.exclusively(ctx, p.driver.Observe, func(ctx context.Context, b *browser) error {
		if err := b.scripts.Ask(ctx, stableTarget.On(target.script(), stableArgs{}, &stable)); err != nil || b.scripts.Frame() == "" {
			return err
		}
		var frame Target
		if err := b.scripts.Ask(ctx, stableTarget.On(script.Target{Ref: b.scripts.Frame()}, stableArgs{SelectorOnly: true}, &frame)); err != nil {
			return err
		}
		if stable.Frame != "" || frame.Frame != "" || b.scripts.Frame() != "" {
			return fault.Errorf(ErrAmbiguousTarget, "%s is in a nested frame, which only a ref can reach", target)
		}
		stable.Frame = frame.Selector
		return nil
	})
	if err == nil && (stable.Ref != "" || stable.Validate() != nil || p.secrets.clean(stable.Name, maxName) != stable.Name) {
		err = fault.Errorf(ErrAmbiguousTarget, "%s has no name or selector that can be kept", target)
	}
	if err != nil {
		return Target{}, err
	}
	return stable, nil
}
