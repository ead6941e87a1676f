package page

import (
	"context"

	"github.com/horizon-browser/sdk/internal/callsite"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// ReadOutline is the step of [Page.Outline].
func ReadOutline(opts OutlineOptions, outline *Outline) Step {
	return Step{words: "read the outline of " + opts.Scope.words(), target: opts.Scope, site: callsite.Here(), check: func() (work, error) {
		maxBytes, err := opts.validate()
		return work{
			opening: func(b *browser) opening {
				if opts.Cursor != "" {
					return opening{}
				}
				return opening{call: b.outlines.argsFor(opts, maxBytes).call(opts.Scope, nil)}
			},
			do: func(ctx context.Context, p *Page) error {
				result, err := p.Outline(ctx, opts)
				store(outline, result)
				return err
			},
		}, err
	}}
}

// Changes is the step of [Page.Changes].
func Changes(maxBytes int, changes *string) Step {
	return Step{words: "read what has changed", site: callsite.Here(), check: func() (work, error) {
		maxBytes, err := outlineBytes(maxBytes)
		return work{
			opening: func(b *browser) opening {
				return opening{call: settling(b), then: []script.Call{b.outlines.argsForChanges(maxBytes).call(Target{}, nil)}}
			},
			do: func(ctx context.Context, p *Page) error {
				result, err := p.Changes(ctx, maxBytes)
				store(changes, result)
				return err
			},
		}, err
	}}
}
