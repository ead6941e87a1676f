package page

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

var captureKinds = []string{
	"capture_started", "capture_stopped",
	"http_request", "http_response", "http_response_body", "http_completed", "http_failed",
	"websocket_created", "websocket_opened", "websocket_frame_sent", "websocket_frame_received", "websocket_error", "websocket_closed",
}

// WatchOptions choose records of a capture. The zero value gives the first 100
// of the latest capture, without payloads.
type WatchOptions struct {
	// CaptureID, if set, is the capture that AfterSequence belongs to.
	CaptureID string
	// AfterSequence is the last call's NextSequence.
	AfterSequence uint64
	// Wait is how long to wait for a first record: a minute by default and at most.
	Wait time.Duration
	// MaxRecords is from 1 to 250.
	MaxRecords int
	// URLPatterns are substrings of the recorded URL, and Kinds are values of
	// [CaptureRecord.Kind]. A record must match one of each list that is not empty.
	URLPatterns, Kinds []string
	IncludePayload     bool
	// MaxPayloadBytes bounds the payloads of the whole batch: 16 KiB by default, at most 64 KiB.
	MaxPayloadBytes int
}

func (o WatchOptions) checked() (WatchOptions, error) {
	o.Wait, o.MaxRecords, o.MaxPayloadBytes = cmp.Or(o.Wait, time.Minute), cmp.Or(o.MaxRecords, 100), cmp.Or(o.MaxPayloadBytes, 16<<10)
	switch {
	case o.Wait < 0 || o.Wait > time.Minute:
		return o, fault.Errorf(ErrInvalidInput, "wait_millis must be from 1 to 60000")
	case o.MaxRecords < 1 || o.MaxRecords > 250:
		return o, fault.Errorf(ErrInvalidInput, "max_records must be from 1 to 250")
	case o.MaxPayloadBytes < 1 || o.MaxPayloadBytes > 64<<10:
		return o, fault.Errorf(ErrInvalidInput, "max_payload_bytes must be from 1 to %d", 64<<10)
	case slices.ContainsFunc(o.Kinds, func(kind string) bool { return !slices.Contains(captureKinds, kind) }):
		return o, fault.Errorf(ErrInvalidInput, "event_kinds must be among %q", captureKinds)
	}
	return o, checkURLPatterns(o.URLPatterns)
}

// A CaptureBatch is the next records of a capture, and an account of any that are missing.
type CaptureBatch struct {
	CaptureID    string          `json:"capture_id"`
	Records      []CaptureRecord `json:"records"`
	NextSequence uint64          `json:"next_sequence"`
	TimedOut     bool            `json:"timed_out"`
	// CaptureChanged says that another capture has replaced the one watched.
	// The batch is then empty, with the new one's id and a cursor at its start.
	CaptureChanged bool `json:"capture_changed"`
	// FileReset says that something else has shortened or removed the file.
	FileReset        bool `json:"file_reset"`
	CaptureActive    bool `json:"capture_active"`
	FileLimitReached bool `json:"file_limit_reached"`
	WriterFailed     bool `json:"writer_failed"`

	// These three count within this batch.
	SequenceGaps              uint64 `json:"sequence_gaps"`
	MalformedRecords          uint64 `json:"malformed_records"`
	ReturnedPayloadsTruncated uint64 `json:"returned_payloads_truncated"`
	// These three count since the capture began.
	ConnectionURLsTruncated uint64 `json:"connection_urls_truncated"`
	RecordsDropped          uint64 `json:"records_dropped"`
	PayloadsTruncated       uint64 `json:"payloads_truncated"`
}

