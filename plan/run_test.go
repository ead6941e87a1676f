package plan_test

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/plan"
)

func TestRunSavesAPrivateJob(t *testing.T) {
	s := newServer(t)
	s.before = func(_ context.Context, tool string) error {
		jobs, err := s.runner.Jobs.List()
		if intent := jobs[0].Checkpoint.Intent; tool != "browser_close" && (intent == nil || intent.Tool != tool || intent.Status != "dispatched") {
			t.Errorf("%s was called with intent %+v on disk", tool, intent)
		}
		return err
	}
	report, err := s.runner.Run(t.Context(), planOf(t, list, navigate, pay), "")
	if err != nil || !report.OK || report.CompletedSteps != 3 {
		t.Fatalf("%+v, %v", report, err)
	}
	state := s.state(t, report.JobID)
	if state.Status != plan.Succeeded || state.Checkpoint.Intent != nil || state.ExecutionTimeoutSeconds != 1800 ||
		state.Checkpoint.Completed[2].ReportFile != "checkpoints/000002-706179.json" {
		t.Errorf("state: %+v", state)
	}
	if got := s.called("browser_close"); !cmp.Equal(got, []string{`{"panel_id":"p1","result":"passed"}`}) {
		t.Errorf("closed with %v", got)
	}
	if saved := readFile(t, report.JobDir, "report.json"); strings.Contains(saved, "#pay") || !strings.Contains(saved, `"observed": false`) {
		t.Errorf("report.json: %s", saved)
	}
	err = filepath.Walk(s.runner.Jobs.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSubstitution(t *testing.T) {
	const first = `{"id":"a","tool":"echo","arguments":{"value":{"a/b":{"~":[0,12345678901234567890]},"":1,"$x":{"z":1,"a":2}}}}`
	for ref, want := range map[string]string{
		"a#/value/a~1b/~0/1":  "12345678901234567890",
		"a#/value/":           "1",
		"a#/value/$x":         `{"z":1,"a":2}`,
		"a#/value/a~1b/~0/01": "",
		"a#/value/a~1b/~0/2":  "",
		"a#/value/nothing/0":  "",
	} {
		s := newServer(t)
		report, err := s.runner.Run(t.Context(), planOf(t, first, `{"id":"b","tool":"echo","arguments":{"value":[{"$ref":"`+ref+`"}]}}`), "")
		if want == "" {
			wantError(t, err, plan.ErrStepFailed, "selects nothing")
			if len(s.calls) != 1 || s.state(t, report.JobID).Checkpoint.Intent != nil {
				t.Errorf("%s: a step without arguments was dispatched", ref)
			}
		} else if got := string(report.Steps[1].Result); got != `{"value":[`+want+`]}` {
			t.Errorf("%s gave %s, %v", ref, got, err)
		}
	}
	big := `{"id":"a","tool":"echo","arguments":{"value":"` + strings.Repeat("x", 600<<10) + `"}}`
	_, err := newServer(t).runner.Run(t.Context(), planOf(t, big, `{"id":"b","tool":"echo","arguments":{"value":[{"$ref":"a#"},{"$ref":"a#"}]}}`), "")
	wantError(t, err, plan.ErrStepFailed, "1 MiB")
}

func TestFailureStopsAndKeepsEvidence(t *testing.T) {
	s := newServer(t)
	report, err := s.runner.Run(t.Context(), planOf(t, list, miss, pay), "phone")
	wantError(t, err, plan.ErrStepFailed, "step 2 (miss)")
	if !errors.Is(err, fault.Code("no_such_element")) || report.OK || report.CompletedSteps != 2 || len(s.called("browser_act")) != 1 {
		t.Errorf("%+v, %v", report, err)
	}
	if state := s.state(t, report.JobID); state.Status != plan.Failed || state.Checkpoint.Intent.Status != "uncertain" {
		t.Errorf("state: %+v", state)
	}
	if got := s.called("browser_close"); !cmp.Equal(got, []string{`{"panel_id":"p1","reason":"step 2 (miss) failed","result":"failed"}`}) {
		t.Errorf("closed with %v", got)
	}
	page := readFile(t, report.HTMLReport)
	if !strings.Contains(page, "data:image/png;base64,UE5H") || !strings.Contains(page, "&lt;script&gt;alert(1)") ||
		strings.Contains(page, "<script") || strings.Contains(page, "<b>") {
		t.Errorf("report.html: %s", page)
	}

	var out bytes.Buffer
	if err := plan.WriteJUnit(&out, "checkout", report, &plan.Report{Error: "out of time\x00"}); err != nil {
		t.Fatal(err)
	}
	var junit struct {
		Tests    int      `xml:"tests,attr"`
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
		Skipped  []string `xml:"testsuite>testcase>skipped"`
	}
	err = xml.Unmarshal(out.Bytes(), &junit)
	if err != nil || junit.Tests != 4 || !cmp.Equal(junit.Failures, []string{report.Steps[1].Error}) || len(junit.Errors) != 1 || len(junit.Skipped) != 1 {
		t.Errorf("%v: %s", err, &out)
	}
}

func TestFailedReleaseIsNoSuccess(t *testing.T) {
	s := newServer(t)
	s.before = func(_ context.Context, tool string) error {
		if tool == "browser_close" {
			return errors.New("browser action failed (release_unknown): no reply")
		}
		return nil
	}
	report, err := s.runner.Run(t.Context(), planOf(t, list), "")
	wantError(t, err, plan.ErrRelease, "no reply")
	if report.OK || s.state(t, report.JobID).Status != plan.Failed {
		t.Errorf("%+v", report)
	}
}

// hangOn makes a tool wait until its call is given up.
func (s *server) hangOn(hung string, reached func()) {
	s.before = func(ctx context.Context, tool string) error {
		if tool == hung {
			reached()
			<-ctx.Done()
		}
		return ctx.Err()
	}
}

func TestStopDuringACall(t *testing.T) {
	for status, sentinel := range map[plan.Status]error{plan.TimedOut: plan.ErrDeadline, plan.Cancelled: plan.ErrCancelled} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s.hangOn("browser_act", func() {
				if status == plan.Cancelled {
					cancel()
				}
			})
			report, err := s.runner.Run(ctx, planOf(t, list, navigate, pay), "")
			wantError(t, err, sentinel, "step 3 (pay), which may still have run")
			state := s.state(t, report.JobID)
			if state.Status != status || *state.Checkpoint.Intent != (plan.Intent{StepID: "pay", Tool: "browser_act", Status: "uncertain"}) {
				t.Errorf("state: %+v", state)
			}
			saved, err := s.runner.Jobs.Report(report.JobID)
			if err != nil || saved.StopReason != sentinel.Error() || saved.CompletedSteps != 2 || len(s.panels) != 0 {
				t.Errorf("report %+v, %v; open panels %v", saved, err, s.panels)
			}
		})
	}
}

