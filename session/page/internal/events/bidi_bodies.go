package events

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

const (
	// collectedBodyLimit is the largest body that the browser is asked to keep.
	// BiDi hands a body over only whole, however little of it is recorded.
	collectedBodyLimit = 16 << 20
	pendingBodyLimit   = 4096
	bodyTimeout        = time.Minute
)

// A bodyRequest asks for the body of request, or only for done to be closed.
type bodyRequest struct {
	request traffic.Request
	done    chan struct{}
}

func (r *recording) collectBodies(ctx context.Context) error {
	var added struct {
		Collector string `json:"collector"`
	}
	params := map[string]any{"dataTypes": []string{"response"}, "maxEncodedDataSize": collectedBodyLimit}
	if err := r.Do(ctx, "network.addDataCollector", params, &added); err != nil {
		return err
	}
	r.collector.Store(&added.Collector)
	r.undo = append(r.undo, func(ctx context.Context) error { return r.Do(ctx, "network.removeDataCollector", added, nil) })
	return nil
}

// askBody does not wait, as an event's handler must not.
func (r *recording) askBody(request traffic.Request) {
	select {
	case r.bodies <- bodyRequest{request: request}:
	default:
		r.noBody(request, "too many are waiting")
	}
}

func (r *recording) noBody(request traffic.Request, why string) {
	request.Error = "the body is not available: " + why
	r.Sink.Body(traffic.Body{Request: request})
}

func (r *recording) fetchBodies(ctx context.Context) {
	defer close(r.ended)
	for {
		select {
		case next := <-r.bodies:
			r.fetchBody(ctx, next)
		case <-r.Done():
			return
		case <-ctx.Done():
			for len(r.bodies) > 0 {
				r.fetchBody(ctx, <-r.bodies) // It says at once that it is missing.
			}
			return
		}
	}
}

func (r *recording) fetchBody(ctx context.Context, next bodyRequest) {
	if next.done != nil {
		close(next.done)
		return
	}
	if ctx.Err() != nil {
		r.noBody(next.request, "the capture stopped first")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, bodyTimeout)
	defer cancel()
	var data struct{ Bytes struct{ Type, Value string } }
	err := r.Do(ctx, "network.getData", map[string]any{
		"dataType": "response", "request": next.request.ID, "collector": r.collector.Load(), "disown": true,
	}, &data)
	body := data.Bytes.Value
	if err == nil && data.Bytes.Type == "base64" {
		var decoded []byte
		decoded, err = base64.StdEncoding.DecodeString(body)
		body = string(decoded)
	}
	if err != nil {
		r.noBody(next.request, err.Error())
		return
	}
	r.Sink.Body(traffic.Body{Request: next.request, Data: body, Size: len(body)})
}

// awaitBodies returns once the bodies asked for so far are delivered.
func (r *recording) awaitBodies(ctx context.Context) {
	done := make(chan struct{})
	for queue := r.bodies; ; queue = nil {
		select {
		case queue <- bodyRequest{done: done}:
		case <-done:
			return
		case <-r.ended:
			return
		case <-ctx.Done():
			return
		}
	}
}
