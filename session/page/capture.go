package page

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

var (
	// ErrNoCapture means that no capture has been started on the page.
	ErrNoCapture error = fault.Code("capture_not_started")
	// ErrCaptureFailed means that the browser or the disk refused a capture.
	ErrCaptureFailed error = fault.Code("capture_failed")
)

const (
	captureURLLimit     = 2048
	capturePatternLimit = 32
	// captureStopTimeout bounds the wait for the last bodies, and again the tidying in the browser.
	captureStopTimeout = 5 * time.Second
)

// CaptureOptions say what a capture records. The zero value records
// WebSocket traffic in both directions, and no HTTP. Headers and request bodies
// are never recorded, and a recorded URL has no query.
type CaptureOptions struct {
	IncludeHTTP bool
	// IncludeHTTPBodies records response bodies, and needs IncludeHTTP.
	IncludeHTTPBodies bool
	// ExcludeWebSocket leaves sockets out; ExcludeSent and ExcludeReceived, one direction's frames.
	ExcludeWebSocket, ExcludeSent, ExcludeReceived bool
	// URLPatterns are up to 32 substrings, of which a URL must hold one.
	URLPatterns []string
	// MaxPayloadBytes cuts each payload: 64 KiB by default, at most 1 MiB.
	MaxPayloadBytes int
	// MaxFileBytes bounds the file, after which records are dropped: 128 MiB by default, at most 1 GiB.
	MaxFileBytes int64
}

func (o CaptureOptions) checked() (CaptureOptions, error) {
	o.MaxPayloadBytes, o.MaxFileBytes = cmp.Or(o.MaxPayloadBytes, 64<<10), cmp.Or(o.MaxFileBytes, 128<<20)
	o.URLPatterns = slices.Clone(o.URLPatterns)
	switch {
	case o.IncludeHTTPBodies && !o.IncludeHTTP:
		return o, fault.Errorf(ErrInvalidInput, "include_http_bodies needs include_http")
	case o.ExcludeWebSocket && !o.IncludeHTTP:
		return o, fault.Errorf(ErrInvalidInput, "the capture would record nothing; include HTTP, WebSockets or both")
	case o.MaxPayloadBytes < 1 || o.MaxPayloadBytes > 1<<20:
		return o, fault.Errorf(ErrInvalidInput, "max_payload_bytes must be from 1 to %d", 1<<20)
	case o.MaxFileBytes < 1 || o.MaxFileBytes > 1<<30:
		return o, fault.Errorf(ErrInvalidInput, "max_file_bytes must be from 1 to %d", 1<<30)
	}
	return o, checkURLPatterns(o.URLPatterns)
}

func checkURLPatterns(patterns []string) error {
	if len(patterns) > capturePatternLimit || slices.Contains(patterns, "") {
		return fault.Errorf(ErrInvalidInput, "url_patterns takes up to %d substrings, none of them empty", capturePatternLimit)
	}
	return nil
}

func matchesURLPatterns(url string, patterns []string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return strings.Contains(url, pattern) })
}

// CaptureStatus is the state of a capture.
type CaptureStatus struct {
	CaptureID string `json:"capture_id"`
	// Path is the owner-only NDJSON file, one [CaptureRecord] to a line.
	Path      string `json:"path"`
	Active    bool   `json:"active"`
	Transport string `json:"transport"`

	RecordsEnqueued   uint64 `json:"records_enqueued"`
	RecordsWritten    uint64 `json:"records_written"`
	BytesWritten      int64  `json:"bytes_written"`
	RecordsDropped    uint64 `json:"records_dropped"`
	PayloadsTruncated uint64 `json:"payloads_truncated"`
	FileLimitReached  bool   `json:"file_limit_reached"`
	WriterFailed      bool   `json:"writer_failed"`

	// KnownConnections are the latest 256 WebSockets, and ConnectionsTruncated counts the earlier ones.
	KnownConnections     []CaptureConnection `json:"known_connections"`
	ConnectionsTruncated uint64              `json:"connections_truncated"`
}

// A capture turns BiDi events into the records of one file.
type capture struct {
	opts CaptureOptions
	link *eventLink
	mask func(string) string
	file *captureFile

	undo      []func(context.Context) error // guarded by the monitor's lock
	collector atomic.Pointer[string]
	bodies    chan bodyRequest
	cancel    context.CancelFunc // ends run
	ended     chan struct{}

	mu      sync.Mutex
	sockets socketTable
}

