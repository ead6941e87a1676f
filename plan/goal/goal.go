// Package goal hands a goal in plain words to an external agent program, which
// reaches it with the browser tools.
//
//	report, err := goal.Run(ctx, "List the shop's prices, save to prices.csv", goal.Options{
//		Serve: serve, // serves the tools on a socket under the folder it is given
//	})
//
// The package links no model SDK. It starts the agent, follows its events, and
// keeps a redacted trace, the executed plan and a report in a private folder.
// Outside that folder it writes at most one file: the one that the goal names.
package goal

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/plan"
	tracing "github.com/horizon-browser/sdk/session/trace"
)

// The failures of this package, beside [plan.ErrDeadline], [plan.ErrCancelled],
// [plan.ErrRelease] and [plan.ErrStorage].
var (
	// ErrInvalid means that the goal, or the file that it names, is refused. Nothing was started.
	ErrInvalid error = fault.Code("goal_invalid")
	// ErrNoAgent means that the agent program was not found.
	ErrNoAgent error = fault.Code("agent_missing")
	// ErrAgent means that the agent failed, or did not keep to its interface.
	ErrAgent error = fault.Code("agent_failed")
	// ErrNotReached means that the agent ended well and said that it had not reached the goal.
	ErrNotReached error = fault.Code("goal_not_reached")
	// ErrArtifact means that the goal's file was not written.
	ErrArtifact error = fault.Code("artifact_refused")
)

const (
	maxGoalBytes   = 64 << 10
	defaultTimeout = 30 * time.Minute
)

// Options configure [Run]. Only Serve is required.
type Options struct {
	// Serve starts the browser tools so that `PROGRAM mcp --connect` finds them
	// when HORIZON_BROWSER_ROOT is root, a temporary folder. Run calls stop
	// once, when the agent has ended; it must release the browsers.
	Serve func(ctx context.Context, root string) (stop func(passed bool) error, err error)
	// Program is that PROGRAM. The default is the running executable.
	Program string
	// Agent names one executable; no shell reads it. The default is
	// $HORIZON_BROWSER_AGENT_COMMAND, and then "codex".
	Agent string
	// Secrets are environment variables that the tools may type by name. The
	// agent is told the names, and does not inherit the variables.
	Secrets []string
	// Withhold names more variables that the agent does not inherit.
	Withhold []string
	// Dir is the folder to which the goal's file is relative. The default is the working directory.
	Dir  string
	Jobs plan.Jobs
	// Timeout bounds the agent's work. The default is 30 minutes.
	Timeout time.Duration
	// Backend names, for the report, the browser that was opened, or "" if none
	// was. Run calls it when the agent has ended.
	Backend func() string
	// Target and Visible describe the browser in the report.
	Target  string
	Visible bool
	// OnCall is told each tool call that the agent completes. It must not block.
	OnCall func(tool string, ok bool)
	// Trace returns what the tools' OnTrace was given, for the report's page. Run
	// calls it when the agent has ended and before it stops the tools, so it can
	// still look at the browser. Without it the page has only the names of the calls.
	Trace func(ctx context.Context, passed bool) *tracing.Trace
}

// A Report is a goal job's report.json.
type Report struct {
	Version int  `json:"version"`
	OK      bool `json:"ok"`
	// Backend is what [Options.Backend] returned, or "unknown".
	Backend string `json:"backend"`
	Target  string `json:"target,omitempty"`
	// Visibility is "visible" or "hidden".
	Visibility string `json:"visibility"`
	// Summary is in the agent's words.
	Summary string `json:"summary"`
	// Artifact is the path of the goal's file, if it was written.
	Artifact         *string `json:"artifact"`
	BrowserCleanupOK bool    `json:"browser_cleanup_ok"`
	ToolCalls        int     `json:"tool_calls"`
	// Replayable means that ExecutedPlan lost nothing to redaction and uses nothing that died with the browser.
	Replayable    bool               `json:"replayable"`
	Trace         string             `json:"trace"`
	ExecutedPlan  string             `json:"executed_plan"`
	Observability plan.Observability `json:"observability"`
	Error         string             `json:"error,omitempty"`
	// StopReason is "cancelled" or "deadline_exceeded" if the agent was stopped for that.
	StopReason string `json:"stop_reason,omitempty"`
	// Notes name the files that the goal mentions and that the job does not write.
	Notes []string `json:"notes,omitempty"`
	// HTMLReport is the path of the steps as a page, and Dashboard the session's page at its provider.
	HTMLReport string `json:"html_report,omitempty"`
	Dashboard  string `json:"dashboard,omitempty"`
	// Path is that of the report itself.
	Path string `json:"-"`
}

// Run has the agent work on the goal. The report is nil if no job was created.
// The error is nil exactly when the report is OK.
func Run(ctx context.Context, goal string, options Options) (*Report, error) {
	j, err := newJob(goal, options)
	if err != nil {
		return nil, err
	}
	if err := j.create(); err != nil {
		return nil, fault.Errorf(plan.ErrStorage, "cannot create the job: %w", err)
	}
	lock, err := jobdir.Lock(j.dir)
	if lock == nil {
		return nil, fault.Errorf(plan.ErrStorage, "cannot lock the job: %w", err)
	}
	defer lock.Close()

	outcome := j.work(ctx)
	files, stop := grace.Extend(ctx)
	defer stop()
	return j.report, j.save(files, outcome)
}

type job struct {
	Options
	goal       string
	outputFile *outputFile // nil if the goal names no file
	dir        string
	trace      trace
	report     *Report
	start      time.Time
	// record is what Options.Trace returned.
	record *tracing.Trace
}

