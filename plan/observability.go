package plan

import "encoding/json"

// Observability says how complete the audit and the network capture were, as
// far as the results of a job's own calls tell.
type Observability struct {
	Audit   AuditHealth   `json:"audit"`
	Network NetworkHealth `json:"network"`
}

// AuditHealth describes the last page of the audit that was read.
type AuditHealth struct {
	// Observed is false if browser_audit was not called.
	Observed            bool   `json:"observed"`
	Pages               int    `json:"pages,omitempty"`
	RecordsRetained     *int64 `json:"records_retained,omitempty"`
	RecordsReturned     *int64 `json:"records_returned,omitempty"`
	MalformedRecords    *int64 `json:"malformed_records,omitempty"`
	OlderRecordsDropped *int64 `json:"older_records_dropped,omitempty"`
	CursorLost          *bool  `json:"cursor_lost,omitempty"`
	HasMore             *bool  `json:"has_more,omitempty"`
}

// NetworkHealth adds up the captures of a job.
type NetworkHealth struct {
	// Observed is false if no network tool was called.
	Observed                  bool  `json:"observed"`
	SequenceGaps              int64 `json:"sequence_gaps,omitempty"`
	RecordsWritten            int64 `json:"records_written,omitempty"`
	RecordsDropped            int64 `json:"records_dropped,omitempty"`
	RecordsEnqueued           int64 `json:"records_enqueued,omitempty"`
	PayloadsTruncated         int64 `json:"payloads_truncated,omitempty"`
	ConnectionsTruncated      int64 `json:"connections_truncated,omitempty"`
	ConnectionURLsTruncated   int64 `json:"connection_urls_truncated,omitempty"`
	ReturnedPayloadsTruncated int64 `json:"returned_payloads_truncated,omitempty"`
	MalformedRecords          int64 `json:"malformed_records,omitempty"`
	FileLimitReached          bool  `json:"file_limit_reached,omitempty"`
	WriterFailed              bool  `json:"writer_failed,omitempty"`
	FileReset                 bool  `json:"file_reset,omitempty"`
}

// Observe summarizes the audit and network results among steps.
func Observe(steps []StepResult) Observability {
	var o Observability
	captures := map[string]NetworkHealth{}
	for _, step := range steps {
		if !step.OK || step.Result == nil {
			continue
		}
		// A field of an unexpected type is left out; the others still count.
		switch step.Tool {
		case "browser_audit":
			var page AuditHealth
			_ = json.Unmarshal(step.Result, &page)
			page.Observed, page.Pages = true, o.Audit.Pages+1
			o.Audit = page
		case "browser_network", "browser_network_watch":
			var result struct {
				CaptureID string `json:"capture_id"`
				NetworkHealth
			}
			_ = json.Unmarshal(step.Result, &result)
			captures[result.CaptureID] = o.Network.add(captures[result.CaptureID], result.NetworkHealth)
		}
	}
	return o
}

// add counts one result. Some counters are running totals of their capture, so
// only their growth over seen, the highest so far, is added. It returns the new highest.
func (h *NetworkHealth) add(seen, result NetworkHealth) NetworkHealth {
	grow := func(total, highest *int64, value int64) {
		*total += max(value-*highest, 0)
		*highest = max(*highest, value)
	}
	grow(&h.RecordsWritten, &seen.RecordsWritten, result.RecordsWritten)
	grow(&h.RecordsDropped, &seen.RecordsDropped, result.RecordsDropped)
	grow(&h.RecordsEnqueued, &seen.RecordsEnqueued, result.RecordsEnqueued)
	grow(&h.PayloadsTruncated, &seen.PayloadsTruncated, result.PayloadsTruncated)
	grow(&h.ConnectionsTruncated, &seen.ConnectionsTruncated, result.ConnectionsTruncated)
	h.Observed = true
	h.SequenceGaps += result.SequenceGaps
	h.ConnectionURLsTruncated += result.ConnectionURLsTruncated
	h.ReturnedPayloadsTruncated += result.ReturnedPayloadsTruncated
	h.MalformedRecords += result.MalformedRecords
	h.FileLimitReached = h.FileLimitReached || result.FileLimitReached
	h.WriterFailed = h.WriterFailed || result.WriterFailed
	h.FileReset = h.FileReset || result.FileReset
	return seen
}
