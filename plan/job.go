package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/internal/privatefile"
)

// job writes the files of one job. Each method gives up when its context ends,
// and every file is replaced whole, so a reader never meets half of one.
type job struct {
	dir   string
	state State
	lock  *flock.Flock
}

// publish makes a complete job appear in one rename.
func (j Jobs) publish(ctx context.Context, p *Plan, state State) (*job, error) {
	parent, err := jobdir.Parent(j.Dir)
	if err != nil {
		return nil, err
	}
	state.Version, state.JobID, state.PlanFile = stateVersion, jobdir.NewID(), planFile
	state.CreatedAtMillis = time.Now().UnixMilli()
	state.UpdatedAtMillis = state.CreatedAtMillis
	planText, err := withoutCredentials(p).Encode()
	if err != nil {
		return nil, err
	}
	stateText, err := marshal(state, "  ")
	if err != nil {
		return nil, err
	}
	dir, staging := filepath.Join(parent, state.JobID), filepath.Join(parent, "."+state.JobID)
	var lock *flock.Flock
	err = grace.Do(ctx, func() (err error) {
		if err := stage(staging, planText, stateText); err != nil {
			return errors.Join(err, os.RemoveAll(staging))
		}
		if err := ctx.Err(); err != nil {
			return errors.Join(err, os.RemoveAll(staging)) // nobody is left to run it
		}
		if err := os.Rename(staging, dir); err != nil {
			return errors.Join(err, os.RemoveAll(staging))
		}
		if err := privatefile.SyncDir(parent); err != nil {
			return err
		}
		_, lock, err = j.lock(state.JobID)
		return err
	})
	if err != nil {
		return nil, fault.Errorf(ErrStorage, "cannot create a job in %s, so nothing was run: %w", parent, err)
	}
	return &job{dir: dir, state: state, lock: lock}, nil
}

func stage(dir string, planText, stateText []byte) error {
	if err := privatefile.MkdirAll(filepath.Join(dir, checkpointsDir)); err != nil {
		return err
	}
	if err := privatefile.Write(filepath.Join(dir, planFile), planText); err != nil {
		return err
	}
	return privatefile.Write(filepath.Join(dir, stateFile), stateText)
}

func (j *job) write(ctx context.Context, name string, data []byte) error {
	file := filepath.Join(j.dir, filepath.FromSlash(name))
	if err := grace.Do(ctx, func() error { return privatefile.Write(file, data) }); err != nil {
		return fault.Errorf(ErrStorage, "cannot save %s: %w", name, err)
	}
	return nil
}

func (j *job) saveState(ctx context.Context) error {
	j.state.UpdatedAtMillis = time.Now().UnixMilli()
	data, err := marshal(j.state, "  ")
	if err != nil {
		return err
	}
	return j.write(ctx, stateFile, data)
}

// intend must succeed before the step's call is made.
func (j *job) intend(ctx context.Context, step Step) error {
	j.state.Checkpoint.Intent = &Intent{StepID: step.ID, Tool: step.Tool, Status: "dispatched"}
	err := j.saveState(ctx)
	if err != nil {
		j.state.Checkpoint.Intent = nil
	}
	return err
}

// complete saves a result once and for all, and only then clears the intent.
func (j *job) complete(ctx context.Context, index int, result StepResult) error {
	data, err := marshal(result, "")
	if err != nil {
		return err
	}
	name := checkpointName(index, result.ID)
	if err := j.write(ctx, name, data); err != nil {
		return err
	}
	checkpoint := &j.state.Checkpoint
	checkpoint.Completed = append(checkpoint.Completed, Completion{ID: result.ID, Tool: result.Tool, ReportFile: name})
	checkpoint.Intent = nil
	j.state.CompletedSteps = len(checkpoint.Completed)
	return j.saveState(ctx)
}

func checkpointName(index int, id string) string {
	return path.Join(checkpointsDir, fmt.Sprintf("%06d-%x.json", index, id))
}
