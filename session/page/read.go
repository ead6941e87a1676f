package page

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/internal/callsite"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

type (
	readOneArgs struct {
		What string `json:"what"`
		Name string `json:"name,omitempty"`
	}
	readAllArgs struct {
		Texts bool `json:"texts,omitempty"`
	}
	readAllResult struct {
		Count int
		Texts []string
	}
)

var (
	readText    = script.Op[readOneArgs, *string]{Name: "readOne"}
	readChecked = script.Op[readOneArgs, bool]{Name: "readOne"}
	readAll     = script.Op[readAllArgs, readAllResult]{Name: "readAll"}
)

// Text returns the text that target shows, with white space collapsed. Like the
// other reads of one element, it waits for that element but not for a value:
// to check a value that may still change, use [Page.Wait].
func (p *Page) Text(ctx context.Context, target Target) (text string, err error) {
	err = p.runStep(ctx, Text(target, &text))
	return text, err
}

// Text is the step of [Page.Text].
func Text(target Target, text *string) Step {
	return textStep("read the text of ", target, readOneArgs{What: "text"}, text, nil)
}

// Value returns what a field or editor holds, or the labels of a select's
// chosen options. A password, card number or one-time code is "<redacted>".
func (p *Page) Value(ctx context.Context, target Target) (value string, err error) {
	err = p.runStep(ctx, Value(target, &value))
	return value, err
}

// Value is the step of [Page.Value].
func Value(target Target, value *string) Step {
	return textStep("read the value of ", target, readOneArgs{What: "value"}, value, nil)
}

// Attribute returns target's attribute of that name, and whether it has one.
func (p *Page) Attribute(ctx context.Context, target Target, name string) (value string, ok bool, err error) {
	err = p.runStep(ctx, Attribute(target, name, &value, &ok))
	return value, ok, err
}

// Attribute is the step of [Page.Attribute]. ok may be nil.
func Attribute(target Target, name string, value *string, ok *bool) Step {
	step := textStep(fmt.Sprintf("read the attribute %.200q of ", name), target, readOneArgs{"attribute", strings.ToLower(name)}, value, ok)
	if name == "" || len(name) > maxName {
		return step.refusing(invalidf("an attribute's name must have 1 to %d bytes", maxName))
	}
	return step
}

func textStep(verb string, target Target, args readOneArgs, into *string, found *bool) Step {
	return readStep(verb, target, readText, args, func(text *string, secrets *secrets) {
		store(into, secrets.clean(*cmp.Or(text, new("")), maxResult))
		store(found, text != nil)
	})
}

// IsChecked reports whether a checkbox, radio button or switch is on.
func (p *Page) IsChecked(ctx context.Context, target Target) (checked bool, err error) {
	err = p.runStep(ctx, IsChecked(target, &checked))
	return checked, err
}

// IsChecked is the step of [Page.IsChecked].
func IsChecked(target Target, checked *bool) Step {
	return readStep("read the state of ", target, readChecked, readOneArgs{What: "checked"}, func(on bool, _ *secrets) { store(checked, on) })
}

// Texts returns the text of each visible match, as they are now.
func (p *Page) Texts(ctx context.Context, target Target) (texts []string, err error) {
	err = p.runStep(ctx, Texts(target, &texts))
	return texts, err
}

// Texts is the step of [Page.Texts].
func Texts(target Target, texts *[]string) Step {
	return readStep("read the texts of ", target, readAll, readAllArgs{Texts: true}, func(all readAllResult, secrets *secrets) {
		for i, text := range all.Texts {
			all.Texts[i] = secrets.clean(text, maxResult)
		}
		store(texts, all.Texts)
	})
}

// Count returns the number of visible matches now. [Page.Query] also finds hidden ones.
func (p *Page) Count(ctx context.Context, target Target) (count int, err error) {
	err = p.runStep(ctx, Count(target, &count))
	return count, err
}

// Count is the step of [Page.Count].
func Count(target Target, count *int) Step {
	return readStep("count ", target, readAll, readAllArgs{}, func(all readAllResult, _ *secrets) { store(count, all.Count) })
}

// readStep is the step of one operation that changes nothing. use gets its result.
func readStep[A, R any](verb string, target Target, op script.Op[A, R], args A, use func(R, *secrets)) Step {
	return Step{words: verb + target.words(), target: target, site: callsite.Here(), check: func() (work, error) {
		var result R
		call := op.On(target.script(), args, &result)
		return work{opening: func(*browser) opening { return opening{call: call, whole: true} }, do: func(ctx context.Context, p *Page) error {
			return p.do(ctx, func(ctx context.Context, b *browser) error {
				b.scripts.LookAhead(b.nextSteps(false)...)
				err := b.scripts.Await(ctx, call)
				if err == nil {
					use(result, b.secrets)
					noteRead(ctx, args, result)
				}
				return err
			})
		}}, target.Validate()
	}}
}
