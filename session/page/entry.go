package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// The kinds of control; see js/lib/fields.js.
const (
	textKind   = "text"
	selectKind = "select"
	toggleKind = "toggle"
)

const (
	// maxTyped is the most characters that are typed as keys, which take up to 6 ms each.
	maxTyped = 256
	// minMaskedPassword is the least length at which a password is masked wherever it
	// turns up. A shorter one would garble ordinary text; it is hidden only as a field's value.
	minMaskedPassword = 6
)

// An entry is the action of putting a value into a control.
type entry struct {
	Field
	kind           string // to insist on
	submit, secret bool
	origin         string
	becomes        *string
	options        []string // in place of Value
	// insert has the browser insert the text whole, with one trusted input event and no keys.
	insert bool

	// group is the entries that have not been read back, ending with this one, and next the one after it.
	group []*entry
	next  *entry
	alone bool

	plan fieldPlan
	// until is when the call stops waiting for the page.
	until script.Deadline
	// readBack says that group has been read back; blamed is the entry that was then found wrong.
	readBack bool
	blamed   *entry
	garbled  bool
	// wholeText, if set, is what an editor held while all of it was selected.
	wholeText *string
}

type fieldArgs struct {
	Value   string   `json:"value"`
	Values  []string `json:"values,omitzero"`
	Kind    string   `json:"kind,omitempty"`
	Secret  bool     `json:"secret,omitempty"`
	Insert  bool     `json:"insert,omitempty"`
	Appends bool     `json:"appends,omitempty"`
}

// A fieldPlan describes a control that is ready.
type fieldPlan struct {
	Ref, Kind, Type string
	// Input is what it still needs: "keys", "click", "script" or nothing.
	Input string
	// Expect is the state that it must then have, unless that is text.
	Expect *string
	Aim    aim
	// Covered says that a widget of its own is drawn over it.
	Covered bool
}

type fieldCheck struct {
	Ref    string  `json:"ref"`
	Expect *string `json:"expect,omitempty"`
	// Text lets the page tell whether the next step may be prepared.
	Text *string `json:"text,omitempty"`
}

type readFieldsArgs struct {
	Fields []fieldCheck `json:"fields"`
	// Wait is how long the states may take to show, in milliseconds.
	Wait int64 `json:"wait"`
}

// A fieldState is what a control holds. Value is nil if it is gone and never had input.
type fieldState struct {
	Value *string
	// Spread is the text of the boxes that the keys went into, if there were several.
	Spread string
	Secret bool
	// Heard says that it had an input event, and Gone that it has left the page.
	Heard, Gone bool
}

type fieldStates struct {
	Fields []fieldState
	Stray  string
}

// lacksState reports whether a control is still there without the state that it should have.
func (s fieldStates) lacksState(checks []fieldCheck) bool {
	for i, field := range s.Fields {
		if want := checks[i].Expect; want != nil && !field.Gone && field.Value != nil && *field.Value != *want {
			return true
		}
	}
	return false
}

var (
	prepareField = script.Op[fieldArgs, fieldPlan]{Name: "prepareField", Reveals: true}
	setField     = script.Op[fieldArgs, fieldPlan]{Name: "setField", Once: true}
	readFields   = script.Op[readFieldsArgs, fieldStates]{Name: "readFields"}
)

func (e *entry) String() string { return "the input to " + cmp.Or(e.blamed, e).Target.String() }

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

