package page

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/callsite"
)

// A Step is one action, wait or read, for [Page.Run]. A function that makes one
// does what the [Page] method of the same name does, and a read fills a pointer.
// A Step can be run many times, and on several pages.
type Step struct {
	words  string
	target Target
	// typed is the text that it puts into the page, unless that is a secret.
	typed []string
	// readsBack says that the page tells whether typed went into a private field.
	readsBack bool
	// site is where it was made.
	site callsite.Site
	// check returns the work for one run, or says what is wrong with the arguments.
	check func() (work, error)
}

// work is a step that is ready to run.
type work struct {
	do func(ctx context.Context, p *Page) error
	// opening, if set, returns the first thing that do asks of the page; see ahead.go.
	opening func(*browser) opening
}

// String describes s in words, such as `click button "Pay"`. Typed text appears only as its length.
func (s Step) String() string { return s.words }

// Func makes a step of any other use of the page, such as of its tabs or cookies.
func Func(description string, do func(ctx context.Context, p *Page) error) Step {
	return Step{words: description, site: callsite.Here(), check: func() (work, error) {
		if do == nil {
			return work{}, invalidf("the step has no function")
		}
		return work{do: func(ctx context.Context, p *Page) error { return do(alone(ctx), p) }}, nil
	}}
}

// actionStep is the step of an action. newAction is called for each run, as an action may keep what it learns.
func actionStep(words string, target Target, newAction func() action) Step {
	return Step{words: words, target: target, site: callsite.Here(), check: func() (work, error) {
		a := newAction()
		w := work{do: func(ctx context.Context, p *Page) error {
			return p.act(ctx, func(ctx context.Context, b *browser) error {
				if err := frameBefore(ctx, b, a); err != nil {
					return err
				}
				return performThen(ctx, b, a, b.nextSteps)
			})
		}}
		if early, ok := a.(interface{ opening(*browser) opening }); ok {
			w.opening = early.opening
		}
		return w, a.validate()
	}}
}

// commandStep is the step of a command that takes no arguments to check.
func commandStep(words string, do func(ctx context.Context, p *Page) error) Step {
	return Step{words: words, site: callsite.Here(), check: func() (work, error) { return work{do: do}, nil }}
}

// refusing returns s with err, if that is one, as the result of its check.
func (s Step) refusing(err error) Step {
	if err != nil {
		s.check = func() (work, error) { return work{}, err }
	}
	return s
}

// store lets a step's caller pass nil for a result that it does not want.
func store[T any](into *T, value T) {
	if into != nil {
		*into = value
	}
}

// words names t as a person would: `button "Pay" in row with "Bread"`.
func (t Target) words() string {
	var parts []string
	add := func(format, value string) {
		if value != "" {
			parts = append(parts, fmt.Sprintf(format, value))
		}
	}
	add("ref %.200s", t.Ref)
	add("%.200s", t.Selector)
	add("test id %.200q", t.TestID)
	add("%.200s", t.Role)
	add(map[bool]string{false: "%.200q", true: "containing %.200q"}[t.PartialName], t.Name)
	add("with %.200q", t.Text)
	if index := t.Position.pointer(); index != nil {
		add("at index %s", strconv.Itoa(*index))
	}
	add("in frame %.200s", t.Frame)
	scope, scoped := t.Within.target()
	switch {
	case scoped && t.ways() == 0:
		parts = append([]string{scope.words()}, parts...)
	case scoped:
		parts = append(parts, "in", scope.words())
	case parts == nil:
		return "the page"
	}
	return strings.Join(parts, " ")
}

func counted(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}

func characters(text string) string { return counted(utf8.RuneCountInString(text), "character") }
