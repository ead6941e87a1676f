package script

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Host is what a [Conn] needs to know of the browser around the documents.
type Host interface {
	// BeforeRequest may refuse a request, as when a dialog is open.
	BeforeRequest(ctx context.Context) error
	// NoAnswer returns an error if a dialog is why a script gave no answer.
	NoAnswer(ctx context.Context) error
	// OtherDocument is called before an answer from an unexpected top document
	// is believed. An [InterruptedError] has the call sent again.
	OtherDocument(ctx context.Context) error
	// Answered is called for each answer. url is "" unless it is the top document's.
	Answered(url, title string)
}

// A Conn reaches the documents of one browser's current tab. It is not safe for concurrent use.
type Conn struct {
	// Session and Deadline are those of the running command.
	Session  *webdriver.Session
	Deadline Deadline
	// MaxWait is the longest that one script waits in the page.
	MaxWait time.Duration
	// MaxSilence, if set, is how much longer a harmless script's answer is awaited before it is sent again.
	MaxSilence time.Duration

	host Host
	key  string // names the runtime on each document

	// documents holds the last one seen in each cross-origin frame, by the frame's ref, and at "" the top one.
	documents map[string]*document
	// frameOf maps the id of a document in a cross-origin frame to that frame's ref.
	frameOf map[string]string
	// needed holds, for each operation, the rarer functions that it has asked for.
	needed   map[string][]string
	position position
	last     reply
	// ahead is the calls that go with the present ones, and early their answers; see ahead.go.
	ahead       []Call
	early       []earlyAnswer
	waitedEarly time.Duration

	issued, sent, taken int
	top                 string
	generation          int
	clock               clock
}

type document struct {
	id    string
	parts []string
	// doubted says that it has probably been replaced.
	doubted bool
}

// New returns a connection. It sends nothing.
func New(host Host) *Conn {
	return &Conn{host: host, key: "_" + rand.Text()[:4], documents: map[string]*document{}, frameOf: map[string]string{}, needed: map[string][]string{}}
}

// Top returns the id of the last top document, or "" before the first.
func (c *Conn) Top() string { return c.top }

// Generation counts the top documents.
func (c *Conn) Generation() int { return c.generation }

// Sent counts the scripts.
func (c *Conn) Sent() int { return c.sent }

// Lag is how much older the last answer is now than the quickest one was when it came.
func (c *Conn) Lag() time.Duration { return c.clock.lag + time.Since(c.clock.received) }

// ExpectNewDocument saves a request after a navigation.
func (c *Conn) ExpectNewDocument() {
	for _, d := range c.documents {
		d.doubted = true
	}
}

// Ask runs calls, in one request, in the document that holds the first one's
// target, or else the top one. It carries on across navigations.
func (c *Conn) Ask(ctx context.Context, calls ...Call) error {
	return c.repeat(ctx, calls, false, c.locate)
}

// Await is [Conn.Ask], repeated until the deadline while waiting may help.
func (c *Conn) Await(ctx context.Context, calls ...Call) error {
	return c.repeat(ctx, calls, true, c.locate)
}

// Resume is [Conn.Ask] in the document that answered last, and no other: see [GoneError].
func (c *Conn) Resume(ctx context.Context, calls ...Call) error {
	return c.repeat(ctx, calls, false, c.resume)
}

// ResumeAwait is [Conn.Await] in the document that answered last.
func (c *Conn) ResumeAwait(ctx context.Context, calls ...Call) error {
	return c.repeat(ctx, calls, true, c.resume)
}

const (
	// Harmless calls are tried so often in a row while the driver only reports errors:
	// at most, and at least, even past the deadline.
	maxInterruptions, minInterruptions = 6, 3

	retryPause = 100 * time.Millisecond
)

type runner func(ctx context.Context, calls []Call, wait time.Duration) error

