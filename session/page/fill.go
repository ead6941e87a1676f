package page

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Field is one entry of [Page.FillForm]. Value is the text of a text field,
// an option's label or value, or "true" or "false" for a checkbox or radio button.
type Field struct {
	Target
	Value string `json:"value"`
}

// A FillOption changes [Page.Fill].
type FillOption func(*entry)

// Submit presses Enter once the text has been read back.
func Submit() FillOption { return func(e *entry) { e.submit = true } }

// Secret marks the text as a secret that may be typed only into a document of
// origin, such as "https://shop.example.net". It is masked in whatever the Page
// reports afterwards.
func Secret(origin string) FillOption {
	return func(e *entry) { e.secret, e.origin = true, origin }
}

// The kinds of control; see script/library/fields.js.
const (
	textKind   = "text"
	selectKind = "select"
	toggleKind = "toggle"
)

// An entry is a value on its way into a control.
type entry struct {
	Field
	kind           string // to insist on
	submit, secret bool
	origin         string
	// insert has the browser insert the text whole, with one trusted input event and no keys.
	insert bool
	plan   fieldPlan
	// navigated says that the page answered the input with a new document.
	navigated bool
}

// fieldPlan is the library's account of a control that is ready.
type fieldPlan struct {
	Ref, Kind, Type string
	// Input is what the driver has yet to do: "keys", "click", "script" or nothing.
	Input  string
	Expect *string
	Aim    aim
}

type fieldCheck struct {
	Ref    string  `json:"ref"`
	Expect *string `json:"expect,omitempty"`
}

// maxTyped is the most characters that are typed as keys, which take up to 6 ms each.
const maxTyped = 256

// Fill replaces the text of a field or editor, and reads it back. Punctuation
// that a mask adds is accepted; any other difference is [ErrInputFailed].
// Dates and times are given as in HTML, such as 2024-03-04, in every locale.
func (p *Page) Fill(ctx context.Context, target Target, text string, opts ...FillOption) error {
	e := &entry{Field: Field{target, text}, kind: textKind}
	for _, opt := range opts {
		opt(e)
	}
	return p.enterValues(ctx, e)
}

// Select chooses the option of a <select> that has that label, or else that value.
func (p *Page) Select(ctx context.Context, target Target, option string) error {
	return p.enterValues(ctx, &entry{Field: Field{target, option}, kind: selectKind})
}

// Check clicks a checkbox, radio button or switch unless it is on, and confirms that it then is.
func (p *Page) Check(ctx context.Context, target Target) error {
	return p.enterValues(ctx, &entry{Field: Field{target, "true"}, kind: toggleKind})
}

// Uncheck clicks a checkbox or switch unless it is off, and confirms that it then is.
func (p *Page) Uncheck(ctx context.Context, target Target) error {
	return p.enterValues(ctx, &entry{Field: Field{target, "false"}, kind: toggleKind})
}

// maxFields bounds a form.
const maxFields = 100

// FillForm sets the fields in order and reads them all back at the end, in at
// most two requests for each and one more. An error names the field; those
// before it have been set.
func (p *Page) FillForm(ctx context.Context, fields ...Field) error {
	if len(fields) == 0 || len(fields) > maxFields {
		return fault.Errorf(ErrInvalidInput, "give 1 to %d fields", maxFields)
	}
	entries := make([]*entry, len(fields))
	for i, field := range fields {
		entries[i] = &entry{Field: field}
	}
	return p.enterValues(ctx, entries...)
}

func (e *entry) validate() (err error) {
	if len(e.Value) > maxText || !utf8.ValidString(e.Value) {
		return fault.Errorf(ErrInvalidInput, "the text must be valid UTF-8 of at most %d bytes", maxText)
	}
	if e.secret {
		if e.Value == "" || !typeable(e.Value) {
			return fault.Errorf(ErrInvalidInput, "a secret must be one line of text, and not empty")
		}
		if e.origin, err = originOf(e.origin); err != nil {
			return err
		}
	}
	e.Value = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(e.Value) // as browsers store it
	e.insert = !e.secret && (!typeable(e.Value) || utf8.RuneCountInString(e.Value) > maxTyped)
	return e.Validate()
}