// WatchCapture returns the matching records after a cursor, waiting for one if
// there is none. It also returns when no more can come. Running out of time is
// not an error. It sends nothing to the browser, and may run beside other calls.
func (p *Page) WatchCapture(ctx context.Context, opts WatchOptions) (CaptureBatch, error) {
	opts, err := opts.checked()
	if err != nil {
		return CaptureBatch{}, err
	}
	timeout := time.After(opts.Wait)
	batch := CaptureBatch{Records: []CaptureRecord{}, NextSequence: opts.AfterSequence}
	for {
		c, err := p.latestCapture()
		if err != nil {
			return CaptureBatch{}, err
		}
		state := c.file.state()
		batch.describe(state)
		if opts.CaptureID = cmp.Or(opts.CaptureID, state.CaptureID); opts.CaptureID != state.CaptureID {
			batch.CaptureChanged, batch.NextSequence = true, 0
			return batch, nil
		}
		if err := batch.read(ctx, state, opts); err != nil {
			return CaptureBatch{}, err
		}
		if len(batch.Records) > 0 || !state.Active || state.FileLimitReached || state.WriterFailed || batch.FileReset {
			return batch, nil
		}
		select {
		case <-state.changed:
		case <-timeout:
			batch.TimedOut = true
			return batch, nil
		case <-ctx.Done():
			return CaptureBatch{}, ctx.Err()
		}
	}
}

func (b *CaptureBatch) describe(s captureFileState) {
	b.CaptureID, b.CaptureActive, b.FileLimitReached, b.WriterFailed = s.CaptureID, s.Active, s.FileLimitReached, s.WriterFailed
	b.ConnectionURLsTruncated, b.RecordsDropped, b.PayloadsTruncated = s.urlsCut, s.RecordsDropped, s.PayloadsTruncated
}

// read moves the cursor through the file. The file, not memory, is the store,
// so a watcher may fall any distance behind.
func (b *CaptureBatch) read(ctx context.Context, s captureFileState, opts WatchOptions) error {
	if info, err := os.Stat(s.Path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() < s.BytesWritten {
		b.FileReset = true
		return nil
	}
	if b.NextSequence >= s.RecordsWritten {
		return nil
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return fault.Errorf(ErrCaptureFailed, "cannot read the capture's file: %w", err)
	}
	defer file.Close()
	start := s.offsets[b.NextSequence/captureIndexStep]
	lines := bufio.NewReader(io.NewSectionReader(file, start, s.BytesWritten-start))
	position := b.NextSequence - b.NextSequence%captureIndexStep
	budget := opts.MaxPayloadBytes
	for len(b.Records) < opts.MaxRecords && budget > 0 && ctx.Err() == nil {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fault.Errorf(ErrCaptureFailed, "cannot read the capture's file: %w", err)
		}
		if position++; position <= b.NextSequence {
			continue
		}
		var record CaptureRecord
		if json.Unmarshal(line, &record) != nil || record.Sequence != position {
			b.MalformedRecords++
			b.SequenceGaps++
		} else if opts.matches(record) && !b.add(record, opts.IncludePayload, &budget) {
			break
		}
		b.NextSequence = position
	}
	return ctx.Err()
}

func (o WatchOptions) matches(r CaptureRecord) bool {
	return (len(o.Kinds) == 0 || slices.Contains(o.Kinds, r.Kind)) && matchesURLPatterns(r.URL, o.URLPatterns)
}

// add leaves a payload that is over the budget for the next batch. Only the
// first record of a batch is cut, as no batch could hold it.
func (b *CaptureBatch) add(record CaptureRecord, withPayload bool, budget *int) (added bool) {
	if !withPayload {
		record.Payload, record.PayloadEncoding = "", ""
	}
	if len(record.Payload) > *budget {
		if len(b.Records) > 0 {
			return false
		}
		limit := *budget
		if record.PayloadEncoding == "base64" {
			limit -= limit % 4 // whole groups still decode
		}
		record.Payload, record.Truncated = cutBytes(record.Payload, limit)
		b.ReturnedPayloadsTruncated++
	}
	*budget -= len(record.Payload)
	b.Records = append(b.Records, record)
	return true
}
