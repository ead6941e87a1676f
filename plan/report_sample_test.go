package plan_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/plan"
)

func TestAVersion1ReportOpensWhole(t *testing.T) {
	const id = "job-25057ffd-378f-4671-ad6a-99891b45e886"
	jobs, sample := plan.Jobs{Dir: t.TempDir()}, readFile(t, "testdata/report-v1.json")
	if err := os.CopyFS(filepath.Join(jobs.Dir, id), os.DirFS("testdata/job-v4")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(jobs.Dir, id, "report.json"), []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := jobs.Report(id)
	if err != nil {
		t.Fatal(err)
	}
	var written strings.Builder
	if err := report.WriteJSON(&written); err != nil || written.String() != sample {
		t.Errorf("the report came back as %s, %v", &written, err)
	}
}