func (p *Page) enterValues(ctx context.Context, entries ...*entry) error {
	numbered := func(i int, err error) error {
		if len(entries) == 1 {
			return err
		}
		return fmt.Errorf("field %d of %d: %w", i+1, len(entries), err)
	}
	for i, e := range entries {
		if err := e.validate(); err != nil {
			return numbered(i, err)
		}
	}
	return p.act(ctx, func(ctx context.Context, c *command) error {
		from := 0
		for i, e := range entries {
			if err := c.enterValue(ctx, e); err != nil {
				return numbered(i, c.explain(ctx, err))
			}
			if e.navigated && i+1 < len(entries) {
				return numbered(i, errNavigatedAway())
			}
			// Fields are read back together for as long as they share a document.
			if next := i + 1; next == len(entries) || len(c.frames) > 0 || c.mayLeaveTop(entries[next].Target) {
				if failed, err := c.verify(ctx, entries[from:next]); err != nil {
					return numbered(from+failed, err)
				}
				from = next
			}
		}
		if e := entries[0]; e.submit {
			return c.press(ctx, Ref(e.plan.Ref), webdriver.KeyEnter)
		}
		return nil
	})
}

func (c *command) mayLeaveTop(target Target) bool {
	return target.Frame != "" || c.documents.frameOfRef(target.Ref) != ""
}

// enterValue readies a control and gives it its input.
func (c *command) enterValue(ctx context.Context, e *entry) error {
	req := request{Op: "prepareField", Target: e.Target, Kind: e.kind, Value: &e.Value, Secret: e.secret, Insert: e.insert}
	if e.secret {
		c.keepSecret(e.Value)
		req.Value = new("")
	}
	return c.untilHit(func() error {
		e.plan = fieldPlan{}
		r, err := c.await(ctx, req, &e.plan)
		if len(c.frames) > 0 && c.isWebKit() && (errors.Is(err, ErrNotFocused) || e.plan.Input == "keys") {
			// WebKit lets a cross-origin frame take the focus only by a click, even if it claims to have it.
			if err = c.click(ctx, e.Target, 1); err == nil {
				r, err = c.await(ctx, req, &e.plan)
			}
		}
		switch {
		case err != nil:
			return err
		case !refPattern.MatchString(e.plan.Ref):
			return malformed()
		case e.plan.Input == "script" && !e.secret:
			return c.setByScript(ctx, e)
		case e.plan.Input == "click":
			err = c.pressPointer(ctx, r, e.plan.Aim, 1)
		case e.plan.Input == "keys":
			err = c.typeText(ctx, r, e)
		}
		if err != nil {
			return c.inputError(ctx, "the input to "+e.String(), err)
		}
		return nil
	})
}

func (c *command) setByScript(ctx context.Context, e *entry) (err error) {
	var set struct{ Expect *string }
	e.navigated, err = c.change(ctx, request{Op: "setField", Target: Ref(e.plan.Ref), Value: &e.Value, Insert: e.insert}, &set)
	switch {
	case mayMend(err) || errors.Is(err, ErrStaleReference):
		return fault.Errorf(ErrUnstable, "the input to %s was not made, as the element changed or went away: %w", e.Target, errMissed)
	case errors.Is(err, webdriver.ErrOutcomeUnknown) || errors.Is(err, ErrUnresponsive):
		return unconfirmed("the input to "+e.String(), err)
	}
	e.plan.Expect = set.Expect
	return err
}

// minMaskedPassword is the least length at which a password is masked wherever it
// turns up. A shorter one would garble ordinary text; it is hidden only as a field's value.
const minMaskedPassword = 6

func (c *command) typeText(ctx context.Context, r *reply, e *entry) error {
	if e.plan.Type == "password" && len(e.Value) >= minMaskedPassword {
		c.keepSecret(e.Value)
	}
	if c.isWebKitGTK() && !e.secret { // Its Send Keys drops emoji.
		return c.wd.Perform(ctx, strokes(e.Value))
	}
	element, err := c.element(ctx, r)
	if err == nil && e.secret {
		err = c.checkOrigin(ctx, element, e.origin)
	}
	if err != nil {
		return err
	}
	return element.SendKeys(ctx, e.Value)
}

// fieldState is what a control holds. Value is nil if it is gone and never had input.
type fieldState struct {
	Value  *string
	Secret bool
	// Heard says that it had an input event, and Gone that it has left the page.
	Heard, Gone bool
}

func errNavigatedAway() error {
	return fault.Errorf(ErrDocumentChanged, "the input was sent, and the page navigated before it could be read back; look at the page before repeating it")
}

