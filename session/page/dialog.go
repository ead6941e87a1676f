package page

import (
	"context"
	"errors"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Dialog is an alert, confirm or prompt. While one is open, other commands
// fail with [ErrDialogOpen] and leave it open.
type Dialog struct {
	Text string `json:"text"`
}

// AcceptDialog answers the open dialog with OK and returns it. A prompt gets
// text, unless that is empty.
func (p *Page) AcceptDialog(ctx context.Context, text string) (Dialog, error) {
	if len(text) > maxText {
		return Dialog{}, fault.Errorf(ErrInvalidInput, "the text may have at most %d bytes", maxText)
	}
	return p.answerDialog(ctx, func(ctx context.Context, wd *webdriver.Session) error {
		if text != "" {
			if err := wd.SendAlertText(ctx, text); isAny(err, webdriver.ErrNotInteractable, webdriver.ErrUnsupported) {
				return fault.Errorf(ErrInvalidInput, "this dialog takes no text; accept it without")
			} else if err != nil {
				return err
			}
		}
		return wd.AcceptAlert(ctx)
	})
}

// DismissDialog answers the open dialog with Cancel and returns it.
func (p *Page) DismissDialog(ctx context.Context) (Dialog, error) {
	return p.answerDialog(ctx, func(ctx context.Context, wd *webdriver.Session) error { return wd.DismissAlert(ctx) })
}

func (p *Page) answerDialog(ctx context.Context, answer func(context.Context, *webdriver.Session) error) (dialog Dialog, err error) {
	err = p.act(ctx, func(ctx context.Context, c *command) error {
		text, err := c.wd.AlertText(ctx)
		if err == nil {
			err = answer(ctx, c.wd)
		}
		if errors.Is(err, webdriver.ErrNoSuchAlert) {
			c.setDialog(nil)
			return fault.Errorf(ErrNoDialog, "no dialog is open")
		} else if err != nil {
			return err
		}
		dialog.Text = c.clean(text, maxMessage)
		c.setDialog(nil)
		// This ends the watch of the click that opened the dialog, and notices a next dialog or page.
		_, err = c.call(ctx, request{Op: "stopWatch", resumes: true}, nil)
		_ = c.explain(ctx, err)
		return nil
	})
	return dialog, err
}

func (c *command) setDialog(dialog *Dialog) {
	if dialog != nil {
		dialog.Text = shorten(dialog.Text, maxMessage)
	}
	c.update(func() { c.state.Dialog = dialog })
}

// noteDialog records the dialog that err reports. Some servers leave its text out.
func (c *command) noteDialog(ctx context.Context, err error) {
	var dialog Dialog
	if e, ok := errors.AsType[*webdriver.Error](err); ok {
		dialog.Text = e.AlertText
	}
	if dialog.Text == "" {
		dialog.Text, _ = c.wd.AlertText(ctx)
	}
	c.setDialog(&dialog)
}

// sawDialog reports whether err means that a dialog is open, and records that dialog.
func (c *command) sawDialog(ctx context.Context, err error) bool {
	if errors.Is(err, webdriver.ErrUnexpectedAlert) {
		c.noteDialog(ctx, err)
		return true
	}
	return errors.Is(err, ErrDialogOpen)
}

func (c *command) dialogError(preface string) error {
	var text string
	if dialog := c.State().Dialog; dialog != nil {
		text = dialog.Text
	}
	return fault.Errorf(ErrDialogOpen, "%sa dialog is open, saying %q; accept or dismiss it", preface, text)
}
