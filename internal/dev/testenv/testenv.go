// Package testenv finds the real programs and packages that tests run against.
//
// A test whose program is absent skips and names it. Under `make test`, which
// installs everything, and in CI, it fails instead.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of the first of names that is on PATH.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0])
	return ""
}

// NodeProject returns the folder whose node_modules holds the given npm
// packages, which .ci/node/package.json lists.
func NodeProject(t testing.TB, packages ...string) string {
	t.Helper()
	return NodeProjectIn(t, "node", packages...)
}

// NodeProjectIn is [NodeProject] for another folder of .ci.
func NodeProjectIn(t testing.TB, project string, packages ...string) string {
	t.Helper()
	dir := filepath.Join(ModuleRoot(t), ".ci", project)
	for _, name := range packages {
		if _, err := os.Stat(filepath.Join(dir, "node_modules", name)); err != nil {
			Missing(t, "the npm package "+name)
		}
	}
	return dir
}

// All reports whether the wider suites run too, as they do under `make test-all`.
func All() bool { return os.Getenv("HORIZON_BROWSER_TEST_ALL") != "" }

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed; `make test` installs it", what)
	}
	t.Skipf("%s is not installed; `make test` installs it", what)
}

// startDir is read before any test can change directory.
var startDir, errStartDir = os.Getwd()

// ModuleRoot returns the folder that holds go.mod.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatal(errStartDir)
	}
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod above %s", startDir)
	return ""
}

// No gateway of a test, or of a program that a test starts, passes a browser's
// background traffic on to a public site.
func init() { os.Setenv("HORIZON_BROWSER_EXPOSED_ONLY", "1") }
