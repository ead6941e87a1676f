package webdrivertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"
)

// A Session is the hub's record of one session: what a provider would bill.
type Session struct {
	ID string
	// Requested holds the client's alwaysMatch and first firstMatch capabilities.
	Requested map[string]any
	// Deleted says that the client ended the session, and Expired that the hub did.
	Deleted, Expired bool
}

// Live reports whether the session still occupies a slot.
func (s Session) Live() bool { return !s.Deleted && !s.Expired }

type session struct {
	Session
	running   int // commands in progress; a busy session is not idle
	idleSince time.Time
	idleTimer *time.Timer
	socketURL string // the upstream's BiDi address
}

// Sessions returns every session that the hub has created, oldest first.
func (h *Hub) Sessions() []Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := make([]Session, len(h.sessions))
	for i, s := range h.sessions {
		all[i] = s.Session
	}
	return all
}

// LiveSessions returns the sessions that have not ended. After a test, any is a leak.
func (h *Hub) LiveSessions() []Session {
	return slices.DeleteFunc(h.Sessions(), func(s Session) bool { return !s.Live() })
}

// PeakSessions returns the most sessions that were live at one time.
func (h *Hub) PeakSessions() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.peak
}

// Expire ends a session as a provider's time limit would. It does nothing to
// one that is not live.
func (h *Hub) Expire(id string) { h.expireIf(id, func(*session) bool { return true }) }

func (h *Hub) expireIf(id string, due func(*session) bool) {
	h.mu.Lock()
	s := h.byID[id]
	expired := s != nil && due(s) && h.end(s, &s.Expired)
	h.mu.Unlock()
	if expired && h.upstream != nil {
		h.upstream.deleteSession(id)
	}
}

// end frees a live session's slot and sets its reason. The caller holds h.mu.
func (h *Hub) end(s *session, reason *bool) bool {
	if !s.Live() {
		return false
	}
	*reason = true
	h.occupied--
	if s.idleTimer != nil {
		s.idleTimer.Stop()
	}
	return true
}

// run carries out a command and keeps the accounts.
func (h *Hub) run(req Request) Response {
	if req.Is("POST /session") {
		return h.createSession(req)
	}
	id := req.SessionID()
	if id == "" {
		return h.answer(req)
	}
	s := h.enter(id)
	if s == nil {
		return invalidSession()
	}
	defer h.leave(s)
	resp := h.answer(req)
	if req.Is("DELETE /session/*") && resp.ok() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.end(s, &s.Deleted)
	}
	return resp
}

func invalidSession() Response {
	return Error(http.StatusNotFound, "invalid session id", "the session has ended or never existed")
}

func (h *Hub) enter(id string) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.byID[id]
	if s == nil || !s.Live() {
		return nil
	}
	s.running++
	return s
}

func (h *Hub) leave(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.running--
	h.startIdling(s)
}

// startIdling restarts a session's idle clock. The caller holds h.mu.
func (h *Hub) startIdling(s *session) {
	limit := h.opts.IdleExpiry
	if limit <= 0 || !s.Live() {
		return
	}
	if s.idleTimer != nil {
		s.idleTimer.Stop()
	}
	s.idleSince = time.Now()
	s.idleTimer = time.AfterFunc(limit, func() {
		h.expireIf(s.ID, func(s *session) bool { return s.running == 0 && time.Since(s.idleSince) >= limit })
	})
}

func (h *Hub) createSession(req Request) Response {
	requested, err := requestedCapabilities(req)
	if err != nil {
		return invalidArgument(err)
	}
	if !h.reserveSlot() {
		return Error(http.StatusInternalServerError, "session not created", "all of the hub's slots are in use")
	}
	resp := h.answer(req)

	var legacy struct{ SessionID string }
	_ = json.Unmarshal([]byte(resp.Body), &legacy) // a scripted reply may be anything
	var created newSession
	resp.decode(&created)
	s := &session{Session: Session{ID: cmp.Or(created.SessionID, legacy.SessionID), Requested: requested}}
	if created.Capabilities != nil {
		if url, ok := created.Capabilities["webSocketUrl"].(string); ok && h.upstream != nil {
			s.socketURL = url
			created.Capabilities["webSocketUrl"] = "ws" + h.URL[len("http"):] + "/session/" + s.ID + "/se/bidi"
		}
		maps.Copy(created.Capabilities, h.opts.Capabilities)
		resp.Body = Value(created).Body
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if s.ID == "" || !resp.ok() {
		h.occupied--
		return resp
	}
	h.sessions = append(h.sessions, s)
	h.byID[s.ID] = s
	h.peak = max(h.peak, h.occupied)
	h.startIdling(s)
	return resp
}

func (h *Hub) reserveSlot() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.opts.MaxSessions > 0 && h.occupied >= h.opts.MaxSessions {
		return false
	}
	h.occupied++
	return true
}

// newSession is the value of a New Session reply.
type newSession struct {
	SessionID    string         `json:"sessionId"`
	Capabilities map[string]any `json:"capabilities"`
}

func requestedCapabilities(req Request) (map[string]any, error) {
	var body struct {
		Capabilities *struct {
			AlwaysMatch map[string]any
			FirstMatch  []map[string]any
		}
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return nil, err
	}
	if body.Capabilities == nil {
		return nil, errors.New(`the body has no "capabilities"`)
	}
	requested := map[string]any{}
	maps.Copy(requested, body.Capabilities.AlwaysMatch)
	if len(body.Capabilities.FirstMatch) > 0 {
		maps.Copy(requested, body.Capabilities.FirstMatch[0])
	}
	return requested, nil
}
