package page

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/privatefile"
)

const (
	captureSchemaVersion = 1
	// captureIndexStep is the number of records between two remembered offsets.
	captureIndexStep = 16
)

// A CaptureRecord is one event of a capture. Its URL and payload are the page's, and untrusted.
type CaptureRecord struct {
	Sequence        uint64 `json:"sequence"`
	TimestampMillis int64  `json:"timestamp_millis"`
	Backend         string `json:"backend"`
	// Kind is capture_started or capture_stopped; http_ and one of request,
	// response, response_body, completed, failed; or websocket_ and one of
	// created, opened, frame_sent, frame_received, error, closed.
	Kind string `json:"kind"`
	// Truncated says that Payload is only the start of PayloadBytes.
	Truncated bool `json:"truncated"`

	// ConnectionID joins the records of one request or one socket.
	ConnectionID string `json:"connection_id,omitempty"`
	URL          string `json:"url,omitempty"`
	Method       string `json:"method,omitempty"`
	Status       int    `json:"status,omitempty"`
	ResourceType string `json:"resource_type,omitempty"`
	// Direction is "sent" or "received", and Opcode is 1 for a text frame and 2 for a binary one.
	Direction string `json:"direction,omitempty"`
	Opcode    int    `json:"opcode,omitempty"`
	Payload   string `json:"payload,omitempty"`
	// PayloadEncoding is "text" or "base64".
	PayloadEncoding string `json:"payload_encoding,omitempty"`
	PayloadBytes    *int   `json:"payload_bytes,omitempty"`
	Error           string `json:"error,omitempty"`

	urlCut bool
}

// MarshalJSON writes null for each field that the record's kind lacks, so that
// all records have one shape.
func (r CaptureRecord) MarshalJSON() ([]byte, error) {
	return marshalWithNulls(sparseRecord(r), "connection_id", "url", "method", "status", "resource_type",
		"direction", "opcode", "payload", "payload_encoding", "payload_bytes", "error")
}

func marshalWithNulls(sparse any, names ...string) ([]byte, error) {
	data, err := json.Marshal(sparse)
	if err != nil {
		return nil, err
	}
	fields := map[string]json.RawMessage{}
	for _, name := range names {
		fields[name] = nil
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// sparseRecord is a record without its nulls.
type sparseRecord CaptureRecord

// captureLine is a record as the file has it.
type captureLine struct {
	SchemaVersion int    `json:"schema_version"`
	CaptureID     string `json:"capture_id"`
	sparseRecord
}

// A captureFile writes records as they come. There is no queue to overflow: a
// slow disk slows the reading of events instead.
type captureFile struct {
	backend string
	limit   int64

	mu  sync.Mutex
	out *os.File
	now captureFileState
}

type captureFileState struct {
	CaptureStatus
	urlsCut uint64
	offsets []int64       // of every captureIndexStep-th record; only appended to
	changed chan struct{} // closed when this state is out of date
}

func createCaptureFile(dir, backend string, limit int64) (*captureFile, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	id := "capture-" + strings.ToLower(rand.Text()[:12])
	path, err := filepath.Abs(filepath.Join(dir, id+".ndjson"))
	if err != nil {
		return nil, err
	}
	if err := privatefile.MkdirAll(dir); err != nil {
		return nil, err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	state := captureFileState{CaptureStatus: CaptureStatus{CaptureID: id, Path: path, Active: true}, changed: make(chan struct{})}
	return &captureFile{backend: backend, limit: limit, out: out, now: state}, nil
}

func (f *captureFile) state() captureFileState {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// update changes a running capture's state and wakes its watchers.
func (f *captureFile) update(change func(*captureFileState)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.now.Active {
		change(&f.now)
		close(f.now.changed)
		f.now.changed = make(chan struct{})
	}
}

// append returns the record's sequence number, even if it had to be dropped.
func (f *captureFile) append(record CaptureRecord) (sequence uint64) {
	f.update(func(s *captureFileState) {
		f.write(s, record)
		sequence = s.RecordsEnqueued
	})
	return sequence
}

func (f *captureFile) finish(last CaptureRecord) {
	f.update(func(s *captureFileState) {
		f.write(s, last)
		s.WriterFailed = f.out.Close() != nil || s.WriterFailed
		s.Active = false
	})
}

// write keeps the file a gapless run of records: after one is dropped, all are.
func (f *captureFile) write(s *captureFileState, record CaptureRecord) {
	s.RecordsEnqueued++
	if s.FileLimitReached || s.WriterFailed {
		s.RecordsDropped++
		return
	}
	record.Sequence, record.TimestampMillis, record.Backend = s.RecordsEnqueued, time.Now().UnixMilli(), f.backend
	line, err := json.Marshal(captureLine{captureSchemaVersion, s.CaptureID, sparseRecord(record)})
	line = append(line, '\n')
	s.FileLimitReached = s.BytesWritten+int64(len(line)) > f.limit
	if err == nil && !s.FileLimitReached {
		_, err = f.out.Write(line)
	}
	if s.WriterFailed = err != nil; s.WriterFailed || s.FileLimitReached {
		s.RecordsDropped++
		return
	}
	if s.RecordsWritten%captureIndexStep == 0 {
		s.offsets = append(s.offsets, s.BytesWritten)
	}
	s.RecordsWritten++
	s.BytesWritten += int64(len(line))
	if record.Truncated {
		s.PayloadsTruncated++
	}
	if record.urlCut {
		s.urlsCut++
	}
}
