package page

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/webdriver/bidi"
)

const (
	// collectedBodyLimit is the largest body that the browser is asked to keep.
	// BiDi hands a body over only whole, however little of it is recorded.
	collectedBodyLimit = 16 << 20
	pendingBodyLimit   = 4096
	bodyTimeout        = time.Minute
)

var httpRecordKinds = map[string]string{
	"network.beforeRequestSent": "http_request",
	"network.responseStarted":   "http_response",
	"network.responseCompleted": "http_completed",
	"network.fetchError":        "http_failed",
}

// A bodyRequest asks for the body of record's request, or only for done to be closed.
type bodyRequest struct {
	record CaptureRecord
	done   chan struct{}
}

func (c *capture) beginHTTP(ctx context.Context) error {
	if !c.opts.IncludeHTTP {
		return nil
	}
	if c.opts.IncludeHTTPBodies {
		var added struct {
			Collector string `json:"collector"`
		}
		params := map[string]any{"dataTypes": []string{"response"}, "maxEncodedDataSize": collectedBodyLimit}
		if err := c.link.Do(ctx, "network.addDataCollector", params, &added); err != nil {
			return err
		}
		c.collector.Store(&added.Collector)
		c.undo = append(c.undo, func(ctx context.Context) error { return c.link.Do(ctx, "network.removeDataCollector", added, nil) })
	}
	return c.subscribe(ctx, slices.Collect(maps.Keys(httpRecordKinds))...)
}

func (c *capture) handleHTTP(event bidi.Event) {
	var e struct {
		Request    struct{ Request, URL, Method, Destination, InitiatorType string }
		Response   struct{ Status int }
		Navigation string
		ErrorText  string
	}
	kind := httpRecordKinds[event.Method]
	if !c.opts.IncludeHTTP || kind == "" || json.Unmarshal(event.Params, &e) != nil ||
		!strings.HasPrefix(e.Request.URL, "http") || !matchesURLPatterns(e.Request.URL, c.opts.URLPatterns) {
		return
	}
	record := CaptureRecord{
		Kind: kind, ConnectionID: e.Request.Request, Method: e.Request.Method, Status: e.Response.Status,
		ResourceType: cmp.Or(e.Request.Destination, e.Request.InitiatorType), Error: c.shownError(e.ErrorText),
	}
	if e.Navigation != "" {
		record.ResourceType = "document"
	}
	record.URL, record.urlCut = c.shownURL(e.Request.URL)
	c.file.append(record)
	if kind == "http_completed" && c.opts.IncludeHTTPBodies && mayHaveBody(record) {
		select {
		case c.bodies <- bodyRequest{record: record}:
		default:
			c.file.countDropped(1)
		}
	}
}

// mayHaveBody excludes redirects too, whose id the browser gives to the next request.
func mayHaveBody(r CaptureRecord) bool {
	return r.Method != http.MethodHead && r.Status >= 200 && r.Status != http.StatusNoContent && r.Status/100 != 3
}

func (c *capture) fetchBody(ctx context.Context, request bodyRequest) {
	if request.done != nil {
		close(request.done)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, bodyTimeout)
	defer cancel()
	record := request.record
	record.Kind = "http_response_body"
	var data struct{ Bytes struct{ Type, Value string } }
	err := c.link.Do(ctx, "network.getData", map[string]any{
		"dataType": "response", "request": record.ConnectionID, "collector": c.collector.Load(), "disown": true,
	}, &data)
	body := data.Bytes.Value
	if err == nil && data.Bytes.Type == "base64" {
		var decoded []byte
		decoded, err = base64.StdEncoding.DecodeString(body)
		body = string(decoded)
	}
	if err != nil {
		record.Error = c.shownError("the body is not available: " + err.Error())
	} else {
		c.setPayload(&record, body, len(body), !utf8.ValidString(body) || strings.Contains(body, "\x00"))
	}
	c.file.append(record)
}

// awaitBodies returns once the bodies asked for so far are recorded.
func (c *capture) awaitBodies(ctx context.Context) {
	done := make(chan struct{})
	for queue := c.bodies; ; queue = nil {
		select {
		case queue <- bodyRequest{done: done}:
		case <-done:
			return
		case <-c.ended:
			return
		case <-ctx.Done():
			return
		}
	}
}
