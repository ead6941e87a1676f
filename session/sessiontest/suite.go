package sessiontest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session/trace"
)

// suites has the tests of this process, and so of one package, for each folder of evidence.
var suites = suitePages{runs: map[string][]trace.Run{}}

type suitePages struct {
	mu   sync.Mutex
	runs map[string][]trace.Run
	// id keeps apart the pages of processes that share a folder.
	id string
}

// add rewrites the page, since no test knows that it is the last. There is one once two tests have ended and one has a report.
func (s *suitePages) add(dir string, run trace.Run) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := append(s.runs[dir], run)
	s.runs[dir], s.id = runs, cmp.Or(s.id, strings.ToLower(rand.Text()[:8]))
	if len(runs) < 2 || !slices.ContainsFunc(runs, func(run trace.Run) bool { return run.Link != "" }) {
		return nil
	}
	slices.SortStableFunc(runs, func(a, b trace.Run) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Device, b.Device)) })
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), ".test")
	var page bytes.Buffer
	if err := (&trace.Suite{Name: name, Runs: runs}).WriteHTML(&page); err != nil {
		return err
	}
	return privatefile.Write(filepath.Join(dir, "suite-"+name+"-"+s.id+".html"), page.Bytes())
}

// addFlow gives a flow its cell. jobs is the folder of its target's jobs.
func addFlow(t testing.TB, report *plan.Report, jobs string) {
	if report == nil {
		return
	}
	run := trace.Run{
		Name: report.Name, Device: cmp.Or(report.Target, localName), Passed: report.OK,
		Duration: time.Duration(report.ElapsedMillis) * time.Millisecond, Error: report.Error, Dashboard: report.Dashboard,
	}
	if report.HTMLReport != "" && (!report.OK || keepsAll()) {
		run.Link = filepath.Base(jobs) + "/" + report.JobID + "/" + reportFile
	}
	if err := suites.add(filepath.Dir(jobs), run); err != nil {
		t.Logf("sessiontest: the suite's page was not written: %v", err)
	}
}
