package plan

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/horizon-browser/sdk/internal/termtext"
	"github.com/horizon-browser/sdk/session/trace"
)

// A Report is the outcome of a job. It never holds a step's arguments.
type Report struct {
	JobID     string `json:"job_id"`
	JobDir    string `json:"job_dir"`
	StatePath string `json:"state_path"`
	Version   int    `json:"version"`
	// OK means that every step has a verified result, and that all is saved.
	OK bool `json:"ok"`
	// CompletedSteps counts Steps, a failed one included.
	CompletedSteps int          `json:"completed_steps"`
	Steps          []StepResult `json:"steps"`
	Error          string       `json:"error,omitempty"`
	// StopReason is "cancelled" or "deadline_exceeded" for a job that was cut short.
	StopReason    string            `json:"stop_reason,omitempty"`
	Observability Observability     `json:"observability"`
	Projection    *ProjectionResult `json:"projection,omitempty"`

	// Name is the plan's.
	Name   string `json:"name,omitempty"`
	Target string `json:"target,omitempty"`
	// Skipped lists the steps that a resume passed over, and NotRun those that
	// have no outcome because the job stopped.
	Skipped []string `json:"skipped,omitempty"`
	NotRun  []string `json:"not_run,omitempty"`
	// Notes are facts that a reader should not miss, such as a change of browser.
	Notes []string `json:"notes,omitempty"`
	// ElapsedMillis is the time of this run, without those that it resumed.
	ElapsedMillis int64     `json:"elapsed_millis"`
	Evidence      *Evidence `json:"evidence,omitempty"`
	// HTMLReport is the path of the same report as a page.
	HTMLReport string `json:"html_report,omitempty"`
	// Device names the last browser that the job drove, and Dashboard is its session's page at the provider.
	Device    string `json:"device,omitempty"`
	Dashboard string `json:"dashboard,omitempty"`
}

// A StepResult is the outcome of one call.
type StepResult struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	OK   bool   `json:"ok"`
	// Result is the tool's structured content.
	Result        json.RawMessage `json:"result,omitempty"`
	Error         string          `json:"error,omitempty"`
	ElapsedMillis int64           `json:"elapsed_millis"`
	// PassedOver says that an optional step was not called, as its element did not show. It is OK.
	PassedOver bool `json:"passed_over,omitempty"`
	// Source is the step's.
	Source string `json:"source,omitempty"`
	// Description is the step in words, and URL the page's after it, without its query.
	Description string `json:"description,omitempty"`
	URL         string `json:"url,omitempty"`
	// Problems are the page's errors and failed requests that came during it.
	Problems []trace.Problem `json:"problems,omitempty"`
	// Pictures are the paths of those that explain its failure, such as a baseline and how the page differs.
	Pictures []string `json:"pictures,omitempty"`
}

// A ProjectionResult describes the file that a [Projection] wrote.
type ProjectionResult struct {
	Format string `json:"format"`
	// File is relative to the job's folder.
	File string `json:"file"`
	Rows int    `json:"rows"`
}

// Evidence is what the page showed after a step failed.
type Evidence struct {
	// Screenshot is the path of a PNG file in the job's folder.
	Screenshot string `json:"screenshot,omitempty"`
	URL        string `json:"url,omitempty"`
	Outline    string `json:"outline,omitempty"`
}

// WriteJSON writes the report as it stands in report.json.
func (r *Report) WriteJSON(w io.Writer) error {
	data, err := marshal(r, "  ")
	if err == nil {
		_, err = w.Write(termtext.JSON(data))
	}
	return err
}

func (r *Report) browserName() string { return cmp.Or(r.Target, "local") }
