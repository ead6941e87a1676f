package page

import (
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Dialog is an alert, confirm or prompt. While one is open, other commands
// fail with [ErrDialogOpen] and leave it open. WebDriver tells neither which
// kind it is, nor a prompt's default.
type Dialog struct {
	Text string `json:"text"`
}

// AcceptDialog answers the open dialog with OK and returns it. A prompt gets
// text, unless that is empty.
func (p *Page) AcceptDialog(ctx context.Context, text string) (dialog Dialog, err error) {
	err = p.runStep(ctx, acceptStep(text, &dialog))
	return dialog, err
}

// AcceptDialog is the step of [Page.AcceptDialog].
func AcceptDialog(text string) Step { return acceptStep(text, nil) }

func acceptStep(text string, into *Dialog) Step {
	var err error
	if len(text) > maxText {
		err = invalidf("the text may have at most %d bytes", maxText)
	}
	return dialogStep("accept the dialog", into, func(ctx context.Context, wd *webdriver.Session) error {
		if text != "" {
			if err := wd.SendAlertText(ctx, text); isAny(err, webdriver.ErrNotInteractable, webdriver.ErrUnsupported) {
				return fault.Errorf(ErrInvalidInput, "this dialog takes no text; accept it without")
			} else if err != nil {
				return err
			}
		}
		return wd.AcceptAlert(ctx)
	}).refusing(err)
}

// DismissDialog answers the open dialog with Cancel and returns it.
func (p *Page) DismissDialog(ctx context.Context) (dialog Dialog, err error) {
	err = p.runStep(ctx, dismissStep(&dialog))
	return dialog, err
}

// DismissDialog is the step of [Page.DismissDialog].
func DismissDialog() Step { return dismissStep(nil) }

func dismissStep(into *Dialog) Step {
	return dialogStep("dismiss the dialog", into, func(ctx context.Context, wd *webdriver.Session) error { return wd.DismissAlert(ctx) })
}

func dialogStep(words string, into *Dialog, answer func(context.Context, *webdriver.Session) error) Step {
	return commandStep(words, func(ctx context.Context, p *Page) error {
		dialog, err := p.answerDialog(ctx, answer)
		store(into, dialog)
		return err
	})
}

func (p *Page) answerDialog(ctx context.Context, answer func(context.Context, *webdriver.Session) error) (dialog Dialog, err error) {
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		text, err := b.wd.AlertText(ctx)
		if err == nil {
			err = answer(ctx, b.wd)
		}
		if errors.Is(err, webdriver.ErrNoSuchAlert) {
			b.dialogs.noneOpen()
			return fault.Errorf(ErrNoDialog, "no dialog is open")
		} else if err != nil {
			return err
		}
		dialog.Text = b.secrets.clean(text, maxMessage)
		b.dialogs.noneOpen()
		b.dialogs.mayOpen()
		// This ends the watch of the click that opened the dialog, overtakes any script
		// that the dialog held up, and notices a next dialog or page.
		_ = b.explain(ctx, b.scripts.Resume(ctx, script.EndWatch.With(script.None{}, nil)))
		return nil
	})
	return dialog, err
}

// dialogs keeps requests away from an open dialog.
type dialogs struct {
	wd    *webdriver.Session
	known *known
	// fragile says that any request would dismiss one, so we must ask first.
	fragile bool
	// noneAt is when none was last seen to be open, unless there has been input since.
	noneAt time.Time
}

// freshAnswer is how long an answer is as good as asking again: a dialog can open while any request travels.
const freshAnswer = 100 * time.Millisecond

func (d *dialogs) noneOpen() {
	d.noneAt = time.Now()
	d.known.setState(func(s *State) { s.Dialog = nil })
}

func (d *dialogs) mayOpen() { d.noneAt = time.Time{} }

// check fails if a dialog is open. It costs a request only if one was, or if one must not be met.
func (d *dialogs) check(ctx context.Context) error {
	if d.known.raw().Dialog == nil && (!d.fragile || time.Since(d.noneAt) < freshAnswer) {
		return nil
	}
	return d.ask(ctx)
}

// ask fails if a dialog is open.
func (d *dialogs) ask(ctx context.Context) error {
	text, err := d.wd.AlertText(ctx)
	switch {
	case isAny(err, webdriver.ErrNoSuchAlert, webdriver.ErrUnsupported):
		d.noneOpen()
		return nil
	case err != nil:
		return err
	}
	return d.opened(text)
}

func (d *dialogs) opened(text string) error {
	d.known.setState(func(s *State) { s.Dialog = &Dialog{Text: text} })
	return fault.Errorf(ErrDialogOpen, "a dialog is open, saying %q; accept or dismiss it", text)
}

// explain records the dialog that a request met. Some servers leave its text out.
func (d *dialogs) explain(ctx context.Context, met error) error {
	var text string
	if e, ok := errors.AsType[*webdriver.Error](met); ok {
		text = e.AlertText
	}
	if text != "" && !d.fragile {
		return d.opened(text)
	}
	if err := d.ask(ctx); errors.Is(err, ErrDialogOpen) {
		return err
	} else if err != nil {
		return d.opened(text)
	}
	return fault.Errorf(ErrDialogDismissed, "a dialog %q opened just as a request arrived, and the driver dismissed it; look at the page", text)
}
