package page

import (
	"errors"
	"slices"

	"github.com/horizon-browser/sdk/internal/fault"
)

// Failures of finding and using a target, for errors.Is. Nothing was sent to the page.
var (
	ErrInvalidInput     error = fault.Code("invalid_input")
	ErrInvalidSelector  error = fault.Code("invalid_selector")
	ErrNoSuchElement    error = fault.Code("no_such_element")
	ErrAmbiguousTarget  error = fault.Code("ambiguous_target")
	ErrStaleReference   error = fault.Code("stale_reference")
	ErrNotVisible       error = fault.Code("element_not_visible")
	ErrDisabled         error = fault.Code("element_disabled")
	ErrNotEditable      error = fault.Code("element_not_editable")
	ErrNotFocused       error = fault.Code("element_not_focused")
	ErrObscured         error = fault.Code("element_obscured")
	ErrUnstable         error = fault.Code("viewport_unstable")
	ErrFrameUnreachable error = fault.Code("unsupported_frame_action")
	ErrSecretOrigin     error = fault.Code("secret_origin_mismatch")
	ErrFileTooLarge     error = fault.Code("file_too_large")
	// ErrCoordinatesUnreliable means that a point of a [Frame] cannot be placed on the page.
	ErrCoordinatesUnreliable error = fault.Code("coordinates_unreliable")
)

// Failures of a command that was under way, for errors.Is.
var (
	// ErrInputFailed means that the driver accepted input which the page did not receive or keep.
	ErrInputFailed error = fault.Code("input_failed")
	// ErrOutcomeUnknown means that input was sent and could not be confirmed.
	// Look at the page before sending it again.
	ErrOutcomeUnknown error = fault.Code("outcome_unknown")
	// ErrDocumentChanged means that the page navigated in the middle of the command.
	ErrDocumentChanged   error = fault.Code("document_navigation_invalidated")
	ErrNavigationFailed  error = fault.Code("navigation_failed")
	ErrWaitTimeout       error = fault.Code("wait_timeout")
	ErrJavaScript        error = fault.Code("javascript_error")
	ErrEvaluationTimeout error = fault.Code("evaluation_timeout")
	ErrResultTooLarge    error = fault.Code("result_too_large")
	// ErrInvalidResult means that the page or the driver answered with something malformed.
	ErrInvalidResult error = fault.Code("invalid_result")
	// ErrUnresponsive means that the page did not answer in time.
	ErrUnresponsive error = fault.Code("document_observation_timeout")
)

// Failures that come from the state of the browser, for errors.Is.
var (
	// ErrDialogOpen means that a dialog must be answered first.
	ErrDialogOpen error = fault.Code("dialog_open")
	ErrNoDialog   error = fault.Code("no_dialog")
	// ErrDialogDismissed means that a dialog opened just as a request arrived, and
	// the driver dismissed it. Android's cannot be told to leave dialogs alone.
	ErrDialogDismissed error = fault.Code("dialog_dismissed")
	// ErrTabClosed means that the current tab closed. Another has been selected.
	ErrTabClosed error = fault.Code("tab_closed")
	ErrNoSuchTab error = fault.Code("no_such_tab")
	// ErrBusy means that [Page.LiveFrame] gave way to a command, or that a call's time ran out behind another.
	ErrBusy                error = fault.Code("page_busy")
	ErrUnsupported         error = fault.Code("unsupported_backend")
	ErrViewportFixed       error = fault.Code("remote_viewport_fixed")
	ErrViewportUnsupported error = fault.Code("viewport_unsupported")
)

// Failures of [Page.Rotate] and [Page.VerifyOrientation], for errors.Is.
var (
	ErrOrientationUnsupported error = fault.Code("orientation_unsupported")
	ErrOrientationUnverified  error = fault.Code("orientation_unverified")
	ErrOrientationMismatch    error = fault.Code("remote_orientation_mismatch")
	// ErrOrientationTimeout means that device, page and picture did not come to agree. The device may have rotated.
	ErrOrientationTimeout   error = fault.Code("orientation_timeout")
	ErrOrientationNavigated error = fault.Code("orientation_navigation_invalidated")
)

// A cleanedError matches what its cause does, but hides the cause's message.
type cleanedError struct {
	text  string
	cause error
}

func (e *cleanedError) Error() string        { return e.text }
func (e *cleanedError) Code() string         { return fault.CodeOf(e.cause) }
func (e *cleanedError) Is(target error) bool { return errors.Is(e.cause, target) }

// Unwrap gives the cause's codes alone, whose words are ours.
func (e *cleanedError) Unwrap() (codes []error) {
	for _, code := range fault.Codes(e.cause) {
		codes = append(codes, fault.Code(code))
	}
	return codes
}

// isAny reports whether err matches one of targets.
func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func invalidf(format string, args ...any) error {
	return fault.Errorf(ErrInvalidInput, format, args...)
}
