package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/webdriver"
)

// A request is the argument of js/runtime.js.
type request struct {
	// Serial rises. A document runs each once, and none after a higher one.
	Serial int `json:"serial"`
	// Document, if set, is the only one in which the calls may run.
	Document string `json:"document,omitempty"`
	// Wait is how long operations may wait in the page, in milliseconds.
	Wait  int64  `json:"wait,omitempty"`
	Calls []Call `json:"calls"`
}

func (r request) changesPage() bool {
	return slices.ContainsFunc(r.Calls, func(call Call) bool { return call.once })
}

type reply struct {
	// Results is nil if the request did not run. It ends before the call that failed.
	Results  []json.RawMessage
	Failure  *Failure
	Document string
	// Hops counts the same-origin frames between element and the one meant.
	Hops       int
	URL, Title string
	// Clock is the page's time. Age and Shown come from a document without the runtime. All are in milliseconds.
	Clock, Age, Shown float64

	element webdriver.ElementID
}

// exchange is exchangeOnce, repeated with the rarer functions that the page asks for.
// They go along from then on, as the site's other pages are likely to need them too.
func (c *Conn) exchange(ctx context.Context, req request, absent string) error {
	for {
		began := time.Now()
		err := c.exchangeOnce(ctx, req, absent)
		failure, failed := errors.AsType[*Failure](err)
		if !failed || WasSent(err) || !c.learnNeed(req.Calls[0].Op, failure.Need) {
			return err
		}
		// The page has just answered, and may have used up the wait already.
		absent, req.Wait = cmp.Or(absent, sayAbsent), max(0, req.Wait-time.Since(began).Milliseconds())
	}
}

// learnNeed notes that op uses a rarer function, and reports whether that is news.
func (c *Conn) learnNeed(op, need string) bool {
	if bundled().Operations[need] == nil || slices.Contains(c.needed[op], need) {
		return false
	}
	c.needed[op] = append(c.needed[op], need)
	return true
}

// exchangeOnce sends one request to the current frame. absent is what answers in a
// document without the runtime; with "", the runtime is installed there.
func (c *Conn) exchangeOnce(ctx context.Context, req request, absent string) error {
	if err := c.RestorePosition(ctx); err != nil {
		return err
	}
	if err := c.host.BeforeRequest(ctx); err != nil {
		return err
	}
	frame := c.position.frame()
	known := cmp.Or(c.documents[frame], &document{id: "-"})
	own := len(req.Calls)
	if req.Calls = slices.Clone(req.Calls); frame == "" {
		req.Calls = append(req.Calls, c.ahead...)
	}
	for i, call := range req.Calls {
		req.Calls[i].needs = slices.Concat(call.needs, c.needed[call.Op])
	}
	var parts []string
	offered := ""
	if absent == "" {
		c.issued++
		offered = documentID(c.issued)
		absent, parts = installer(c.key, offered), partsFor(req.Calls, nil)
		if frame != "" {
			c.frameOf[offered] = frame
		}
	} else {
		req.Document, parts = known.id, partsFor(req.Calls, known.parts)
	}
	began := time.Now()
	r, err := c.send(ctx, req, source(c.key, absent, parts, req.Calls[0].expression))
	if err == nil && offered != "" && r.Document != offered {
		delete(c.frameOf, offered)
		c.issued-- // Refs stay short, however often a live view measures the page.
	}
	if err == nil && frame == "" && r.Document != known.id {
		err = c.host.OtherDocument(ctx)
	}
	if err == nil {
		err = c.accept(r, parts)
	}
	if err == nil {
		c.keepEarly(req.Calls, own, &r, time.Since(began))
		err = unpack(req.Calls[:own], r)
	}
	// An exception in our script may come after the change. Any other failure of the changing call comes before.
	failure, failed := errors.AsType[*Failure](err)
	if req.changesPage() && (!failed || failure.Code == "javascript_error" || slices.ContainsFunc(req.Calls[:len(r.Results)], func(call Call) bool { return call.once })) {
		return AfterSending(err)
	}
	return err
}

func (c *Conn) send(ctx context.Context, req request, script string) (reply, error) {
	c.sent++
	req.Serial = c.sent
	sending := ctx
	if c.MaxSilence > 0 && !req.changesPage() {
		var cancel context.CancelFunc
		sending, cancel = context.WithTimeout(ctx, time.Duration(req.Wait)*time.Millisecond+c.MaxSilence)
		defer cancel()
	}
	raw, err := c.Session.ExecuteAsync(sending, script, req)
	switch {
	case err != nil && sending.Err() != nil && ctx.Err() == nil:
		return reply{}, &InterruptedError{}
	case err != nil && req.changesPage():
		return reply{}, AsInterruption(err)
	case err != nil:
		return reply{}, AsInterruption(Harmless(ctx, err))
	// Appium may pass on the web inspector's error as a value.
	case len(raw) == 0 || string(raw) == "null" || raw[0] == '{' || raw[0] == '"':
		return reply{}, cmp.Or[error](c.host.NoAnswer(ctx), &InterruptedError{})
	}
	var r reply
	var text string
	parts := [2]any{&text, &r.element}
	if json.Unmarshal(raw, &parts) != nil || json.Unmarshal([]byte(text), &r) != nil || r.Hops < 0 || r.Hops > maxFrameDepth || len(r.Results) > len(req.Calls) {
		return reply{}, Malformed()
	}
	return r, nil
}

// accept notes which document answered, and that it now has parts if it ran the request.
func (c *Conn) accept(r reply, parts []string) error {
	frame, now := c.position.frame(), time.Now()
	c.last = r
	if frame != "" {
		r.URL = ""
	}
	c.host.Answered(r.URL, r.Title)
	known := c.documents[frame]
	if r.Results == nil {
		if known != nil {
			known.doubted = true
		}
		return &GoneError{Began: now.Add(-milliseconds(r.Age)), Shown: now.Add(-milliseconds(r.Shown))}
	}
	if known == nil || known.id != r.Document {
		known = &document{id: r.Document}
		c.documents[frame] = known
	}
	known.doubted, known.parts = false, slices.Compact(slices.Sorted(slices.Values(append(known.parts, parts...))))
	if frame == "" && r.Document != c.top {
		c.top, c.generation = r.Document, c.generation+1
	}
	c.clock.note(now, r.Clock)
	return nil
}

func unpack(calls []Call, r reply) error {
	for i, result := range r.Results {
		if calls[i].result != nil && json.Unmarshal(result, calls[i].result) != nil {
			return Malformed()
		}
	}
	switch done := len(r.Results); {
	case (done == len(calls)) != (r.Failure == nil):
		return Malformed()
	case r.Failure != nil:
		return r.Failure.about(calls[done].Target)
	}
	return nil
}

func milliseconds(n float64) time.Duration { return time.Duration(n * float64(time.Millisecond)) }

// A clock compares the page's time with ours, which differ by an unknown amount.
type clock struct {
	// earliest is the page's zero by our time, as the quickest answer had it.
	earliest time.Time
	// received is when the last answer came, and lag how much longer it took.
	received time.Time
	lag      time.Duration
}

func (c *clock) note(received time.Time, pageMillis float64) {
	zero := received.Add(-milliseconds(pageMillis))
	if c.earliest.IsZero() || zero.Before(c.earliest) {
		c.earliest = zero
	}
	c.received, c.lag = received, zero.Sub(c.earliest)
}
