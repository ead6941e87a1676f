package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/plan"
)

// withFilesBeside copies the pictures and pages of failed jobs to a folder beside
// the JUnit file, since a CI keeps only what is in its workspace. It returns the
// reports with the copies' paths. A file that cannot be copied keeps its own.
func withFilesBeside(junit string, reports []*plan.Report) []*plan.Report {
	reports = slices.Clone(reports)
	for i, original := range reports {
		if original.OK || original.JobID == "" || writtenInPlace(junit) {
			continue
		}
		report, dir := *original, filepath.Join(strings.TrimSuffix(junit, filepath.Ext(junit))+"-files", original.JobID)
		report.HTMLReport, report.Steps = copyInto(dir, report.HTMLReport), slices.Clone(report.Steps)
		if report.Evidence != nil {
			report.Evidence = new(*report.Evidence)
			report.Evidence.Screenshot = copyInto(dir, report.Evidence.Screenshot)
		}
		for j, step := range report.Steps {
			report.Steps[j].Pictures = nil
			for _, path := range step.Pictures {
				report.Steps[j].Pictures = append(report.Steps[j].Pictures, copyInto(dir, path))
			}
		}
		reports[i] = &report
	}
	return reports
}

func copyInto(dir, path string) string {
	data, err := os.ReadFile(path)
	copied := filepath.Join(dir, filepath.Base(path))
	if err != nil || privatefile.MkdirAll(dir) != nil || privatefile.Write(copied, data) != nil {
		return path
	}
	return copied
}
