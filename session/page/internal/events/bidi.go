package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// BiDi is the source for every site of a browser that has that protocol.
type BiDi struct {
	*bidi.Conn
	// Chromium says that the browser also relays DevTools events, which cover WebSockets.
	Chromium bool
	Sink     traffic.Sink

	recording atomic.Pointer[recording]
}

var stages = map[string]traffic.Stage{
	"network.beforeRequestSent": traffic.Sent,
	"network.responseStarted":   traffic.Answered,
	"network.responseCompleted": traffic.Completed,
	"network.fetchError":        traffic.Failed,
}

// Start subscribes to what is always told. The connection's events must go to [BiDi.Handle].
func (b *BiDi) Start(ctx context.Context) error {
	if _, err := b.Subscribe(ctx, "log.entryAdded"); err != nil {
		return err
	}
	always := []string{"network.responseCompleted", "network.fetchError"}
	if b.Chromium { // so that a socket's URL is known in time to leave an exposed one out
		always = append(always, cdpSockets+"Created", cdpSockets+"Closed")
	}
	_, err := b.Subscribe(ctx, always...)
	if _, refused := errors.AsType[*bidi.Error](err); refused { // The console is worth having alone.
		return nil
	}
	return err
}

// Transport is part of [Source].
func (b *BiDi) Transport() Transport {
	t := Transport{Name: "webdriver_bidi", Bodies: "webdriver_bidi", Frames: true}
	if !b.Chromium {
		t.Name, t.Instrumented = "webdriver_bidi_page_instrumentation", true
	}
	return t
}

// Sync is part of [Source]. A reply comes after the events that were sent before it.
// The browser must give it: chromedriver answers session.status itself, ahead of them.
func (b *BiDi) Sync(ctx context.Context, _ Topic) error {
	err := b.Do(ctx, "browsingContext.getTree", map[string]int{"maxDepth": 0}, nil)
	if refusal, ok := errors.AsType[*bidi.Error](err); ok && refusal.Reason == "unknown command" { // A refusal is a reply too.
		return nil
	}
	return err
}

// Handle passes on an event, if it is one of ours.
func (b *BiDi) Handle(event bidi.Event) {
	switch {
	case event.Method == "log.entryAdded":
		b.handleLog(event.Params)
	case stages[event.Method] != "":
		b.handleHTTP(stages[event.Method], event.Params)
	case event.Method == "script.message":
		b.handleSocketMessage(event.Params)
	case strings.HasPrefix(event.Method, cdpSockets):
		b.handleSocketCDP(event)
	}
}

func (b *BiDi) handleLog(params json.RawMessage) {
	var entry struct {
		Type, Level, Text string
		Timestamp         float64
		StackTrace        struct {
			CallFrames []struct {
				URL        string
				LineNumber int
			}
		}
	}
	if json.Unmarshal(params, &entry) != nil {
		return
	}
	message := traffic.Message{TimestampMillis: int64(entry.Timestamp), Level: entry.Level, Source: entry.Type, Text: entry.Text}
	if frames := entry.StackTrace.CallFrames; len(frames) > 0 && frames[0].URL != "" {
		message.URL, message.Line = frames[0].URL, frames[0].LineNumber+1
	}
	b.Sink.Message(message)
}

func (b *BiDi) handleHTTP(stage traffic.Stage, params json.RawMessage) {
	var e struct {
		Request    struct{ Request, URL, Method, Destination, InitiatorType string }
		Response   struct{ Status int }
		Navigation string
		ErrorText  string
	}
	if json.Unmarshal(params, &e) != nil || !strings.HasPrefix(e.Request.URL, "http") {
		return
	}
	request := traffic.Request{
		Stage: stage, ID: e.Request.Request, URL: e.Request.URL, Method: e.Request.Method, Status: e.Response.Status,
		Type: cmp.Or(e.Request.Destination, e.Request.InitiatorType), Error: e.ErrorText, Canceled: strings.HasSuffix(e.ErrorText, "_ABORTED"),
	}
	if e.Navigation != "" {
		request.Type = traffic.Document
	}
	b.Sink.Request(request)
	if r := b.recording.Load(); r != nil && stage == traffic.Completed && request.MayHaveBody() && b.Sink.BodyLimit(request.URL) > 0 {
		r.askBody(request)
	}
}

// stopTimeout bounds the tidying in the browser.
const stopTimeout = 5 * time.Second

// A recording is what one capture has set up in the browser.
type recording struct {
	*BiDi
	channel   string // of the page script's messages
	undo      []func(context.Context) error
	collector atomic.Pointer[string]
	bodies    chan bodyRequest
	cancel    context.CancelFunc
	ended     chan struct{}
}

// Record is part of [Source].
func (b *BiDi) Record(ctx context.Context, want Wanted) (stop func(context.Context), err error) {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &recording{BiDi: b, channel: newChannel(), bodies: make(chan bodyRequest, pendingBodyLimit), cancel: cancel, ended: make(chan struct{})}
	go r.fetchBodies(life)
	b.recording.Store(r)
	if want.Bodies {
		err = r.collectBodies(ctx)
	}
	if err == nil && want.HTTP {
		err = r.subscribe(ctx, slices.Collect(maps.Keys(stages))...)
	}
	if err == nil && want.Sockets {
		err = r.beginSockets(ctx)
	}
	return r.stop, err
}

func (r *recording) subscribe(ctx context.Context, events ...string) error {
	subscription, err := r.Subscribe(ctx, events...)
	if err == nil {
		r.undo = append(r.undo, func(ctx context.Context) error { return r.Unsubscribe(ctx, subscription) })
	}
	return err
}

func (r *recording) stop(ctx context.Context) {
	if r.Sync(ctx, Network) == nil {
		r.awaitBodies(ctx)
	}
	r.recording.CompareAndSwap(r, nil)
	r.cancel()
	<-r.ended
	// Even a caller who has given up must not leave our script in the page.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	for _, undo := range slices.Backward(r.undo) {
		if err := undo(ctx); errors.Is(err, bidi.ErrClosed) {
			break
		}
	}
}
