// Package upcoming tells a page's call which steps follow it, so that one
// request can confirm the call and prepare the next. It is only a hint: a step
// that is named and never run has given the page no input.
package upcoming

import "context"

type key[Step any] struct{}

// With names the steps that follow the one call that gets the returned context.
func With[Step any](ctx context.Context, steps []Step) context.Context {
	return context.WithValue(ctx, key[Step]{}, steps)
}

// Steps returns what [With] named.
func Steps[Step any](ctx context.Context) []Step {
	steps, _ := ctx.Value(key[Step]{}).([]Step)
	return steps
}