func (c *Conn) repeat(ctx context.Context, calls []Call, waits bool, run runner) error {
	ahead := c.ahead
	defer func() { c.ahead = nil }()
	if taken, err := c.takeEarly(calls); taken {
		return err
	}
	c.ForgetEarly(ctx)
	c.ahead = ahead
	var last error
	for interruptions := 0; ; {
		began, wait := time.Now(), time.Duration(0)
		// A quick answer tells a page that keeps navigating from a driver that keeps failing.
		if waits && interruptions < 2 {
			wait = max(0, min(c.MaxWait, c.Deadline.Left()))
		}
		err := run(ctx, calls, wait)
		interrupted, again := errors.AsType[*InterruptedError](err)
		switch {
		case err == nil || WasSent(err):
			return err
		case last != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return last
		case again:
			interruptions++
			c.ahead = nil // They may be what the driver gave up on.
			spent := c.Deadline.Passed() && (interruptions >= minInterruptions || errors.Is(interrupted.Cause, webdriver.ErrTimeout))
			if spent || interruptions >= maxInterruptions || !sleep(ctx, retryPause) {
				return interrupted.lasting(interruptions)
			}
		case waits && WaitingMayHelp(err):
			last, interruptions = err, 0
			// A document without timers answers at once.
			if !c.Deadline.Pause(ctx, retryPause-time.Since(began)) {
				return err
			}
		default:
			return err
		}
	}
}

func (c *Conn) resume(ctx context.Context, calls []Call, wait time.Duration) error {
	err := c.exchange(ctx, request{Calls: calls, Wait: wait.Milliseconds()}, sayAbsentAndWhere)
	if IsInterrupted(err) {
		c.position.elsewhere = c.position.inFrame // Entering the frame again shows whether it is still there.
	}
	return err
}

// locate follows the first call's target into its frame, and runs calls there.
func (c *Conn) locate(ctx context.Context, calls []Call, wait time.Duration) (err error) {
	calls = slices.Clone(calls)
	first := &calls[0]
	frame := first.frame
	if ref := first.Target.outermost().Ref; ref != "" {
		frame = c.frameOf[DocumentOf(ref)]
	}
	for range maxFrameDepth {
		if frame != "" {
			c.ahead = nil // They must not follow the calls that lead into the frame.
		}
		if err = c.enter(ctx, frame, first.reveals); err == nil {
			err = c.runHere(ctx, calls, wait)
		}
		failure, failed := errors.AsType[*Failure](err)
		if !failed || failure.Frame == "" {
			if IsInterrupted(err) && !WasSent(err) {
				c.position.leave() // The frame itself may be gone.
			}
			return err
		}
		frame, first.Target = failure.Frame, first.Target.beyondFrame(failure.Depth, failure.Scope)
	}
	return Malformed()
}

// runHere runs calls in whichever document the current frame has.
func (c *Conn) runHere(ctx context.Context, calls []Call, wait time.Duration) error {
	req := request{Calls: calls, Wait: wait.Milliseconds()}
	known := c.documents[c.position.frame()]
	expected := known != nil && !known.doubted
	if req.changesPage() {
		return c.changeHere(ctx, req, expected)
	}
	if expected && !isSmall(calls) {
		err := c.exchange(ctx, req, sayAbsent)
		if _, gone := errors.AsType[*GoneError](err); !gone {
			return err
		}
		if ref := calls[0].Target.outermost().Ref; ref != "" && c.last.Document != DocumentOf(ref) {
			return fault.Errorf(errStaleReference, "%s: its page is gone; take a new snapshot", calls[0].Target)
		}
	}
	return c.exchange(ctx, req, "")
}

// changeHere never sends the runtime along: chromedriver runs a script again if
// a navigation meets it, and the next document must have nothing to run it with.
func (c *Conn) changeHere(ctx context.Context, req request, expected bool) error {
	if expected {
		began := time.Now()
		err := c.exchange(ctx, req, sayAbsentAndWhere)
		if gone, ok := errors.AsType[*GoneError](err); !ok || !gone.Shown.Before(began) {
			return err
		}
		// The other document was there before the request, so that ran nowhere.
	}
	c.ahead = nil // They follow the change, and not this.
	if err := c.exchange(ctx, request{Calls: []Call{Ping}}, ""); err != nil {
		return err
	}
	return c.exchange(ctx, req, sayAbsentAndWhere)
}
