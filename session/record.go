package session

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/textfile"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
)

const (
	recordVersion  = 1
	maxRecordBytes = 64 << 10
)

// A record is what another process needs to release a session. It holds no secret.
//
// Releases of the SDK share a root. An older one ignores the fields that it does
// not know and drops them when it saves, so each must be safe to lose.
type record struct {
	Version   int    `json:"version"`
	Reference string `json:"reference"` // also the request id in Name

	Provider  string `json:"provider"`
	Target    string `json:"target"`
	Owner     string `json:"owner,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Panel     string `json:"panel,omitempty"`

	Adapter       string `json:"adapter"`
	Endpoint      string `json:"endpoint"`
	CredentialRef string `json:"credential_ref,omitempty"`
	Salt          string `json:"salt"`
	Fingerprint   string `json:"fingerprint"`
	Pool          string `json:"pool,omitempty"`
	// SharedQuota says that the lease is not a slot file, and so outlives its process.
	SharedQuota bool `json:"shared_quota,omitempty"`

	Name      string `json:"name"`
	Build     string `json:"build,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Handle    string `json:"handle,omitempty"`

	Created  time.Time `json:"created"`
	Deadline time.Time `json:"deadline"`
	// Status is [StatusReleased] in a record that is kept only for its slot.
	Status Status `json:"status"`

	// RefusedUntil is set after a refusal that may be a proxy's. A lookup that
	// finds nothing from then on proves that there is no session.
	RefusedUntil time.Time `json:"refused_until,omitzero"`
	// Tries counts the runs that tried to release it as an orphan, and RetryAt is when the next may.
	Tries   uint      `json:"tries,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"`
}

func (r record) expired() bool { return !time.Now().Before(r.Deadline) }

func (r record) refused() bool { return !r.RefusedUntil.IsZero() && !r.identified() }

// inPoolOf reports whether r may take a slot that other needs.
func (r record) inPoolOf(other record) bool {
	return r.Pool != "" && r.Pool == other.Pool && !r.expired()
}

func (r record) withoutDevice() record {
	r.Status, r.RetryAt = StatusReleased, time.Time{}
	return r
}

// nextTry returns the time after wait, or an earlier one at which a try could settle more.
func (r record) nextTry(wait time.Duration) time.Time {
	now := time.Now().UTC()
	next := now.Add(wait)
	for _, earlier := range []time.Time{r.RefusedUntil, r.Deadline} {
		if earlier.After(now) && earlier.Before(next) {
			next = earlier
		}
	}
	return next
}

func (r record) atProvider() remote.Allocation {
	return remote.Allocation{SessionID: r.SessionID, Handle: r.Handle}
}

func (r record) identified() bool { return r.SessionID != "" || r.Handle != "" }

func (r record) lease(limit int) quota.Lease {
	return quota.Lease{Pool: r.Pool, Holder: r.Reference, Limit: limit, Expires: r.Deadline}
}

// referenceSyntax also keeps a reference from naming a file elsewhere.
var referenceSyntax = regexp.MustCompile(`^[a-z0-9]{1,64}$`)

// A recordStore is the folder of records. Beside each is a lock that its owner
// holds, so the owner is dead exactly when the lock can be taken.
type recordStore string

func recordsUnder(root string) recordStore {
	return recordStore(filepath.Join(root, "remote-allocations"))
}

// CheckRoot fails with [ErrPersistence] if recovery records cannot be kept under
// root, in which case no session would open. The root defaults as [Options.Root] does.
func CheckRoot(root string) error {
	root, err := privatefile.Root(root)
	if err != nil {
		return err
	}
	return recordsUnder(root).checkWritable()
}

func (s recordStore) path(reference, extension string) string {
	return filepath.Join(string(s), reference+extension)
}

func (s recordStore) unusable(err error) error {
	return fault.Errorf(ErrPersistence, "cannot keep recovery records: %w; make that folder writable, or set %s to one that is", err, privatefile.RootVariable)
}

// checkWritable creates nothing that lasts, not even the folder.
func (s recordStore) checkWritable() error {
	dir := string(s)
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".probe-")
	if err == nil {
		_, err = probe.WriteString("\n") // a full disk still takes an empty file
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return s.unusable(fmt.Errorf("%s: %w", dir, failure.Err))
	}
	return err
}