func (e *entry) prepare(ctx context.Context, b *browser) (in input, err error) {
	e.blamed, e.until = nil, *b.deadline
	if err := e.find(ctx, b); err != nil {
		return in, err
	}
	switch e.plan.Input {
	case "script":
		// Only a select's state is known beforehand; a date's is as the browser writes it.
		in.synthetic, in.inScript = true, e.plan.Kind == selectKind
		needs := ""
		if e.plan.Kind == textKind {
			needs = "setText"
		}
		in.send = func(ctx context.Context) error {
			return b.scripts.Resume(ctx, setField.On(script.Target{Ref: e.plan.Ref}, fieldArgs{Value: e.Value, Values: e.options, Insert: e.insert}, &e.plan).Needing(needs))
		}
	case "click":
		found := true
		in, err = clickSpec{count: 1}.prepareAt(ctx, b, func() (_ aim, err error) {
			if !found {
				err = e.find(ctx, b)
			}
			found = false
			return e.plan.Aim, err
		})
		if e.plan.Input != "click" { // The page set it meanwhile.
			in.send = nil
		}
	case "keys":
		in, err = e.prepareKeys(ctx, b)
	}
	if e.plan.Covered && e.plan.Type == "textarea" && !e.secret {
		in.send, in.inScript = e.offerToEditor(b, in.send), false
	}
	// A sort menu or a filter answers with a new page, as a link does.
	in.provedBy = reactions{navigation: e.alone && e.plan.Kind != textKind}
	in.confirmedLater = e.next != nil && b.scripts.Frame() == "" && !b.scripts.MayBeInFrame(e.next.script())
	in.confirm = func(ctx context.Context) (finding, error) { return e.confirm(ctx, b) }
	if in.verdict = nil; !e.secret && e.plan.Type != "context" { // A secret is in no script, so the page cannot compare it.
		in.verdict = func() script.Call { return readFields.With(e.readBackArgs(b), nil) }
	}
	return in, err
}

func (e *entry) args(p platform) fieldArgs {
	if e.secret {
		return fieldArgs{Kind: e.kind, Secret: true, Appends: p.keysByScript}
	}
	return fieldArgs{Value: e.Value, Values: e.options, Kind: e.kind, Insert: e.insert}
}

func (e *entry) opening(b *browser) opening {
	return opens(prepareField.On(e.script(), e.args(b.platform), nil))
}

// find waits until the control is ready, and learns what input it needs.
func (e *entry) find(ctx context.Context, b *browser) error {
	if e.secret {
		b.secrets.add(e.Value)
	}
	e.plan = fieldPlan{}
	call := prepareField.On(e.script(), e.args(b.platform), &e.plan)
	err := b.scripts.Await(ctx, call)
	if b.scripts.Frame() != "" && b.platform.framesFocusedByClick && (errors.Is(err, ErrNotFocused) || e.plan.Input == "keys") {
		if err = perform(ctx, b, clickSpec{target: e.Target, count: 1}); err == nil {
			err = b.scripts.Await(ctx, call)
		}
	}
	switch {
	case err == nil && !script.IsRef(e.plan.Ref):
		return script.Malformed()
	case err == nil && e.secret && e.plan.Input != "keys":
		return fault.Errorf(ErrNotEditable, "%s: a secret can only be typed into a text field", e.Target)
	}
	return err
}

func (e *entry) prepareKeys(ctx context.Context, b *browser) (input, error) {
	if e.plan.Type == "password" && len(e.Value) >= minMaskedPassword {
		b.secrets.add(e.Value)
	}
	if e.secret {
		b.privateFields.add(e.plan)
	}
	// A secret always goes by Send Keys, which is tied to its element, and which providers can keep out of their logs.
	switch {
	case b.platform.keysByScript && !e.secret:
		return input{send: scriptedKeys(b.scripts, script.Target{Ref: e.plan.Ref}, e.Value), synthetic: true, inScript: true}, nil
	case e.plan.Type == "context" && !e.secret:
		return input{send: func(ctx context.Context) error { return e.replaceInContext(ctx, b) }, synthetic: e.Value != ""}, nil
	case b.platform.typesByActions && !e.secret:
		return input{send: performer(b.wd, strokes(e.Value))}, nil
	}
	b.tabs.focus(ctx, b)
	element, err := b.scripts.Element(ctx)
	if err == nil && e.secret {
		err = checkOrigin(ctx, b, element, e.origin)
	}
	return input{synthetic: b.platform.keysByScript, send: func(ctx context.Context) error {
		err := element.SendKeys(ctx, e.Value)
		if b.platform.keysByScript { // The driver's own scripts can fail after the keys have arrived.
			return script.AfterSending(script.AsInterruption(err))
		}
		return err
	}}, err
}

