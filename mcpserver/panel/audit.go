package panel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/redact"
)

// An Action says what a call does, for the audit. It holds the sizes of
// selectors, scripts and typed text, never the text itself.
type Action struct {
	// Type is such as "navigate", "click" or "fill".
	Type string `json:"type"`
	// Destination is a URL. Its credentials, query and fragment are not recorded.
	Destination string `json:"destination,omitempty"`
	// Target is a ref, or the kind of target and its length, such as "selector:12".
	Target string `json:"target,omitempty"`
	// To is the target of a drag's end.
	To                   string   `json:"to,omitempty"`
	Operation            string   `json:"operation,omitempty"`
	Origin               string   `json:"origin,omitempty"`
	UsernameCharacters   int      `json:"username_characters,omitempty"`
	Backend              string   `json:"backend,omitempty"`
	RemoteTarget         string   `json:"remote_target,omitempty"`
	Orientation          string   `json:"orientation,omitempty"`
	State                string   `json:"state,omitempty"`
	Visible              *bool    `json:"visible,omitempty"`
	Viewport             []int    `json:"viewport,omitempty"`
	Paths                []string `json:"paths,omitempty"`
	Count                int      `json:"count,omitempty"`
	Characters           *int     `json:"characters,omitempty"`
	SelectorCharacters   int      `json:"selector_characters,omitempty"`
	ExpressionCharacters int      `json:"expression_characters,omitempty"`
	URLFilterCount       int      `json:"url_filter_count,omitempty"`
	MaxNodes             int      `json:"max_nodes,omitempty"`
	MaxResults           int      `json:"max_results,omitempty"`
	TimeoutMillis        int      `json:"timeout_millis,omitempty"`
	DeltaX               *float64 `json:"delta_x,omitempty"`
	DeltaY               *float64 `json:"delta_y,omitempty"`
}

// An Actor is who made a call.
type Actor struct {
	// Type is "agent", "user" or "system".
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

// A Record is one stage of a call.
type Record struct {
	SchemaVersion int    `json:"schema_version"`
	EventID       string `json:"event_id"`
	ActionID      string `json:"action_id"`
	AtMillis      int64  `json:"at_millis"`
	Actor         Actor  `json:"actor"`
	// Status is "queued", "dispatched", "completed", "rejected" or "failed".
	Status string `json:"status"`
	Action Action `json:"action"`
	// Code says why a call was rejected or failed.
	Code string `json:"code,omitempty"`
}

// An AuditQuery selects a page of the audit. The zero value is the newest 100 records.
type AuditQuery struct {
	// ActionID keeps the records of one call.
	ActionID string
	// AfterEventID starts after that record, and FromStart at the oldest one.
	AfterEventID string
	FromStart    bool
	Limit        int
}

// An AuditPage holds records, oldest first.
type AuditPage struct {
	Entries []Record `json:"entries"`
	// NextEventID continues the audit as the next query's AfterEventID.
	NextEventID     *string `json:"next_event_id"`
	HasMore         bool    `json:"has_more"`
	RecordsReturned int     `json:"records_returned"`
	RecordsRetained int     `json:"records_retained"`
	// MalformedRecords counts the records that could not be encoded or read back, and were lost.
	MalformedRecords    int `json:"malformed_records"`
	OlderRecordsDropped int `json:"older_records_dropped"`
	// CursorLost says that AfterEventID is no longer kept, so the page starts at the oldest record.
	CursorLost bool `json:"cursor_lost"`
}

// Audit returns a page of what was done on the panel. It claims nothing.
func (p *Panel) Audit(q AuditQuery) AuditPage { return p.audit.page(q) }

// auditSegmentBytes is half of what a panel's audit keeps, measured as JSON.
const auditSegmentBytes = 8 << 20

// An audit keeps two segments of records, and drops the older one when the newer is full.
type audit struct {
	prefix       string // of event ids, so that another panel's cursor is not taken for ours
	segmentBytes int
	secrets      *redact.Redactor
	file         *auditFile // nil if the audit is in memory alone

	mu                 sync.Mutex
	records            []Record
	newerStart         int // the index of the newer segment
	newerBytes         int
	dropped, malformed int
}

func eventPrefix(panelID string) string { return panelID + "-e" }

func (a *audit) add(r Record) {
	r.SchemaVersion, r.AtMillis = 1, time.Now().UnixMilli()
	r.Action.Destination = a.secrets.String(redact.URL(r.Action.Destination))
	a.mu.Lock()
	defer a.mu.Unlock()
	r.EventID = fmt.Sprint(a.prefix, a.dropped+len(a.records)+1)
	encoded, err := json.Marshal(r)
	if err != nil {
		a.malformed++
		return
	}
	a.newerBytes += len(encoded)
	newSegment := a.newerBytes > a.segmentBytes
	if newSegment {
		a.dropped += a.newerStart
		a.records = slices.Clone(a.records[a.newerStart:])
		a.newerStart, a.newerBytes = len(a.records), len(encoded)
	}
	a.records = append(a.records, r)
	if a.file != nil {
		a.file.append(encoded, newSegment)
	}
}

func (a *audit) page(q AuditQuery) AuditPage {
	a.mu.Lock()
	defer a.mu.Unlock()
	page := AuditPage{RecordsRetained: len(a.records), MalformedRecords: a.malformed, OlderRecordsDropped: a.dropped}
	records := a.records
	if q.AfterEventID != "" {
		if next, ok := a.indexAfter(q.AfterEventID); ok {
			records, page.NextEventID = records[next:], &q.AfterEventID
		} else {
			page.CursorLost = true
		}
	}
	if q.ActionID != "" {
		records = slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.ActionID != q.ActionID })
	}
	n := min(len(records), max(1, cmp.Or(q.Limit, 100)))
	if q.AfterEventID != "" || q.FromStart {
		page.HasMore, records = len(records) > n, records[:n]
	} else {
		records = records[len(records)-n:]
	}
	page.Entries, page.RecordsReturned = append([]Record{}, records...), n
	if n > 0 {
		page.NextEventID = new(records[n-1].EventID)
	}
	return page
}

// indexAfter returns the index of the record that follows eventID, if nothing between them was dropped.
func (a *audit) indexAfter(eventID string) (int, bool) {
	after, ours := a.sequence(eventID)
	next, found := slices.BinarySearchFunc(a.records, after, func(r Record, after int) int {
		sequence, _ := a.sequence(r.EventID)
		return sequence - after
	})
	if ours && found {
		return next + 1, true
	}
	return 0, ours && after == a.dropped
}

// sequence returns the number in one of this audit's event ids.
func (a *audit) sequence(eventID string) (n int, ours bool) {
	digits, ours := strings.CutPrefix(eventID, a.prefix)
	n, err := strconv.Atoi(digits)
	return n, ours && err == nil
}
