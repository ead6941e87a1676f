package page

import (
	"context"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

type stableArgs struct {
	SelectorOnly bool `json:"selectorOnly,omitempty"`
}

var stableTarget = script.Op[stableArgs, Target]{Name: "stableTarget"}

// StableTarget returns a target for the same element that may outlive the
// document: its test id, its role and name, or either within the row or section
// that has its text, so that it survives a reordering. The last resort is a
// selector with :nth-child. It fails with [ErrAmbiguousTarget] if there is none.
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
		if stable.outermost().Frame != "" || frame.Frame != "" || b.scripts.Frame() != "" {
			return fault.Errorf(ErrAmbiguousTarget, "%s is in a nested frame, which only a ref can reach", target)
		}
		stable = stable.In(frame.Selector)
		return nil
	})
	if err == nil && (stable.Validate() != nil || !p.mayKeep(stable)) {
		err = fault.Errorf(ErrAmbiguousTarget, "%s has no name or selector that can be kept", target)
	}
	if err != nil {
		return Target{}, err
	}
	return stable, nil
}

func (t Target) outermost() Target {
	if scope, ok := t.Within.target(); ok {
		return scope.outermost()
	}
	return t
}

// mayKeep refuses a target with a ref, or with text that is private or too long.
func (p *Page) mayKeep(t Target) bool {
	scope, scoped := t.Within.target()
	return t.Ref == "" && p.secrets.clean(t.Name, maxName) == t.Name && p.secrets.clean(t.Text, maxName) == t.Text && (!scoped || p.mayKeep(scope))
}
