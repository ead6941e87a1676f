package session_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/redisslots"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// strand opens a session that m then fails to release.
func (r *rig) strand(m *session.Manager) string {
	r.Helper()
	s := r.open(m)
	r.hub.Inject(webdrivertest.Fault{Command: deleteSession, NotRun: true, Status: 503, Times: -1})
	r.wantErr(s.Release(r.Context()), session.ErrReleaseUnknown)
	return s.Reference()
}

// orphan leaves a live session whose owner is gone.
func (r *rig) orphan() string {
	r.Helper()
	m := r.manager(session.Limits{})
	reference := r.strand(m)
	r.wantErr(m.Close(r.Context()), session.ErrReleaseUnknown)
	r.hub.ClearFaults()
	return reference
}

func (r *rig) wantReconciled(m *session.Manager, reference string, want session.Status) {
	r.Helper()
	if got, err := m.Reconcile(r.Context(), reference); r.show(err) != nil || got.Status != want {
		r.Fatalf("Reconcile = %+v, %v; want %s", got, err, want)
	}
}

func TestTheRecordComesFirstAndIsPrivate(t *testing.T) {
	r := newRig(t, 1)
	var before []string
	r.hub.Handle(newSession, func(webdrivertest.Request) webdrivertest.Response {
		before = r.records()
		return webdrivertest.Value(map[string]string{"sessionId": "id-in-the-record"})
	})
	r.open(r.manager(session.Limits{}))
	if len(before) != 1 {
		t.Fatalf("records at New Session: %v", before)
	}
	data, _ := os.ReadFile(before[0])
	if bytes.Contains(data, []byte("canary")) || !bytes.Contains(data, []byte("id-in-the-record")) {
		t.Errorf("record = %s", data)
	}
	for _, path := range []string{before[0], filepath.Dir(before[0])} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestOnlyExactEvidenceReconciles(t *testing.T) {
	r := newRig(t, 1)
	reference := r.orphan()
	m := r.manager(session.Limits{})
	deletes := r.hub.Count(deleteSession)
	r.wantReconciled(m, reference, session.StatusActive)
	const gone = `{"value":{"error":"invalid session id","message":""}}`
	for _, test := range []struct {
		fault webdrivertest.Fault
		want  session.Status
	}{
		{webdrivertest.Fault{Status: 404, Body: "invalid session id"}, session.StatusUnsupportedResponse},
		{webdrivertest.Fault{Status: 404, Body: `{"value":{"error":"unknown command"}}`}, session.StatusUnsupportedResponse},
		{webdrivertest.Fault{Status: 200, Body: "{"}, session.StatusUnsupportedResponse},
		{webdrivertest.Fault{Status: 401, Body: gone}, session.StatusAuthenticationRequired},
		{webdrivertest.Fault{Status: 502, Body: gone}, session.StatusProviderUnavailable},
		{webdrivertest.Fault{Status: 500, Body: `{"value":{"error":"unexpected alert open"}}`}, session.StatusActive},
	} {
		r.hub.Inject(test.fault)
		r.wantReconciled(m, reference, test.want)
	}
	r.wantCount(deleteSession, deletes)
	r.hub.Expire(r.hub.Sessions()[0].ID)
	r.wantReconciled(m, reference, session.StatusReleased)
	r.wantNothingHeld()

	sent := r.hub.Count("")
	r.wantReconciled(m, reference, session.StatusReleased)
	r.wantCount("", sent)
}

func TestTheNextOpenReleasesAnOrphanFirst(t *testing.T) {
	r := newRig(t, 1)
	r.orphan()
	// The provider's name may have changed; the account is what counts.
	r.options.Config.Providers["renamed"] = r.options.Config.Providers["grid"]
	delete(r.options.Config.Providers, "grid")
	for name, target := range r.options.Config.Targets {
		target.Provider = "renamed"
		r.options.Config.Targets[name] = target
	}
	r.open(r.manager(session.Limits{}))
	if sessions := r.hub.Sessions(); !sessions[0].Deleted || r.hub.PeakSessions() != 1 {
		t.Errorf("sessions = %+v, peak %d", sessions, r.hub.PeakSessions())
	}
}

func TestOpensThatStartTogetherAllWaitForTheOrphansRelease(t *testing.T) {
	r := newRig(t, 3)
	dying := r.manager(session.Limits{})
	for range 3 {
		r.strand(dying)
	}
	_ = r.show(dying.Close(t.Context()))
	r.hub.ClearFaults()
	r.hub.Inject(webdrivertest.Fault{Command: deleteSession, Delay: 200 * time.Millisecond, Times: 3})
	first, second := r.manager(session.Limits{}), r.manager(session.Limits{})
	var opens errgroup.Group
	for _, m := range []*session.Manager{first, first, second} {
		opens.Go(func() error {
			_, err := m.Open(t.Context(), r.request("phone"))
			if errors.Is(err, quota.ErrContended) {
				return nil // as it may be on a busy machine
			}
			return err
		})
		time.Sleep(20 * time.Millisecond)
	}
	r.wantErr(opens.Wait(), nil)
}

func TestALiveOwnersSessionIsNeverTouched(t *testing.T) {
	r := newRig(t, 2)
	owner, other := r.manager(session.Limits{}), r.manager(session.Limits{})
	s := r.open(owner)
	for _, m := range []*session.Manager{owner, other} {
		r.wantReconciled(m, s.Reference(), session.StatusInUse)
		r.wantErr(m.Forget(t.Context(), s.Reference()), session.ErrInUse)
		if released, err := m.ReleaseOrphans(t.Context()); len(released) > 0 || err != nil {
			t.Errorf("ReleaseOrphans = %v, %v", released, err)
		}
	}
	_, err := other.Release(t.Context(), s.Reference())
	r.wantErr(err, session.ErrInUse)
	r.open(other)
	r.wantCount("", 2)

	if released, err := owner.Release(t.Context(), s.Reference()); err != nil || released.Status != session.StatusReleased {
		t.Errorf("Release = %v, %v", released, err)
	}
	r.wantErr(s.Err(), session.ErrClosed)
}

func TestAnotherAccountSendsNothing(t *testing.T) {
	r := newRig(t, 1)
	reference := r.orphan()
	sent := r.hub.Count("")
	original := r.options
	for name, change := range map[string]func(){
		"another credential": func() { r.options.Stores.Session = token("another") },
		"no credential":      func() { r.options.Stores = credentials.Stores{} },
		"another path":       func() { r.options.Config = gridConfig(r.hub.URL+"/other", 1) },
	} {
		change()
		m := r.manager(session.Limits{})
		r.wantReconciled(m, reference, session.StatusAuthenticationRequired)
		_, err := m.ReleaseOrphans(t.Context())
		r.wantErr(err, session.ErrReleaseUnknown)
		if name == "another credential" {
			r.failToOpen(m, quota.ErrFull)
		}
		r.options = original
	}
	r.wantCount("", sent)
	if released, err := r.manager(session.Limits{}).ReleaseOrphans(t.Context()); err != nil || len(released) != 1 {
		t.Errorf("ReleaseOrphans = %v, %v", released, err)
	}
	r.wantNothingHeld()
}

func TestANewConfigurationNeverRetargetsAnAllocation(t *testing.T) {
	r, elsewhere := newRig(t, 1), newRig(t, 1)
	m := r.manager(session.Limits{})
	reference := r.strand(m)
	r.hub.ClearFaults()
	r.wantErr(m.SetConfig(elsewhere.options.Config), nil)
	_, err := m.Release(t.Context(), reference)
	r.wantErr(err, nil)
	r.wantNothingHeld()
	elsewhere.wantCount("", 0)
}

func TestAnUnresolvedAllocationCountsUntilItsDeadline(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{Lifetime: 2 * time.Second})
	reference := r.strand(m)
	deadline := r.onlyUnreleased(m).Deadline
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	_, err := r.manager(session.Limits{}).Open(ctx, session.Request{Target: "phone", WaitForSlot: true})
	r.wantErr(err, nil)
	if time.Now().Before(deadline) {
		t.Error("the slot was granted before the deadline")
	}
	if left := r.unreleased(m); len(left) != 2 || left[0].Reference != reference {
		t.Errorf("allocations = %+v, want the unresolved one still", left)
	}
}

