package page

import "context"

// ReadOutline is the step of [Page.Outline].
func ReadOutline(opts OutlineOptions, outline *Outline) Step {
	return Step{words: "read the outline of " + opts.Scope.words(), target: opts.Scope, check: func() (work, error) {
		_, err := opts.validate()
		return work{
			opening: func(*browser) opening { return opening{call: outlinePage.On(opts.Scope.script(), outlineArgs{}, nil)} },
			do: func(ctx context.Context, p *Page) error {
				result, err := p.Outline(ctx, opts)
				store(outline, result)
				return err
			},
		}, err
	}}
}
