package page

import (
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

const knownSocketLimit = 256

// A CaptureConnection sums up one WebSocket.
type CaptureConnection struct {
	ConnectionID string `json:"connection_id"`
	// URL is empty on Chromium for a socket that is older than the capture.
	URL string `json:"url,omitempty"`
	// State is connecting, open, closed or error.
	State string `json:"state"`
	// ObservedExisting says that the socket was open before the capture began.
	ObservedExisting bool   `json:"observed_existing"`
	CreatedAtMillis  int64  `json:"created_at_millis"`
	OpenedAtMillis   int64  `json:"opened_at_millis,omitempty"`
	ClosedAtMillis   int64  `json:"closed_at_millis,omitempty"`
	LastError        string `json:"last_error,omitempty"`
	SentFrames       uint64 `json:"sent_frames"`
	SentBytes        uint64 `json:"sent_bytes"`
	ReceivedFrames   uint64 `json:"received_frames"`
	ReceivedBytes    uint64 `json:"received_bytes"`
	LastSequence     uint64 `json:"last_sequence"`
}

func (c *capture) frameLimit() int {
	if c == nil || c.opts.ExcludeWebSocket {
		return 0
	}
	return c.opts.MaxPayloadBytes + maskMargin
}

// recordSocket treats e as untrusted, since a page can tamper with the script.
func (c *capture) recordSocket(e traffic.Socket) {
	if c.frameLimit() == 0 {
		return
	}
	record := CaptureRecord{Kind: "websocket_" + e.Kind, ConnectionID: e.ID, Error: c.shownError(e.Error)}
	if !slices.Contains(captureKinds, record.Kind) || len(e.ID) > 128 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now().UnixMilli()
	socket := c.sockets.find(e.ID)
	if socket == nil {
		// Without a URL, which Chromium gives only once, no pattern matches.
		if !matchesURLPatterns(e.URL, c.opts.URLPatterns) {
			return
		}
		socket = &CaptureConnection{ConnectionID: e.ID, State: "open", ObservedExisting: e.Kind != "created", CreatedAtMillis: now}
		socket.URL, record.urlCut = c.shownURL(e.URL)
		c.sockets.add(socket)
	}
	record.URL = socket.URL
	switch e.Kind {
	case "created":
		socket.State = "connecting"
	case "opened":
		socket.State, socket.OpenedAtMillis = "open", now
	case "error":
		socket.State, socket.LastError = "error", record.Error
	case "closed":
		if socket.ClosedAtMillis = now; socket.State != "error" {
			socket.State = "closed"
		}
	default:
		if !c.countFrame(socket, e, &record) {
			return
		}
	}
	socket.LastSequence = c.file.append(record)
}

// countFrame adds a frame to its socket's sums, and fills in its record if that direction is wanted.
func (c *capture) countFrame(socket *CaptureConnection, e traffic.Socket, record *CaptureRecord) (wanted bool) {
	record.Direction, record.Opcode = strings.TrimPrefix(e.Kind, "frame_"), 1
	if e.Binary {
		record.Opcode = 2
	}
	if record.Direction == "sent" {
		socket.SentFrames++
		socket.SentBytes += uint64(e.Size)
		wanted = !c.opts.ExcludeSent
	} else {
		socket.ReceivedFrames++
		socket.ReceivedBytes += uint64(e.Size)
		wanted = !c.opts.ExcludeReceived
	}
	if wanted {
		c.setPayload(record, e.Data, e.Size, e.Binary)
	}
	return wanted
}

// A socketTable keeps a bounded number of sockets, oldest first.
type socketTable struct {
	known     []*CaptureConnection
	forgotten uint64
}

func (t *socketTable) find(id string) *CaptureConnection {
	for _, socket := range slices.Backward(t.known) {
		if socket.ConnectionID == id {
			return socket
		}
	}
	return nil
}

// add makes room by forgetting the oldest closed socket, or else the oldest.
func (t *socketTable) add(socket *CaptureConnection) {
	if len(t.known) == knownSocketLimit {
		i := max(0, slices.IndexFunc(t.known, func(s *CaptureConnection) bool { return s.ClosedAtMillis != 0 }))
		t.known = slices.Delete(t.known, i, i+1)
		t.forgotten++
	}
	t.known = append(t.known, socket)
}

func (t *socketTable) list() ([]CaptureConnection, uint64) {
	list := make([]CaptureConnection, len(t.known))
	for i, socket := range t.known {
		list[i] = *socket
	}
	return list, t.forgotten
}
