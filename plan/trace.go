package plan

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/session/trace"
)

// A traceLine carries a trace from the server, in the _meta of each step's call,
// so that it is the same for a host in this process and a shared one.
type traceLine struct {
	request toolspec.TraceRequest
	// part has what came since the last step was filed.
	part trace.Trace
}

func (l *traceLine) ask(params *mcp.CallToolParams) {
	if params.Meta == nil {
		params.Meta = mcp.Meta{}
	}
	params.Meta[toolspec.TraceKey] = l.request
}

// hear ignores a trace that it cannot read, which is no reason for a step to fail.
func (l *traceLine) hear(result *mcp.CallToolResult) {
	if sent := result.Meta[toolspec.TraceKey]; sent != nil {
		var part trace.Trace
		if data, err := json.Marshal(sent); err == nil && json.Unmarshal(data, &part) == nil {
			l.part.Append(&part)
		}
	}
}

// fold makes one step of all the calls since the last was filed, and adds pictures to it.
func (l *traceLine) fold(description string, start time.Time, pictures []trace.Picture) {
	one := trace.Step{Description: description, Start: start, Duration: time.Since(start)}
	for _, step := range l.part.Steps {
		one.Requests, one.Problems = one.Requests+step.Requests, append(one.Problems, step.Problems...)
		one.URL, one.Error, one.Pictures = step.URL, step.Error, step.Pictures
	}
	one.Pictures = append(one.Pictures, pictures...)
	l.part.Steps, l.part.Dropped = []trace.Step{one}, 0
}

// traceStep files what the server told of a step, and gives the result its share.
func (x *run) traceStep(files context.Context, result *StepResult) {
	part := x.client.traces.part
	x.client.traces.part = trace.Trace{}
	if len(part.Steps) == 0 { // The server keeps no trace, or was not called.
		x.trace.Add(result.traced())
		return
	}
	for i, step := range part.Steps {
		part.Steps[i].Source = cmp.Or(result.Source, result.ID)
		result.Problems = append(result.Problems, step.Problems...)
	}
	last := &part.Steps[len(part.Steps)-1]
	if last.PassedOver = result.PassedOver; last.PassedOver {
		last.Error = "its element did not show"
	}
	last.Error = cmp.Or(last.Error, result.Error)
	result.Description, result.URL = last.Description, last.URL
	if part.Scene != nil {
		result.Problems = append(result.Problems, part.Scene.Problems...)
	}
	if !result.OK {
		result.Pictures = x.savePictures(files, last.Pictures)
	}
	for _, b := range part.Browsers {
		if slices.Contains(x.trace.Browsers, b) {
			continue
		}
		x.report.Device, x.report.Dashboard = b.Device, cmp.Or(b.Dashboard, x.report.Dashboard)
		// At once, so that the video of a job that is killed can be fetched too.
		if err := grace.Do(files, func() error { return jobdir.AddRecording(x.job.dir, b.Recording) }); err != nil {
			x.note(fmt.Sprintf("`jobs fetch` will not find this session: %v", err))
		}
	}
	x.trace.Append(&part)
}

// traced is the step as far as its result tells.
func (s StepResult) traced() trace.Step {
	if match := textOnlyFailure.FindStringSubmatch(s.Error); match != nil {
		s.Error = match[2]
	}
	return trace.Step{
		Description: cmp.Or(s.Description, toolspec.Words(s.Tool)), Source: cmp.Or(s.Source, s.ID), URL: s.URL,
		Duration: time.Duration(s.ElapsedMillis) * time.Millisecond, Error: s.Error, PassedOver: s.PassedOver, Problems: s.Problems,
	}
}

// Explain returns the last steps, the page's errors and address, and the
// dashboard's link, as lines that are safe to print on a terminal.
func (r *Report) Explain() string {
	record := trace.Trace{Passed: r.OK, Browsers: []trace.Browser{{Dashboard: r.Dashboard}}, Scene: &trace.Scene{}}
	for _, step := range r.Steps {
		record.Add(step.traced())
		record.Scene.URL = cmp.Or(step.URL, record.Scene.URL)
	}
	if record.Scene.URL == "" && r.Evidence != nil && r.Evidence.URL != "" {
		record.Scene.URL = redact.URL(r.Evidence.URL)
	}
	return record.Summary()
}

var unsafeInFileName = regexp.MustCompile(`\W+`)

// savePictures returns the paths of the labelled ones. The page has them either way.
func (x *run) savePictures(files context.Context, pictures []trace.Picture) (paths []string) {
	for _, picture := range pictures {
		extension := map[string]string{"image/png": ".png", "image/jpeg": ".jpg"}[http.DetectContentType(picture.Data)]
		name := fmt.Sprintf("failure-%.40s%s", unsafeInFileName.ReplaceAllString(picture.Label, "_"), extension)
		if picture.Label != "" && extension != "" && x.job.write(files, name, picture.Data) == nil {
			paths = append(paths, filepath.Join(x.job.dir, name))
		}
	}
	return paths
}

// page returns the report as HTML.
func (x *run) page() ([]byte, error) {
	report, record := x.report, x.trace
	record.Name, record.Start, record.Duration = report.title(), x.start, time.Duration(report.ElapsedMillis)*time.Millisecond
	record.Passed, record.Error, record.Notes = report.OK, strings.TrimSpace(strings.Replace(report.Error, x.stepFailure, "", 1)), slices.Clone(report.Notes)
	if len(record.Browsers) == 0 {
		record.Browsers = []trace.Browser{{Device: report.browserName()}}
	}
	for _, id := range report.Skipped {
		record.Notes = append(record.Notes, "The resume skipped "+id+", which may have run.")
	}
	if p := report.Projection; p != nil {
		record.Notes = append(record.Notes, fmt.Sprintf("%s has %d rows.", p.File, p.Rows))
	}
	for _, step := range x.plan.Steps[x.next:] {
		record.NotRun = append(record.NotRun, fmt.Sprintf("%s (%s)", step.ID, cmp.Or(step.Source, step.Tool)))
	}
	var page bytes.Buffer
	err := record.WriteHTML(&page)
	return page.Bytes(), err
}