func newJob(goal string, options Options) (*job, error) {
	switch {
	case strings.TrimSpace(goal) == "":
		return nil, fault.Errorf(ErrInvalid, "the goal is empty")
	case len(goal) > maxGoalBytes || !utf8.ValidString(goal):
		return nil, fault.Errorf(ErrInvalid, "the goal must be UTF-8 text of at most 64 KiB")
	case options.Serve == nil || options.Timeout < 0:
		return nil, fault.Errorf(ErrInvalid, "Options.Serve must be set, and Options.Timeout must not be negative")
	}
	j := &job{Options: options, goal: goal, start: time.Now()}
	j.report = &Report{Version: 1, Backend: "unknown", Target: j.Target, Visibility: "hidden", BrowserCleanupOK: true}
	if j.Visible {
		j.report.Visibility = "visible"
	}
	words := word.FindAllString(goal, -1)
	name, err := namedFile(words)
	if err != nil {
		return nil, err
	}
	j.report.Notes = unwritten(words, name)
	if j.outputFile, err = authorize(name, j.Dir); err != nil {
		return nil, err
	}
	if j.Agent, err = findAgent(j.Agent); err != nil {
		return nil, err
	}
	if j.Program == "" {
		j.Program, err = os.Executable()
	}
	return j, err
}

func (j *job) create() error {
	parent, err := jobdir.Parent(j.Jobs.Dir)
	if err != nil {
		return err
	}
	j.dir = filepath.Join(parent, jobdir.NewID())
	if err := privatefile.MkdirAll(j.dir); err != nil {
		return err
	}
	return privatefile.Write(filepath.Join(j.dir, schemaFile), []byte(resultSchema))
}

// work serves the tools, runs the agent and takes its result.
func (j *job) work(parent context.Context) (outcome error) {
	ctx, cancel := context.WithTimeout(parent, cmp.Or(j.Timeout, defaultTimeout))
	defer cancel()
	home, err := os.MkdirTemp("", "hb-") // short, because it holds a socket
	if err != nil {
		return fault.Errorf(plan.ErrStorage, "cannot create the agent's home: %w", err)
	}
	defer os.RemoveAll(home)
	root := filepath.Join(home, ".horizon")
	if err := privatefile.MkdirAll(root); err != nil {
		return fault.Errorf(plan.ErrStorage, "cannot create the agent's home: %w", err)
	}
	stop, err := j.Serve(ctx, root)
	if err != nil {
		return err
	}
	defer func() {
		if j.Trace != nil {
			j.record = j.Trace(ctx, outcome == nil)
		}
		if err := stop(outcome == nil); err != nil {
			j.report.BrowserCleanupOK = false
			outcome = errors.Join(outcome, fault.Errorf(plan.ErrRelease, "cannot release the browser: %w", err))
		}
	}()

	err = j.runAgent(ctx, home, root)
	if j.Backend != nil {
		j.report.Backend = cmp.Or(j.Backend(), j.report.Backend)
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		j.report.StopReason = "deadline_exceeded"
		return fault.Errorf(plan.ErrDeadline, "the agent ran out of time and was stopped; raise --timeout (%w)", ctx.Err())
	case err != nil && ctx.Err() != nil:
		j.report.StopReason = "cancelled"
		return fault.Errorf(plan.ErrCancelled, "the agent was stopped (%w)", ctx.Err())
	case err != nil:
		return err
	}
	return j.accept()
}

// accept judges the agent's result, and writes the goal's file.
func (j *job) accept() error {
	result, err := readResult(filepath.Join(j.dir, resultFile))
	if err != nil {
		return err
	}
	j.report.Summary = *result.Summary
	switch {
	case !*result.OK:
		return fault.Errorf(ErrNotReached, "the agent did not reach the goal")
	case !j.trace.anySucceeded():
		return fault.Errorf(ErrAgent, "the agent claims success, but no call of a browser tool succeeded")
	case j.outputFile == nil && result.Content != nil:
		return fault.Errorf(ErrArtifact, `the agent returned a file's content, but the goal names no file; end it with "save to NAME.txt"`)
	case j.outputFile == nil:
		return nil
	case result.Content == nil:
		return fault.Errorf(ErrArtifact, "the agent returned no content for %s", j.outputFile.name)
	}
	path, err := j.outputFile.write(*result.Content)
	if err == nil {
		j.report.Artifact = &path
	}
	return err
}

// save writes the job's files, and returns outcome with any failure to do so added.
func (j *job) save(ctx context.Context, outcome error) error {
	write := func(name string, data []byte, err error) string {
		path := filepath.Join(j.dir, name)
		if err == nil {
			err = grace.Do(ctx, func() error { return privatefile.Write(path, data) })
		}
		if err != nil {
			outcome, path = errors.Join(outcome, fault.Errorf(plan.ErrStorage, "cannot save %s: %w", name, err)), ""
		}
		if j.report.OK = outcome == nil; outcome != nil {
			j.report.Error = outcome.Error()
		}
		return path
	}
	r := j.report
	r.ToolCalls, r.Observability = len(j.trace.steps), plan.Observe(j.trace.health)
	r.Trace = write("trace.jsonl", j.trace.lines.Bytes(), nil)
	if r.ToolCalls > 0 {
		data, err := (&plan.Plan{Version: 1, Steps: j.trace.steps}).Encode()
		r.ExecutedPlan = write("executed-plan.json", data, err)
		r.Replayable = r.ExecutedPlan != "" && !j.trace.incomplete
	}
	data, err := j.page(ctx, outcome)
	r.HTMLReport = write("report.html", data, err)
	data, err = encode(r, "  ")
	r.Path = write("report.json", data, err)
	return outcome
}
