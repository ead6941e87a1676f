package sessiontest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/callsite"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/traceflag"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/trace"
)

const reportFile = "report.html"

// evidence is what one test did with one browser.
type evidence struct {
	browser      *browser.Browser
	target, root string
	record       trace.Trace
	tracer       *page.Tracer
}

// traceOptions fails t on a slip in the variable, before a device is rented.
func traceOptions(t testing.TB) trace.Options {
	t.Helper()
	opts, err := traceflag.Parse(os.Getenv(traceflag.Variable))
	if err != nil {
		t.Fatalf("sessiontest: %s %v", traceflag.Variable, err)
	}
	return opts
}

// keepsAll reports whether tests that pass keep their reports too.
func keepsAll() bool { return os.Getenv(traceflag.Variable) != "" }

func gatherEvidence(t testing.TB, b *browser.Browser, target, root string, opts trace.Options) *evidence {
	e := &evidence{browser: b, target: cmp.Or(target, localName), root: root, record: trace.Trace{Name: t.Name(), Start: time.Now()}}
	e.tracer = b.Trace(opts, e.record.Add)
	return e
}

// keep writes the report of a test that failed, or of any test if the variable
// is set. It only logs its own failures, which are not the test's.
func (e *evidence) keep(t testing.TB) {
	t.Helper()
	e.tracer.Stop()
	record := &e.record
	record.Passed, record.Duration = !t.Failed() && !panicking(), time.Since(record.Start)
	if record.Passed && t.Skipped() {
		return
	}
	parent, err := evidenceParent(e.root)
	var dir string
	if !record.Passed || keepsAll() {
		e.complete()
		if err == nil {
			dir, err = e.write(parent)
		}
		t.Log(e.message(dir))
	}
	if parent != "" {
		err = errors.Join(err, suites.add(parent, e.run(dir)))
	}
	if err != nil && (!record.Passed || dir != "") {
		t.Logf("sessiontest: some evidence was not kept: %v", err)
	}
}

// complete adds what costs requests.
func (e *evidence) complete() {
	record := &e.record
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
	defer cancel()
	record.Browsers = []trace.Browser{e.browser.Describe(ctx)}
	if record.Passed {
		return
	}
	if e.lastError() == "" {
		record.Error = "The test failed, and its output says why."
		if line := callsite.Here().String(); line != "" { // After t.Fatal or a panic, the clean-ups run on the test's stack.
			record.Error = "The test failed at " + line + ", and its output says why."
		}
	}
	if dialog, err := e.browser.DismissDialog(ctx); err == nil {
		record.Notes = append(record.Notes, fmt.Sprintf("A dialog was open: %q", e.tracer.Mask(dialog.Text)))
	}
	record.Scene = e.tracer.Scene(ctx)
}

func (e *evidence) lastError() string {
	if steps := e.record.Steps; len(steps) > 0 {
		return steps[len(steps)-1].Error
	}
	return ""
}

func (e *evidence) message(dir string) string {
	lines := []string{"sessiontest:"}
	if record := &e.record; !record.Passed {
		lines = append(append(append(lines, record.Notes...), record.Scene.Gaps...), record.Summary())
	}
	if dir != "" {
		lines = append(lines, "report: "+filepath.Join(dir, reportFile))
	}
	return strings.Join(lines, "\n")
}

// write returns the folder, if the report is in it.
func (e *evidence) write(parent string) (dir string, err error) {
	if dir, err = evidenceDir(parent, e.record.Name); err != nil {
		return "", err
	}
	var report bytes.Buffer
	if err := errors.Join(e.record.WriteHTML(&report), privatefile.Write(filepath.Join(dir, reportFile), report.Bytes())); err != nil {
		return "", err
	}
	scene := cmp.Or(e.record.Scene, &trace.Scene{})
	if scene.Screenshot != nil {
		err = privatefile.Write(filepath.Join(dir, "screenshot.png"), scene.Screenshot.Data)
	}
	if scene.Outline != "" {
		text := fmt.Appendf(nil, "%s\n%s\n\n%s\n", scene.URL, scene.Title, scene.Outline)
		err = errors.Join(err, privatefile.Write(filepath.Join(dir, "outline.txt"), text))
	}
	return dir, err
}

// run returns the test's cell in the suite's page. The subtests of [Each] share a row.
func (e *evidence) run(dir string) trace.Run {
	record := &e.record
	name := strings.TrimSuffix(record.Name, "/"+strings.ReplaceAll(e.target, " ", "_"))
	run := trace.Run{Name: name, Device: e.target, Passed: record.Passed, Duration: record.Duration, Error: record.Cause()}
	if dir != "" {
		run.Link, run.Dashboard = filepath.Base(dir)+"/"+reportFile, record.Browsers[0].Dashboard
	}
	return run
}

func evidenceParent(root string) (string, error) {
	root, err := privatefile.Root(root)
	if err != nil {
		return "", err
	}
	return filepath.Abs(cmp.Or(os.Getenv("HORIZON_BROWSER_EVIDENCE"), filepath.Join(root, "test-evidence")))
}

var unsafeInFileName = regexp.MustCompile(`[^\w-]+`)

func evidenceDir(parent, test string) (string, error) {
	if err := privatefile.MkdirAll(parent); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, fmt.Sprintf("%.100s-", unsafeInFileName.ReplaceAllString(test, "_")))
}
