package page

import (
	"context"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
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
func (p *Page) Text(ctx context.Context, target Target) (string, error) {
	text, _, err := p.readText(ctx, target, readOneArgs{What: "text"})
	return text, err
}

// Value returns what a field or editor holds, or the labels of a select's
// chosen options. A password, card number or one-time code is "<redacted>".
func (p *Page) Value(ctx context.Context, target Target) (string, error) {
	value, _, err := p.readText(ctx, target, readOneArgs{What: "value"})
	return value, err
}

// Attribute returns target's attribute of that name, and whether it has one.
func (p *Page) Attribute(ctx context.Context, target Target, name string) (value string, ok bool, err error) {
	if name == "" || len(name) > maxName {
		return "", false, fault.Errorf(ErrInvalidInput, "an attribute's name must have 1 to %d bytes", maxName)
	}
	return p.readText(ctx, target, readOneArgs{"attribute", strings.ToLower(name)})
}

func (p *Page) readText(ctx context.Context, target Target, args readOneArgs) (string, bool, error) {
	var text *string
	if err := p.read(ctx, target, readText.On(target.script(), args, &text)); err != nil || text == nil {
		return "", false, err
	}
	return p.secrets.clean(*text, maxResult), true, nil
}

// IsChecked reports whether a checkbox, radio button or switch is on.
func (p *Page) IsChecked(ctx context.Context, target Target) (checked bool, err error) {
	err = p.read(ctx, target, readChecked.On(target.script(), readOneArgs{What: "checked"}, &checked))
	return checked, err
}

// Texts returns the text of each visible match, as they are now.
func (p *Page) Texts(ctx context.Context, target Target) ([]string, error) {
	var all readAllResult
	err := p.read(ctx, target, readAll.On(target.script(), readAllArgs{Texts: true}, &all))
	for i, text := range all.Texts {
		all.Texts[i] = p.secrets.clean(text, maxResult)
	}
	return all.Texts, err
}

// Count returns the number of visible matches now. [Page.Query] also finds hidden ones.
func (p *Page) Count(ctx context.Context, target Target) (int, error) {
	var all readAllResult
	err := p.read(ctx, target, readAll.On(target.script(), readAllArgs{}, &all))
	return all.Count, err
}

func (p *Page) read(ctx context.Context, target Target, call script.Call) error {
	if err := target.Validate(); err != nil {
		return err
	}
	return p.do(ctx, func(ctx context.Context, b *browser) error { return b.scripts.Await(ctx, call) })
}
