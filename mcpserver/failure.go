package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/session"
)

// toolCodes are the names that Horizon's tools have for the SDK's failures.
var toolCodes = map[string]string{
	"config_invalid":         "target_invalid",
	"credential_missing":     "credentials_not_ready",
	"credential_locked":      "credentials_not_ready",
	"credential_unavailable": "credentials_not_ready",
	"credential_invalid":     "credentials_invalid",
	"session_limit_reached":  "remote_session_limit_reached",
	"quota_contended":        "remote_quota_contended",
	"authentication_failed":  "remote_authentication_failed",
	"entitlement_missing":    "remote_not_entitled",
	"device_unavailable":     "remote_device_unavailable",
	"device_mismatch":        "remote_device_rejected",
	"allocation_failed":      "remote_allocation_failed",
	"allocation_timeout":     "remote_allocation_failed",
	"allocation_unknown":     "remote_allocation_unknown",
	"invalid_session_id":     "browser_unavailable",
}

// openingCodes are added while a panel opens. Later the same failures are a command's.
var openingCodes = map[string]string{
	"transport_error":         "remote_allocation_failed",
	"rate_limited":            "remote_allocation_failed",
	"quota_unavailable":       "remote_allocation_failed",
	"persistence_unavailable": "remote_allocation_failed",
}

// nextSteps name the tool to call, which the packages below know nothing of.
var nextSteps = map[string]string{
	"panel_unknown":                "browser_list shows your panels.",
	"panel_closed":                 "browser_create opens another.",
	"panel_already_open":           "Pass allow_additional:true for a second one.",
	"handoff_pending":              "browser_handoff takes it as resume_request_id.",
	"target_unknown":               "browser_provider_usage lists the configured targets.",
	"session_expired":              "browser_create opens a new device; the old page is gone.",
	"browser_unavailable":          "If the browser has gone, call browser_close and then browser_create.",
	"remote_session_limit_reached": "Call browser_close on a panel, or see browser_remote_allocations.",
	"remote_quota_contended":       "Call browser_create again.",
	"remote_allocation_unknown":    "Do not create another device yet; see browser_remote_allocations.",
	"release_unknown":              "browser_remote_allocations can reconcile it.",
	"release_failed":               "browser_remote_allocations can reconcile it.",
	"stale_reference":              "browser_snapshot gives the current refs.",
	"no_such_element":              "browser_snapshot shows what is there.",
	"outcome_unknown":              "Call browser_snapshot before you repeat it.",
	"dialog_open":                  "browser_dialog answers it.",
	"tab_closed":                   "browser_tabs lists those that are left.",
	"capture_not_started":          "browser_network starts one.",
}

// failure renders err as text, and as data in _meta. It has no structured
// content, since clients check that against the form of a success.
func (c *call) failure(err error) *mcp.CallToolResult {
	own := codeOf(err)
	code, message := cmp.Or(toolCodes[own], own), err.Error()
	if c.lacksDevice() {
		code = cmp.Or(openingCodes[own], code)
	}
	if errors.Is(err, session.ErrAllocationUnknown) { // that a device may be held matters most
		code = toolCodes["allocation_unknown"]
	}
	if !strings.HasSuffix(code, own) {
		message = own + ": " + message
	}
	message = c.host.Mask(message)
	if t := c.trace; t != nil && t.asked && t.tracer != nil { // It goes into the client's reports.
		message = t.tracer.Mask(message)
	}
	if next := nextSteps[code]; next != "" && (!c.isPlan || code != "no_such_element") { // A plan's report has the outline.
		message = strings.TrimSuffix(message, ".") + ". " + next
	}
	text := fmt.Sprintf("%s failed (%s): %s", strings.TrimSpace("browser action "+c.receipt.ActionID), code, message)
	return &mcp.CallToolResult{
		IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}},
		Meta: mcp.Meta{toolspec.FailureKey: toolspec.Failure{Code: code, Causes: fault.Codes(err), Message: message}},
	}
}

// lacksDevice reports whether the call's panel is a remote one that never
// opened. An agent may learn that from any call, once create has returned.
func (c *call) lacksDevice() bool {
	if c.on == nil {
		return false
	}
	info := c.on.Info(c.Caller)
	return info.RemoteTarget != "" && info.RemoteDevice == ""
}

// The codes of failures that have none of their own.
var (
	errTimeout   error = fault.Code("timeout")
	errCancelled error = fault.Code("cancelled")
	errInternal  error = fault.Code("internal_error")
)

func codeOf(err error) string {
	fallback := errInternal
	if errors.Is(err, context.DeadlineExceeded) {
		fallback = errTimeout
	} else if errors.Is(err, context.Canceled) {
		fallback = errCancelled
	}
	return cmp.Or(fault.CodeOf(err), fault.CodeOf(fallback))
}