func (e *entry) readBackArgs(b *browser) readFieldsArgs {
	args := readFieldsArgs{Wait: min(max(e.until.Left(), time.Second), b.platform.scriptWait).Milliseconds()}
	for _, each := range e.group {
		check := fieldCheck{Ref: each.plan.Ref, Expect: each.plan.Expect}
		if check.Expect == nil && !each.secret && !each.insert && (e.submit || len(b.upcoming) > 0) {
			check.Text = &each.Value
		}
		args.Fields = append(args.Fields, check)
	}
	return args
}

// confirm reads the group back, and reports on the first entry that is wrong.
func (e *entry) confirm(ctx context.Context, b *browser) (finding, error) {
	var args readFieldsArgs
	var read fieldStates
	// A switch may ask its server first.
	for pending := true; pending; pending = read.Stray == "" && !e.until.Passed() && read.lacksState(args.Fields) && e.until.Pause(ctx, 50*time.Millisecond) {
		args, read = e.readBackArgs(b), fieldStates{}
		if err := b.scripts.Resume(ctx, readFields.With(args, &read)); err != nil {
			return finding{}, err
		}
		if len(read.Fields) != len(e.group) {
			return finding{}, script.Malformed()
		}
	}
	for i, each := range e.group {
		if read.Fields[i].Secret && each.plan.Kind == textKind {
			b.secrets.addPrivate(each.Value)
			b.privateFields.add(each.plan)
		}
	}
	for i, each := range e.group {
		found := each.judge(read.Fields[i], b.secrets)
		if found.effect == notTaken && each == e && e.plan.Kind == toggleKind && read.Stray != "" {
			b.screen.forgetTaps()
			found = finding{stopped, read.Stray}
		}
		if found.effect != done {
			e.blamed = each
			return found, nil
		}
	}
	e.readBack = true
	return finding{}, nil
}

func (e *entry) judge(state fieldState, secrets *secrets) finding {
	state.Value = cmp.Or(e.wholeText, state.Value)
	switch {
	case state.Value != nil && e.holds(*state.Value), state.Spread != "" && state.Spread == e.Value:
		return finding{}
	case state.Value == nil || state.Gone:
		return finding{unreadable, "the element was removed or replaced before it could be read back"}
	case e.plan.Kind != textKind:
		return finding{notTaken, "the element did not keep the new state; the page may have refused it"}
	case e.plan.Input == "keys" && e.plan.Type != "context" && !e.secret && e.becomes == nil && (!state.Heard || reordered(e.Value, *state.Value)):
		e.garbled = true
		return finding{}
	}
	held := strconv.Quote(secrets.clean(*state.Value, 200))
	if state.Secret || e.secret {
		held = fmt.Sprintf("%d characters that are not the text", utf8.RuneCountInString(*state.Value))
	}
	return finding{notTaken, "the field holds " + held + "; the page may have changed, refused or already used the text (if the change is right, name the result with `becomes`)"}
}

// insertIfGarbled inserts the text whole, once, if its keys were lost or reordered.
func (e *entry) insertIfGarbled(ctx context.Context, b *browser) error {
	if !e.garbled {
		return nil
	}
	again := &entry{Field: Field{Target: Ref(e.plan.Ref), Value: e.Value}, kind: textKind, insert: true}
	again.group = []*entry{again}
	err := perform(ctx, b, again)
	if err != nil && !isAny(err, ErrInputFailed, ErrOutcomeUnknown) {
		return fault.Errorf(ErrInputFailed, "the keys for %s were lost or reordered, and the text could not be put right: %s", e.Target, err.Error())
	}
	return err
}
