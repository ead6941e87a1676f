package goal

import (
	"bytes"
	"context"
	"time"

	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/toolspec"
	tracing "github.com/horizon-browser/sdk/session/trace"
)

// page returns the job's steps as HTML, and keeps what leads to the provider's
// recordings. The goal itself stays out, as it may say what to type.
func (j *job) page(ctx context.Context, outcome error) ([]byte, error) {
	record := j.record
	if record == nil {
		record = &tracing.Trace{}
		for _, call := range j.trace.health {
			record.Add(tracing.Step{Description: toolspec.Words(call.Tool), Error: map[bool]string{false: "the call failed"}[call.OK]})
		}
	}
	record.Name, record.Start, record.Duration, record.Passed = "Goal", j.start, time.Since(j.start), outcome == nil
	if outcome != nil {
		record.Error = outcome.Error()
	}
	if j.report.Summary != "" {
		record.Notes = append(record.Notes, "The agent says: "+j.report.Summary)
	}
	record.Notes = append(record.Notes, j.report.Notes...)
	for _, b := range record.Browsers {
		if b.Dashboard != "" {
			j.report.Dashboard = b.Dashboard
		}
		if err := grace.Do(ctx, func() error { return jobdir.AddRecording(j.dir, b.Recording) }); err != nil {
			return nil, err
		}
	}
	var page bytes.Buffer
	err := record.WriteHTML(&page)
	return page.Bytes(), err
}
