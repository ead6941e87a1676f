package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/webdriver"
)

// ErrNoLog means that the driver does not keep the log of a topic.
var ErrNoLog = errors.New("the driver keeps no such log")

// LogNames are a driver's for each [Topic].
type LogNames [2]string

// The logs of Appium's two drivers.
var (
	SafariLogs = LogNames{Console: "safariConsole", Network: "safariNetwork"}
	ChromeLogs = LogNames{Console: "browser", Network: "performance"}
)

// Logs is the source for a phone without BiDi. The driver collects, and each Sync is a request that fetches what is new.
type Logs struct {
	Names LogNames
	// Lend runs a command that does not count as use of the device.
	Lend func(context.Context, func(context.Context, *webdriver.Session) error) error
	Sink traffic.Sink
	// Gateway has the messages of its pages already.
	Gateway *gateway.Session

	mu       sync.Mutex
	missing  [2]bool
	requests map[string]traffic.Request // those under way, as only the first event has a method
	ended    chan struct{}
}

// Transport is part of [Source].
func (*Logs) Transport() Transport { return Transport{Name: "appium_logs"} }

type logEntry struct {
	Level, Message, Source string
	Timestamp              float64
}

// Sync is part of [Source]. After [ErrNoLog] it does not ask again.
func (l *Logs) Sync(ctx context.Context, topic Topic) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.missing[topic] {
		return ErrNoLog
	}
	var entries []logEntry
	err := l.Lend(ctx, func(ctx context.Context, s *webdriver.Session) error {
		body := map[string]string{"type": l.Names[topic]}
		err := s.Do(ctx, http.MethodPost, "/se/log", body, &entries)
		if errors.Is(err, webdriver.ErrUnsupported) {
			err = s.Do(ctx, http.MethodPost, "/log", body, &entries)
		}
		return err
	})
	if errors.Is(err, webdriver.ErrUnsupported) || errors.Is(err, webdriver.ErrInvalidArgument) || errors.Is(err, webdriver.ErrUnknown) {
		l.missing[topic] = true
		return ErrNoLog
	}
	for _, entry := range entries {
		if topic == Network {
			l.tellRequest(entry.Message)
		} else if message, ok := l.message(entry); ok && !l.Gateway.Owns(message.URL) {
			l.Sink.Message(message)
		}
	}
	return err
}

var (
	logLevels = map[string]string{"debug": "debug", "warning": "warn", "error": "error", "severe": "error"}
	// logSources leaves out what the browser itself says, as the other sources do.
	logSources = map[string]string{"console-api": "console", "javascript": "javascript"}
	// chromeMessage is a URL, a line and column, and the text.
	chromeMessage = regexp.MustCompile(`(?s)^(\S*) (?:(\d+)(?::\d+)?|-) (.*)`)
	quotedWord    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func (l *Logs) message(entry logEntry) (message traffic.Message, ok bool) {
	message.Text = entry.Message
	if l.Names == SafariLogs {
		var told struct {
			Source, Level, Text, URL string
			Line                     int
			Parameters               []struct {
				Description string
				Value       json.RawMessage
			}
		}
		_ = json.Unmarshal([]byte(entry.Message), &told) // Without a source it is left out.
		entry.Source, entry.Level, message.URL, message.Line = told.Source, told.Level, told.URL, told.Line
		var words []string
		for _, p := range told.Parameters {
			words = append(words, cmp.Or(p.Description, unquote(string(p.Value)), "undefined"))
		}
		if message.Text = told.Text; len(words) > 1 {
			message.Text = strings.Join(words, " ")
		}
	} else if parts := chromeMessage.FindStringSubmatch(entry.Message); parts != nil {
		line, _ := strconv.Atoi(parts[2])
		message.URL, message.Line, message.Text = parts[1], line+1, strings.TrimPrefix(strings.TrimPrefix(parts[3], "Uncaught "), "(in promise) ")
		if entry.Source == "javascript" && message.Text == parts[3] { // a remark of the browser's own
			return message, false
		}
		if entry.Source == "console-api" {
			message.Text = quotedWord.ReplaceAllStringFunc(parts[3], unquote)
		}
	}
	message.TimestampMillis, message.Level = int64(entry.Timestamp), cmp.Or(logLevels[strings.ToLower(entry.Level)], "info")
	message.Source, ok = logSources[entry.Source]
	return message, ok
}

func unquote(word string) string {
	_ = json.Unmarshal([]byte(word), &word) // Any other value stays as it is written.
	return word
}

// An inspectorEvent is one of the Network domain, which Web Inspector and DevTools share.
type inspectorEvent struct {
	RequestID, Type, ErrorText string
	Canceled                   bool
	Request                    struct{ URL, Method string }
	Response, RedirectResponse struct{ Status int }
}

// maxRequests bounds those that never end.
const maxRequests = 5000

func (l *Logs) tellRequest(line string) {
	var told struct {
		Method  string
		Event   inspectorEvent
		Message struct {
			Method string
			Params inspectorEvent
		}
	}
	_ = json.Unmarshal([]byte(line), &told) // Without a method it is left out.
	e := cmp.Or(told.Event, told.Message.Params)
	r, known := l.requests[e.RequestID]
	switch cmp.Or(told.Method, told.Message.Method) {
	case "Network.requestWillBeSent":
		if known {
			r.Stage, r.Status = traffic.Completed, e.RedirectResponse.Status
			l.Sink.Request(r)
		}
		r = traffic.Request{Stage: traffic.Sent, ID: e.RequestID, URL: e.Request.URL, Method: e.Request.Method, Type: strings.ToLower(e.Type)}
	case "Network.responseReceived":
		r.Stage, r.Status = traffic.Answered, e.Response.Status
	case "Network.loadingFinished":
		r.Stage = traffic.Completed
	case "Network.loadingFailed":
		r.Stage, r.Error, r.Canceled = traffic.Failed, e.ErrorText, e.Canceled
	default:
		return
	}
	if l.requests == nil || len(l.requests) > maxRequests {
		l.requests = map[string]traffic.Request{}
	}
	if delete(l.requests, e.RequestID); !strings.HasPrefix(r.URL, "http") {
		return
	}
	if l.Sink.Request(r); r.Stage == traffic.Sent || r.Stage == traffic.Answered {
		l.requests[r.ID] = r
	}
}

// pollInterval is how often a capture fetches the network's log.
const pollInterval = 2 * time.Second

// Record is part of [Source].
func (l *Logs) Record(ctx context.Context, want Wanted) (stop func(context.Context), err error) {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	l.mu.Lock()
	l.ended = ended
	l.mu.Unlock()
	go func() {
		defer close(ended)
		for ticks := time.Tick(pollInterval); ; {
			select {
			case <-life.Done():
				return
			case <-ticks:
			}
			// A request under way is not cancelled, as the driver would forget what it has answered.
			err := l.Sync(context.WithoutCancel(life), Network)
			if errors.Is(err, webdriver.ErrInvalidSession) || (err != nil && webdriver.DeliveryOf(err) == webdriver.NotSent) {
				return
			}
		}
	}()
	return func(ctx context.Context) {
		if cancel(); want.HTTP {
			_ = l.Sync(ctx, Network) // What cannot be fetched is not recorded.
		}
	}, nil
}

// Done is part of [Source]. Only a recording finds out that the session has ended.
func (l *Logs) Done() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended
}
