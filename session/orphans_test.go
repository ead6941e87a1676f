package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// orphanWithoutID leaves a live session that a hub without a list cannot name.
func (r *rig) orphanWithoutID() {
	r.Helper()
	m := r.manager(session.Limits{})
	r.hub.Inject(webdrivertest.Fault{Command: newSession, Drop: true})
	r.failToOpen(m, session.ErrAllocationUnknown)
	r.wantErr(m.Close(r.Context()), session.ErrAllocationUnknown)
}

// rewrite saves the record at path with changes, under the reference that it then has.
func (r *rig) rewrite(path string, changes map[string]string) {
	r.Helper()
	var fields map[string]json.RawMessage
	data, err := os.ReadFile(path)
	r.wantErr(errors.Join(err, json.Unmarshal(data, &fields)), nil)
	for name, value := range changes {
		fields[name], _ = json.Marshal(value)
	}
	data, _ = json.Marshal(fields)
	r.wantErr(os.WriteFile(filepath.Join(filepath.Dir(path), strings.Trim(string(fields["reference"]), `"`)+".json"), data, 0o600), nil)
}

const longAgo = "2020-01-02T03:04:05Z"

func TestAHangingOrphanDelaysNoRunThatHasASlot(t *testing.T) {
	r := newRig(t, 10)
	r.orphan()
	hang := "DELETE /session/" + r.hub.Sessions()[0].ID
	hold, _ := gate(t)
	r.hub.Inject(webdrivertest.Fault{Command: hang, NotRun: true, Hold: hold, Times: -1})
	before := r.hub.Count(hang)
	run := func(wantTries int) {
		t.Helper()
		// A run that waited for this release would never end.
		m := r.manager(session.Limits{Release: time.Hour})
		m.ReattemptAfter(time.Hour)
		r.wantErr(r.open(m).Release(t.Context()), nil)
		r.eventually("a try", func() bool { return r.hub.Count(hang) >= before+wantTries })
		r.wantErr(m.Close(t.Context()), nil)
		r.wantCount(hang, before+wantTries)
	}
	run(1)
	run(1) // it backs off, across processes
	r.rewrite(r.records()[0], map[string]string{"retry_at": longAgo})
	run(2)
	r.rewrite(r.records()[0], map[string]string{"deadline": longAgo})
	run(3) // the last
	if records := r.records(); len(records) > 0 || !strings.Contains(r.shown.String(), "past their deadline") {
		t.Errorf("the expired record must go, with a warning; left: %v", records)
	}
}

func TestARunWithoutASlotWaitsForAnOrphanOnlyUntilItsContextEnds(t *testing.T) {
	r := newRig(t, 1)
	r.orphan()
	r.rewrite(r.records()[0], map[string]string{"retry_at": "2999-01-01T00:00:00Z"})
	hold, _ := gate(t)
	struck := r.hub.Inject(webdrivertest.Fault{Command: deleteSession, NotRun: true, Hold: hold})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-struck; cancel() }()
	_, err := r.manager(session.Limits{Release: time.Hour}).Open(ctx, r.request("phone"))
	if !errors.Is(r.checked(err, quota.ErrFull), context.Canceled) {
		t.Errorf("error = %v, want the cancellation too", err)
	}
}

func TestOldRecordsWithoutAnIDGoWithoutALookup(t *testing.T) {
	r, cloud := cloudRig(t, providersim.Appium, 1, providersim.Options{})
	r.orphan()
	r.hub.Expire(r.hub.Sessions()[0].ID)
	path := r.records()[0]
	r.rewrite(path, map[string]string{"session_id": "", "deadline": longAgo})
	for i := range 299 {
		r.rewrite(path, map[string]string{"reference": fmt.Sprint("old", i)})
	}
	r.wantErr(r.open(r.manager(session.Limits{})).Release(t.Context()), nil)
	if calls := cloud.Calls(); len(calls) > 0 {
		t.Fatalf("%d lookups", len(calls))
	}
	r.eventually("the records to go", func() bool { return len(r.records()) == 0 })
	if calls := cloud.Calls(); len(calls) > 0 {
		t.Errorf("%d lookups", len(calls))
	}
}
