package page

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// This file takes every input through prepare, send and confirm. It alone
// decides whether an input was not sent, was done, or has an unknown outcome.

// An action is one input to the page.
type action interface {
	// String describes it for a message: "the click on …".
	fmt.Stringer
	validate() error
	// prepare waits until the input can be given. It gives none, so it may be repeated.
	prepare(ctx context.Context, b *browser) (input, error)
}

// An input is an action that is ready to go.
type input struct {
	// send gives it to the page. It is nil if the page needs none.
	send func(ctx context.Context) error
	// confirm asks the page what came of it, and changes nothing. It is nil if a person is watching instead.
	confirm func(ctx context.Context) (finding, error)
	// verdict, if set, returns the call with which confirm begins, and in which the page itself can tell that all went well.
	verdict func() script.Call
	// inScript says that send is one call of our script, whose request can therefore confirm it too.
	inScript bool
	// confirmedLater says that the next action confirms this one too, unless the sending went wrong.
	confirmedLater bool
	// provedBy is what counts as the page's answer where it cannot be asked.
	provedBy reactions
	// synthetic says that a script makes the input.
	synthetic bool
}

// reactions are a set of ways in which a page can answer an input.
type reactions struct{ dialog, navigation, closing bool }

var anyReaction = reactions{true, true, true}

// A finding is what the page said about an input.
type finding struct {
	effect effect
	// why completes a sentence about any other effect than done.
	why string
}

type effect int

const (
	done       effect = iota
	stopped           // it would have landed elsewhere, and the page saw none of it
	notTaken          // it went out, and did not have its effect
	unreadable        // it went out, and what would show its effect is gone
)

const (
	// maxAttempts bounds how often an input is aimed again after the page moved under it.
	maxAttempts = 3
	// confirmTime is the least time for confirming, however long the preparing took.
	confirmTime = 6 * time.Second

	lookFirst = "look at the page before repeating it"
)

// perform does an action that is not the end of its step.
func perform(ctx context.Context, b *browser, a action) error {
	return performThen(ctx, b, a, nothingNext)
}

// performThen sends a's input again only while it is certain that the page saw none of it.
func performThen(ctx context.Context, b *browser, a action, next lookahead) error {
	for attempt := 1; ; attempt++ {
		b.misses = attempt - 1
		in, err := a.prepare(ctx, b)
		b.misses = 0
		if err != nil {
			return err
		}
		missed, err := deliver(ctx, b, a, in, next)
		if !missed || attempt == maxAttempts || b.deadline.Passed() {
			return err
		}
	}
}

// deliver sends and confirms. missed says that the page saw nothing, and that aiming again may help.
func deliver(ctx context.Context, b *browser, a action, in input, next lookahead) (missed bool, err error) {
	sentAt := time.Now()
	var ahead []script.Call
	looksAhead := in.verdict != nil && in.confirm != nil && !in.confirmedLater
	if looksAhead {
		ahead = next(in.provedBy == anyReaction)
	}
	if in.send != nil {
		if err := b.dialogs.check(ctx); err != nil {
			return false, err
		}
		confirmedAtOnce := looksAhead && in.inScript
		if confirmedAtOnce {
			b.scripts.LookAhead(append([]script.Call{in.verdict().Early(0)}, ahead...)...)
		}
		if err = in.send(ctx); err != nil || !confirmedAtOnce { // A script that answered met no dialog.
			b.dialogs.mayOpen()
		}
	}
	defer b.deadline.AtLeast(ctx, confirmTime)()
	if err != nil && !script.WasSent(err) {
		return afterRefusal(ctx, b, a, err)
	}
	if in.synthetic && in.send != nil {
		b.known.setState(func(s *State) { s.Synthetic = true })
	}
	var found finding
	if in.confirm != nil && ((err == nil && !in.confirmedLater) || script.IsInterrupted(err)) {
		if err == nil {
			b.scripts.LookAhead(ahead...)
		}
		found, err = in.confirm(ctx)
	}
	switch {
	case err != nil:
		return false, withoutAnswer(ctx, b, a, in.provedBy, sentAt, err)
	case found.effect == stopped:
		return true, fault.Errorf(ErrObscured, "%s would have landed on %s, and was stopped before the page saw it", a, found.why)
	case found.effect == notTaken:
		return false, fault.Errorf(ErrInputFailed, "%s was sent, but %s; %s", a, found.why, lookFirst)
	case found.effect == unreadable:
		return false, fault.Errorf(ErrOutcomeUnknown, "%s was sent, but %s; %s", a, found.why, lookFirst)
	}
	return false, nil
}

