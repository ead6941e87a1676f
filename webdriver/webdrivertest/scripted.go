package webdrivertest

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
)

// scripted answers the few commands that keep a session going without a browser.
type scripted struct {
	mu     sync.Mutex
	states map[string]scriptedState
}

// scriptedState is what POST /url and POST /timeouts write. Their bodies decode into it.
type scriptedState struct {
	URL string `json:"url"`
	timeouts
}

type timeouts struct {
	Script   *int `json:"script"`
	PageLoad int  `json:"pageLoad"`
	Implicit int  `json:"implicit"`
}

func newScripted() *scripted { return &scripted{states: map[string]scriptedState{}} }

func (s *scripted) do(req Request) Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := req.SessionID()
	state := s.states[id]
	switch {
	case req.Is("GET /status"):
		return Value(map[string]any{"ready": true, "message": "webdrivertest"})
	case req.Is("POST /session"):
		// Echoing the request is what real hubs do, and proves as little.
		requested, _ := requestedCapabilities(req)
		delete(requested, "webSocketUrl")
		id = strings.ToLower(rand.Text())
		s.states[id] = scriptedState{"about:blank", timeouts{Script: new(30_000), PageLoad: 300_000}}
		return Value(newSession{id, requested})
	case req.Is("DELETE /session/*"):
		delete(s.states, id)
		return Value(nil)
	case req.Is("POST /session/*/url"), req.Is("POST /session/*/timeouts"):
		if err := json.Unmarshal(req.Body, &state); err != nil {
			return invalidArgument(err)
		}
		s.states[id] = state
		return Value(nil)
	case req.Is("GET /session/*/url"):
		return Value(state.URL)
	case req.Is("GET /session/*/timeouts"):
		return Value(state.timeouts)
	case req.Is("GET /session/*/title"):
		return Value("")
	case req.Is("GET /session/*/window"):
		return Value("main")
	case req.Is("GET /session/*/window/handles"):
		return Value([]string{"main"})
	}
	return unknownCommand(req)
}
