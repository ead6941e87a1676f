package panel

import (
	"fmt"
	"testing"
)

func eventIDs(page AuditPage) string {
	var ids []string
	for _, r := range page.Entries {
		ids = append(ids, r.EventID)
	}
	return fmt.Sprint(ids)
}

func TestAuditPages(t *testing.T) {
	a := audit{prefix: "e", segmentBytes: auditSegmentBytes}
	for _, id := range []string{"a1", "a2", "a1", "a3", "a1"} {
		a.add(Record{ActionID: id})
	}
	for _, c := range []struct {
		query      AuditQuery
		ids, next  string
		more, lost bool
	}{
		{AuditQuery{Limit: 2}, "[e4 e5]", "e5", false, false},
		{AuditQuery{Limit: 2, FromStart: true}, "[e1 e2]", "e2", true, false},
		{AuditQuery{Limit: 2, AfterEventID: "e3"}, "[e4 e5]", "e5", false, false},
		{AuditQuery{AfterEventID: "e5"}, "[]", "e5", false, false},
		{AuditQuery{ActionID: "a1", AfterEventID: "e1"}, "[e3 e5]", "e5", false, false},
		{AuditQuery{Limit: 1, AfterEventID: "e9"}, "[e1]", "e1", true, true},
		{AuditQuery{Limit: 1, AfterEventID: "other-e2"}, "[e1]", "e1", true, true},
	} {
		page := a.page(c.query)
		if eventIDs(page) != c.ids || *page.NextEventID != c.next || page.HasMore != c.more || page.CursorLost != c.lost {
			t.Errorf("%+v gave %s, next %s, more %t, lost %t", c.query, eventIDs(page), *page.NextEventID, page.HasMore, page.CursorLost)
		}
	}
}

func TestAuditIsBoundedAndSaysWhatItLost(t *testing.T) {
	a := audit{prefix: "e", segmentBytes: 1500} // about ten records
	for range 1000 {
		a.add(Record{Action: Action{Destination: "https://ada:pw@shop.test/?token=1"}})
	}
	page := a.page(AuditQuery{AfterEventID: "e3"})
	if !page.CursorLost || page.RecordsRetained < 5 || page.RecordsRetained > 20 || page.RecordsRetained+page.OlderRecordsDropped != 1000 {
		t.Errorf("lost %t, retained %d, dropped %d", page.CursorLost, page.RecordsRetained, page.OlderRecordsDropped)
	}
	if got := page.Entries[0].Action.Destination; got != "https://<redacted>@shop.test/?<redacted>" {
		t.Errorf("recorded %s", got)
	}
	if a.page(AuditQuery{AfterEventID: fmt.Sprint("e", page.OlderRecordsDropped)}).CursorLost {
		t.Error("a cursor at the last dropped record has missed nothing, yet is lost")
	}
}
