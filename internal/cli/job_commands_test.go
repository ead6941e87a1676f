package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestPruneRemovesOnlyThePanelFilesThatAreOld(t *testing.T) {
	u := newTestUser(t)
	files := filepath.Join(u.dir, "root", "browser-files")
	for panel, days := range map[string]time.Duration{"capturing": 0, "recent": 2, "old": 8} {
		u.write("root/browser-files/"+panel+"/capture.ndjson", "{}")
		// Appending to a file does not touch its folder.
		for name, days := range map[string]time.Duration{"capture.ndjson": days, ".": 8} {
			if err := os.Chtimes(filepath.Join(files, panel, name), time.Time{}, time.Now().Add(-days*24*time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
	}
	prune := func(age string, want ...string) {
		u.run(0, "jobs", "prune", "--older-than", age)
		entries, _ := os.ReadDir(files)
		var left []string
		for _, entry := range entries {
			left = append(left, entry.Name())
		}
		if diff := cmp.Diff(want, left); diff != "" {
			t.Errorf("older than %s: %s", age, diff)
		}
	}
	prune("7d", "capturing", "recent")
	prune("0", "capturing")
}
