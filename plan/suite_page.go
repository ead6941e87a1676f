package plan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/session/trace"
)

// suitePrefix begins the names of the pages of several jobs, which lie beside the jobs' folders.
const suitePrefix = "suite-"

// saveSuite writes the page of reports, and returns its path. It returns "" if
// it cannot, since the jobs' own reports hold all that the page would.
func (j Jobs) saveSuite(ctx context.Context, reports []*Report) string {
	var suite trace.Suite
	for _, report := range reports {
		suite.Runs = append(suite.Runs, report.cell())
	}
	if suite.Name = "Suite"; len(reports) > 0 && !slices.ContainsFunc(suite.Runs, func(run trace.Run) bool { return run.Name != suite.Runs[0].Name }) {
		suite.Name = suite.Runs[0].Name
	}
	parent, err := jobdir.Parent(j.Dir)
	var page bytes.Buffer
	if errors.Join(err, suite.WriteHTML(&page)) != nil {
		return ""
	}
	path := filepath.Join(parent, suitePrefix+strings.TrimPrefix(jobdir.NewID(), "job-")+".html")
	files, stop := grace.Extend(ctx)
	defer stop()
	if grace.Do(files, func() error { return privatefile.Write(path, page.Bytes()) }) != nil {
		return ""
	}
	return path
}

// pruneSuites removes the pages that were written before cutoff.
func pruneSuites(parent string, cutoff time.Time) (err error) {
	entries, _ := os.ReadDir(parent) // listing the jobs reports that failure
	for _, entry := range entries {
		if ours, _ := filepath.Match(suitePrefix+"*.html", entry.Name()); ours && !modified(entry).After(cutoff) {
			err = errors.Join(err, os.Remove(filepath.Join(parent, entry.Name())))
		}
	}
	return err
}

func (r *Report) cell() trace.Run {
	run := trace.Run{
		Name: r.title(), Device: r.browserName(), Passed: r.OK, Duration: time.Duration(r.ElapsedMillis) * time.Millisecond,
		Error: r.Error, Dashboard: r.Dashboard,
	}
	if r.HTMLReport != "" {
		run.Link = r.JobID + "/" + htmlFile
	}
	if n := len(r.Steps); n > 0 && !r.Steps[n-1].OK {
		step := r.Steps[n-1].traced()
		run.Error = step.Description + ": " + step.Error
	}
	return run
}

func (r *Report) title() string { return cmp.Or(r.Name, "Plan") }
