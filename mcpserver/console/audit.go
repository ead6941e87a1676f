package console

import (
	"net/http"
	"slices"

	"github.com/horizon-browser/sdk/mcpserver/panel"
)

const auditRowsShown = 40

// An auditRow is the last stage of a call, or of the newest of a run of the person's inputs.
type auditRow struct {
	panel.Record
	// Inputs counts those of the run, by type. For "type" it counts characters.
	Inputs map[string]int `json:"inputs,omitempty"`
}

func serveAudit(w http.ResponseWriter, _ *http.Request, p *panel.Panel) error {
	return writeJSON(w, newestRows(p))
}

// newestRows reads as far back as it takes to fill the list, newest first.
func newestRows(p *panel.Panel) []auditRow {
	for limit := 256; ; limit *= 8 {
		records := p.Audit(panel.AuditQuery{Limit: limit}).Entries
		if rows := rowsOf(records); len(rows) > auditRowsShown || len(records) < limit {
			return rows[:min(len(rows), auditRowsShown)]
		}
	}
}

func rowsOf(records []panel.Record) []auditRow {
	rows, seen := []auditRow{}, map[string]bool{}
	for _, record := range slices.Backward(records) {
		if seen[record.ActionID] {
			continue
		}
		seen[record.ActionID] = true
		if !isGrouped(record) {
			rows = append(rows, auditRow{Record: record})
			continue
		}
		if len(rows) == 0 || rows[len(rows)-1].Inputs == nil {
			rows = append(rows, auditRow{record, map[string]int{}})
		}
		count := 1
		if record.Action.Characters != nil {
			count = *record.Action.Characters
		}
		rows[len(rows)-1].Inputs[record.Action.Type] += count
	}
	return rows
}

// isGrouped leaves an input that failed a row of its own.
func isGrouped(record panel.Record) bool {
	return record.Actor.Type == "user" && record.Status != "failed" && record.Status != "rejected" &&
		slices.Contains([]string{"tap", "scroll", "type", "press"}, record.Action.Type)
}
