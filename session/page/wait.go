package page

import (
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

// A Condition says what [Page.Wait] waits for: a [WaitState], [HasText], [HasURL] or [Within].
type Condition interface{ apply(*waitSpec) }

type waitSpec struct {
	state     WaitState
	text, url string
	limit     time.Duration
}

// A WaitState is a [Condition] on a target's matches.
type WaitState string

// The states. Visible is the default, and Hidden also holds when nothing matches.
const (
	Present WaitState = "present"
	Visible WaitState = "visible"
	Hidden  WaitState = "hidden"
)

func (s WaitState) apply(spec *waitSpec) {
	if s != "" {
		spec.state = s
	}
}

type conditionFunc func(*waitSpec)

func (f conditionFunc) apply(spec *waitSpec) { f(spec) }

// HasText counts only the matches whose text, or value, contains text.
func HasText(text string) Condition { return conditionFunc(func(spec *waitSpec) { spec.text = text }) }

// HasURL also waits until the page's address contains part.
func HasURL(part string) Condition { return conditionFunc(func(spec *waitSpec) { spec.url = part }) }

// Within replaces [Options.Timeout] for this wait.
func Within(limit time.Duration) Condition {
	return conditionFunc(func(spec *waitSpec) { spec.limit = limit })
}

// Waited is the result of [Page.Wait].
type Waited struct {
	State WaitState `json:"state"`
	Version
	// Nodes are the first 20 matches.
	Nodes         []Node `json:"nodes"`
	ElapsedMillis int64  `json:"elapsed_millis"`
	// Polls counts the scripts that were sent. Each watches for a few seconds.
	Polls int `json:"polls"`
}

// Wait returns once the conditions hold for target, and carries on across
// navigations. With the zero Target, [HasText] is about the whole page.
// Running out of time is [ErrWaitTimeout], which says what was there instead.
func (p *Page) Wait(ctx context.Context, target Target, conditions ...Condition) (waited Waited, err error) {
	spec := waitSpec{state: Visible, limit: p.opts.Timeout}
	for _, condition := range conditions {
		condition.apply(&spec)
	}
	if err := spec.validate(target); err != nil {
		return waited, err
	}
	began := time.Now()
	err = p.do(ctx, func(ctx context.Context, c *command) error {
		c.waitAtMost(ctx, spec.limit)
		nodes, err := c.wait(ctx, target, spec)
		switch {
		case isAny(err, ErrWaitTimeout, ErrDocumentChanged, context.DeadlineExceeded):
			return fault.Errorf(ErrWaitTimeout, "gave up after %v: %s", time.Since(began).Round(100*time.Millisecond), err.Error())
		case err != nil:
			return err
		}
		waited = Waited{spec.state, c.nextVersion(), nodes, time.Since(began).Milliseconds(), c.scripts}
		return nil
	})
	return waited, err
}

func (s waitSpec) validate(target Target) error {
	switch {
	case s.state != Present && s.state != Visible && s.state != Hidden:
		return fault.Errorf(ErrInvalidInput, "wait for the state present, visible or hidden")
	case len(s.text) > maxText || len(s.url) > maxURL:
		return fault.Errorf(ErrInvalidInput, "the text may have at most %d bytes, and the URL %d", maxText, maxURL)
	case target == Target{} && s.text == "" && (s.url == "" || s.state == Hidden):
		return fault.Errorf(ErrInvalidInput, "give a target, a text or a URL to wait for")
	}
	return target.validateOptional()
}

func (c *command) wait(ctx context.Context, target Target, spec waitSpec) ([]Node, error) {
	req := request{Op: "wait", Target: target, State: spec.state, Text: spec.text, URL: spec.url}
	var found struct{ Nodes []pageNode }
	if spec.url != "" && (target.Frame != "" || target.Ref != "") {
		// Such a target may be judged in a frame, which cannot see the page's address.
		if _, err := c.await(ctx, request{Op: "wait", State: Present, URL: spec.url}, nil); err != nil {
			return nil, err
		}
		req.URL = ""
	}
	if _, err := c.await(ctx, req, &found); err != nil && (spec.state != Hidden || !errors.Is(err, ErrStaleReference)) {
		return nil, err
	}
	return c.cleanNodes(found.Nodes, 20)
}
