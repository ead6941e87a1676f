package page

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/session/page/internal/events"
)

// requestsKept applies to failed requests and to the others apart, so that a flood of these hides none of those.
const requestsKept = 250

// A Request is one that the browser has made. Its URL is the page's, untrusted, and has its query redacted.
type Request struct {
	Sequence        uint64 `json:"sequence"`
	TimestampMillis int64  `json:"timestamp_millis"`
	Method          string `json:"method"`
	URL             string `json:"url"`
	ResourceType    string `json:"resource_type,omitempty"`
	// Status is 0 if no answer came.
	Status int `json:"status,omitempty"`
	// Error says why no answer came, or why it broke off.
	Error string `json:"error,omitempty"`
	// Failed is set for a status from 400, and for an error unless the browser itself gave the request up.
	Failed bool `json:"failed,omitempty"`
	// Mocked says that a route answered it.
	Mocked bool `json:"mocked,omitempty"`
}

// RequestOptions choose among recent requests. The zero value gives the last 50.
type RequestOptions struct {
	// AfterSequence leaves out the request of that sequence, and earlier ones.
	AfterSequence uint64
	// MaxRequests is from 1 to 250.
	MaxRequests int
	OnlyFailed  bool
	// URLPatterns are substrings, of which the URL must hold one.
	URLPatterns []string
	// SoFar takes what has been heard of by now. Nothing is then sent to the
	// browser, and a browser that tells nothing is no error.
	SoFar bool
}

// RecentRequests returns the latest requests of every tab and frame that were
// answered or have failed, oldest first. It needs no capture. It knows those to
// exposed origins, and the others where [Support.NetworkCapture] says so.
func (p *Page) RecentRequests(ctx context.Context, opts RequestOptions) ([]Request, error) {
	if opts.MaxRequests = cmp.Or(opts.MaxRequests, 50); opts.MaxRequests < 1 || opts.MaxRequests > requestsKept {
		return nil, fault.Errorf(ErrInvalidInput, "ask for 1 to %d requests", requestsKept)
	}
	if err := checkURLPatterns(opts.URLPatterns); err != nil {
		return nil, err
	}
	if err := p.syncEvents(ctx, events.Network, opts.SoFar); err != nil {
		return nil, err
	}
	return p.monitor.recent.read(opts), nil
}

type requestLog struct {
	failures atomic.Int64

	mu           sync.Mutex
	last         uint64
	fine, failed []loggedRequest
}

type loggedRequest struct {
	Request
	id string
}

func (l *requestLog) add(r traffic.Request, mask func(string) string) {
	// Browsers ask for an icon by themselves, and only some sources see that.
	if r.Stage == traffic.Sent || strings.HasSuffix(r.URL, "/favicon.ico") {
		return
	}
	entry := loggedRequest{id: r.ID, Request: Request{
		TimestampMillis: time.Now().UnixMilli(), Method: r.Method, ResourceType: r.Type, Status: r.Status, Mocked: r.Mocked,
		Failed: r.Status >= http.StatusBadRequest || (r.Stage == traffic.Failed && !r.Canceled),
	}}
	entry.URL, _ = cutBytes(redact.URL(mask(r.URL)), captureURLLimit)
	entry.Error, _ = cutBytes(mask(r.Error), captureErrorLimit)
	// A redirect may keep its id, but not both its URL and its status.
	same := func(e loggedRequest) bool {
		return e.id == entry.id && e.URL == entry.URL && (e.Status == entry.Status || entry.Status == 0)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.failed, same) || (!entry.Failed && slices.ContainsFunc(l.fine, same)) {
		return
	}
	list := &l.fine
	if entry.Failed {
		list, l.fine = &l.failed, slices.DeleteFunc(l.fine, same)
		l.failures.Add(1)
	}
	l.last++
	entry.Sequence = l.last
	*list = append((*list)[max(0, len(*list)+1-requestsKept):], entry)
}

func (l *requestLog) read(opts RequestOptions) []Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	requests := []Request{}
	for _, e := range slices.Concat(l.fine, l.failed) {
		if e.Sequence > opts.AfterSequence && (e.Failed || !opts.OnlyFailed) && matchesURLPatterns(e.URL, opts.URLPatterns) {
			requests = append(requests, e.Request)
		}
	}
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return requests[max(0, len(requests)-opts.MaxRequests):]
}

func (l *requestLog) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last, l.fine, l.failed = 0, nil, nil
	l.failures.Store(0)
}
