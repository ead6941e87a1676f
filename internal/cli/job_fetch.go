package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/jobdir"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session"
)

func (a *app) jobsFetchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fetch JOB",
		Short: "Save the provider's video and logs in a job's folder",
		Long: `Save the provider's video and logs in a job's folder, and print their paths.

The credential is sent only to the origin of the provider's API. The files are as
the provider made them, so they may show what was typed.`,
		Example: `  horizon-browser jobs fetch job-3f2c9a1e-5b7d-4c8a-9e10-6d4f2b8a7c55`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withJobExitCode(cmd.Context(), a.fetchRecordings(cmd.Context(), args[0]))
		},
	}
}

func (a *app) fetchRecordings(ctx context.Context, job string) error {
	dir, err := plan.Jobs{}.Path(job)
	if err != nil {
		return err
	}
	ids, err := jobdir.Recordings(dir)
	if err != nil {
		return fault.Errorf(plan.ErrStorage, "%w", err)
	} else if len(ids) == 0 {
		return fault.Errorf(session.ErrNoRecording, "job %s names no session at a provider that records; a local browser and a plain hub keep nothing", job)
	}
	manager, err := a.manager()
	if err != nil {
		return err
	}
	for i, id := range ids {
		folder := "recording"
		if i > 0 {
			folder = fmt.Sprint("recording-", i+1)
		}
		paths, fetchErr := manager.FetchRecording(ctx, id, filepath.Join(dir, folder))
		for _, path := range paths {
			fmt.Fprintln(a.stdout, path)
		}
		err = errors.Join(err, fetchErr)
	}
	return errors.Join(err, manager.Close(ctx))
}