func TestCloseTriesAgainPastTheDeadline(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{Lifetime: 2 * time.Second})
	r.strand(m)
	// The slot comes free when the retries have stopped.
	next, err := m.Open(t.Context(), session.Request{Target: "phone", WaitForSlot: true})
	r.wantErr(err, nil)
	r.hub.ClearFaults()
	r.wantErr(next.Release(t.Context()), nil)
	r.wantErr(m.Close(t.Context()), nil)
	r.wantNothingHeld()
}

func TestHistoryIsBoundedAndNeverEvictsTheUnresolved(t *testing.T) {
	r := newRig(t, 2)
	m := r.manager(session.Limits{})
	m.ReattemptAfter(time.Hour)
	reference := r.strand(m)
	r.hub.ClearFaults()
	for range 130 {
		r.wantErr(r.open(m).Release(t.Context()), nil)
	}
	if all, _ := m.Allocations(); len(all) != 129 || all[0].Reference != reference {
		t.Errorf("%d allocations, the first %+v", len(all), all[0])
	}
}

func TestRecordsOfThisAndOtherVersions(t *testing.T) {
	sample, err := os.ReadFile(filepath.Join("testdata", "record-v1.json"))
	if err != nil {
		t.Fatal(err)
	}
	const reference = "k3vq7mzt2xw5ab4c"
	for name, test := range map[string]struct {
		text string
		want session.Status
	}{
		"version 1": {string(sample), session.StatusUnresolved},
		"version 2": {strings.Replace(string(sample), `"version": 1`, `"version": 2`, 1), session.StatusPersistenceUnavailable},
		"cut short": {string(sample[:100]), session.StatusPersistenceUnavailable},
		"empty":     {"", session.StatusPersistenceUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			m := r.manager(session.Limits{})
			r.wantErr(r.open(m).Release(t.Context()), nil)
			path := filepath.Join(r.options.Root, "remote-allocations", reference+".json")
			if err := os.WriteFile(path, []byte(test.text), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := r.onlyUnreleased(m); got.Status != test.want || got.Reference != reference {
				t.Errorf("allocation = %+v", got)
			}
			_, err := m.ReleaseOrphans(t.Context())
			r.wantErr(err, session.ErrReleaseUnknown)
			if after, _ := os.ReadFile(path); test.want == session.StatusPersistenceUnavailable && string(after) != test.text {
				t.Errorf("the record was rewritten: %s", after)
			}
			r.wantErr(r.open(m).Release(t.Context()), nil)
			r.wantErr(m.Forget(t.Context(), reference), nil)
			r.wantNothingHeld()
		})
	}
}

