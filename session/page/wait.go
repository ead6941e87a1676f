package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/callsite"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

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
// navigations. Other commands may run meanwhile. With the zero Target, [HasText] is about the whole page.
// Running out of time is [ErrWaitTimeout], which says what was there instead.
func (p *Page) Wait(ctx context.Context, target Target, conditions ...Condition) (waited Waited, err error) {
	err = p.runStep(ctx, waitStep(target, conditions, &waited))
	return waited, err
}

// Wait is the step of [Page.Wait].
func Wait(target Target, conditions ...Condition) Step { return waitStep(target, conditions, nil) }

func waitStep(target Target, conditions []Condition, into *Waited) Step {
	spec := waitSpec{state: Visible}
	for _, condition := range conditions {
		condition.apply(&spec)
	}
	return Step{words: spec.words(target), target: target, site: callsite.Here(), check: func() (work, error) {
		return work{opening: func(b *browser) opening { return spec.opening(b, target) }, do: func(ctx context.Context, p *Page) error {
			waited, err := p.wait(ctx, target, spec)
			store(into, waited)
			return err
		}}, spec.validate(target)
	}}
}

func (p *Page) wait(ctx context.Context, target Target, spec waitSpec) (waited Waited, err error) {
	p.waits.Add(1)
	defer p.waits.Add(-1)
	var end script.Deadline
	end.Set(ctx, *cmp.Or(spec.limit, &p.opts.Timeout))
	began := time.Now()
	var unmet error // what the page last said was missing
	// Each script is a command of its own, so that others get in between.
	for again := true; again; {
		again = false
		err = p.do(ctx, func(ctx context.Context, b *browser) error {
			end.Shorten(b.waitedEarly)
			began = began.Add(-b.waitedEarly)
			b.deadline.Set(ctx, min(end.Left(), p.waitSlice(b.platform)))
			sent := b.scripts.Answers()
			nodes, err := spec.await(ctx, b, target)
			waited.Polls += b.scripts.Answers() - sent
			if err == nil {
				waited = Waited{spec.state, b.nextVersion(), nodes, time.Since(began).Milliseconds(), waited.Polls}
			}
			if errors.Is(err, ErrWaitTimeout) {
				unmet = b.secrets.cleanError(err)
			}
			again = (script.WaitingMayHelp(err) || isAny(err, ErrDocumentChanged, ErrUnresponsive)) && !end.Passed() && ctx.Err() == nil
			return err
		})
	}
	if unmet != nil && end.Passed() && isAny(err, ErrUnresponsive, ErrDocumentChanged) {
		err = fmt.Errorf("%w, and then the page did not answer", unmet)
	}
	switch {
	case isAny(err, ErrWaitTimeout, ErrDocumentChanged, context.DeadlineExceeded):
		return Waited{}, fault.Errorf(ErrWaitTimeout, "gave up after %v: %s", time.Since(began).Round(100*time.Millisecond), err.Error())
	case err != nil:
		return Waited{}, err
	}
	return waited, nil
}

// waitSlice is how long a wait keeps the page at a time. It is short while a live view needs pictures.
func (p *Page) waitSlice(platform platform) time.Duration {
	if p.isWatched() {
		return 400 * time.Millisecond
	}
	return platform.scriptWait
}

// isWatched reports whether a live view has asked for a picture within the time of two long scripts.
func (p *Page) isWatched() bool {
	return time.Since(time.UnixMilli(p.lastWatched.Load())) < 6*time.Second
}

func (s waitSpec) validate(target Target) error {
	switch {
	case s.invalid != "":
		return fault.Errorf(ErrInvalidInput, "%s", s.invalid)
	case target == Target{} && slices.ContainsFunc(s.checks, func(c check) bool { return !c.ofPage() }):
		return fault.Errorf(ErrInvalidInput, "that condition needs a target")
	case slices.ContainsFunc(s.checks, func(c check) bool { return len(c.Name)+len(c.Want) > maxText }):
		return fault.Errorf(ErrInvalidInput, "a condition's text may have at most %d bytes", maxText)
	case s.state != Present && s.state != Visible && s.state != Hidden:
		return fault.Errorf(ErrInvalidInput, "wait for the state present, visible or hidden")
	case len(s.text) > maxText || len(s.url) > maxURL:
		return fault.Errorf(ErrInvalidInput, "the text may have at most %d bytes, and the URL %d", maxText, maxURL)
	case target == Target{} && s.text == "" && (s.url == "" && s.checks == nil || s.state == Hidden):
		return fault.Errorf(ErrInvalidInput, "give a target, a text or a URL to wait for")
	}
	return target.validateOptional()
}

type waitArgs struct {
	State  WaitState `json:"state"`
	Text   string    `json:"text,omitempty"`
	URL    string    `json:"url,omitempty"`
	Checks []check   `json:"checks,omitempty"`
}

type waitResult struct{ Nodes []pageNode }

var waitFor = script.Op[waitArgs, waitResult]{Name: "wait"}

func (s waitSpec) call(target Target, args waitArgs, result *waitResult) script.Call {
	call := waitFor.On(target.script(), args, result).WithExpression(s.script)
	if len(args.Checks) > 0 {
		return call.Needing("applyChecks")
	}
	return call
}

func (s waitSpec) opening(b *browser, target Target) opening {
	s = s.forBrowser(b)
	aboutTop := s.url != "" || slices.ContainsFunc(s.checks, check.ofTop)
	if s.script != "" || (aboutTop && b.scripts.MayBeInFrame(target.script())) { // The one needs a script to itself, and the other two calls.
		return opening{}
	}
	return opening{call: s.call(target, waitArgs{s.state, s.text, s.url, s.checks}, nil), whole: true, limit: s.limit}
}

func (s waitSpec) await(ctx context.Context, b *browser, target Target) ([]Node, error) {
	s = s.forBrowser(b)
	args := waitArgs{s.state, s.text, s.url, s.checks}
	if b.scripts.MayBeInFrame(target.script()) {
		// A frame cannot see the page's address and title.
		ofTop := waitArgs{State: Present, URL: s.url}
		args.URL, args.Checks = "", nil
		for _, c := range s.checks {
			if c.ofTop() {
				ofTop.Checks = append(ofTop.Checks, c)
			} else {
				args.Checks = append(args.Checks, c)
			}
		}
		if ofTop.URL != "" || ofTop.Checks != nil {
			if err := b.scripts.Await(ctx, s.call(Target{}, ofTop, nil)); err != nil {
				return nil, err
			}
		}
	}
	var found waitResult
	b.scripts.LookAhead(b.nextSteps(false)...)
	if err := b.scripts.Await(ctx, s.call(target, args, &found)); err != nil && (s.state != Hidden || !errors.Is(err, ErrStaleReference)) {
		return nil, err
	}
	return cleanNodes(b, found.Nodes, 20)
}