// create saves a new record and returns its lock, held.
func (s recordStore) create(r record) (*flock.Flock, error) {
	if err := privatefile.MkdirAll(string(s)); err != nil {
		return nil, s.unusable(err)
	}
	lock := flock.New(s.path(r.Reference, ".lock"))
	if err := lock.Lock(); err != nil {
		return nil, s.unusable(err)
	}
	if err := s.save(r); err != nil {
		_ = s.remove(r.Reference, lock) // the first failure is the one to report
		return nil, err
	}
	return lock, nil
}

func (s recordStore) save(r record) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = privatefile.Write(s.path(r.Reference, ".json"), append(data, '\n'))
	}
	if err != nil {
		return s.unusable(err)
	}
	return nil
}

// remove deletes a record and gives up its lock.
func (s recordStore) remove(reference string, lock *flock.Flock) error {
	err := os.Remove(s.path(reference, ".json"))
	_ = lock.Close()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.unusable(err)
	}
	_ = os.Remove(lock.Path()) // it means nothing without its record
	return nil
}

// read returns the record, if it exists. One that is damaged or of another
// version comes back with only its reference and [StatusPersistenceUnavailable].
func (s recordStore) read(reference string) (r record, exists bool) {
	if !referenceSyntax.MatchString(reference) {
		return record{}, false
	}
	unreadable := record{Reference: reference, Status: StatusPersistenceUnavailable}
	file, err := os.Open(s.path(reference, ".json"))
	if err != nil {
		return unreadable, !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	data, err := textfile.Read(file, maxRecordBytes)
	if err != nil || json.Unmarshal(data, &r) != nil || r.Version != recordVersion || r.Reference != reference || r.Endpoint == "" {
		return unreadable, true
	}
	return r, true
}

// list reads every record but those that skip selects.
func (s recordStore) list(skip func(reference string) bool) ([]record, error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, s.unusable(err)
	}
	var records []record
	for _, entry := range entries {
		if reference, ok := strings.CutSuffix(entry.Name(), ".json"); ok && !skip(reference) {
			if r, exists := s.read(reference); exists {
				records = append(records, r)
			}
		}
	}
	return records, nil
}

func (s recordStore) recoveryLockPath(endpoint string) string {
	return s.path(fmt.Sprintf("sweep-%.8x", sha256.Sum256([]byte(endpoint))), ".lock")
}

// showRecovery tells other processes, until done is called, that an orphan at
// endpoint is being released. Its own lock makes it look like a live session.
func (s recordStore) showRecovery(endpoint string) (done func()) {
	lock := flock.New(s.recoveryLockPath(endpoint))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	_, _ = lock.TryRLockContext(ctx, time.Millisecond) // at worst, somebody finds the quota full
	return func() { _ = lock.Close() }
}

func (s recordStore) showsRecovery(endpoint string) bool {
	probe := flock.New(s.recoveryLockPath(endpoint), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryLock()
	return !free && err == nil
}

// owned reports whether a live process holds the record. Its lock is shared, so
// that two who ask do not take each other for the owner.
func (s recordStore) owned(reference string) bool {
	probe := flock.New(s.path(reference, ".lock"), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// lockOrphan takes the lock of a record whose owner is dead, and reads it afresh.
func (s recordStore) lockOrphan(reference string) (record, *flock.Flock, error) {
	if _, exists := s.read(reference); !exists {
		return record{}, nil, errNoSuchAllocation
	}
	lock := flock.New(s.path(reference, ".lock"))
	for try := 1; ; try++ {
		if locked, err := lock.TryLock(); err != nil {
			return record{}, nil, s.unusable(err)
		} else if locked {
			break
		}
		if s.owned(reference) || try == 100 {
			return record{}, nil, fault.Errorf(ErrInUse, "allocation %s belongs to a process that is still running; close it there, or stop that process first", reference)
		}
		time.Sleep(time.Millisecond) // somebody is only looking
	}
	halfWritten, _ := fs.Glob(os.DirFS(string(s)), "."+reference+".json.*.tmp")
	for _, name := range halfWritten {
		_ = os.Remove(filepath.Join(string(s), name)) // it does no harm
	}
	r, exists := s.read(reference)
	if !exists {
		return record{}, nil, errors.Join(errNoSuchAllocation, s.remove(reference, lock))
	}
	return r, lock, nil
}

var errNoSuchAllocation = fault.Errorf(ErrNoSuchAllocation, "no allocation has that reference; list the allocations to see those that are left")
