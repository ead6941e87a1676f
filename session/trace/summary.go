package trace

import (
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/internal/termtext"
)

const summarySteps = 8

// Summary returns the last steps, the page's address, its errors and the
// dashboard's link, as lines that are safe to print on a terminal.
func (t *Trace) Summary() string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, termtext.Line(fmt.Sprintf(format, args...))) }
	v := newView(t)
	if len(v.Rows) > 0 {
		add("last steps:")
	}
	for _, r := range v.Rows[max(0, len(v.Rows)-summarySteps):] {
		add("  %3d %-6s %s", r.Number, outcomeWords[r.Outcome], r.line())
	}
	if len(v.Problems) > 0 {
		add("errors in the page:")
	}
	for _, problem := range v.Problems {
		add("  %s", problem.Problem)
	}
	if t.Scene != nil && t.Scene.URL != "" {
		add("page: %s", t.Scene.URL)
	}
	for _, b := range t.Browsers {
		if b.Dashboard != "" {
			add("dashboard: %s", b.Dashboard)
		}
	}
	return strings.Join(lines, "\n")
}

var outcomeWords = map[string]string{"passed": "ok", "failed": "FAILED", "over": "passed over"}

func (r *row) line() string {
	text := r.Description
	if r.Result != "" {
		text += " → " + cut(r.Result, 80)
	}
	return text + " (" + strings.TrimPrefix(r.Source+", ", ", ") + shortDuration(r.Duration) + ")"
}

// Cause says why the run failed, or returns "" if it passed.
func (t *Trace) Cause() string {
	if failure := newView(t).Failure; failure != nil && t.Error == "" {
		return failure.Description + ": " + failure.Error
	}
	return t.Error
}