func TestNoCallWithoutASavedIntent(t *testing.T) {
	s := newServer(t)
	s.runner.OnEvent = func(e plan.Event) {
		if e.Number == 2 { // a folder in its place fails the next write of the state
			path := filepath.Join(s.runner.Jobs.Dir, e.JobID, "state.json")
			if err := errors.Join(os.Remove(path), os.Mkdir(path, 0o700)); err != nil {
				t.Error(err)
			}
		}
	}
	report, err := s.runner.Run(t.Context(), planOf(t, list, navigate, pay), "")
	wantError(t, err, plan.ErrStorage, "step 3 (pay) was not called")
	if report.OK || len(s.called("browser_act")) != 0 || len(s.panels) != 0 {
		t.Errorf("report %+v, calls %v", report, s.calls)
	}
}

func TestCheckpointsDoNotGrowWithEarlierResults(t *testing.T) {
	s := newServer(t)
	var first fs.FileInfo
	checkpoint := func(id string) fs.FileInfo {
		info, _ := os.Stat(filepath.Join(s.runner.Jobs.Dir, id, "checkpoints", "000000-61.json"))
		return info
	}
	s.runner.OnEvent = func(e plan.Event) {
		if e.Number == 1 {
			first = checkpoint(e.JobID)
		}
	}
	big := `{"id":"a","tool":"echo","arguments":{"value":"` + strings.Repeat("x", 500<<10) + `"}}`
	report, err := s.runner.Run(t.Context(), planOf(t, big, list, navigate), "")
	if err != nil {
		t.Fatal(err)
	}
	if size := len(readFile(t, report.StatePath)); size > 1<<10 || !os.SameFile(first, checkpoint(report.JobID)) {
		t.Errorf("state.json has %d bytes, or the first result was written again", size)
	}
}

