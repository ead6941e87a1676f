package plan

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// A slotWatch follows what the server says of a call that waits for a slot of
// a provider's quota. Until it has one, the call has done nothing.
type slotWatch struct {
	mu    sync.Mutex
	calls int
	tell  func(string) // nil between calls
	wait  toolspec.Failure
}

// begin watches the call with params. end returns why it was still waiting, or nil.
func (w *slotWatch) begin(params *mcp.CallToolParams, tell func(string)) (end func() error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls++
	w.tell, w.wait = tell, toolspec.Failure{}
	params.SetProgressToken(w.calls)
	return func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.tell = nil; w.wait.Code == "" {
			return nil
		}
		return &toolError{text: w.wait.Message, failure: w.wait}
	}
}

func (w *slotWatch) hear(progress *mcp.ProgressNotificationParams) {
	var wait toolspec.Failure
	if data, err := json.Marshal(progress.Meta[toolspec.WaitKey]); err != nil || json.Unmarshal(data, &wait) != nil {
		wait = toolspec.Failure{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tell == nil || progress.ProgressToken != float64(w.calls) { // JSON has one kind of number
		return
	}
	if wait.Code != "" && wait.Message != w.wait.Message {
		w.tell(wait.Message)
	}
	w.wait = wait
}

// gotNoSlot reports a tool's failure that came before any device was asked for.
func gotNoSlot(err error) bool {
	is := func(code fault.Code) bool { return errors.Is(err, code) }
	return slices.ContainsFunc([]fault.Code{"session_limit_reached", "quota_contended", "quota_unavailable", "persistence_unavailable"}, is) &&
		!is("allocation_unknown")
}
