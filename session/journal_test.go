package session_test

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/session"
)

// An entry is an event with the time at which its process saw it.
type entry struct {
	Reference string
	State     session.State
	Place     int
	At        time.Time
}

func entryOf(e session.Event) entry { return entry{e.Reference, e.State, e.Place, time.Now()} }

// nextStates is the whole state machine.
var nextStates = map[session.State][]session.State{
	"":                              {session.StateValidating},
	session.StateValidating:         {session.StateValidating, session.StateAllocating, session.StateFailed},
	session.StateAllocating:         {session.StateAllocating, session.StateConnecting, session.StateAllocationUnknown, session.StateFailed, session.StateReleased, session.StateReleasedUnverified},
	session.StateConnecting:         {session.StateReady, session.StateReleasing},
	session.StateReady:              {session.StateReleasing},
	session.StateReleasing:          {session.StateReleased, session.StateReleasedUnverified, session.StateReleaseUnknown, session.StateForgotten},
	session.StateAllocationUnknown:  {session.StateReleasing, session.StateReleased, session.StateReleasedUnverified, session.StateFailed, session.StateForgotten},
	session.StateReleaseUnknown:     {session.StateReleased, session.StateReleasedUnverified, session.StateForgotten},
	session.StateReleased:           {session.StateFailed},
	session.StateReleasedUnverified: {session.StateFailed},
}

// A journal gathers the events of many processes, to judge their order afterwards.
type journal struct {
	mu       sync.Mutex
	lives    map[string]*timeline
	illegal  []string
	admitted int
	queued   int
}

// A timeline holds only what is certain: a life waited at least from queued
// until waited, and had its slot at least from admitted until held.
type timeline struct {
	state                                 session.State
	began, queued, waited, admitted, held time.Time
}

func (j *journal) note(e entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lives == nil {
		j.lives = map[string]*timeline{}
	}
	l := j.lives[e.Reference]
	if l == nil {
		l = &timeline{began: e.At}
		j.lives[e.Reference] = l
	}
	if !slices.Contains(nextStates[l.state], e.State) {
		j.illegal = append(j.illegal, fmt.Sprintf("%s went from %q to %q", e.Reference, l.state, e.State))
	}
	switch {
	case e.Place > 0 && l.queued.IsZero():
		l.queued, l.waited = e.At, e.At
		j.queued++
	case e.Place > 0:
		l.waited = e.At
	case e.State == session.StateAllocating && l.admitted.IsZero():
		l.waited, l.admitted, l.held = e.At, e.At, e.At
		j.admitted++
	case e.State == session.StateConnecting, e.State == session.StateReady, e.State == session.StateReleasing && l.state == session.StateReady:
		l.held = e.At
	}
	l.state = e.State
}

// overtakers names each life that took a slot which an earlier waiter needed.
func (j *journal) overtakers(slots int) (found []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for reference, l := range j.lives {
		holders, earlier := 1, 0
		for _, other := range j.lives {
			switch {
			case other == l || l.admitted.IsZero():
			case !other.admitted.After(l.admitted) && other.held.After(l.admitted):
				holders++
			case !other.queued.IsZero() && other.queued.Before(l.began) && other.waited.After(l.admitted):
				earlier++
			}
		}
		if earlier > 0 && holders+earlier > slots {
			found = append(found, reference)
		}
	}
	return found
}
