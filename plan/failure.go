package plan

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// A toolError is a failure that the tool itself reported. Under [errors.Is] it
// matches the sentinels that the error in the server did.
type toolError struct {
	text    string
	failure toolspec.Failure
}

func (e *toolError) Error() string { return e.text }

func (e *toolError) Unwrap() (sentinels []error) {
	for _, code := range append([]string{e.failure.Code}, e.failure.Causes...) {
		if code != "" {
			sentinels = append(sentinels, fault.Code(code))
		}
	}
	return sentinels
}

// textOnlyFailure finds the code of a server that sends no data, as Horizon and a host of the first release do.
var textOnlyFailure = regexp.MustCompile(`(?s)^browser action (?:\S+ )?failed \((\w+)\): (.*)`)

func failureOf(result *mcp.CallToolResult) *toolError {
	e := &toolError{text: cmp.Or(resultText(result), "the tool failed and gave no reason")}
	if data, err := json.Marshal(result.Meta[toolspec.FailureKey]); err == nil && json.Unmarshal(data, &e.failure) == nil && e.failure.Code != "" {
		return e
	}
	e.failure = toolspec.Failure{Message: e.text}
	if match := textOnlyFailure.FindStringSubmatch(e.text); match != nil {
		e.failure = toolspec.Failure{Code: match[1], Message: match[2]}
	}
	return e
}
