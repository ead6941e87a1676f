package webdrivertest

import (
	"bytes"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A Fault spoils the hub's handling of some requests. The command itself still
// runs unless NotRun is set, since that is the case clients get wrong.
type Fault struct {
	// Command is the pattern of the requests to spoil; empty matches all.
	Command string
	// BodyContains narrows them to those whose body has this text.
	BodyContains string
	// Skip lets so many matching requests pass first.
	Skip int
	// Times is how many requests to spoil. Zero means one; negative, all.
	Times int

	// NotRun keeps the command from running. Without Drop or Status the reply
	// is then a success with a null value.
	NotRun bool
	// Delay holds the reply back for so long, and Hold until it is closed.
	Delay time.Duration
	Hold  <-chan struct{}
	// Drop closes the connection in place of replying.
	Drop bool
	// Status, if not zero, replaces the reply with Status, Header and Body.
	Status int
	Header http.Header
	Body   string
}

type armedFault struct {
	Fault
	struck chan struct{}
	once   sync.Once
}

// Inject arms a fault. Of several that match a request, the earliest strikes.
// The returned channel is closed when the fault first strikes: after the
// command has run and before the reply is held back, dropped or sent.
func (h *Hub) Inject(f Fault) (struck <-chan struct{}) {
	mustBePattern(f.Command)
	armed := &armedFault{Fault: f, struck: make(chan struct{})}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults = append(h.faults, armed)
	return armed.struck
}

// ClearFaults disarms every fault. Replies that are held back stay so.
func (h *Hub) ClearFaults() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults = nil
}

func (h *Hub) takeFault(req Request) *armedFault {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, f := range h.faults {
		if !req.Is(f.Command) || !bytes.Contains(req.Body, []byte(f.BodyContains)) {
			continue
		}
		switch {
		case f.Skip > 0:
			f.Skip--
			continue
		case f.Times > 1:
			f.Times--
		case f.Times >= 0:
			h.faults = slices.Delete(h.faults, i, i+1)
		}
		return f
	}
	return nil
}

func (h *Hub) runWithFault(req Request) Response {
	f := h.takeFault(req)
	if f == nil {
		return h.run(req)
	}
	resp := Value(nil)
	if !f.NotRun {
		resp = h.run(req)
	}
	f.once.Do(func() { close(f.struck) })
	h.pause(f.Delay, f.Hold)
	if f.Status != 0 {
		resp = Response{Status: f.Status, Header: f.Header, Body: f.Body}
	}
	resp.dropped = f.Drop
	return resp
}
