package script

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// A request can carry calls that are expected to come next. The page runs them
// only if all before them went as it should, and their answers are kept here.
// When the same call is then made, it costs no request. Whatever goes wrong with
// one is forgotten, and the call is simply made in its turn.

// An earlyAnswer is the result of a call that has not been made yet.
type earlyAnswer struct {
	call   Call
	result json.RawMessage
}

// earlyAnswerLife allows for a checkpoint between two steps, but not for a pause.
const earlyAnswerLife = time.Second

// Early returns c as a call that may go ahead of its turn, and wait in the page for so long.
func (c Call) Early(wait time.Duration) Call {
	c.Ahead = new(wait.Milliseconds())
	return c
}

// Watching returns an early call that starts a watch, which must be ended if the call is never made.
func (c Call) Watching() Call {
	c.watches = true
	return c
}

// LookAhead adds early calls to the requests of the next Ask, Await or Resume, if those go to the top document.
func (c *Conn) LookAhead(calls ...Call) { c.ahead = calls }

// Answers counts the answers that have been handed out, early ones too.
func (c *Conn) Answers() int { return c.sent + c.taken }

// WaitedEarly returns, once, how long an early call has just waited in vain. That counts toward its step's time.
func (c *Conn) WaitedEarly() (waited time.Duration) {
	if waited, c.waitedEarly = c.waitedEarly, 0; time.Since(c.clock.received) > earlyAnswerLife {
		return 0
	}
	return waited
}

// takeEarly answers calls without a request, if it can.
func (c *Conn) takeEarly(calls []Call) (taken bool, _ error) {
	if len(c.early) < len(calls) {
		return false, nil
	}
	var r reply
	for i, call := range calls {
		if !c.early[i].call.sameAs(call) {
			return false, nil
		}
		r.Results = append(r.Results, c.early[i].result)
	}
	if time.Since(c.clock.received) > earlyAnswerLife {
		if c.early[0].call.watches { // The call replaces that watch.
			c.early = nil
		}
		return false, nil
	}
	c.early, c.taken = c.early[len(calls):], c.taken+1
	return true, unpack(calls, r)
}

func (c Call) sameAs(other Call) bool {
	return c.Op == other.Op && c.frame == other.frame && c.expression == other.expression &&
		reflect.DeepEqual(c.Target, other.Target) && reflect.DeepEqual(c.Args, other.Args)
}

// keepEarly takes the answers to the calls after the first own ones out of r.
func (c *Conn) keepEarly(calls []Call, own int, r *reply, took time.Duration) {
	if len(r.Results) < own {
		return
	}
	for i, result := range r.Results[own:] {
		c.early = append(c.early, earlyAnswer{calls[own+i], result})
	}
	if done := len(r.Results); done < len(calls) {
		if r.Failure != nil {
			c.learnNeed(calls[done].Op, r.Failure.Need)
			c.waitedEarly = min(took, time.Duration(*calls[done].Ahead)*time.Millisecond)
		}
		r.Failure = nil
	}
	r.Results = r.Results[:own]
}

// EndWatch ends the watch for an input, and returns whether any had reached its target.
var EndWatch = Op[None, bool]{Name: "endWatch"}

// ForgetEarly drops the early answers. A watch for a click that never comes would swallow a person's, so it is ended.
func (c *Conn) ForgetEarly(ctx context.Context) {
	watching := slices.ContainsFunc(c.early, func(a earlyAnswer) bool { return a.call.watches })
	if c.early, c.ahead = nil, nil; watching {
		_ = c.Resume(ctx, EndWatch.With(None{}, nil)) // If the page cannot be asked, the watch soon ends by itself.
	}
}
