// Package traffic is the words in which the gateway, BiDi and Appium's logs tell
// a page what its browser requested and printed. Every text in them is a page's:
// untrusted, unmasked and of any length.
package traffic

import (
	"net/http"
	"time"
)

// A Sink takes events from several goroutines.
type Sink interface {
	Request(Request)
	Body(Body)
	Socket(Socket)
	Message(Message)
	// BodyLimit and FrameLimit say how much of url's payloads to keep, which may be nothing.
	BodyLimit(url string) int
	FrameLimit() int
}

// A Stage is how far a request has come.
type Stage string

// The stages. A request ends as Completed or Failed.
const (
	Sent      Stage = "request"
	Answered  Stage = "response"
	Completed Stage = "completed"
	Failed    Stage = "failed"
)

// A Request is one stage of an HTTP request.
type Request struct {
	Stage                 Stage
	ID, URL, Method, Type string
	Status                int
	// Error says why it failed, and Canceled that the browser itself gave it up.
	Error    string
	Canceled bool
	// Mocked says that a route answered it.
	Mocked bool
	// Duration is the time since it was sent, where that is known.
	Duration time.Duration
}

// MayHaveBody excludes redirects too, whose id a browser gives to the next request.
func (r Request) MayHaveBody() bool {
	return r.Method != http.MethodHead && r.Status >= http.StatusOK && r.Status != http.StatusNoContent && r.Status/100 != 3
}

// Document is the [Request.Type] of a page or frame.
const Document = "document"

// A Body follows the end of its request. If it has an Error and no Size, it could not be had.
type Body struct {
	Request
	// Data is the start of Size bytes.
	Data string
	Size int
}

// A Socket is one event of a WebSocket.
type Socket struct {
	// Kind is created, opened, frame_sent, frame_received, error or closed.
	Kind, ID, URL, Error string
	// Data is the start of a message of Size bytes.
	Data   string
	Size   int
	Binary bool
}

// A Message is a console call, or with the Source "javascript" an uncaught error.
type Message struct {
	TimestampMillis          int64
	Level, Source, Text, URL string
	Line                     int
}
