// Package trace keeps the steps of a test, a plan or a goal, and writes them as
// a page from which a failure can be understood without the device.
//
//	record := &trace.Trace{Name: "checkout", Start: time.Now()}
//	tracer := p.Trace(trace.Options{Screenshots: true}, record.Add)
//	err := checkout(ctx, p)
//	tracer.Stop()
//	if record.Passed = err == nil; !record.Passed {
//		record.Scene = tracer.Scene(ctx)
//	}
//	return record.WriteHTML(file)
//
// Package sessiontest and the plan runner do this for you. This package knows
// no browser: a trace is plain data, and all text in it is shown as text.
package trace

import (
	"slices"
	"strings"
	"time"
)

// What a trace keeps at most, however long the run.
const (
	maxSteps        = 1000
	maxProblems     = 20 // of one step
	maxPictureBytes = 16 << 20
	maxLineBytes    = 1 << 10
	maxErrorBytes   = 8 << 10
)

// A Trace is the record of one run. The zero value is ready to use. It is not
// safe for concurrent use.
type Trace struct {
	Name     string        `json:"name,omitempty"`
	Browsers []Browser     `json:"browsers,omitempty"`
	Start    time.Time     `json:"start,omitzero"`
	Duration time.Duration `json:"duration,omitempty"`
	Passed   bool          `json:"passed,omitempty"`
	// Error says why the run failed, where no step does.
	Error string `json:"error,omitempty"`
	// Notes are facts that a reader should not miss.
	Notes []string `json:"notes,omitempty"`
	// Steps are the latest, and Dropped counts those before them.
	Steps   []Step `json:"steps,omitempty"`
	Dropped int    `json:"dropped,omitempty"`
	// NotRun describes the steps that the run did not reach.
	NotRun []string `json:"not_run,omitempty"`
	// Scene is the page at the failure, or nil.
	Scene *Scene `json:"scene,omitempty"`
}

// A Browser is what a run drove.
type Browser struct {
	// Device is in words, such as "iPhone 16, iOS 18".
	Device string `json:"device"`
	// Dashboard is the session's page at its provider. It is never a signed link.
	Dashboard string `json:"dashboard,omitempty"`
	// Recording is the id by which its video and logs are fetched. No page shows it.
	Recording string `json:"recording,omitempty"`
}

// A Step is one action, wait or read that has ended.
type Step struct {
	// Description is in words, such as `click button "Pay"`.
	Description string `json:"description"`
	// Source is where the step was written, such as "cart_test.go:31".
	Source   string        `json:"source,omitempty"`
	Start    time.Time     `json:"start,omitzero"`
	Duration time.Duration `json:"duration,omitempty"`
	// Requests counts those to the browser's driver.
	Requests int `json:"requests,omitempty"`
	// URL is the page's after the step.
	URL string `json:"url,omitempty"`
	// Result is what the step read or typed, as far as that may be shown.
	Result string `json:"result,omitempty"`
	// Error is why the step failed, or was passed over.
	Error string `json:"error,omitempty"`
	// PassedOver says that the run went on without the step.
	PassedOver bool      `json:"passed_over,omitempty"`
	Problems   []Problem `json:"problems,omitempty"`
	Pictures   []Picture `json:"pictures,omitempty"`
}

func (s Step) failed() bool { return s.Error != "" && !s.PassedOver }

// A Problem is something that went wrong in the page, whether or not a step failed by it.
type Problem struct {
	// Kind is "console" for a logged error, "exception" for an uncaught one, or "request".
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Source is the script and the line that an error came from.
	Source string `json:"source,omitempty"`
}

// String returns the problem on one line.
func (p Problem) String() string {
	text, _, _ := strings.Cut(p.Text, "\n")
	if p.Source != "" {
		text += " (" + p.Source + ")"
	}
	return p.Kind + ": " + text
}

// A Scene is what a page showed at one moment. Any part of it may be missing.
type Scene struct {
	URL     string `json:"url,omitempty"`
	Title   string `json:"title,omitempty"`
	Outline string `json:"outline,omitempty"`
	// Screenshot has the target of the step that failed marked.
	Screenshot *Picture `json:"screenshot,omitempty"`
	// Problems are those since the last step ended.
	Problems []Problem `json:"problems,omitempty"`
	// Requests are the page's latest, oldest first.
	Requests []Request `json:"requests,omitempty"`
	// Gaps say what could not be seen, and why.
	Gaps []string `json:"gaps,omitempty"`
}

// A Request is one that the page made.
type Request struct {
	// Method is empty for one that is known only to have ended, and perhaps with which status.
	Method string `json:"method"`
	URL    string `json:"url"`
	// Status is zero if no response came, and Error then says why, unless it is still awaited.
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	// Mocked says that a route answered it, and not the application.
	Mocked bool `json:"mocked,omitempty"`
}

// Add appends a step. Beyond 1,000 steps or 16 MiB of pictures the oldest give
// way, and long texts are cut, so that memory is bounded.
func (t *Trace) Add(step Step) {
	step.Description, step.Source = cut(step.Description, maxLineBytes), cut(step.Source, maxLineBytes)
	step.URL, step.Result = cut(step.URL, maxLineBytes), cut(step.Result, maxLineBytes)
	step.Error = cut(step.Error, maxErrorBytes)
	// Of a flood of errors, the first is the likeliest cause.
	step.Problems = slices.Clone(step.Problems[:min(len(step.Problems), maxProblems)])
	for i, p := range step.Problems {
		step.Problems[i] = Problem{p.Kind, cut(p.Text, maxLineBytes), cut(p.Source, maxLineBytes)}
	}
	if len(t.Steps) >= maxSteps {
		t.Steps[0] = Step{}
		t.Steps, t.Dropped = t.Steps[1:], t.Dropped+1
	}
	t.Steps = append(t.Steps, step)
	if len(step.Pictures) > 0 {
		t.dropOldPictures()
	}
}

// Append adds the steps and the browsers of a later part of the same run, and takes its scene if it has one.
func (t *Trace) Append(part *Trace) {
	for _, step := range part.Steps {
		t.Add(step)
	}
	t.Dropped += part.Dropped
	for _, b := range part.Browsers {
		if !slices.Contains(t.Browsers, b) {
			t.Browsers = append(t.Browsers, b)
		}
	}
	if part.Scene != nil {
		t.Scene = part.Scene
	}
}

// dropOldPictures always spares the last step, whose pictures may explain a failure.
func (t *Trace) dropOldPictures() {
	size := 0
	for i, step := range slices.Backward(t.Steps) {
		for _, picture := range step.Pictures {
			size += len(picture.Data)
		}
		if size > maxPictureBytes && i < len(t.Steps)-1 {
			t.Steps[i].Pictures = nil
		}
	}
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
