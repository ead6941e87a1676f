package webdriver

import (
	"errors"
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
)

// Failures of the client and of the way to the browser, for [errors.Is].
var (
	// ErrInvalidEndpoint means that the endpoint breaks a rule of [NewRemote] or [NewLocal].
	ErrInvalidEndpoint error = fault.Code("endpoint_invalid")
	// ErrTransport means that no reply arrived.
	ErrTransport error = fault.Code("transport_error")
	// ErrOutcomeUnknown means that a command which changes something was sent
	// and no trustworthy reply came. Look at the page before sending it again.
	ErrOutcomeUnknown error = fault.Code("outcome_unknown")
	// ErrProtocol means that the reply is not a WebDriver one.
	ErrProtocol error = fault.Code("protocol_error")
	// ErrAuthentication means that the hub answered HTTP 401 or 403.
	ErrAuthentication error = fault.Code("authentication_failed")
	// ErrRateLimited means that the hub answered HTTP 429.
	ErrRateLimited error = fault.Code("rate_limited")
)

// The errors of the W3C specification that callers act on, for [errors.Is].
// Any other has its name, with underscores, as its [Error.Code].
var (
	ErrClickIntercepted  error = fault.Code("element_click_intercepted")
	ErrNotInteractable   error = fault.Code("element_not_interactable")
	ErrInvalidArgument   error = fault.Code("invalid_argument")
	ErrInvalidSelector   error = fault.Code("invalid_selector")
	ErrInvalidSession    error = fault.Code("invalid_session_id")
	ErrJavaScript        error = fault.Code("javascript_error")
	ErrNoSuchAlert       error = fault.Code("no_such_alert")
	ErrNoSuchCookie      error = fault.Code("no_such_cookie")
	ErrNoSuchElement     error = fault.Code("no_such_element")
	ErrNoSuchFrame       error = fault.Code("no_such_frame")
	ErrNoSuchShadowRoot  error = fault.Code("no_such_shadow_root")
	ErrNoSuchWindow      error = fault.Code("no_such_window")
	ErrScriptTimeout     error = fault.Code("script_timeout")
	ErrSessionNotCreated error = fault.Code("session_not_created")
	ErrStaleElement      error = fault.Code("stale_element_reference")
	ErrTimeout           error = fault.Code("timeout")
	ErrUnexpectedAlert   error = fault.Code("unexpected_alert_open")
	ErrUnknown           error = fault.Code("unknown_error")
	// ErrUnsupported matches each way in which servers say that they lack a command.
	ErrUnsupported error = fault.Code("unsupported_operation")
)

// Delivery says how far a failed command got.
type Delivery int

const (
	// MayHaveRun means that the command may have had its effect, wholly or in part.
	MayHaveRun Delivery = iota
	// NotSent means that nothing left this process.
	NotSent
	// Refused means that the server answered that it did not run the command.
	Refused
)

func (d Delivery) String() string {
	switch d {
	case NotSent:
		return "not sent"
	case Refused:
		return "refused"
	default:
		return "may have run"
	}
}

// DeliveryOf returns the delivery of the [*Error] in err. Where there is none
// nothing is known, so it is [MayHaveRun].
func DeliveryOf(err error) Delivery {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Delivery
	}
	return MayHaveRun
}

// Error is a failed command.
type Error struct {
	// Command is the method and the path below the session, such as "POST /url".
	Command  string
	Delivery Delivery
	// Status is the HTTP status, or 0 if there was no reply.
	Status int
	// Reason is the W3C error, such as "no such element", or "" if the reply named none.
	Reason string
	// Message is the server's words, or the cause of a lost reply, without secrets.
	Message string
	// AlertText is the text of the dialog behind [ErrUnexpectedAlert], if the server gave it.
	AlertText string

	mutates bool
	cause   error
}

func (e *Error) Error() string {
	parts := []string{e.Command + " (" + e.Delivery.String() + ")"}
	if e.Reason != "" {
		parts = append(parts, e.Reason)
	} else if e.Status != 0 {
		parts = append(parts, fmt.Sprintf("http %d%s", e.Status, statusHint(e.Status)))
	}
	if e.Message != "" {
		parts = append(parts, e.Message)
	}
	return strings.Join(parts, ": ")
}

func statusHint(status int) string {
	switch {
	case status == 401 || status == 403:
		return ", check the credential"
	case status == 404:
		return ", check the endpoint's path"
	case status/100 == 3:
		return ", a redirect, which is never followed"
	}
	return ""
}

// Code returns the stable name of the failure.
func (e *Error) Code() string { return fault.CodeOf(e.kinds()[0]) }

// Unwrap returns the sentinels that e matches, and the network or context error behind it.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return e.kinds()
	}
	return append(e.kinds(), e.cause)
}

// kinds lists the sentinels that apply, the most telling first.
func (e *Error) kinds() []error {
	var kinds []error
	if e.mutates && e.Delivery == MayHaveRun && (e.Reason == "" || fromGateway(e.Status)) {
		kinds = append(kinds, ErrOutcomeUnknown)
	}
	switch e.Status {
	case 401, 403:
		kinds = append(kinds, ErrAuthentication)
	case 429:
		kinds = append(kinds, ErrRateLimited)
	case 0, 502, 503, 504:
		if e.Reason == "" {
			kinds = append(kinds, ErrTransport)
		}
	}
	if e.Reason != "" {
		kinds = append(kinds, fault.Code(strings.ReplaceAll(e.Reason, " ", "_")))
	}
	if e.Reason == "unknown command" || e.Reason == "unknown method" || e.Status == 405 || e.Status == 501 {
		kinds = append(kinds, ErrUnsupported)
	}
	if e.Reason == "" && !errors.Is(errors.Join(kinds...), ErrTransport) {
		kinds = append(kinds, ErrProtocol)
	}
	return kinds
}

// fromGateway reports whether a proxy may have sent status while the server behind it went on.
// Cloudflare uses 520 to 524.
func fromGateway(status int) bool {
	return status == 502 || status == 504 || status >= 520 && status <= 524 || status/100 == 3
}