func TestProjection(t *testing.T) {
	for _, c := range []struct{ project, value, want, failure string }{
		{`"csv"`, `[{"z":"a,\"b\"\nc","a":null},{"z":{"k": [1]},"a":-1.50,"more":1},{}]`, "z,a\r\n\"a,\"\"b\"\"\nc\",\r\n\"{\"\"k\"\":[1]}\",-1.50\r\n,\r\n", ""},
		{`"csv"`, `[{"=h":"\t=1"},{"=h":"@x"},{"=h":"-1"},{"=h":""}]`, "'=h\r\n'\t=1\r\n'@x\r\n'-1\r\n\"\"\r\n", ""},
		{`"csv","columns":["b"]`, `[]`, "b\r\n", ""},
		{`"json"`, `[1]`, "[\n  1\n]\n", ""},
		{`"csv"`, `[1]`, "", "array of objects"},
		{`"csv"`, `[` + strings.Repeat(`{},`, 10000) + `{}]`, "", "10001 rows"},
	} {
		report, err := newServer(t).runner.Run(t.Context(), mustRead(t, `{"version":1,"steps":[{"id":"a","tool":"echo","arguments":{"value":`+
			c.value+`}}],"project":{"from":{"$ref":"a#/value"},"format":`+c.project+`}}`), "")
		if c.failure != "" {
			wantError(t, err, plan.ErrProjection, c.failure)
		} else if err != nil {
			t.Error(err)
		} else if got := readFile(t, report.JobDir, report.Projection.File); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestObserve(t *testing.T) {
	var steps []plan.StepResult
	for _, call := range []string{
		`browser_audit {"records_retained":3,"cursor_lost":true}`,
		`browser_audit {"records_retained":4,"cursor_lost":false}`,
		`browser_network {"capture_id":"a","records_written":2,"records_dropped":1}`,
		`browser_network_watch {"capture_id":"a","sequence_gaps":1,"records_dropped":1}`,
		`browser_network {"capture_id":"a","records_written":5,"connections_truncated":true}`,
		`browser_network {"capture_id":"b","records_written":1,"writer_failed":true}`,
	} {
		tool, result, _ := strings.Cut(call, " ")
		steps = append(steps, plan.StepResult{Tool: tool, OK: true, Result: []byte(result)})
	}
	got, _ := json.Marshal(plan.Observe(steps))
	const want = `{"audit":{"observed":true,"pages":2,"records_retained":4,"cursor_lost":false},` +
		`"network":{"observed":true,"sequence_gaps":1,"records_written":6,"records_dropped":1,"writer_failed":true}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMatrixRunsAtOnceAndOutlivesAFailure(t *testing.T) {
	s := newServer(t)
	var arrived sync.WaitGroup
	var once sync.Once
	arrived.Add(3)
	s.before = func(_ context.Context, tool string) (err error) {
		if tool == "browser_act" {
			arrived.Done()
			arrived.Wait()
			once.Do(func() { err = errors.New("declined") })
		}
		return err
	}
	summary, err := s.runner.RunMatrix(t.Context(), planOf(t, list, pay), []string{"a", "b", "c"})
	wantError(t, err, plan.ErrStepFailed, "declined")
	jobs, _ := s.runner.Jobs.List()
	if summary.OK || summary.Passed != 2 || summary.Jobs[2].Target != "c" || len(jobs) != 3 || len(s.panels) != 0 {
		t.Errorf("summary %+v, %d jobs, open panels %v", summary, len(jobs), s.panels)
	}
	_, err = s.runner.RunMatrix(t.Context(), planOf(t, list), []string{"a", "a"})
	wantError(t, err, plan.ErrInvalid, "twice")
}

// BenchmarkCheckpoint times a step that follows a result of the given size.
func BenchmarkCheckpoint(b *testing.B) {
	for _, size := range []int{1, 900 << 10} {
		b.Run(fmt.Sprintf("after=%dB", size), func(b *testing.B) {
			s := newServer(b)
			steps := []string{`{"id":"a","tool":"echo","arguments":{"value":"` + strings.Repeat("x", size) + `"}}`}
			for i := range 255 {
				steps = append(steps, fmt.Sprintf(`{"id":"s%d","tool":"echo"}`, i))
			}
			p := planOf(b, steps...)
			var start time.Time
			var spent time.Duration
			s.runner.OnEvent = func(e plan.Event) {
				switch e.Number {
				case 1:
					start = time.Now()
				case e.Total:
					spent += time.Since(start)
				}
			}
			for b.Loop() {
				if _, err := s.runner.Run(b.Context(), p, ""); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(spent.Seconds()*1000/float64(255*b.N), "ms/step")
		})
	}
}
