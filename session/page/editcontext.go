package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// An editor with an EditContext keeps its own text and selection, and takes only real keys or a paste.

var pasteText = script.Op[fieldArgs, bool]{Name: "pasteText", Once: true}

// replaceInContext replaces the editor's text. It pastes, because after keys an editor may
// indent, close brackets, or leave more in its context than it holds.
func (e *entry) replaceInContext(ctx context.Context, b *browser) error {
	selectAll := strokes("a", b.platform.shortcutKey)
	keys := strokes(cmp.Or(strings.ReplaceAll(e.Value, "\n", webdriver.KeyEnter), webdriver.KeyBackspace))
	if e.Value == "" {
		return b.wd.Perform(ctx, webdriver.Keyboard(slices.Concat(selectAll.Actions, keys.Actions)...))
	}
	if err := b.wd.Perform(ctx, selectAll); err != nil {
		return err
	}
	var pasted bool
	err := b.scripts.Resume(ctx, pasteText.On(script.Target{Ref: e.plan.Ref}, fieldArgs{Value: e.Value}, &pasted))
	if err == nil && !pasted {
		err = b.wd.Perform(ctx, keys)
	}
	if err != nil || !strings.Contains(e.Value, "\n") {
		return err
	}
	if err := e.readAllLines(ctx, b); err != nil {
		// Not wrapped: that this request was not sent says nothing of the text.
		return script.AfterSending(fmt.Errorf("selecting it failed: %s", err.Error()))
	}
	return nil
}

// readAllLines selects everything for a moment, as the context may show only the lines of the selection.
func (e *entry) readAllLines(ctx context.Context, b *browser) error {
	if err := b.wd.Perform(ctx, strokes("a", b.platform.shortcutKey)); err != nil {
		return err
	}
	var read fieldStates
	if err := b.scripts.Resume(ctx, readFields.With(readFieldsArgs{Fields: []fieldCheck{{Ref: e.plan.Ref}}}, &read)); err != nil {
		return err
	}
	if len(read.Fields) != 1 {
		return script.Malformed()
	}
	e.wholeText = read.Fields[0].Value
	return b.wd.Perform(ctx, strokes(webdriver.KeyArrowRight))
}

var replaceBehind = script.Op[fieldArgs, bool]{Name: "replaceBehind", Once: true}

// offerToEditor returns the input for a textarea that may only collect keys for an editor, as code editors have
// where there is no EditContext. Selecting its text selects nothing of theirs. otherwise is for a plain one, and may be nil.
func (e *entry) offerToEditor(b *browser, otherwise func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		var taken bool
		if err := b.scripts.Resume(ctx, replaceBehind.On(script.Target{Ref: e.plan.Ref}, fieldArgs{Value: e.Value}, &taken)); err != nil {
			return err
		}
		if taken {
			e.plan.Input = "script"
			b.known.setState(func(s *State) { s.Synthetic = true })
		}
		if taken || otherwise == nil {
			return nil
		}
		return otherwise(ctx)
	}
}
