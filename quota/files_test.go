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
	leasertest.Run(t, func(t *testing.T) quota.Queue { return newFiles(t, dir) })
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

func TestADeadWaitersTicketIsRemovedAtOnce(t *testing.T) {
	dir := t.TempDir()
	files := newFiles(t, dir)
	acquire(t, files, "1", 2, nil)
	pools, _ := filepath.Glob(filepath.Join(dir, "*"))
	ticket := filepath.Join(pools[0], "ticket-000000000001-dead")
	if err := os.WriteFile(ticket, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	waiter := flock.New(ticket)
	if err := waiter.Lock(); err != nil {
		t.Fatal(err)
	}
	acquire(t, files, "2", 2, quota.ErrFull)
	waiter.Close()
	acquire(t, files, "2", 2, nil)
	if _, err := os.Stat(ticket); err == nil {
		t.Error("the ticket is left")
	}
}

// Other versions of the SDK share the folder, so the layout is a format.
func TestASlotOfVersion1IsCounted(t *testing.T) {
	dir := t.TempDir()
	pool := filepath.Join(dir, "0f2a693e93e2ed7008feb5b7714bbab2")
	old := flock.New(filepath.Join(pool, "slot-0.lock"))
	if err := errors.Join(os.Mkdir(pool, 0o700), old.Lock()); err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	acquire(t, newFiles(t, dir), "1", 1, quota.ErrFull)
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
