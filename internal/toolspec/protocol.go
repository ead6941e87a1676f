package toolspec

import "encoding/json"

// What this SDK adds to MCP.
const (
	// PlanCapability is the experimental capability by which a client says that it is a plan.
	PlanCapability = "horizon-browser/plan"
	// CheckCapability is offered by a server that, given the same key in a
	// call's _meta, checks the arguments and does nothing.
	CheckCapability = "horizon-browser/check"
	// CheckSecretsKey, beside that key, has the check refuse a secret that the host lacks.
	CheckSecretsKey = "horizon-browser/check-secrets"
	// FailureKey holds a [Failure] in the _meta of a failed call's result.
	FailureKey = "horizon-browser/failure"
	// WaitKey holds a [Failure] in the _meta of a progress notification: why the call is waiting for a slot.
	WaitKey = "horizon-browser/wait"
	// NextKey holds a list of [Next] in the _meta of a call.
	NextKey = "horizon-browser/next"
)

// A Next is a call that is expected to follow. Nothing is done to the page for it that is input.
type Next struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// MaxNext is how many are announced: a few waits, and the action after them.
const MaxNext = 4

// A Failure is a tool's error as data.
type Failure struct {
	// Code is the one in the error's text.
	Code string `json:"code"`
	// Causes are the codes of the Go errors behind it.
	Causes []string `json:"causes,omitempty"`
	// Message is the text without the action's id and the code.
	Message string `json:"message"`
}
