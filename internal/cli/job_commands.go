package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/plan"
)

func (a *app) jobsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "jobs",
		Short:   "List, show and remove the jobs of plans and goals",
		Example: `  horizon-browser jobs list`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.jobsListCommand(), a.jobsShowCommand(), a.jobsFetchCommand(), a.jobsPruneCommand())
	return cmd
}

func (a *app) jobsListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the jobs, newest first",
		Example: `  horizon-browser jobs list --json`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			states, err := plan.Jobs{}.List()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, states)
			}
			rows := [][]string{{"JOB", "STATUS", "STEPS", "TARGET", "CREATED"}}
			for _, s := range states {
				rows = append(rows, []string{s.JobID, string(s.Status), strconv.Itoa(s.CompletedSteps), cmp.Or(s.Target, "-"), jobTime(s.CreatedAtMillis)})
			}
			return printTable(a.stdout, rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each job's state as JSON")
	return cmd
}

func jobTime(millis int64) string { return time.UnixMilli(millis).Format(time.DateTime) }

func (a *app) jobsShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show JOB",
		Short:   "Show where a job stands",
		Example: `  horizon-browser jobs show job-3f2c9a1e-5b7d-4c8a-9e10-6d4f2b8a7c55`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := plan.Jobs{}.Path(args[0])
			if err != nil {
				return withJobExitCode(cmd.Context(), err)
			}
			state, err := plan.Jobs{}.State(args[0])
			if err != nil {
				return err
			}
			if !asJSON {
				return printTable(a.stdout, jobRows(dir, state))
			}
			var report json.RawMessage
			if state.ReportFile != "" {
				if report, err = os.ReadFile(filepath.Join(dir, "report.json")); err != nil {
					return err
				}
			}
			return printJSON(a.stdout, struct {
				Dir    string          `json:"job_dir"`
				State  *plan.State     `json:"state"`
				Report json.RawMessage `json:"report"`
			}{dir, state, report})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the state and the report as JSON")
	return cmd
}

func jobRows(dir string, state *plan.State) [][]string {
	rows := [][]string{{"Job", state.JobID}, {"Status", string(state.Status)}, {"Created", jobTime(state.CreatedAtMillis)}, {"Folder", dir}}
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	add("Target", state.Target)
	if state.Status == plan.Prepared && state.DeadlineAtMillis != 0 {
		add("Leased until", jobTime(state.DeadlineAtMillis))
	}
	for _, step := range state.Checkpoint.Completed {
		add("Passed", step.ID+" ("+step.Tool+")")
	}
	for _, id := range state.Checkpoint.Skipped {
		add("Skipped", id)
	}
	if intent := state.Checkpoint.Intent; intent != nil {
		add("May have run", intent.StepID+" ("+intent.Tool+")")
	}
	add("Error", state.Error)
	if report, err := (plan.Jobs{}).Report(state.JobID); err == nil { // a goal's has the same two fields
		add("Report", report.HTMLReport)
		add("Dashboard", report.Dashboard)
	}
	return rows
}

func (a *app) jobsPruneCommand() *cobra.Command {
	var age string
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old jobs, screenshots and captures",
		Long: `Remove old jobs, screenshots and captures.

A job that is running or leased stays. So do the files of a panel that has
written one in the last 24 hours, since it may still be open.`,
		Example: `  horizon-browser jobs prune
  horizon-browser jobs prune --older-than 12h`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			duration, err := parseAge(age)
			if err != nil || duration < 0 {
				return fault.Errorf(errUsage, "--older-than takes a time such as 30d, 12h or 0")
			}
			removed, err := plan.Jobs{}.Prune(time.Now().Add(-duration))
			folders, filesErr := prunePanelFiles(time.Now().Add(-max(duration, panelFilesKept)))
			_, printErr := fmt.Fprintf(a.stdout, "Jobs removed: %d\nFolders of screenshots and captures removed: %d\n", len(removed), folders)
			return errors.Join(err, filesErr, printErr)
		},
	}
	cmd.Flags().StringVar(&age, "older-than", "7d", "remove the jobs that have not changed for this `time`")
	return cmd
}

// panelFilesKept spares the files of open panels, which hold no lock on them.
const panelFilesKept = 24 * time.Hour

// prunePanelFiles removes each panel's folder in which nothing has changed since cutoff.
func prunePanelFiles(cutoff time.Time) (removed int, err error) {
	root, err := privatefile.Root("")
	if err != nil {
		return 0, err
	}
	parent := filepath.Join(root, "browser-files")
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || changedSince(dir, cutoff) {
			continue
		}
		if removeErr := os.RemoveAll(dir); removeErr != nil {
			err = errors.Join(err, removeErr)
			continue
		}
		removed++
	}
	return removed, err
}

// changedSince is also true of a folder that cannot be read.
func changedSince(dir string, cutoff time.Time) (changed bool) {
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		changed = changed || err == nil && info.ModTime().After(cutoff)
		return err
	})
	return changed || err != nil
}

// parseAge is time.ParseDuration with whole days.
func parseAge(text string) (time.Duration, error) {
	if last := len(text) - 1; last > 0 && text[last] == 'd' {
		days, err := strconv.ParseInt(text[:last], 10, 16)
		return time.Duration(days) * 24 * time.Hour, err
	}
	return time.ParseDuration(text)
}
