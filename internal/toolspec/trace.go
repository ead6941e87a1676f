package toolspec

import (
	"cmp"
	"strings"

	"github.com/horizon-browser/sdk/session/trace"
)

// TraceKey holds a [TraceRequest] in the _meta of a call. The _meta of its result
// then has, under the same key, the call's part of a [trace.Trace].
const TraceKey = "horizon-browser/trace"

// A TraceRequest asks for the trace of one call.
type TraceRequest struct {
	trace.Options
	// NoScene spares the look at the page after a failure that the client expects.
	NoScene bool `json:"no_scene,omitempty"`
	// Scene asks for it after a success too, for a failure that the client has found itself.
	Scene bool `json:"scene,omitempty"`
}

var toolWords = map[string]string{
	"browser_list": "find the browser", "browser_create": "open a browser", "browser_close": "close the browser",
	"browser_snapshot": "look at the page", "browser_screenshot": "take a screenshot", "browser_dialog": "answer the dialog",
	"browser_orientation": "rotate the device", "browser_resize": "resize the window", "browser_console": "read the console",
}

// Words describes a call of which no more is known than its tool.
func Words(tool string) string {
	return cmp.Or(toolWords[tool], strings.ReplaceAll(strings.TrimPrefix(tool, "browser_"), "_", " "))
}
