package page

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/webdriver/bidi"
)

//go:embed capture_sockets.js
var socketScript string

const (
	knownSocketLimit = 256
	// maskMargin is how much the page script sends past the payload limit, so
	// that a secret across the limit is still recognised.
	maskMargin = 4096
	cdpSockets = "goog:cdp.Network.webSocket"
)

// cdpSocketKinds maps the ends of DevTools' event names to those of record kinds.
var cdpSocketKinds = map[string]string{
	"Created": "created", "HandshakeResponseReceived": "opened", "FrameSent": "frame_sent",
	"FrameReceived": "frame_received", "FrameError": "error", "Closed": "closed",
}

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

// A socketEvent is what DevTools or the page script says of a socket.
type socketEvent struct {
	Kind, ID, URL, Error string
	Data                 string // Base64 if Binary
	Binary               bool
	Size                 int // of the whole payload, if Data is only its start
}

func (c *capture) beginSockets(ctx context.Context) error {
	if c.opts.ExcludeWebSocket {
		return nil
	}
	if !c.link.hasCDP() {
		return c.instrumentSockets(ctx)
	}
	// Only a network subscription makes Chromium report traffic at all.
	events := []string{"network.fetchError"}
	for name := range cdpSocketKinds {
		events = append(events, cdpSockets+name)
	}
	return c.subscribe(ctx, events...)
}

// instrumentSockets runs the page script in every document, present and to come.
func (c *capture) instrumentSockets(ctx context.Context) error {
	if err := c.subscribe(ctx, "script.message"); err != nil {
		return err
	}
	call := map[string]any{
		"functionDeclaration": fmt.Sprintf("(send) => {%s\nwatchSockets(send, %d)}", socketScript, c.opts.MaxPayloadBytes+maskMargin),
		"arguments":           []map[string]any{{"type": "channel", "value": map[string]string{"channel": c.file.state().CaptureID}}},
	}
	var added struct {
		Script string `json:"script"`
	}
	if err := c.link.Do(ctx, "script.addPreloadScript", call, &added); err != nil {
		return err
	}
	c.undo = append(c.undo,
		func(ctx context.Context) error {
			return c.callInDocuments(ctx, map[string]any{"functionDeclaration": `() => window[Symbol.for("horizon.sockets")]?.()`})
		},
		func(ctx context.Context) error { return c.link.Do(ctx, "script.removePreloadScript", added, nil) })
	return c.callInDocuments(ctx, call)
}

func (c *capture) callInDocuments(ctx context.Context, call map[string]any) error {
	var found struct {
		Realms []struct{ Realm, Sandbox string }
	}
	if err := c.link.Do(ctx, "script.getRealms", map[string]string{"type": "window"}, &found); err != nil {
		return err
	}
	for _, realm := range found.Realms {
		if realm.Sandbox == "" {
			call["target"], call["awaitPromise"] = map[string]string{"realm": realm.Realm}, false
			_ = c.link.Do(ctx, "script.callFunction", call, nil) // a document may go meanwhile
		}
	}
	return ctx.Err()
}

func (c *capture) handleSocketMessage(event bidi.Event) {
	var message struct {
		Channel string
		Data    struct{ Value string }
	}
	var e socketEvent
	if json.Unmarshal(event.Params, &message) == nil && message.Channel == c.file.state().CaptureID &&
		json.Unmarshal([]byte(message.Data.Value), &e) == nil {
		c.recordSocket(e)
	}
}

func (c *capture) handleSocketCDP(event bidi.Event) {
	var cdp struct {
		Params struct {
			RequestID, URL, ErrorMessage string
			Response                     struct {
				Opcode      int
				PayloadData string
			}
		}
	}
	if json.Unmarshal(event.Params, &cdp) == nil {
		p := cdp.Params
		c.recordSocket(socketEvent{
			Kind: cdpSocketKinds[strings.TrimPrefix(event.Method, cdpSockets)], ID: p.RequestID, URL: p.URL,
			Error: p.ErrorMessage, Data: p.Response.PayloadData, Binary: p.Response.Opcode != 1,
		})
	}
}

// recordSocket treats e as untrusted, since a page can tamper with the script.
func (c *capture) recordSocket(e socketEvent) {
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
func (c *capture) countFrame(socket *CaptureConnection, e socketEvent, record *CaptureRecord) (wanted bool) {
	record.Direction, record.Opcode = strings.TrimPrefix(e.Kind, "frame_"), 1
	if e.Binary {
		decoded, _ := base64.StdEncoding.DecodeString(e.Data) // what does not decode is left out
		e.Data, record.Opcode = string(decoded), 2
	}
	size := max(e.Size, len(e.Data))
	if record.Direction == "sent" {
		socket.SentFrames++
		socket.SentBytes += uint64(size)
		wanted = !c.opts.ExcludeSent
	} else {
		socket.ReceivedFrames++
		socket.ReceivedBytes += uint64(size)
		wanted = !c.opts.ExcludeReceived
	}
	if wanted {
		c.setPayload(record, e.Data, size, e.Binary)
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