// verify reads entries back, and returns the index of the first that is wrong.
func (c *command) verify(ctx context.Context, entries []*entry) (int, error) {
	checks := make([]fieldCheck, len(entries))
	for i, e := range entries {
		checks[i] = fieldCheck{e.plan.Ref, e.plan.Expect}
	}
	var read struct {
		Fields []fieldState
		Stray  string
	}
	last := len(entries) - 1
	err := errNavigatedAway()
	if !entries[last].navigated {
		_, err = c.call(ctx, request{Op: "readFields", Fields: checks, resumes: true}, &read)
	}
	switch {
	case c.sawDialog(ctx, err):
		return last, c.dialogError("the input was sent, but cannot be read back while ")
	case errors.Is(err, ErrDocumentChanged) && last == 0 && entries[0].plan.Kind != textKind:
		return 0, nil // A sort menu or a filter has answered, as a link answers a click.
	case errors.Is(err, ErrDocumentChanged):
		return last, errNavigatedAway()
	case err != nil:
		return last, unconfirmed("the input", err)
	case len(read.Fields) != len(entries):
		return last, malformed()
	}
	for i, e := range entries {
		if read.Fields[i].Secret && e.plan.Kind == textKind {
			c.notePrivate(e.Value)
		}
		if err := c.settle(ctx, e, read.Fields[i], read.Stray); err != nil {
			return i, err
		}
	}
	return 0, nil
}

// settle judges what a control holds. Text that keys got wrong is inserted
// whole, once: some drivers append or drop keys, and some masks reorder them.
func (c *command) settle(ctx context.Context, e *entry, state fieldState, stray string) error {
	switch {
	case state.Value != nil && e.holds(*state.Value):
		return nil
	case state.Value == nil || state.Gone:
		return fault.Errorf(ErrOutcomeUnknown, "the input was sent, and %s was removed or replaced before it could be read back; look at the page before repeating it", e.Target)
	case e.plan.Input == "keys" && !e.secret && !e.insert && (!state.Heard || garbled(e.Value, *state.Value)):
		again := &entry{Field: Field{Ref(e.plan.Ref), e.Value}, kind: textKind, insert: true}
		if c.enterValue(ctx, again) == nil {
			again.Target = e.Target
			_, err := c.verify(ctx, []*entry{again})
			return err
		}
	case e.plan.Kind == toggleKind && stray != "":
		return fault.Errorf(ErrObscured, "the click on %s would have landed on %s and was stopped; try again", e.Target, c.clean(stray, 200))
	case e.plan.Kind != textKind:
		return fault.Errorf(ErrInputFailed, "%s did not keep the new state; the page may have refused it", e.Target)
	}
	held := strconv.Quote(c.clean(*state.Value, 200))
	if state.Secret || e.secret {
		held = fmt.Sprintf("%d characters that are not the text", utf8.RuneCountInString(*state.Value))
	}
	return fault.Errorf(ErrInputFailed, "after the input, %s holds %s; the page may have changed, refused or already used it", e.Target, held)
}

// garbled reports whether held looks like text with keys reordered, dropped or
// appended to the old value. Otherwise the page itself rewrote the text or took
// it away, as with a code that submits itself, and must not get it twice.
func garbled(text, held string) bool {
	essence := func(s string) string {
		return strings.Map(func(r rune) rune {
			if isSeparator(r) {
				return -1
			}
			return unicode.ToLower(r)
		}, s)
	}
	text, held = essence(text), essence(held)
	return 2*len(held) > len(text) && !strings.Contains(text, held)
}

// holds reports whether value is what e asked for.
func (e *entry) holds(value string) bool {
	switch {
	case e.plan.Expect != nil:
		return value == *e.plan.Expect
	case value == e.Value:
		return true
	case e.plan.Type == "editor": // Its white space is the browser's own choice.
		return strings.Join(strings.Fields(value), " ") == strings.Join(strings.Fields(e.Value), " ")
	case e.plan.Type == "email" || e.plan.Type == "url": // These trim their value.
		return value == strings.TrimSpace(e.Value)
	}
	return e.plan.Type != "password" && e.plan.Type != "number" && onlyPunctuationAdded(e.Value, value) && !changesAmount(e.Value, value)
}

// An amount has an optional sign and currency, groups of thousands, and cents.
var amountPattern = regexp.MustCompile(`^[\p{Sc}\pZ]*(-?)[\p{Sc}\pZ]*\d+(?:[,.'\pZ]\d{3})*([.,]\d\d?)?[\p{Sc}\pZ%]*$`)

// changesAmount reports whether a mask added a sign or a decimal point, as one
// does that turns 1250 into $12.50.
func changesAmount(text, masked string) bool {
	before, after := amountPattern.FindStringSubmatch(text), amountPattern.FindStringSubmatch(masked)
	return before != nil && after != nil && (before[1] != after[1] || before[2] != after[2])
}

func isSeparator(r rune) bool {
	return unicode.IsPunct(r) || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) || r == '+'
}

// onlyPunctuationAdded reports whether masked is text with separators put in.
func onlyPunctuationAdded(text, masked string) bool {
	for _, r := range masked {
		if rest, ok := strings.CutPrefix(text, string(r)); ok {
			text = rest
		} else if !isSeparator(r) {
			return false
		}
	}
	return text == ""
}
