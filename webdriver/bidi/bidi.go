// Package bidi speaks WebDriver BiDi beside a classic session that asked for
// the capability "webSocketUrl": true.
//
//	conn, err := bidi.Dial(ctx, session, bidi.Options{
//		OnEvent: func(e bidi.Event) { fmt.Println(e.Method, string(e.Params)) },
//	})
//	if err != nil {
//		return err
//	}
//	defer conn.Close()
//	_, err = conn.Subscribe(ctx, "log.entryAdded")
//
// A command is sent once, and a lost connection is not dialled again.
// chromedriver answers no BiDi command while a classic one runs.
package bidi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/coder/websocket"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/webdriver"
)

var (
	// ErrUnavailable means that the session has no socket that may be used, or that it did not open.
	ErrUnavailable error = fault.Code("bidi_unavailable")
	// ErrClosed means that the connection has ended. A command that was waiting may have run.
	ErrClosed error = fault.Code("bidi_closed")
)

// maxMessage bounds one message from the browser; a larger one ends the connection.
const maxMessage = 128 << 20

// An Error is the browser's refusal of a command.
type Error struct {
	Method  string
	Reason  string // such as "unknown command"
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s: %s", e.Method, e.Reason, e.Message) }

// Code returns Reason with underscores for its spaces.
func (e *Error) Code() string { return strings.ReplaceAll(e.Reason, " ", "_") }

// An Event is a message that the browser sent by itself.
type Event struct {
	Method string
	Params json.RawMessage
}

// Options configure [Dial].
type Options struct {
	// OnEvent is called for each event, in order, and before the reply of any
	// command that the browser answered later. Nothing is read while it runs,
	// so it must not wait for a command or call Close.
	OnEvent func(Event)
	// AnyLoopbackPort lets a loopback endpoint name a socket on another
	// loopback port, as geckodriver does. No credential is sent there. Without
	// it the socket must be on the endpoint's origin.
	AnyLoopbackPort bool
}

// A Conn is a BiDi connection. It is safe for concurrent use.
type Conn struct {
	socket *websocket.Conn
	done   chan struct{}
	err    error // set before done is closed

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan<- message
}

type message struct {
	ID      uint64
	Result  json.RawMessage
	Error   string
	Message string
	Event
}

// Dial opens the session's socket. ctx bounds the dial, not the connection's
// life; the caller must close it.
func Dial(ctx context.Context, session *webdriver.Session, opts Options) (*Conn, error) {
	address, client, err := socketOf(session, opts)
	if err != nil {
		return nil, err
	}
	socket, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
	if err != nil {
		// The socket's address holds the session's id, and may hold a token.
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err
		}
		return nil, fault.Errorf(ErrUnavailable, "the BiDi socket did not open: %w", err)
	}
	socket.SetReadLimit(maxMessage)
	c := &Conn{socket: socket, done: make(chan struct{}), waiting: map[uint64]chan<- message{}}
	go c.read(opts.OnEvent)
	return c, nil
}

func socketOf(session *webdriver.Session, opts Options) (string, *http.Client, error) {
	socket, err := url.Parse(session.WebSocketURL())
	if err != nil || socket.Scheme != "ws" && socket.Scheme != "wss" {
		return "", nil, fault.Errorf(ErrUnavailable, `the session has no BiDi socket; ask for one with the capability "webSocketUrl": true`)
	}
	socket.Scheme, socket.User = strings.Replace(socket.Scheme, "ws", "http", 1), nil
	endpoint, err := url.Parse(session.Client().Endpoint())
	switch {
	case err != nil:
		return "", nil, err
	case originhttp.Origin(socket) == originhttp.Origin(endpoint):
		return socket.String(), session.Client().HTTPClient(), nil
	case opts.AnyLoopbackPort && originhttp.IsLoopback(endpoint) && originhttp.IsLoopback(socket):
		return socket.String(), originhttp.NewClient(socket, "", nil), nil
	}
	return "", nil, fault.Errorf(ErrUnavailable, "the session's BiDi socket is not on the endpoint's origin, so it is not used")
}

func (c *Conn) read(onEvent func(Event)) {
	defer close(c.done)
	for {
		var m message
		_, data, err := c.socket.Read(context.Background())
		if err == nil {
			err = json.Unmarshal(data, &m)
		}
		if err != nil {
			c.err = fault.Errorf(ErrClosed, "the BiDi connection ended: %w", err)
			_ = c.socket.CloseNow() // fails only if it is closed already
			return
		}
		if m.Method != "" && onEvent != nil {
			onEvent(m.Event)
		}
		if reply := c.forget(m.ID); reply != nil {
			reply <- m
		}
	}
}

func (c *Conn) expect(reply chan<- message) (id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = reply
	return c.lastID
}

func (c *Conn) forget(id uint64) chan<- message {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.waiting[id]
	delete(c.waiting, id)
	return reply
}

// Do sends a command and decodes its result into result, unless that is nil.
// Giving up on ctx leaves the connection usable.
func (c *Conn) Do(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if params == nil {
		params = struct{}{}
	}
	reply := make(chan message, 1)
	id := c.expect(reply)
	defer c.forget(id)
	command, err := json.Marshal(map[string]any{"id": id, "method": method, "params": params})
	if err != nil {
		return fault.Errorf(webdriver.ErrInvalidArgument, "%s: %w", method, err)
	}
	// Not under ctx, since the library closes a socket whose write is cancelled.
	go func() {
		if c.socket.Write(context.Background(), websocket.MessageText, command) != nil {
			_ = c.socket.CloseNow() // the reader reports it
		}
	}()

	select {
	case m := <-reply:
		return m.decode(method, result)
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	case <-c.done:
		if len(reply) > 0 {
			return (<-reply).decode(method, result)
		}
		return c.err
	}
}

func (m message) decode(method string, result any) error {
	if m.Error != "" {
		return &Error{Method: method, Reason: m.Error, Message: m.Message}
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(m.Result, result); err != nil {
		return fault.Errorf(webdriver.ErrProtocol, "%s: unexpected result: %w", method, err)
	}
	return nil
}

// Subscribe starts the named events, or whole modules, in every browsing
// context. It returns the id that [Conn.Unsubscribe] takes.
func (c *Conn) Subscribe(ctx context.Context, events ...string) (string, error) {
	var result struct{ Subscription string }
	err := c.Do(ctx, "session.subscribe", map[string][]string{"events": events}, &result)
	return result.Subscription, err
}

// Unsubscribe ends a subscription.
func (c *Conn) Unsubscribe(ctx context.Context, subscription string) error {
	return c.Do(ctx, "session.unsubscribe", map[string][]string{"subscriptions": {subscription}}, nil)
}

// Done is closed when the connection has ended and the last event has been handled.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close ends the connection, and leaves the session alive.
func (c *Conn) Close() {
	_ = c.socket.CloseNow() // fails only if it is closed already
	<-c.done
}
