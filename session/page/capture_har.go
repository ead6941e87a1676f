package page

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

// ExportHAR writes the latest capture as it stands, running or not, to an
// owner-only HAR 1.2 file beside its own, and returns the path. Like the
// capture, that has no headers, queries or request bodies.
func (p *Page) ExportHAR(ctx context.Context) (path string, err error) {
	p.monitor.mu.Lock()
	defer p.monitor.mu.Unlock()
	c, err := p.latestCapture()
	if err != nil {
		return "", err
	}
	state := c.file.state()
	path = strings.TrimSuffix(state.Path, ".ndjson") + ".har"
	if err := exportHAR(ctx, state.Path, state.BytesWritten, path); err != nil {
		return "", fault.Errorf(ErrCaptureFailed, "cannot export the capture: %w", err)
	}
	return path, nil
}

func exportHAR(ctx context.Context, from string, size int64, to string) (err error) {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	entries, err := indexEntries(ctx, io.NewSectionReader(in, 0, size))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file) // It keeps its first error for Flush.
	_, _ = out.WriteString(`{"log":{"version":"1.2","creator":{"name":"horizon-browser","version":"1"},"entries":[`)
	for i := 0; i < len(entries) && err == nil; i++ {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		err = errors.Join(ctx.Err(), writeEntry(out, in, entries[i]))
	}
	_, _ = out.WriteString("]}}\n")
	return errors.Join(err, out.Flush(), file.Close())
}

// A span is where a record is in a capture's file, which may be too large to hold.
type span struct{ start, size int64 }

// indexEntries groups the records by request or socket.
func indexEntries(ctx context.Context, file io.Reader) (entries [][]span, err error) {
	latest := map[string]int{}
	decoder := json.NewDecoder(file)
	for ctx.Err() == nil && decoder.More() {
		start := decoder.InputOffset()
		var r CaptureRecord
		if err := decoder.Decode(&r); err != nil {
			return nil, err
		}
		if r.ConnectionID == "" {
			continue
		}
		i, known := latest[r.ConnectionID]
		if !known || r.Kind == "http_request" { // A redirect may keep its id.
			i, latest[r.ConnectionID], entries = len(entries), len(entries), append(entries, nil)
		}
		entries[i] = append(entries[i], span{start, decoder.InputOffset() - start})
	}
	return entries, ctx.Err()
}

type harEntry struct {
	Started time.Time `json:"startedDateTime"`
	Time    int64     `json:"time"`
	Request struct {
		harMessage
		Method string      `json:"method"`
		URL    string      `json:"url"`
		Query  [0]struct{} `json:"queryString"`
	} `json:"request"`
	Response struct {
		harMessage
		Status     int    `json:"status"`
		StatusText string `json:"statusText"`
		Redirect   string `json:"redirectURL"`
		Content    struct {
			Size     int    `json:"size"`
			Type     string `json:"mimeType"`
			Text     string `json:"text,omitempty"`
			Encoding string `json:"encoding,omitempty"`
			Comment  string `json:"comment,omitempty"`
		} `json:"content"`
		Error string `json:"_error,omitempty"`
	} `json:"response"`
	Cache   struct{} `json:"cache"`
	Timings struct {
		Send    int64 `json:"send"`
		Wait    int64 `json:"wait"`
		Receive int64 `json:"receive"`
	} `json:"timings"`
	// These two are the extensions that DevTools reads.
	Type   string     `json:"_resourceType,omitempty"`
	Frames []harFrame `json:"_webSocketMessages,omitempty"`
}

// harMessage is what HAR demands of requests and responses, and a capture does not keep.
type harMessage struct {
	Version     string      `json:"httpVersion"`
	Cookies     [0]struct{} `json:"cookies"`
	Headers     [0]struct{} `json:"headers"`
	HeadersSize int         `json:"headersSize"`
	BodySize    int         `json:"bodySize"`
}

type harFrame struct {
	Type   string  `json:"type"`
	Time   float64 `json:"time"`
	Opcode int     `json:"opcode"`
	Data   string  `json:"data"`
}

func writeEntry(out io.Writer, file io.ReaderAt, spans []span) error {
	var e harEntry
	unknown := harMessage{HeadersSize: -1, BodySize: -1}
	e.Request.harMessage, e.Response.harMessage, e.Response.Content.Type = unknown, unknown, "x-unknown"
	for _, s := range spans {
		var r CaptureRecord
		if err := json.NewDecoder(io.NewSectionReader(file, s.start, s.size)).Decode(&r); err != nil {
			return err
		}
		e.add(r)
	}
	e.Response.StatusText, e.Time = http.StatusText(e.Response.Status), e.Timings.Wait+e.Timings.Receive
	return json.NewEncoder(out).Encode(e)
}

func (e *harEntry) add(r CaptureRecord) {
	if e.Started.IsZero() {
		e.Started, e.Request.Method, e.Request.URL, e.Type = time.UnixMilli(r.TimestampMillis).UTC(), r.Method, r.URL, r.ResourceType
	}
	if strings.HasPrefix(r.Kind, "websocket_") {
		e.Request.Method, e.Type = http.MethodGet, "websocket"
	}
	elapsed, content := r.TimestampMillis-e.Started.UnixMilli(), &e.Response.Content
	switch r.Kind {
	case "http_response":
		e.Response.Status, e.Timings.Wait = r.Status, elapsed
	case "http_completed", "http_failed", "websocket_error":
		e.Response.Status, e.Response.Error, e.Timings.Receive = max(e.Response.Status, r.Status), r.Error, elapsed-e.Timings.Wait
	case "http_response_body":
		if content.Text, content.Comment = r.Payload, r.Error; r.PayloadBytes != nil {
			content.Size = *r.PayloadBytes
		}
		if r.PayloadEncoding == "base64" {
			content.Encoding = "base64"
		} else if content.Type = "text/plain"; json.Valid([]byte(r.Payload)) {
			content.Type = "application/json"
		}
		if r.Truncated {
			content.Comment = "only the start was recorded"
		}
	case "websocket_opened":
		e.Response.Status, e.Timings.Wait = http.StatusSwitchingProtocols, elapsed
	case "websocket_frame_sent", "websocket_frame_received":
		way := map[string]string{"sent": "send", "received": "receive"}[r.Direction]
		e.Frames = append(e.Frames, harFrame{way, float64(r.TimestampMillis) / 1000, r.Opcode, r.Payload})
	}
}
