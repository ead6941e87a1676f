// Package jobdir names and locks the folders of plan jobs and goal jobs.
package jobdir

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/privatefile"
)

// Name is that of the folder of all jobs, under the root.
const Name = "browser-jobs"

var idSyntax = regexp.MustCompile(`^job-[A-Za-z0-9-]+$`)

// NewID returns "job-" and a random UUID.
func NewID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("job-%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// IsID reports whether name has the form of an id, and so is safe in a path.
func IsID(name string) bool { return len(name) <= 68 && idSyntax.MatchString(name) }

// Parent returns the absolute path of the folder of all jobs: chosen if it is
// set, else browser-jobs under the root.
func Parent(chosen string) (string, error) {
	if chosen != "" {
		return filepath.Abs(chosen)
	}
	root, err := privatefile.Root("")
	return filepath.Join(root, Name), err
}

// Lock takes the lock that a job's runner holds for as long as it lives. It
// returns nil if another has it.
func Lock(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, "runner.lock"))
	if taken, err := lock.TryLock(); !taken {
		return nil, err
	}
	return lock, nil
}

// InUse reports whether a runner holds the job's lock. It creates nothing.
func InUse(dir string) bool {
	lock := flock.New(filepath.Join(dir, "runner.lock"), flock.SetFlag(0))
	defer lock.Close()
	taken, err := lock.TryRLock()
	return !taken && err == nil
}
