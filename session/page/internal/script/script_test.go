package script

import (
	"os/exec"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
)

func TestBundleIsCurrent(t *testing.T) {
	testenv.NodeProject(t, "esbuild", "acorn")
	if out, err := exec.Command(testenv.Program(t, "node"), "bundle.mjs", "--check").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestDocumentsNeverShareAnID(t *testing.T) {
	seen := map[string]bool{}
	for n := range 1000 {
		id := documentID(n + 1)
		if seen[id] || !IsRef(id+"1") || DocumentOf(id+"10") != id {
			t.Fatalf("id %q", id)
		}
		seen[id] = true
	}
}
