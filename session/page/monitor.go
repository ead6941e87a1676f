package page

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/session/page/internal/events"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// monitor holds what a page learns from events. It has its own locks, so that a
// watch never holds up an action.
type monitor struct {
	// mu orders connecting, starting and stopping. Event handlers never take it.
	mu      sync.Mutex
	link    atomic.Pointer[eventLink]
	logs    *events.Logs // nil unless the browser is a phone's
	backend string

	console   consoleBuffer
	recent    requestLog
	downloads downloadLog
	logins    logins
	capture   atomic.Pointer[capture] // the latest, running or not
}

// eventLink is a BiDi connection that has answered a subscription.
type eventLink struct{ events.BiDi }

// flush returns once the events that the browser has sent are handled.
func (l *eventLink) flush(ctx context.Context) error { return l.Sync(ctx, events.Network) }

// Listen connects to the browser's BiDi events, which the session must have
// asked for with the capability "webSocketUrl": true. Capture and [Page.Console]
// connect by themselves; call Listen before navigating so that no message is
// missed. The connection ends with the session. Without BiDi on the endpoint's
// origin (or on loopback, for a local browser) the error is [ErrUnsupported].
func (p *Page) Listen(ctx context.Context) error {
	_, err := p.listen(ctx)
	return err
}

func (p *Page) listen(ctx context.Context) (*eventLink, error) {
	m := &p.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	if link := m.liveLink(); link != nil {
		return link, nil
	}
	link, offered := &eventLink{}, false
	link.Sink = events.Elsewhere(sink{p}, p.gateway())
	err := p.driver.Observe(ctx, func(ctx context.Context, s *webdriver.Session) (err error) {
		if m.backend = strings.ToLower(s.Capabilities().Text("browserName")); strings.Contains(m.backend, "chrom") {
			m.backend, link.Chromium = "chromium", true
		}
		if names := platformOf(p.opts, s.Capabilities()).logs; m.logs == nil && names != (events.LogNames{}) {
			m.logs = &events.Logs{Names: names, Lend: p.driver.Observe, Sink: link.Sink, Gateway: p.gateway()}
		}
		offered = s.Capabilities().Text("webSocketUrl") != ""
		onEvent := func(event bidi.Event) { p.handleEvent(link, event) }
		link.Conn, err = bidi.Dial(ctx, s, bidi.Options{OnEvent: onEvent, AnyLoopbackPort: !p.opts.Remote})
		return err
	})
	if err == nil {
		if err = link.Start(ctx); err != nil {
			link.Close()
		}
	}
	if _, refused := errors.AsType[*bidi.Error](err); refused || errors.Is(err, bidi.ErrUnavailable) {
		return nil, p.withoutBiDi(err, offered)
	} else if err != nil {
		return nil, err
	}
	p.watchDownloads(ctx, link)
	m.link.Store(link)
	p.known.setSupport(func(s *Support) { s.NetworkCapture, s.ResponseBodies, s.Console = Supported, Unverified, Supported })
	p.watchGateway()
	return link, nil
}

func (p *Page) withoutBiDi(err error, offered bool) error {
	p.known.setSupport(func(s *Support) {
		if s.ResponseBodies = Unsupported; p.monitor.logs == nil {
			s.NetworkCapture, s.Console = Unsupported, Unsupported
		}
	})
	if p.opts.Remote && !offered {
		return fault.Errorf(ErrUnsupported, "network capture and console messages need BiDi, which this session lacks, or an exposed origin; expose the site, set `bidi: true` on its target in the configuration if the provider offers it, or use a local browser")
	}
	return fault.Errorf(ErrUnsupported, "network capture and console messages need BiDi, as a local Chromium or Firefox has, or an exposed origin: %w", err)
}

