package page

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/session/page/internal/events"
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
	captureErrorLimit   = 512
	// maskMargin is how much of a payload is read past the limit, so that a
	// secret across the limit is still recognised.
	maskMargin = 4096
	// captureStopTimeout bounds the wait for the last bodies.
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

// A capture turns events into the records of one file.
type capture struct {
	opts      CaptureOptions
	transport string
	mask      func(string) string
	file      *captureFile

	stops   []func(context.Context) // guarded by the monitor's lock
	stopped chan struct{}

	mu      sync.Mutex
	sockets socketTable
}

// StartCapture records the traffic of every tab and frame from now on, in
// place of any running capture. The file stays after the page is closed. On a
// phone it may cover only exposed origins: see [Page.CaptureSupport].
func (p *Page) StartCapture(ctx context.Context, opts CaptureOptions) (CaptureStatus, error) {
	opts, err := opts.checked()
	if err != nil {
		return CaptureStatus{}, err
	}
	sources, err := p.sources(ctx, events.Network)
	if err != nil {
		return CaptureStatus{}, err
	}
	widest := sources[0].Transport()
	if last := sources[len(sources)-1].Transport(); !last.Frames && (opts.IncludeHTTPBodies || !opts.IncludeHTTP) {
		return CaptureStatus{}, fault.Errorf(ErrUnsupported, "this phone's log has neither bodies nor WebSockets; expose the site's origin, or capture HTTP without bodies")
	}
	m := &p.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	file, err := createCaptureFile(p.opts.Dir, m.backend, opts.MaxFileBytes)
	if err != nil {
		return CaptureStatus{}, fault.Errorf(ErrCaptureFailed, "cannot create the capture's file: %w", err)
	}
	c := &capture{opts: opts, transport: widest.Name, mask: p.secrets.mask, file: file, stopped: make(chan struct{})}
	file.append(CaptureRecord{Kind: "capture_started"})
	// Swapped before the old file ends, so that a watch which that wakes sees the new one.
	m.capture.Load().stopSources(ctx)
	m.capture.Swap(c).stop(ctx)
	for _, source := range sources {
		stop, err := source.Record(ctx, events.Wanted{HTTP: opts.IncludeHTTP, Bodies: opts.IncludeHTTPBodies, Sockets: !opts.ExcludeWebSocket})
		if c.stops = append(c.stops, stop); err != nil {
			c.stop(ctx)
			return CaptureStatus{}, fault.Errorf(ErrCaptureFailed, "the browser did not start the capture: %w", err)
		}
	}
	go c.finishWith(sources[len(sources)-1].Done())
	if opts.IncludeHTTPBodies && m.liveLink() != nil {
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

// finishWith finishes the file when the browser is gone, unless it is stopped first.
func (c *capture) finishWith(gone <-chan struct{}) {
	select {
	case <-gone:
		c.file.finish(CaptureRecord{Kind: "capture_stopped", Error: "the connection to the browser ended"})
	case <-c.stopped:
	}
}

// stopSources lets what is under way arrive. c may be nil.
func (c *capture) stopSources(ctx context.Context) {
	if c == nil || c.stops == nil {
		return
	}
	close(c.stopped)
	ctx, cancel := context.WithTimeout(ctx, captureStopTimeout)
	defer cancel()
	for _, stop := range c.stops {
		stop(ctx)
	}
	c.stops = nil
}

// stop cannot fail: the file is finished whatever the browser says, and events
// that still come are ignored. c may be nil.
func (c *capture) stop(ctx context.Context) {
	if c.stopSources(ctx); c != nil {
		c.file.finish(CaptureRecord{Kind: "capture_stopped"})
	}
}

func (c *capture) status() CaptureStatus {
	status := c.file.state().CaptureStatus
	status.Transport = c.transport
	c.mu.Lock()
	defer c.mu.Unlock()
	status.KnownConnections, status.ConnectionsTruncated = c.sockets.list()
	return status
}

func (c *capture) wantsHTTP(url string) bool {
	return c != nil && c.opts.IncludeHTTP && matchesURLPatterns(url, c.opts.URLPatterns)
}

func (c *capture) bodyLimit(url string) int {
	if !c.wantsHTTP(url) || !c.opts.IncludeHTTPBodies {
		return 0
	}
	return c.opts.MaxPayloadBytes + maskMargin
}

func (c *capture) httpRecord(kind string, r traffic.Request) CaptureRecord {
	record := CaptureRecord{Kind: "http_" + kind, ConnectionID: r.ID, Method: r.Method, Status: r.Status, ResourceType: r.Type, Error: c.shownError(r.Error)}
	record.URL, record.urlCut = c.shownURL(r.URL)
	return record
}

func (c *capture) recordRequest(r traffic.Request) {
	if c.wantsHTTP(r.URL) {
		c.file.append(c.httpRecord(string(r.Stage), r))
	}
}

func (c *capture) recordBody(b traffic.Body) {
	if c.bodyLimit(b.URL) == 0 || !b.MayHaveBody() {
		return
	}
	record := c.httpRecord("response_body", b.Request)
	if b.Error == "" || b.Size > 0 {
		whole, _ := cutBytes(b.Data, max(len(b.Data)-1, 0)) // A cut may have split the last character.
		if len(b.Data) == b.Size {
			whole = b.Data
		}
		c.setPayload(&record, b.Data, b.Size, !utf8.ValidString(whole) || strings.Contains(whole, "\x00"))
	}
	c.file.append(record)
}

// shownURL is the form of an address that may be stored.
func (c *capture) shownURL(url string) (shown string, cut bool) {
	return cutBytes(redact.URL(c.mask(url)), captureURLLimit)
}

func (c *capture) shownError(text string) string {
	text, _ = cutBytes(c.mask(text), captureErrorLimit)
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
