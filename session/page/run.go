package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/horizon-browser/sdk/internal/upcoming"
)

// Run does the steps in order, and stops at the first that fails:
//
//	err := p.Run(ctx,
//		page.Navigate(shopURL),
//		page.Fill(page.Name("Email"), "ada@example.test"),
//		page.Click(page.Role("button", "Pay")),
//		page.Wait(page.CSS("#receipt"), page.HasText("Thank you")),
//	)
//
// Each step makes all the checks that its method makes, and has its own
// [Options.Timeout]. It takes fewer requests, since the script that confirms a
// step also prepares the next. No step runs unless all have valid arguments.
// An error is a [*StepError].
func (p *Page) Run(ctx context.Context, steps ...Step) error {
	failed := func(i, done int, err error) error {
		step := steps[i]
		step.words = p.secrets.clean(step.words, maxMessage)
		return &StepError{Step: step, Index: i, Done: done, Err: err, total: len(steps)}
	}
	for i, step := range steps {
		if _, err := step.work(); err != nil {
			return failed(i, 0, err)
		}
	}
	for i, step := range steps {
		ctx := ctx
		if rest := steps[i+1:]; len(rest) > 0 { // After the last come those that the caller has named.
			ctx = upcoming.With(ctx, rest)
		}
		if err := p.runStep(ctx, step); err != nil {
			return failed(i, i, err)
		}
	}
	return nil
}

// runStep is the way of every step, from [Page.Run] or from its method.
func (p *Page) runStep(ctx context.Context, s Step) error {
	return p.traced(ctx, s, func(ctx context.Context) error {
		w, err := s.work()
		if err != nil {
			return err
		}
		return w.do(ctx, p)
	})
}

func (s Step) work() (work, error) {
	if s.check == nil {
		return work{}, invalidf("the step is empty; make one with a function such as page.Click")
	}
	return s.check()
}

// A StepError says at which step [Page.Run] stopped. The steps after it have
// given the page no input. If it matches [ErrOutcomeUnknown], this one may have.
type StepError struct {
	Step Step
	// Index is the step's place, from 0. Done counts the steps that were done:
	// all before it, or none if its arguments were refused.
	Index, Done int
	// Err is the error that the step's method would have returned.
	Err error

	total int
}

func (e *StepError) Error() string {
	var progress string
	switch {
	case e.total <= 1:
	case e.Done < e.Index:
		progress = " (no step was begun)"
	case errors.Is(e.Err, ErrOutcomeUnknown):
		progress = fmt.Sprintf(" (%d done, this one unknown, %d not begun)", e.Done, e.total-e.Index-1)
	}
	return fmt.Sprintf("step %d of %d, %s: %v%s", e.Index+1, e.total, cmp.Or(e.Step.String(), "page.Step{}"), e.Err, progress)
}

func (e *StepError) Unwrap() error { return e.Err }