// sources returns those of topic, the widest first, once each has delivered what it has.
func (p *Page) sources(ctx context.Context, topic events.Topic) (sources []events.Source, err error) {
	link, errNoBiDi := p.listen(ctx)
	switch logs := p.monitor.logs; {
	case errNoBiDi == nil:
		sources, err = append(sources, link), link.Sync(ctx, topic)
	case !errors.Is(errNoBiDi, ErrUnsupported):
		return nil, errNoBiDi
	case logs != nil:
		if err = logs.Sync(ctx, topic); errors.Is(err, events.ErrNoLog) {
			p.known.learn(ErrUnsupported, supportOf(topic))
			err = nil
		} else if p.known.learn(err, supportOf(topic)); err == nil {
			sources = append(sources, logs)
		}
	}
	if session := p.gateway(); session != nil && err == nil {
		source := events.Gateway{Session: session, Pending: p.pendingMessages}
		sources, err = append(sources, source), source.Sync(ctx, topic)
	}
	if err == nil && len(sources) == 0 {
		return nil, errNoBiDi
	}
	return sources, err
}

// syncEvents brings the records of topic up to date, unless those so far will do.
func (p *Page) syncEvents(ctx context.Context, topic events.Topic, soFar bool) (err error) {
	if !soFar {
		_, err = p.sources(ctx, topic)
	}
	return err
}

func supportOf(topic events.Topic) func(*Support) *Level {
	if topic == events.Console {
		return func(s *Support) *Level { return &s.Console }
	}
	return func(s *Support) *Level { return &s.NetworkCapture }
}

func (m *monitor) liveLink() *eventLink {
	link := m.link.Load()
	if link == nil {
		return nil
	}
	select {
	case <-link.Done():
		return nil
	default:
		return link
	}
}

func (p *Page) handleEvent(link *eventLink, event bidi.Event) {
	switch event.Method {
	case downloadBegan, downloadEnded:
		p.monitor.downloads.handle(event, p.secrets)
	case loginWanted:
		go p.answerChallenge(event)
	default:
		link.Handle(event)
	}
}

// A sink takes the events of every source to the page's records.
type sink struct{ *Page }

func (s sink) Message(m traffic.Message) { s.monitor.console.add(m, s.secrets.mask) }

func (s sink) Request(r traffic.Request) {
	s.monitor.recent.add(r, s.secrets.mask)
	s.noteFailedPage(r)
	s.monitor.running().recordRequest(r)
}

func (s sink) Body(b traffic.Body)      { s.monitor.running().recordBody(b) }
func (s sink) Socket(e traffic.Socket)  { s.monitor.running().recordSocket(e) }
func (s sink) BodyLimit(url string) int { return s.monitor.running().bodyLimit(url) }
func (s sink) FrameLimit() int          { return s.monitor.running().frameLimit() }

// running returns the capture that is, or else nil, which records nothing.
func (m *monitor) running() *capture {
	if c := m.capture.Load(); c != nil && c.file.state().Active {
		return c
	}
	return nil
}

// CaptureSupport says how a page captures traffic.
type CaptureSupport struct {
	Supported bool `json:"supported"`
	// Transport is how sites that are not exposed are captured. It is "gateway" if only exposed origins are.
	Transport       string `json:"transport,omitempty"`
	WebSocketFrames bool   `json:"websocket_frames"`
	BodyTransport   string `json:"http_response_body_transport,omitempty"`
	// PageInstrumentation discloses that capturing WebSockets replaces the
	// page's WebSocket constructor, which the page can notice or work around.
	PageInstrumentation bool `json:"page_instrumentation"`
}

// MarshalJSON writes null for the transports of a page that has none.
func (s CaptureSupport) MarshalJSON() ([]byte, error) {
	type sparse CaptureSupport
	return marshalWithNulls(sparse(s), "transport", "http_response_body_transport")
}

// CaptureSupport reports what [Page.Listen] and earlier calls have verified, and sends nothing.
func (p *Page) CaptureSupport() CaptureSupport {
	var source events.Source
	switch link := p.monitor.liveLink(); {
	case link != nil:
		source = link
	case p.monitor.link.Load() == nil && p.Support().NetworkCapture == Supported:
		source = new(events.Logs)
	case p.gateway() != nil:
		source = events.Gateway{}
	default:
		return CaptureSupport{}
	}
	t := source.Transport()
	return CaptureSupport{Supported: true, Transport: t.Name, WebSocketFrames: t.Frames, BodyTransport: t.Bodies, PageInstrumentation: t.Instrumented}
}

// cutBytes shortens text to at most limit bytes, between characters.
func cutBytes(text string, limit int) (kept string, cut bool) {
	if len(text) <= limit {
		return text, false
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return strings.Clone(text[:limit]), true
}
