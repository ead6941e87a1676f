package script

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// These match package page's errors of the same codes.
const (
	errInvalidResult    = fault.Code("invalid_result")
	errDocumentChanged  = fault.Code("document_navigation_invalidated")
	errStaleReference   = fault.Code("stale_reference")
	errUnresponsive     = fault.Code("document_observation_timeout")
	errFrameUnreachable = fault.Code("unsupported_frame_action")
)

// claimable are the codes that a page's reply may claim.
var claimable = []fault.Code{
	"invalid_input", "invalid_selector", "no_such_element", "ambiguous_target", errStaleReference, "element_not_visible",
	"element_disabled", "element_not_editable", "element_not_focused", "element_obscured", "viewport_unstable", errDocumentChanged,
	"wait_timeout", "javascript_error", "evaluation_timeout", "result_too_large", "unsupported_backend", errFrameUnreachable,
}

// A Failure is an operation's own account of why it could not be done.
type Failure struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	// Retry says that waiting may help.
	Retry bool `json:"retry"`
	// Frame is the ref of a cross-origin frame in which to ask again.
	Frame string `json:"frame"`
	// Depth and Scope say which part of the target led there.
	Depth int  `json:"depth"`
	Scope bool `json:"scope"`
	// Need names a rarer function to send along.
	Need string `json:"need"`
	// Hover is the ref of what a mouse may have to be over for the target to show.
	Hover string `json:"hover"`
}

func (f *Failure) Error() string { return f.Message }

func (f *Failure) about(target Target) error {
	if !slices.Contains(claimable, f.Code) {
		f.Code = errInvalidResult
	}
	if target == (Target{}) {
		return fault.Errorf(f.Code, "%w", f)
	}
	return fault.Errorf(f.Code, "%s: %w", target, f)
}

// WaitingMayHelp reports whether err is a [Failure] that may pass.
func WaitingMayHelp(err error) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Retry
}

// A GoneError says that a call found another document than the one it was for, and did not run there.
type GoneError struct {
	// The other document's navigation began no later than Began, and it showed no later than Shown.
	Began, Shown time.Time
}

func (*GoneError) Error() string { return "the page navigated during the command" }

// Unwrap gives the error its code.
func (*GoneError) Unwrap() error { return errDocumentChanged }

// An InterruptedError says that a script gave no answer. Each driver has its own
// words for a page that navigates under a script, and uses them for other
// faults too, so they are never read: only the next answer tells what happened.
type InterruptedError struct {
	// Cause is the driver's error, if it gave one.
	Cause error
}

func (*InterruptedError) Error() string { return "the page navigated or stalled during the command" }

// Unwrap gives the error its code.
func (*InterruptedError) Unwrap() error { return errDocumentChanged }

// IsInterrupted reports whether err is an [InterruptedError].
func IsInterrupted(err error) bool {
	_, ok := errors.AsType[*InterruptedError](err)
	return ok
}

// AsInterruption recognises the errors with which drivers end a script that they accepted.
func AsInterruption(err error) error {
	for _, kind := range []error{
		webdriver.ErrJavaScript, webdriver.ErrUnknown, webdriver.ErrScriptTimeout, webdriver.ErrTimeout, webdriver.ErrNoSuchFrame, webdriver.ErrStaleElement,
	} {
		if errors.Is(err, kind) {
			return &InterruptedError{err}
		}
	}
	return err
}

// lasting explains an interruption that asking again did not overcome.
func (e *InterruptedError) lasting(attempts int) error {
	switch {
	case errors.Is(e.Cause, webdriver.ErrTimeout):
		return fault.Errorf(errUnresponsive, "the page is still loading or busy; try again, or navigate elsewhere")
	case e.Cause != nil && attempts >= maxInterruptions:
		return e.Cause
	}
	return e
}

type sentError struct{ error }

func (e sentError) Unwrap() error { return e.error }

// AfterSending marks the error of a request that may have changed the page first.
func AfterSending(err error) error {
	if err == nil || webdriver.DeliveryOf(err) == webdriver.NotSent {
		return err
	}
	return sentError{err}
}

// WasSent reports whether err has that mark.
func WasSent(err error) bool {
	_, ok := errors.AsType[sentError](err)
	return ok
}

// Harmless rewords the loss of a reply to a request that changed nothing, which
// the client cannot know: to it, every script may have had an effect.
func Harmless(ctx context.Context, err error) error {
	switch {
	case !errors.Is(err, webdriver.ErrOutcomeUnknown):
		return err
	case ctx.Err() != nil:
		return fault.Errorf(errUnresponsive, "the page had not answered when the call ended: %w", ctx.Err())
	}
	return fault.Errorf(webdriver.ErrTransport, "the reply was lost while the page was being read: %s", strings.Replace(err.Error(), " (may have run)", "", 1))
}

// Malformed is the error for an answer that no operation gives.
func Malformed() error {
	return fault.Errorf(errInvalidResult, "the page's answer is malformed; it may have replaced built-in functions")
}
