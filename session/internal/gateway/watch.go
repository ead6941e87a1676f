package gateway

import (
	"io"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

// A Watcher is told of a session's traffic with exposed origins, in the caller's URLs.
type Watcher struct {
	traffic.Sink
	// Console has renamed pages report their messages, for a browser that does not.
	Console bool
	// Download, if set, takes files in place of the browser. It is told that one
	// has begun, and returns what reads it.
	Download func(name, url string) (save func(io.Reader))
}

// Watch replaces the session's watcher.
func (s *Session) Watch(w Watcher) { s.watcher.Store(&w) }

// unwatched is the sink of a session that has no page yet.
type unwatched struct{}

func (unwatched) Request(traffic.Request) {}
func (unwatched) Body(traffic.Body)       {}
func (unwatched) Socket(traffic.Socket)   {}
func (unwatched) Message(traffic.Message) {}
func (unwatched) BodyLimit(string) int    { return 0 }
func (unwatched) FrameLimit() int         { return 0 }

// A recordedBody tells the watcher how its response ends. It does so before the
// browser has the last byte, so whoever sees the page react finds the record.
type recordedBody struct {
	io.ReadCloser
	x           *exchange
	kept        []byte
	size, limit int
}

func (b *recordedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.kept, b.size = append(b.kept, p[:min(n, b.limit-len(b.kept))]...), b.size+n
	if err == io.EOF || (n > 0 && int64(b.size) == b.x.length) {
		b.finish(nil)
	} else if err != nil {
		b.finish(err)
	}
	return n, err
}

func (b *recordedBody) finish(err error) {
	// What an event stream has said counts, however it ends.
	if b.x.finish(err) && b.limit > 0 && (err == nil || b.size > 0) {
		b.x.watcher.Body(traffic.Body{Request: b.x.record, Data: string(b.kept), Size: b.size})
	}
}

func (b *recordedBody) Close() error {
	b.x.finish(errCanceled)
	return b.ReadCloser.Close()
}
