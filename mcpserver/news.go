package mcpserver

import (
	"cmp"
	"maps"
	"sync"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
)

// news is how the page differs from what the caller last heard. It costs no request.
type news struct {
	URL   *string `json:"url,omitempty"`
	Title *string `json:"title,omitempty"`
	// TabID is the tab that commands now go to.
	TabID          string `json:"tab_id,omitempty"`
	ConsoleErrors  int    `json:"console_errors,omitempty"`
	FailedRequests int    `json:"failed_requests,omitempty"`
}

// heard holds what a caller last heard of each panel. News is measured from there,
// and not from the start of a call, so that none is lost for coming just after a result.
type heard struct {
	mu     sync.Mutex
	states map[*panel.Panel]*page.State
}

// withHeard gives use what the caller last heard of the call's panel, which at first is now.
func (c *call) withHeard(now page.State, use func(last *page.State)) {
	h := &c.heard
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.states == nil {
		h.states = map[*panel.Panel]*page.State{}
	}
	if h.states[c.on] == nil {
		maps.DeleteFunc(h.states, func(p *panel.Panel, _ *page.State) bool { return p.Browser() == nil })
		h.states[c.on] = &now
	}
	use(h.states[c.on])
}

// beginHearing sets where news starts, if this is the caller's first call on the panel.
func (c *call) beginHearing(now page.State) { c.withHeard(now, func(*page.State) {}) }

// heardPlace notes that a result says in its own way where the browser is.
func (c *call) heardPlace(now page.State) {
	c.withHeard(now, func(last *page.State) { last.URL, last.Title = now.URL, now.Title })
}

// news returns what the caller has yet to hear, and counts it as heard.
func (c *call) news(now page.State) (n news) {
	c.withHeard(now, func(last *page.State) {
		if now.URL != "" { // else a dialog hides it
			if now.URL != last.URL {
				n.URL = &now.URL
			}
			if now.Title != last.Title {
				n.Title = &now.Title
			}
		}
		if cmp.Or(now.Tab, firstTab) != cmp.Or(last.Tab, firstTab) {
			n.TabID = now.Tab
		}
		n.ConsoleErrors = max(0, now.ConsoleErrors-last.ConsoleErrors)
		n.FailedRequests = max(0, now.FailedRequests-last.FailedRequests)
		*last = now
	})
	return n
}

// firstTab is the tab that a browser starts in, which has no id until tabs are listed.
const firstTab = "t1"
