// Package events brings a browser's console messages and network traffic from
// wherever they can be had: BiDi, Appium's logs, or the gateway. Each [Source]
// gives them to a [traffic.Sink] in the same words.
package events

import (
	"context"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/internal/traffic"
)

// A Source tells of messages, and of how requests end, for as long as it lives.
type Source interface {
	// Transport says what it is and what it can record.
	Transport() Transport
	// Sync returns once the sink has what the browser has said of topic so far.
	Sync(ctx context.Context, topic Topic) error
	// Record makes it tell more, until stop is called, which must be done even after an error.
	// What is under way when stop is called is delivered while its context lasts.
	Record(ctx context.Context, want Wanted) (stop func(context.Context), err error)
	// Done is closed when it has ended.
	Done() <-chan struct{}
}

// A Topic is a part of what a source tells.
type Topic int

// The topics.
const (
	Console Topic = iota
	Network
)

// A Transport describes a [Source].
type Transport struct {
	// Name and Bodies are for a caller to read. Bodies is "" where there are none.
	Name, Bodies string
	Frames       bool
	// Instrumented says that frames come from a script in the page.
	Instrumented bool
}

// Wanted is what a capture records.
type Wanted struct{ HTTP, Bodies, Sockets bool }

// Gateway is the source for exposed origins. It tells the sink of its [gateway.Watcher] everything at once.
type Gateway struct {
	Session *gateway.Session
	// Pending asks the page for the messages that may still be on their way.
	Pending func(context.Context) (gateway.Report, error)
}

// Transport is part of [Source].
func (Gateway) Transport() Transport {
	return Transport{Name: "gateway", Bodies: "gateway", Frames: true}
}

// Sync is part of [Source].
func (g Gateway) Sync(ctx context.Context, topic Topic) error {
	if topic != Console {
		return nil
	}
	report, err := g.Pending(ctx)
	g.Session.Report(report)
	return err
}

// Record is part of [Source].
func (Gateway) Record(context.Context, Wanted) (func(context.Context), error) {
	return func(context.Context) {}, nil
}

// Done is part of [Source].
func (g Gateway) Done() <-chan struct{} { return g.Session.Done() }

// Elsewhere returns a sink that leaves out the traffic of which session's gateway tells.
func Elsewhere(sink traffic.Sink, session *gateway.Session) traffic.Sink {
	if session == nil {
		return sink
	}
	return &elsewhere{Sink: sink, session: session}
}

type elsewhere struct {
	traffic.Sink
	session *gateway.Session
	sockets sync.Map // the ids of exposed ones, as DevTools gives a URL only once
}

func (e *elsewhere) exposed(url string) bool {
	start, _, _ := strings.Cut(url, "?")
	return e.session.Exposes(start) || e.session.Owns(start)
}

func (e *elsewhere) Request(r traffic.Request) {
	if !e.exposed(r.URL) {
		e.Sink.Request(r)
	}
}

func (e *elsewhere) BodyLimit(url string) int {
	if e.exposed(url) {
		return 0
	}
	return e.Sink.BodyLimit(url)
}

func (e *elsewhere) Socket(s traffic.Socket) {
	if e.exposed(s.URL) {
		e.sockets.Store(s.ID, true)
	}
	if _, exposed := e.sockets.Load(s.ID); !exposed {
		e.Sink.Socket(s)
	} else if s.Kind == "closed" {
		e.sockets.Delete(s.ID)
	}
}
