// Package callsite finds the line of the user's program that called into the SDK.
package callsite

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

const module = "github.com/horizon-browser/sdk/"

// A Site is a stack, which is cheap to take and read only when it is shown.
type Site []uintptr

// Here returns the stack of its caller.
func Here() Site {
	var callers [24]uintptr
	return slices.Clone(callers[:runtime.Callers(2, callers[:])])
}

// String returns a place such as "cart_test.go:31", or "" if no line of the user's is on the stack.
func (s Site) String() string {
	for frames, more := runtime.CallersFrames(s), len(s) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, ours := strings.CutPrefix(frame.Function, module)
		ours = ours && !strings.HasPrefix(name, "examples/") && !strings.HasSuffix(frame.File, "_test.go")
		if !ours && !strings.HasPrefix(name, "runtime.") && !strings.HasPrefix(name, "testing.") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
	return ""
}
