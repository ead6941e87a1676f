package quota_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/internal/leasertest"
)

func newFiles(t *testing.T, dir string) *quota.Files {
	files := quota.NewFiles(dir)
	t.Cleanup(func() { files.Close() })
	return files
}

func acquire(t *testing.T, files *quota.Files, holder string, limit int, want error) {
	t.Helper()
	if err := files.Acquire(t.Context(), quota.Lease{Pool: "grid", Holder: holder, Limit: limit}); !errors.Is(err, want) {
		t.Fatalf("Acquire(%s) = %v, want %v", holder, err, want)
	}
}

func TestFilesKeepTheContract(t *testing.T) {
	dir := t.TempDir()
	leasertest.Run(t, func(t *testing.T) quota.SlotLeaser { return newFiles(t, dir) })
}

func TestCloseFreesEverySlot(t *testing.T) {
	dir := t.TempDir()
	first := newFiles(t, dir)
	acquire(t, first, "1", 1, nil)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	acquire(t, newFiles(t, dir), "2", 1, nil)
}

func TestAHeldCoordinationLockIsContention(t *testing.T) {
	dir := t.TempDir()
	files := newFiles(t, dir)
	acquire(t, files, "1", 2, nil)
	slots, _ := filepath.Glob(filepath.Join(dir, "*", "slot-0.lock"))
	if len(slots) != 1 {
		t.Fatalf("slot files: %v", slots)
	}
	other := flock.New(filepath.Join(filepath.Dir(slots[0]), "coordination.lock"))
	if err := other.Lock(); err != nil {
		t.Fatal(err)
	}
	acquire(t, files, "2", 2, quota.ErrContended)
	other.Close()
	acquire(t, files, "2", 2, nil)
}

func TestUnusableFilesFallBackToTheOwnCount(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "slots")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	files := newFiles(t, dir)
	files.Logger = slog.New(slog.NewTextHandler(&log, nil))
	acquire(t, files, "1", 1, nil)
	acquire(t, files, "2", 1, quota.ErrFull)
	if !strings.Contains(log.String(), "slot files cannot be used") {
		t.Errorf("log = %q", log.String())
	}

	// Once the files work again, the lease without one still counts.
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	acquire(t, newFiles(t, dir), "other", 2, nil)
	acquire(t, files, "2", 2, quota.ErrFull)
}