// StartCapture records the traffic of every tab and frame from now on, in
// place of any running capture. The file stays after the page is closed.
func (p *Page) StartCapture(ctx context.Context, opts CaptureOptions) (CaptureStatus, error) {
	opts, err := opts.checked()
	if err != nil {
		return CaptureStatus{}, err
	}
	link, err := p.listen(ctx)
	if err != nil {
		return CaptureStatus{}, err
	}
	m := &p.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	file, err := createCaptureFile(p.opts.Dir, link.backend, opts.MaxFileBytes)
	if err != nil {
		return CaptureStatus{}, fault.Errorf(ErrCaptureFailed, "cannot create the capture's file: %w", err)
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &capture{
		opts: opts, link: link, mask: p.secrets.mask, file: file,
		bodies: make(chan bodyRequest, pendingBodyLimit), cancel: cancel, ended: make(chan struct{}),
	}
	file.append(CaptureRecord{Kind: "capture_started"})
	go c.run(life)
	// Swapped first, so that a watch which the old one's end wakes sees the new one.
	if old := m.capture.Swap(c); old != nil {
		old.stop(ctx)
	}
	if err = c.beginHTTP(ctx); err == nil {
		err = c.beginSockets(ctx)
	}
	if err != nil {
		c.stop(ctx)
		return CaptureStatus{}, fault.Errorf(ErrCaptureFailed, "the browser did not start the capture: %w", err)
	}
	if opts.IncludeHTTPBodies {
		p.known.setSupport(func(s *Support) { s.ResponseBodies = Supported })
	}
	return c.status(), nil
}

// CaptureStatus returns the state of the latest capture, running or not.
func (p *Page) CaptureStatus(context.Context) (CaptureStatus, error) {
	c, err := p.latestCapture()
	if err != nil {
		return CaptureStatus{}, err
	}
	return c.status(), nil
}

// StopCapture ends the latest capture and closes its file. Stopping twice is harmless.
func (p *Page) StopCapture(ctx context.Context) (CaptureStatus, error) {
	p.monitor.mu.Lock()
	defer p.monitor.mu.Unlock()
	c, err := p.latestCapture()
	if err != nil {
		return CaptureStatus{}, err
	}
	c.stop(ctx)
	return c.status(), nil
}

func (p *Page) latestCapture() (*capture, error) {
	if c := p.monitor.capture.Load(); c != nil {
		return c, nil
	}
	return nil, fault.Errorf(ErrNoCapture, "no network capture has been started; start one first")
}

// run fetches bodies until the capture is stopped or the browser is gone, then finishes the file.
func (c *capture) run(ctx context.Context) {
	defer close(c.ended)
	last := CaptureRecord{Kind: "capture_stopped"}
	for running := true; running; {
		select {
		case request := <-c.bodies:
			c.fetchBody(ctx, request)
		case <-c.link.Done():
			last.Error, running = "the connection to the browser ended", false
		case <-ctx.Done():
			running = false
		}
	}
	c.file.countDropped(len(c.bodies))
	c.file.finish(last)
}

// stop cannot fail: the file is finished whatever the browser says, and events
// that still come are ignored.
func (c *capture) stop(ctx context.Context) {
	drain, cancel := context.WithTimeout(ctx, captureStopTimeout)
	defer cancel()
	if c.file.state().Active && c.link.flush(drain) == nil {
		c.awaitBodies(drain)
	}
	c.cancel()
	<-c.ended
	// Even a caller who has given up must not leave our script in the page.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), captureStopTimeout)
	defer cancel()
	for _, undo := range slices.Backward(c.undo) {
		if err := undo(ctx); errors.Is(err, bidi.ErrClosed) {
			break
		}
	}
	c.undo = nil
}

func (c *capture) subscribe(ctx context.Context, events ...string) error {
	subscription, err := c.link.Subscribe(ctx, events...)
	if err == nil {
		c.undo = append(c.undo, func(ctx context.Context) error { return c.link.Unsubscribe(ctx, subscription) })
	}
	return err
}

func (c *capture) status() CaptureStatus {
	status := c.file.state().CaptureStatus
	status.Transport = c.link.support().Transport
	c.mu.Lock()
	defer c.mu.Unlock()
	status.KnownConnections, status.ConnectionsTruncated = c.sockets.list()
	return status
}

func (c *capture) handle(event bidi.Event) {
	switch {
	case !c.file.state().Active:
	case strings.HasPrefix(event.Method, "network."):
		c.handleHTTP(event)
	case c.opts.ExcludeWebSocket:
	case event.Method == "script.message":
		c.handleSocketMessage(event)
	default:
		c.handleSocketCDP(event)
	}
}

// shownURL is the form of an address that may be stored.
func (c *capture) shownURL(url string) (shown string, cut bool) {
	return cutBytes(redact.URL(c.mask(url)), captureURLLimit)
}

func (c *capture) shownError(text string) string {
	text, _ = cutBytes(c.mask(text), 512)
	return text
}

// setPayload masks a payload and then cuts it, so that no cut leaves half a
// secret. size is its whole length, of which data may be only the start.
func (c *capture) setPayload(record *CaptureRecord, data string, size int, binary bool) {
	masked, limit := c.mask(data), c.opts.MaxPayloadBytes
	record.PayloadBytes, record.Truncated = &size, len(data) < size || len(masked) > limit
	if binary {
		record.Payload, record.PayloadEncoding = base64.StdEncoding.EncodeToString([]byte(masked[:min(len(masked), limit)])), "base64"
		return
	}
	record.Payload, _ = cutBytes(masked, limit)
	record.PayloadEncoding = "text"
}
