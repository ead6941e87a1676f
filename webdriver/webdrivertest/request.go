package webdrivertest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A Request is a command that reached the hub.
type Request struct {
	Method string
	Path   string // below the hub's URL, such as "/session/ID/url"
	Header http.Header
	Body   []byte

	// Status and ReplyBytes describe the reply. They are zero until it is
	// sent, and stay zero if it is dropped.
	Status     int
	ReplyBytes int
}

// String returns the command: its method and path.
func (r Request) String() string { return r.Method + " " + r.Path }

// Is reports whether the request matches a command pattern. It panics if the
// pattern is malformed.
func (r Request) Is(command string) bool {
	matched, err := path.Match(command, r.String())
	if err != nil {
		panic(fmt.Sprintf("webdrivertest: command %q: %v", command, err))
	}
	return matched || command == ""
}

// SessionID returns the session that the request addresses, or "".
func (r Request) SessionID() string {
	rest, ok := strings.CutPrefix(r.Path, "/session/")
	if !ok {
		return ""
	}
	id, _, _ := strings.Cut(rest, "/")
	return id
}

// mustBePattern reports a malformed pattern in the test's own goroutine.
func mustBePattern(command string) { Request{}.Is(command) }

// A Response is the hub's reply to a command.
type Response struct {
	Status int // zero means 200
	Header http.Header
	Body   string

	dropped bool
}

// Value returns a successful reply that carries v. It panics if v has no JSON form.
func Value(v any) Response {
	return Response{Status: http.StatusOK, Body: string(mustJSON(map[string]any{"value": v}))}
}

// Error returns a W3C error reply, such as Error(404, "no such element", "").
func Error(status int, code, message string) Response {
	resp := Value(map[string]string{"error": code, "message": message, "stacktrace": ""})
	resp.Status = status
	return resp
}

func unknownCommand(req Request) Response {
	return Error(http.StatusNotFound, "unknown command", "unknown command: "+req.String())
}

func invalidArgument(err error) Response {
	return Error(http.StatusBadRequest, "invalid argument", err.Error())
}

func unknownError(message string) Response {
	return Error(http.StatusInternalServerError, "unknown error", message)
}

// failure returns the W3C code and the message of an error reply.
func (r Response) failure() (code, message string) {
	var body struct {
		Value struct{ Error, Message string }
	}
	if !r.ok() {
		_ = json.Unmarshal([]byte(r.Body), &body) // a gateway's reply has neither
	}
	return body.Value.Error, body.Value.Message
}

func (r Response) ok() bool { return r.Status == 0 || r.Status == http.StatusOK }

// decode reads the reply's value into v, and reports whether it was a success of that shape.
func (r Response) decode(v any) bool {
	return r.ok() && json.Unmarshal([]byte(r.Body), &struct{ Value any }{v}) == nil
}

func (r Response) write(w http.ResponseWriter) {
	if r.dropped {
		panic(http.ErrAbortHandler) // closes the connection without a byte of reply
	}
	if strings.HasPrefix(r.Body, "{") {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(r.Status)
	_, _ = io.WriteString(w, r.Body) // a client may leave before its reply
}

func mustJSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic("webdrivertest: " + err.Error())
	}
	return data
}

// Requests returns every request so far in order of arrival, those refused or
// still running included. To see what one step sent, slice it from its length
// before the step.
func (h *Hub) Requests() []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.log)
}

// Count returns how many requests so far match a command pattern.
func (h *Hub) Count(command string) int {
	n := 0
	for _, req := range h.Requests() {
		if req.Is(command) {
			n++
		}
	}
	return n
}

func (h *Hub) record(req Request) (entry int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = append(h.log, req)
	return len(h.log) - 1
}

func (h *Hub) recordReply(entry int, resp Response) {
	if resp.dropped {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log[entry].Status, h.log[entry].ReplyBytes = resp.Status, len(resp.Body)
}