func TestAVersion1RecordIsReleased(t *testing.T) {
	r := newRig(t, 1)
	sample, err := os.ReadFile(filepath.Join("testdata", "record-v1.json"))
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(r.options.Root, "remote-allocations")
	sample = bytes.Replace(sample, []byte("http://127.0.0.1:4723/wd/hub"), []byte(r.hub.URL), 1)
	r.wantErr(os.Mkdir(dir, 0o700), nil)
	r.wantErr(os.WriteFile(filepath.Join(dir, "k3vq7mzt2xw5ab4c.json"), sample, 0o600), nil)
	released, err := r.manager(session.Limits{}).ReleaseOrphans(t.Context())
	if err != nil || len(released) != 1 || released[0].Owner != "agent-1" || released[0].Workspace != "shop" {
		t.Errorf("ReleaseOrphans = %+v, %v", released, err)
	}
	r.wantCount("DELETE /session/sample-session", 1)
}

func TestARecordThatIsKeptForItsSlotNeedsNoProvider(t *testing.T) {
	r := newRig(t, 1)
	dir := filepath.Join(r.options.Root, "remote-allocations")
	sample, err := os.ReadFile(filepath.Join("testdata", "record-v1-slot-only.json"))
	r.wantErr(errors.Join(err, os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "k3vq7mzt2xw5ab4c.json"), sample, 0o600)), nil)
	m := r.manager(session.Limits{})
	if left := r.onlyUnreleased(m); left.Status != session.StatusSlotHeld || left.Panel != "paaaa-k2x7" {
		t.Errorf("allocation = %+v", left)
	}
	_, err = m.ReleaseOrphans(t.Context())
	r.wantErr(err, nil)
	r.wantNothingHeld()
}

func TestAReferenceNamesNoOtherFile(t *testing.T) {
	r := newRig(t, 1)
	m := r.manager(session.Limits{})
	neighbour := filepath.Join(r.options.Root, "notes.json")
	if err := os.WriteFile(neighbour, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, reference := range []string{"", "unknown", "../notes", strings.Repeat("a", 300)} {
		_, err := m.Reconcile(t.Context(), reference)
		r.wantErr(err, session.ErrNoSuchAllocation)
		r.wantErr(m.Forget(t.Context(), reference), session.ErrNoSuchAllocation)
	}
	if _, err := os.Stat(neighbour); err != nil {
		t.Error(err)
	}
}

func TestAFleetSharesOneQuota(t *testing.T) {
	address, stopRedis := testenv.Redis(t)
	leaser, err := redisslots.Open("redis://" + address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { leaser.Close() })
	r := newRig(t, 1)
	r.options.Leaser = leaser
	r.orphan()
	sameMachine := r.manager(session.Limits{Lifetime: time.Second})
	r.options.Root = t.TempDir()
	otherMachine := r.manager(session.Limits{})

	r.failToOpen(otherMachine, quota.ErrFull)
	_, err = sameMachine.ReleaseOrphans(t.Context())
	r.wantErr(err, nil)
	r.wantErr(r.open(otherMachine).Release(t.Context()), nil)

	// A lease ends at its session's deadline, not two minutes of allocation later.
	r.strand(sameMachine)
	_ = r.show(sameMachine.Close(t.Context()))
	r.hub.ClearFaults()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	s, err := otherMachine.Open(ctx, session.Request{Target: "phone", WaitForSlot: true})
	r.wantErr(err, nil)

	stopRedis()
	r.wantErr(s.Release(t.Context()), nil)
	sent := r.hub.Count("")
	r.failToOpen(otherMachine, quota.ErrUnavailable)
	r.wantCount("", sent)
}
