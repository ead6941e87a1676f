package page

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// monitor holds what a page learns from BiDi events. It has its own locks, so
// that a watch never holds up an action.
type monitor struct {
	// mu orders connecting, starting and stopping. Event handlers never take it.
	mu   sync.Mutex
	link atomic.Pointer[eventLink]

	console   consoleBuffer
	downloads downloadLog
	capture   atomic.Pointer[capture] // the latest, running or not
}

// eventLink is a BiDi connection that has answered a subscription.
type eventLink struct {
	*bidi.Conn
	backend string
}

// hasCDP reports whether the browser also relays DevTools events, which cover WebSockets.
func (l *eventLink) hasCDP() bool { return l.backend == "chromium" }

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
	err := p.driver.Observe(ctx, func(ctx context.Context, s *webdriver.Session) (err error) {
		link.backend = strings.ToLower(s.Capabilities().Text("browserName"))
		if strings.Contains(link.backend, "chrom") {
			link.backend = "chromium"
		}
		offered = s.Capabilities().Text("webSocketUrl") != ""
		link.Conn, err = bidi.Dial(ctx, s, bidi.Options{OnEvent: p.handleEvent, AnyLoopbackPort: !p.opts.Remote})
		return err
	})
	if err == nil {
		if _, err = link.Subscribe(ctx, "log.entryAdded"); err != nil {
			link.Close()
		}
	}
	if _, refused := errors.AsType[*bidi.Error](err); refused || errors.Is(err, bidi.ErrUnavailable) {
		p.known.setSupport(func(s *Support) { s.NetworkCapture, s.ResponseBodies = Unsupported, Unsupported })
		if p.opts.Remote && !offered {
			return nil, fault.Errorf(ErrUnsupported, "network capture and console messages need BiDi, which this session lacks; set `bidi: true` on its target in the configuration if the provider offers it, or use a local browser")
		}
		return nil, fault.Errorf(ErrUnsupported, "network capture and console messages need BiDi, as a local Chromium or Firefox has: %w", err)
	} else if err != nil {
		return nil, err
	}
	p.watchDownloads(ctx, link)
	m.link.Store(link)
	p.known.setSupport(func(s *Support) { s.NetworkCapture, s.ResponseBodies = Supported, Unverified })
	return link, nil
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

func (p *Page) handleEvent(event bidi.Event) {
	if event.Method == "log.entryAdded" {
		p.monitor.console.add(event.Params, p.secrets.mask)
	} else if event.Method == downloadBegan || event.Method == downloadEnded {
		p.monitor.downloads.handle(event, p.secrets)
	} else if c := p.monitor.capture.Load(); c != nil {
		c.handle(event)
	}
}

// CaptureSupport says how a page captures traffic.
type CaptureSupport struct {
	Supported       bool   `json:"supported"`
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

// CaptureSupport reports what [Page.Listen] has verified, and sends nothing.
func (p *Page) CaptureSupport() CaptureSupport { return p.monitor.liveLink().support() }

func (l *eventLink) support() CaptureSupport {
	if l == nil {
		return CaptureSupport{}
	}
	support := CaptureSupport{Supported: true, Transport: "webdriver_bidi", WebSocketFrames: true, BodyTransport: "webdriver_bidi"}
	if !l.hasCDP() {
		support.Transport, support.PageInstrumentation = "webdriver_bidi_page_instrumentation", true
	}
	return support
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
