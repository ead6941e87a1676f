package toolspec

import "slices"

// Replayed reports whether a call changes a page or asserts something about it,
// and so belongs in a recording. Operation is its argument of that name, or "".
func Replayed(tool, operation string) bool {
	switch tool {
	case "browser_create", "browser_close", "browser_navigate", "browser_act", "browser_fill_form", "browser_wait",
		"browser_evaluate", "browser_dialog", "browser_orientation", "browser_resize", "browser_storage", "browser_route", "browser_http_auth":
		return true
	case "browser_tabs":
		return operation != "" && operation != "list"
	}
	return false
}

// ForThisRun reports whether a recording leaves an argument out. A replay chooses
// its own engine, needs no look at the page, and reaches its own verdict.
func ForThisRun(name string) bool {
	return slices.Contains([]string{"backend", "observe", "result", "reason"}, name)
}
