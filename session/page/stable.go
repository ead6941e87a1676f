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
