package browser

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/trace"
)

const (
	// A link is no reason to keep a paid device waiting.
	describeTime  = 3 * time.Second
	describeRetry = time.Minute
)

// description is what Describe has learned.
type description struct {
	mu sync.Mutex
	trace.Browser
	known   bool
	askedAt time.Time
}

// Describe names the device for a trace, with its page on the provider's
// dashboard. It asks the provider's API once, and the browser nothing. If the
// API does not answer, the link is missing.
func (b *Browser) Describe(ctx context.Context) trace.Browser {
	d := &b.description
	d.mu.Lock()
	defer d.mu.Unlock()
	if b.remote != nil && !d.known && time.Since(d.askedAt) > describeRetry {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), describeTime)
		defer cancel()
		recording, err := b.remote.Recording(ctx)
		d.Dashboard, d.Recording = recording.Dashboard, recording.ID
		d.known, d.askedAt = err == nil || errors.Is(err, remote.ErrNoAPI), time.Now()
	}
	return d.Browser
}
