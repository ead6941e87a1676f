package page

import (
	"slices"
	"sync"
	"sync/atomic"
)

// State is what the last commands learned of the page.
type State struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	// Tab is the id of the current tab. It is empty until the page has changed tabs.
	Tab string `json:"tab,omitempty"`
	// ConsoleErrors counts the errors that [Page.Console] has had so far, where the browser tells of them.
	ConsoleErrors int `json:"console_errors,omitempty"`
	// FailedRequests counts those of which [Page.RecentRequests] has heard so far.
	FailedRequests int `json:"failed_requests,omitempty"`
	// Dialog is the dialog that is known to be open.
	Dialog *Dialog `json:"dialog,omitempty"`
	// NewTabs are the ids of the tabs that the last command opened.
	NewTabs []string `json:"new_tabs,omitempty"`
	// Orientation is set only while it is verified.
	Orientation Orientation `json:"orientation,omitempty"`
	// Synthetic says that a script made the last action's input, because the
	// driver could not. The page got it, but could tell it from a person's.
	Synthetic bool `json:"synthetic,omitempty"`
}

// State returns what is known without a request, even while a command runs.
func (p *Page) State() State {
	state := p.known.report(p.secrets)
	state.ConsoleErrors, state.FailedRequests = int(p.monitor.console.errors.Load()), int(p.monitor.recent.failures.Load())
	return state
}

// known holds what can be read while a command runs.
type known struct {
	mu      sync.Mutex
	state   State // as the page gave it, neither masked nor shortened
	support Support

	failedPage atomic.Pointer[failedPage] // the latest
}

func (k *known) setState(change func(*State)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(&k.state)
}

func (k *known) setSupport(change func(*Support)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(&k.support)
}

func (k *known) raw() (state State) {
	k.setState(func(s *State) { state = *s })
	return state
}

func (k *known) supported() (support Support) {
	k.setSupport(func(s *Support) { support = *s })
	return support
}

func (k *known) report(secrets *secrets) State {
	state := k.raw()
	state.URL, state.Title = secrets.clean(state.URL, maxURL), secrets.clean(state.Title, maxName)
	state.NewTabs = slices.Clone(state.NewTabs)
	if state.Dialog != nil {
		state.Dialog = &Dialog{Text: secrets.clean(state.Dialog.Text, maxMessage)}
	}
	return state
}
