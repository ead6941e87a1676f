package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/jobdir"
)

const (
	stateFile      = "state.json"
	planFile       = "plan.json"
	reportFile     = "report.json"
	htmlFile       = "report.html"
	screenshotFile = "failure.png"
	checkpointsDir = "checkpoints"
)

// Jobs is the folder that holds every job, a subfolder each. Any number of
// processes may use it at once.
type Jobs struct {
	// Dir defaults to browser-jobs in $HORIZON_BROWSER_ROOT or ~/.horizon.
	Dir string
}

// Path returns the folder of an existing job.
func (j Jobs) Path(id string) (string, error) {
	parent, err := jobdir.Parent(j.Dir)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, id)
	if jobdir.IsID(id) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			return dir, nil
		}
	}
	return "", fault.Errorf(ErrUnknownJob, "there is no job %.80q in %s; `horizon-browser jobs list` shows the ids", id, parent)
}

// State returns a job's state. That of a goal job, which keeps no checkpoints,
// is derived from its report and has version 0.
func (j Jobs) State(id string) (*State, error) {
	dir, err := j.Path(id)
	if err != nil {
		return nil, err
	}
	state := &State{}
	err = readJSON(filepath.Join(dir, stateFile), state)
	if errors.Is(err, fs.ErrNotExist) {
		state, err = goalState(dir)
	}
	if err != nil {
		return nil, err
	}
	state.JobID = id
	state.expire(time.Now())
	return state, nil
}

func goalState(dir string) (*State, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fault.Errorf(ErrStorage, "%w", err)
	}
	at := info.ModTime().UnixMilli()
	state := &State{Status: Failed, CreatedAtMillis: at, UpdatedAtMillis: at}
	var report struct {
		OK         bool   `json:"ok"`
		ToolCalls  int    `json:"tool_calls"`
		Target     string `json:"target"`
		Error      string `json:"error"`
		StopReason string `json:"stop_reason"`
	}
	if readJSON(filepath.Join(dir, reportFile), &report) == nil {
		state.ReportFile, state.CompletedSteps = reportFile, report.ToolCalls
		state.Target, state.Error = report.Target, report.Error
		switch {
		case report.OK:
			state.Status = Succeeded
		case report.StopReason == "deadline_exceeded":
			state.Status = TimedOut
		case report.StopReason == "cancelled":
			state.Status = Cancelled
		}
	} else if jobdir.InUse(dir) {
		state.Status = Prepared
	}
	return state, nil
}

// Report returns the report that a plan job last saved.
func (j Jobs) Report(id string) (*Report, error) {
	dir, err := j.Path(id)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	if err := readJSON(filepath.Join(dir, reportFile), report); err != nil {
		return nil, err
	}
	return report, nil
}

// List returns the state of each job, newest first. A job that cannot be read
// is listed as failed, with the reason, so that it hides no other.
func (j Jobs) List() ([]State, error) {
	_, entries, err := j.entries()
	states := []State{}
	for _, entry := range entries {
		if !jobdir.IsID(entry.Name()) {
			continue
		}
		state, err := j.State(entry.Name())
		if errors.Is(err, ErrUnknownJob) {
			continue // pruned meanwhile
		}
		if err != nil {
			at := modified(entry).UnixMilli()
			state = &State{JobID: entry.Name(), Status: Failed, Error: err.Error(), CreatedAtMillis: at, UpdatedAtMillis: at}
		}
		states = append(states, *state)
	}
	slices.SortStableFunc(states, func(a, b State) int { return cmp.Compare(b.CreatedAtMillis, a.CreatedAtMillis) })
	return states, err
}

// Prune removes the jobs that last changed before cutoff, and returns their
// ids. It keeps every job that has a runner or a live lease.
func (j Jobs) Prune(cutoff time.Time) (removed []string, err error) {
	states, err := j.List()
	if err != nil {
		return nil, err
	}
	parent, entries, err := j.entries()
	for _, entry := range entries {
		// What a crash left of a job that was being published or removed.
		if strings.HasPrefix(entry.Name(), ".job-") && time.Since(modified(entry)) > time.Hour {
			err = errors.Join(err, os.RemoveAll(filepath.Join(parent, entry.Name())))
		}
	}
	err = errors.Join(err, pruneSuites(parent, cutoff))
	for _, state := range states {
		dir := filepath.Join(parent, state.JobID)
		if state.Status == Prepared || state.UpdatedAtMillis > cutoff.UnixMilli() || jobdir.InUse(dir) {
			continue
		}
		// The rename keeps readers from seeing half a job.
		hidden := filepath.Join(parent, "."+state.JobID)
		if renameErr := os.Rename(dir, hidden); renameErr != nil {
			err = errors.Join(err, renameErr)
			continue
		}
		removed = append(removed, state.JobID)
		err = errors.Join(err, os.RemoveAll(hidden))
	}
	if err != nil {
		err = fault.Errorf(ErrStorage, "%w", err)
	}
	return removed, err
}

func (j Jobs) entries() (string, []fs.DirEntry, error) {
	parent, err := jobdir.Parent(j.Dir)
	if err != nil {
		return "", nil, err
	}
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, fault.Errorf(ErrStorage, "cannot list the jobs: %w", err)
	}
	return parent, slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }), nil
}

// lock makes this process the only runner of a job.
func (j Jobs) lock(id string) (dir string, lock *flock.Flock, err error) {
	if dir, err = j.Path(id); err != nil {
		return "", nil, err
	}
	if lock, err = jobdir.Lock(dir); err != nil {
		return "", nil, fault.Errorf(ErrStorage, "cannot lock job %s: %w", id, err)
	}
	if lock == nil {
		return "", nil, fault.Errorf(ErrJobLive, "job %s is still running; wait for it, or stop its runner", id)
	}
	return dir, lock, nil
}

func modified(entry fs.DirEntry) time.Time {
	if info, err := entry.Info(); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

func readJSON[T any](path string, value *T) error {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return fault.Errorf(ErrStorage, "cannot read %s: %w", path, err)
	}
	return nil
}
