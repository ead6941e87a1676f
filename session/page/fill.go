package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/horizon-browser/sdk/internal/fault"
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
	e := &entry{Field: Field{Target: target, Value: text}, kind: textKind}
	for _, opt := range opts {
		opt(e)
	}
	return p.enterValues(ctx, e)
}

// Select chooses the option of a <select> that has that label, or else that value.
func (p *Page) Select(ctx context.Context, target Target, option string) error {
	return p.enterValues(ctx, &entry{Field: Field{Target: target, Value: option}, kind: selectKind})
}

// SelectAll makes those options the chosen ones of a <select multiple>. With none, none is.
func (p *Page) SelectAll(ctx context.Context, target Target, options ...string) error {
	if len(options) > maxChosen {
		return fault.Errorf(ErrInvalidInput, "give at most %d options", maxChosen)
	}
	return p.enterValues(ctx, &entry{Field: Field{Target: target}, kind: selectKind, options: append([]string{}, options...)})
}

// Check clicks a checkbox, radio button or switch unless it is on, and confirms that it then is.
func (p *Page) Check(ctx context.Context, target Target) error {
	return p.enterValues(ctx, &entry{Field: Field{Target: target, Value: "true"}, kind: toggleKind})
}

// Uncheck clicks a checkbox or switch unless it is off, and confirms that it then is.
func (p *Page) Uncheck(ctx context.Context, target Target) error {
	return p.enterValues(ctx, &entry{Field: Field{Target: target, Value: "false"}, kind: toggleKind})
}

// maxFields bounds a form, and maxChosen one select.
const maxFields, maxChosen = 100, 1000

// FillForm sets the fields in order and reads them all back at the end, in at
// most two requests for each and one more. An error names the field; those
// before it have been set.
func (p *Page) FillForm(ctx context.Context, fields ...Field) error {
	if len(fields) == 0 || len(fields) > maxFields {
		return fault.Errorf(ErrInvalidInput, "give 1 to %d fields", maxFields)
	}
	entries := make([]*entry, len(fields))
	for i, field := range fields {
		if entries[i] = (&entry{Field: field}); field.Becomes != "" {
			Becomes(field.Becomes)(entries[i])
		}
	}
	return p.enterValues(ctx, entries...)
}

// enterValues sets the entries in order. They are read back together for as long as they share a document.
func (p *Page) enterValues(ctx context.Context, entries ...*entry) error {
	for i, e := range entries {
		if err := e.validate(); err != nil {
			return numbered(entries, i, err)
		}
	}
	return p.act(ctx, func(ctx context.Context, b *browser) error {
		from := 0
		for i, e := range entries {
			e.group, e.alone = entries[from:i+1], len(entries) == 1
			if i+1 < len(entries) {
				e.next = entries[i+1]
			}
			if err := perform(ctx, b, e); err != nil {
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
		if e := entries[0]; e.submit {
			return perform(ctx, b, press{target: Ref(e.plan.Ref), keys: webdriver.KeyEnter})
		}
		return nil
	})
}

func numbered(entries []*entry, i int, err error) error {
	if len(entries) == 1 {
		return err
	}
	return fmt.Errorf("field %d of %d: %w", i+1, len(entries), err)
}
