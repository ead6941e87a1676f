package session

import (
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
type record struct {
	Version   int    `json:"version"`
	Reference string `json:"reference"` // also the request id in Name

	Provider  string `json:"provider"`
	Target    string `json:"target"`
	Owner     string `json:"owner,omitempty"`
	Workspace string `json:"workspace,omitempty"`

	Adapter       string `json:"adapter"`
	Endpoint      string `json:"endpoint"`
	CredentialRef string `json:"credential_ref,omitempty"`
	Salt          string `json:"salt"`
	Fingerprint   string `json:"fingerprint"`
	Pool          string `json:"pool,omitempty"`

	Name      string `json:"name"`
	Build     string `json:"build,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Handle    string `json:"handle,omitempty"`

	Created  time.Time `json:"created"`
	Deadline time.Time `json:"deadline"`
	Status   Status    `json:"status"`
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

func (s recordStore) path(reference, extension string) string {
	return filepath.Join(string(s), reference+extension)
}

func (s recordStore) unusable(err error) error {
	return fault.Errorf(ErrPersistence, "cannot keep recovery records: %w; make that folder writable, or set %s to one that is", err, privatefile.RootVariable)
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

// recoveryLock returns the lock of whoever is releasing the orphans at endpoint.
func (s recordStore) recoveryLock(endpoint string) *flock.Flock {
	return flock.New(s.path(fmt.Sprintf("sweep-%.8x", sha256.Sum256([]byte(endpoint))), ".lock"))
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
	r, exists := s.read(reference)
	if !exists {
		return record{}, nil, errors.Join(errNoSuchAllocation, s.remove(reference, lock))
	}
	return r, lock, nil
}

var errNoSuchAllocation = fault.Errorf(ErrNoSuchAllocation, "no allocation has that reference; list the allocations to see those that are left")
