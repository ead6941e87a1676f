package panel

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/session/browser"
)

func hostWithAudit(t *testing.T, dir string) *Host {
	t.Helper()
	h, err := NewHost(Options{AuditDir: dir, Browser: browser.Options{Root: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func TestTheAuditOutlivesItsHostInTwoPrivateSegments(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	p := newPanel(hostWithAudit(t, dir), panelID(0), ada, Request{})
	p.audit.segmentBytes = 1500
	for range 200 {
		p.newCall(ada, Action{Type: "navigate", Destination: "https://shop.test/?token=1"}).record("completed", nil)
	}
	next := hostWithAudit(t, dir)
	for _, query := range []AuditQuery{{}, {AfterEventID: p.id + "-e198"}, {AfterEventID: p.id + "-e3"}} {
		saved, err := next.Audit(bob, p.id, query)
		if diff := cmp.Diff(p.Audit(query), saved); err != nil || diff != "" {
			t.Errorf("%+v: %v\n%s", query, err, diff)
		}
	}
	for id, caller := range map[string]Caller{p.id: {Actor: "ada", Workspace: "other"}, "../audit/" + p.id: ada, panelID(1): ada} {
		if _, err := next.Audit(caller, id, AuditQuery{}); !errors.Is(err, ErrUnknown) {
			t.Errorf("%s for %+v: %v", id, caller, err)
		}
	}
	for _, name := range []string{"", p.id + olderSuffix, p.id + newerSuffix} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 || name != "" && info.Size() > 1600 {
			t.Errorf("%q is missing, open to others or too large: %v", name, err)
		}
	}
}

func TestASavedAuditSaysWhatItLost(t *testing.T) {
	sample, err := os.ReadFile("testdata/audit-v1.ndjson") // it begins at the fifth record, and lacks the sixth
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "paaaa-k3j7.ndjson"), append(sample, `{"schema_version":1,"event_`...), 0o600); err != nil {
		t.Fatal(err)
	}
	page, err := hostWithAudit(t, dir).Audit(Caller{Actor: "ada", Workspace: "shop"}, "paaaa-k3j7", AuditQuery{AfterEventID: "paaaa-k3j7-e5"})
	if err != nil || eventIDs(page) != "[paaaa-k3j7-e7]" || page.MalformedRecords != 2 || page.OlderRecordsDropped != 4 || page.Entries[0].Code != "navigation_failed" {
		t.Errorf("%+v, %v", page, err)
	}
}

func TestOnlyTheNewestAuditsOfEndedPanelsAreKept(t *testing.T) {
	for _, c := range []struct{ files, size, kept int }{{auditFilesKept + 3, 1, auditFilesKept}, {20, auditSegmentBytes, 16}} {
		h := hostWithAudit(t, t.TempDir())
		open := newPanel(h, "pzzzz-aaaa", ada, Request{})
		oldest := []string{open.id + newerSuffix, "notes.txt"}
		names := append([]string{}, oldest...)
		for i := range c.files {
			names = append(names, panelID(i)+newerSuffix)
		}
		for i, name := range names {
			path, at := filepath.Join(h.auditDir, name), time.Unix(int64(i+1), 0)
			if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, int64(c.size)), os.Chtimes(path, at, at)); err != nil {
				t.Fatal(err)
			}
		}
		h.panels = []*Panel{open}
		h.pruneAuditFiles()
		h.panels = nil
		for i, name := range names {
			if _, err := os.Stat(filepath.Join(h.auditDir, name)); (err == nil) != (i < len(oldest) || i >= len(names)-c.kept) {
				t.Errorf("%+v: file %d: %v", c, i, err)
			}
		}
	}
}
