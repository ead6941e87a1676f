package panel

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
)

// A panel's audit is in two files, one for each segment. Each has a header and then a record a line.
const (
	auditFileVersion = 1
	newerSuffix      = ".ndjson"
	olderSuffix      = ".older.ndjson"

	// The files of ended panels are kept up to these limits, newest first.
	auditFilesKept = 512
	auditBytesKept = 128 << 20
)

type auditHeader struct {
	Version   int    `json:"horizon_browser_audit"`
	PanelID   string `json:"panel_id"`
	Workspace string `json:"workspace"`
}

// An auditFile appends a panel's records. It holds no descriptor between them,
// and leaves flushing to the system: a killed host loses nothing.
type auditFile struct {
	stem   string // the path without a suffix
	header auditHeader
	logger *slog.Logger
	begun  bool
	warned bool
}

// append never fails a call: the record is still in memory, and the file shows the gap.
func (f *auditFile) append(record []byte, newSegment bool) {
	if err := f.write(record, newSegment); err != nil && !f.warned {
		f.warned = true
		f.logger.Warn("the audit cannot be saved", "panel", f.header.PanelID, "error", err)
	}
}

func (f *auditFile) write(record []byte, newSegment bool) error {
	path := f.stem + newerSuffix
	if newSegment && f.begun {
		f.begun = false
		if err := os.Rename(path, f.stem+olderSuffix); err != nil {
			return err
		}
	}
	flags := os.O_WRONLY | os.O_APPEND
	if !f.begun {
		header, _ := json.Marshal(f.header) // strings always encode
		flags, record = os.O_WRONLY|os.O_CREATE|os.O_TRUNC, slices.Concat(header, []byte("\n"), record)
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(record, '\n'))
	f.begun = f.begun || err == nil
	return errors.Join(err, file.Close())
}

func (h *Host) openAuditDir(dir string) error {
	if h.auditDir = dir; dir == "" {
		return nil
	}
	if err := privatefile.MkdirAll(dir); err != nil {
		return fault.Errorf(errStorage, "cannot create the audit's folder: %w", err)
	}
	return nil
}

// newAuditFile returns nil on a host that keeps its audit in memory.
func (h *Host) newAuditFile(panelID string, creator Caller) *auditFile {
	if h.auditDir == "" {
		return nil
	}
	return &auditFile{stem: filepath.Join(h.auditDir, panelID), header: auditHeader{auditFileVersion, panelID, creator.Workspace}, logger: h.logger}
}

var (
	panelIDSyntax   = regexp.MustCompile(`^p[a-z]{4}-[a-z2-7]{4}$`)
	auditFileSyntax = regexp.MustCompile(`^p[a-z]{4}-[a-z2-7]{4}(\.older)?\.ndjson$`)
)

// pruneAuditFiles removes the oldest files of ended panels. It needs h.mu.
func (h *Host) pruneAuditFiles() {
	if h.auditDir == "" {
		return
	}
	entries, _ := os.ReadDir(h.auditDir) // what is missed now goes the next time
	var ended []fs.FileInfo
	for _, entry := range entries {
		inUse := slices.ContainsFunc(h.panels, func(p *Panel) bool { return !isClosed(p.gone) && strings.HasPrefix(entry.Name(), p.id) })
		if info, err := entry.Info(); err == nil && !inUse && auditFileSyntax.MatchString(entry.Name()) {
			ended = append(ended, info)
		}
	}
	slices.SortFunc(ended, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, file := range ended {
		if size += file.Size(); i >= auditFilesKept || size > auditBytesKept {
			_ = os.Remove(filepath.Join(h.auditDir, file.Name()))
		}
	}
}

// Audit is [Panel.Audit] by a panel's id. With [Options.AuditDir] it also finds
// the panels that ended long ago, and those of earlier hosts.
func (h *Host) Audit(c Caller, panelID string, q AuditQuery) (AuditPage, error) {
	p, unknown := h.Panel(c, panelID)
	if unknown == nil {
		return p.Audit(q), nil
	}
	if h.auditDir == "" || !panelIDSyntax.MatchString(panelID) {
		return AuditPage{}, unknown
	}
	saved, found := &audit{prefix: eventPrefix(panelID)}, false
	for _, suffix := range []string{olderSuffix, newerSuffix} {
		data, err := os.ReadFile(filepath.Join(h.auditDir, panelID+suffix))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		first, records, _ := bytes.Cut(data, []byte("\n"))
		var header auditHeader
		if err == nil && (json.Unmarshal(first, &header) != nil || header.Version != auditFileVersion) {
			err = errors.New("its file is damaged, or from a newer version")
		}
		if err != nil {
			return AuditPage{}, fault.Errorf(errStorage, "cannot read the audit of panel %s: %w", panelID, err)
		}
		if found = c.isUser() || c.Workspace == header.Workspace; found {
			saved.load(records)
		}
	}
	if !found {
		return AuditPage{}, unknown
	}
	return saved.page(q), nil
}

// load adds saved records, and counts as malformed those that are damaged or were never written.
func (a *audit) load(lines []byte) {
	for line := range bytes.Lines(lines) {
		var r Record
		err := json.Unmarshal(line, &r)
		sequence, ours := a.sequence(r.EventID)
		if err != nil || !ours {
			a.malformed++
			continue
		}
		if len(a.records) == 0 {
			a.dropped = sequence - 1
		}
		a.records = append(a.records, r)
		a.malformed = max(a.malformed, sequence-a.dropped-len(a.records))
	}
}
