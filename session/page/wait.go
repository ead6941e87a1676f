package page

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	spec := waitSpec{state: Visible, limit: p.opts.Timeout}
	for _, condition := range conditions {
		condition.apply(&spec)
	}
	if err := spec.validate(target); err != nil {
		return waited, err
	}
	p.waits.Add(1)
	defer p.waits.Add(-1)
	var end script.Deadline
	end.Set(ctx, spec.limit)
	began := time.Now()
	var unmet error // what the page last said was missing
	// Each script is a command of its own, so that others get in between.
	for again := true; again; {
		again = false
		err = p.do(ctx, func(ctx context.Context, b *browser) error {
			b.deadline.Set(ctx, min(end.Left(), p.waitSlice(b.platform)))
			sent := b.scripts.Sent()
			nodes, err := spec.await(ctx, b, target)
			waited.Polls += b.scripts.Sent() - sent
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
	if time.Since(time.UnixMilli(p.lastWatched.Load())) < 2*platform.scriptWait {
		return 400 * time.Millisecond
	}
	return platform.scriptWait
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

func (s waitSpec) await(ctx context.Context, b *browser, target Target) ([]Node, error) {
	s = s.forBrowser(b.gateway())
	args := waitArgs{s.state, s.text, s.url, s.checks}
	call := func(target Target, args waitArgs, result *waitResult) script.Call {
		call := waitFor.On(target.script(), args, result).WithExpression(s.script)
		if len(args.Checks) > 0 {
			return call.Needing("applyChecks")
		}
		return call
	}
	if b.scripts.MayBeInFrame(target.script()) {
		// A frame cannot see the page's address and title.
		ofTop := waitArgs{State: Present, URL: s.url}
		args.URL, args.Checks = "", nil
		for _, c := range s.checks {
			if c.Kind == "url" || c.Kind == "title" {
				ofTop.Checks = append(ofTop.Checks, c)
			} else {
				args.Checks = append(args.Checks, c)
			}
		}
		if ofTop.URL != "" || ofTop.Checks != nil {
			if err := b.scripts.Await(ctx, call(Target{}, ofTop, nil)); err != nil {
				return nil, err
			}
		}
	}
	var found waitResult
	if err := b.scripts.Await(ctx, call(target, args, &found)); err != nil && (s.state != Hidden || !errors.Is(err, ErrStaleReference)) {
		return nil, err
	}
	return cleanNodes(b, found.Nodes, 20)
}
