package events

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

//go:embed sockets.js
var socketScript string

const cdpSockets = "goog:cdp.Network.webSocket"

// cdpSocketKinds maps the ends of DevTools' event names to kinds.
var cdpSocketKinds = map[string]string{
	"Created": "created", "HandshakeResponseReceived": "opened", "FrameSent": "frame_sent",
	"FrameReceived": "frame_received", "FrameError": "error", "Closed": "closed",
}

func newChannel() string { return "sockets-" + rand.Text()[:12] }

func (r *recording) beginSockets(ctx context.Context) error {
	if !r.Chromium {
		return r.instrumentSockets(ctx)
	}
	// Only a network subscription makes Chromium report traffic at all.
	events := []string{"network.fetchError"}
	for name := range cdpSocketKinds {
		events = append(events, cdpSockets+name)
	}
	return r.subscribe(ctx, events...)
}

// instrumentSockets runs the page script in every document, present and to come.
func (r *recording) instrumentSockets(ctx context.Context) error {
	if err := r.subscribe(ctx, "script.message"); err != nil {
		return err
	}
	call := map[string]any{
		"functionDeclaration": fmt.Sprintf("(send) => {%s\nwatchSockets(send, %d)}", socketScript, r.Sink.FrameLimit()),
		"arguments":           []map[string]any{{"type": "channel", "value": map[string]string{"channel": r.channel}}},
	}
	var added struct {
		Script string `json:"script"`
	}
	if err := r.Do(ctx, "script.addPreloadScript", call, &added); err != nil {
		return err
	}
	r.undo = append(r.undo,
		func(ctx context.Context) error {
			return r.callInDocuments(ctx, map[string]any{"functionDeclaration": `() => window[Symbol.for("horizon.sockets")]?.()`})
		},
		func(ctx context.Context) error { return r.Do(ctx, "script.removePreloadScript", added, nil) })
	return r.callInDocuments(ctx, call)
}

func (r *recording) callInDocuments(ctx context.Context, call map[string]any) error {
	var found struct {
		Realms []struct{ Realm, Sandbox string }
	}
	if err := r.Do(ctx, "script.getRealms", map[string]string{"type": "window"}, &found); err != nil {
		return err
	}
	for _, realm := range found.Realms {
		if realm.Sandbox == "" {
			call["target"], call["awaitPromise"] = map[string]string{"realm": realm.Realm}, false
			_ = r.Do(ctx, "script.callFunction", call, nil) // a document may go meanwhile
		}
	}
	return ctx.Err()
}

func (b *BiDi) handleSocketMessage(params json.RawMessage) {
	var message struct {
		Channel string
		Data    struct{ Value string }
	}
	var e traffic.Socket
	if r := b.recording.Load(); r != nil && json.Unmarshal(params, &message) == nil && message.Channel == r.channel &&
		json.Unmarshal([]byte(message.Data.Value), &e) == nil {
		b.tellSocket(e)
	}
}

func (b *BiDi) handleSocketCDP(event bidi.Event) {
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
		b.tellSocket(traffic.Socket{
			Kind: cdpSocketKinds[strings.TrimPrefix(event.Method, cdpSockets)], ID: p.RequestID, URL: p.URL,
			Error: p.ErrorMessage, Data: p.Response.PayloadData, Binary: p.Response.Opcode != 1,
		})
	}
}

// tellSocket takes binary data in Base64, as both DevTools and the script give it.
func (b *BiDi) tellSocket(e traffic.Socket) {
	if e.Binary {
		decoded, _ := base64.StdEncoding.DecodeString(e.Data) // what does not decode is left out
		e.Data = string(decoded)
	}
	e.Size = max(e.Size, len(e.Data))
	b.Sink.Socket(e)
}