// afterRefusal judges an error of the request that carried the input.
func afterRefusal(ctx context.Context, b *browser, a action, err error) (missed bool, _ error) {
	_, byDriver := errors.AsType[*webdriver.Error](err)
	switch {
	case !byDriver: // Our script declined before it changed anything.
		return script.WaitingMayHelp(err) || errors.Is(err, ErrStaleReference), err
	case webdriver.DeliveryOf(err) == webdriver.NotSent, isAny(err, webdriver.ErrUnexpectedAlert, webdriver.ErrNoSuchWindow, webdriver.ErrInvalidSession):
		return false, err
	case errors.Is(err, webdriver.ErrTimeout): // Drivers say so when the page that the input asked for is slow.
		return false, fault.Errorf(ErrOutcomeUnknown, "%s was sent, and then a page took too long to load; %s", a, lookFirst)
	case errors.Is(err, webdriver.ErrOutcomeUnknown):
		return false, fault.Errorf(ErrOutcomeUnknown, "%s may have been made; %s: %w", a, lookFirst, err)
	}
	// The input counts as not sent only if the page agrees with the driver, or has gone and the driver is sure.
	var heard bool
	askErr := b.scripts.Resume(ctx, script.EndWatch.With(script.None{}, &heard))
	moved := isAny(err, webdriver.ErrStaleElement, webdriver.ErrNoSuchElement, webdriver.ErrNotInteractable, fault.Code("move_target_out_of_bounds"))
	_, gone := errors.AsType[*script.GoneError](askErr)
	switch {
	case heard:
		return false, fault.Errorf(ErrOutcomeUnknown, "the driver reported that %s failed, yet the page saw it; %s", a, lookFirst)
	case askErr != nil && (!gone || (!moved && webdriver.DeliveryOf(err) != webdriver.Refused)):
		return false, fault.Errorf(ErrOutcomeUnknown, "%s may have been made; %s: %w", a, lookFirst, err)
	case errors.Is(err, webdriver.ErrClickIntercepted):
		return true, fault.Errorf(ErrObscured, "%s was not made, as something came to cover the element", a)
	case moved:
		return true, fault.Errorf(ErrUnstable, "%s was not made, as the element moved or went away", a)
	}
	return false, err
}

// withoutAnswer judges an input that went out, after which the page could not be asked.
func withoutAnswer(ctx context.Context, b *browser, a action, provedBy reactions, sentAt time.Time, err error) error {
	err = b.explain(ctx, err)
	gone, navigated := errors.AsType[*script.GoneError](err)
	switch {
	case navigated && gone.Began.Before(sentAt):
		return fault.Errorf(ErrDocumentChanged, "the page navigated just as %s was sent; %s: %w", a, lookFirst, ErrOutcomeUnknown)
	case navigated && provedBy.navigation, errors.Is(err, ErrDialogOpen) && provedBy.dialog, errors.Is(err, ErrTabClosed) && provedBy.closing:
		return nil
	case navigated:
		return fault.Errorf(ErrDocumentChanged, "%s was sent, and the page navigated before it could be read back; %s", a, lookFirst)
	case isAny(err, ErrDialogOpen, ErrDialogDismissed, ErrTabClosed):
		return fmt.Errorf("%s was sent, but cannot be read back: %w", a, err)
	}
	return fault.Errorf(ErrOutcomeUnknown, "%s was sent but could not be confirmed; %s: %w", a, lookFirst, err)
}
