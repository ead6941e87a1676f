package privatefile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/horizon-browser/sdk/internal/privatefile"
)

func TestWriteReplacesAndRestricts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(path, []byte("old and longer"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := privatefile.Write(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != "new" {
		t.Errorf("content = %q, %v; want new", got, err)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("file = %v, %v; want mode 0600", info, err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	taken := filepath.Join(dir, "taken")
	if err := privatefile.MkdirAll(filepath.Join(taken, "child")); err != nil {
		t.Fatal(err)
	}
	if err := privatefile.Write(taken, []byte("x")); err == nil {
		t.Fatal("replaced a directory")
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("folder holds %v, %v; want only the directory", entries, err)
	}
}

func TestRootPrecedence(t *testing.T) {
	home, variable, chosen := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, c := range []struct{ chosen, variable, want string }{
		{chosen, variable, chosen},
		{"", variable, variable},
		{"", "", filepath.Join(home, ".horizon")},
	} {
		t.Setenv(privatefile.RootVariable, c.variable)
		if got, err := privatefile.Root(c.chosen); err != nil || got != c.want {
			t.Errorf("Root(%q) with %q = %q, %v; want %q", c.chosen, c.variable, got, err, c.want)
		}
	}
}
