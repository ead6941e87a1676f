package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/horizon-browser/sdk/internal/callsite"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Field is one entry of [Page.FillForm]. Value is the text of a text field,
// an option's label or value, or "true" or "false" for a checkbox or radio button.
type Field struct {
	Target
	Value string `json:"value"`
	// Becomes, unless it is empty, is as the option [Becomes].
	Becomes string `json:"becomes,omitempty"`
}

// A FillOption changes [Page.Fill].
type FillOption func(*entry)

// Submit presses Enter once the text has been read back.
func Submit() FillOption { return func(e *entry) { e.submit = true } }

// Becomes names what the page will make of the text, such as its capitals or a
// country code in front. The field may then hold either.
func Becomes(text string) FillOption { return func(e *entry) { e.becomes = &text } }

// Secret marks the text as a secret that may be typed only into a document of
// origin, such as "https://shop.example.net". It is masked in whatever the Page
// reports afterwards.
func Secret(origin string) FillOption {
	return func(e *entry) { e.secret, e.origin = true, origin }
}

// Fill replaces the text of a field or editor, and reads it back. Punctuation
// that a mask adds is accepted; any other difference is [ErrInputFailed], unless [Becomes] names it.
// A code that spreads over boxes which pass the focus on is one Fill of the first.
// Dates and times are given as in HTML, such as 2024-03-04, in every locale.
func (p *Page) Fill(ctx context.Context, target Target, text string, opts ...FillOption) error {
	return p.runStep(ctx, Fill(target, text, opts...))
}

// Fill is the step of [Page.Fill].
func Fill(target Target, text string, opts ...FillOption) Step {
	e := entry{Field: Field{Target: target, Value: text}, kind: textKind}
	for _, opt := range opts {
		opt(&e)
	}
	words := "fill " + target.words() + " with " + map[bool]string{false: characters(text), true: "a secret"}[e.secret]
	if e.submit {
		words += " and submit"
	}
	return entryStep(words, e)
}

// Select chooses the option of a <select> that has that label, or else that value.
func (p *Page) Select(ctx context.Context, target Target, option string) error {
	return p.runStep(ctx, Select(target, option))
}

// Select is the step of [Page.Select].
func Select(target Target, option string) Step {
	return entryStep("select an option in "+target.words(), entry{Field: Field{Target: target, Value: option}, kind: selectKind})
}

// SelectAll makes those options the chosen ones of a <select multiple>. With none, none is.
func (p *Page) SelectAll(ctx context.Context, target Target, options ...string) error {
	return p.runStep(ctx, SelectAll(target, options...))
}

// SelectAll is the step of [Page.SelectAll].
func SelectAll(target Target, options ...string) Step {
	e := entry{Field: Field{Target: target}, kind: selectKind, options: append([]string{}, options...)}
	step := entryStep("select "+counted(len(options), "option")+" in "+target.words(), e)
	if step.typed = e.options; len(options) > maxChosen {
		return step.refusing(invalidf("give at most %d options", maxChosen))
	}
	return step
}

// Check clicks a checkbox, radio button or switch unless it is on, and confirms that it then is.
func (p *Page) Check(ctx context.Context, target Target) error {
	return p.runStep(ctx, Check(target))
}

// Check is the step of [Page.Check].
func Check(target Target) Step {
	return entryStep("check "+target.words(), entry{Field: Field{Target: target, Value: "true"}, kind: toggleKind})
}

// Uncheck clicks a checkbox or switch unless it is off, and confirms that it then is.
func (p *Page) Uncheck(ctx context.Context, target Target) error {
	return p.runStep(ctx, Uncheck(target))
}

// Uncheck is the step of [Page.Uncheck].
func Uncheck(target Target) Step {
	return entryStep("uncheck "+target.words(), entry{Field: Field{Target: target, Value: "false"}, kind: toggleKind})
}

// maxFields bounds a form, and maxChosen one select.
const maxFields, maxChosen = 100, 1000

// FillForm sets the fields in order and reads them all back at the end, in at
// most two requests for each and one more. An error names the field; those
// before it have been set.
func (p *Page) FillForm(ctx context.Context, fields ...Field) error {
	return p.runStep(ctx, FillForm(fields...))
}

// FillForm is the step of [Page.FillForm].
func FillForm(fields ...Field) Step {
	words := "fill " + counted(len(fields), "field")
	if len(fields) == 0 || len(fields) > maxFields {
		return Step{words: words}.refusing(invalidf("give 1 to %d fields", maxFields))
	}
	entries := make([]entry, len(fields))
	for i, field := range fields {
		if entries[i].Field = field; field.Becomes != "" {
			Becomes(field.Becomes)(&entries[i])
		}
	}
	return entryStep(words, entries...)
}

func entryStep(words string, given ...entry) Step {
	step := Step{words: words, target: given[0].Target, site: callsite.Here(), readsBack: true, check: func() (work, error) {
		entries := make([]*entry, len(given))
		for i, e := range given {
			entries[i] = &e
			if err := e.validate(); err != nil {
				return work{}, numbered(entries, i, err)
			}
		}
		return work{opening: entries[0].opening, do: func(ctx context.Context, p *Page) error {
			return p.act(ctx, func(ctx context.Context, b *browser) error { return enterValues(ctx, b, entries) })
		}}, nil
	}}
	for _, e := range given {
		if !e.secret && e.kind != toggleKind {
			step.typed = append(step.typed, e.Value)
		}
	}
	return step
}

// enterValues sets the entries in order. They are read back together for as long as they share a document.
func enterValues(ctx context.Context, b *browser, entries []*entry) error {
	submit := func() press { return press{target: Ref(entries[0].plan.Ref), keys: webdriver.KeyEnter} }
	from := 0
	for i, e := range entries {
		e.group, e.alone = entries[from:i+1], len(entries) == 1
		next := b.nextSteps
		if i+1 < len(entries) {
			e.next, next = entries[i+1], nothingNext
		} else if e.submit {
			next = func(bool) []script.Call { return []script.Call{submit().opening(b).call.Early(0)} }
		}
		if err := performThen(ctx, b, e, next); err != nil {
			return numbered(entries, slices.Index(entries, cmp.Or(e.blamed, e)), b.explain(ctx, err))
		}
		if !e.readBack {
			continue
		}
		for ; from <= i; from++ {
			if err := entries[from].insertIfGarbled(ctx, b); err != nil {
				return numbered(entries, from, b.explain(ctx, err))
			}
		}
	}
	if entries[0].submit {
		return performThen(ctx, b, submit(), b.nextSteps)
	}
	return nil
}

func numbered(entries []*entry, i int, err error) error {
	if len(entries) == 1 {
		return err
	}
	return fmt.Errorf("field %d of %d: %w", i+1, len(entries), err)
}
