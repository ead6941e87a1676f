package page

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
)

const (
	consoleKept      = 1000
	consoleTextLimit = 2048
)

var consoleLevels = []string{"debug", "info", "warn", "error"}

// ConsoleOptions choose console messages. The zero value gives the first 100.
type ConsoleOptions struct {
	// AfterSequence is the last call's NextSequence.
	AfterSequence uint64
	// MaxMessages is from 1 to 250.
	MaxMessages int
	// Level is the least severe to return: debug, info, warn or error.
	Level string
}

// A ConsoleMessage is a console call or an uncaught error. Its text is the page's, and untrusted.
type ConsoleMessage struct {
	Sequence        uint64 `json:"sequence"`
	TimestampMillis int64  `json:"timestamp_millis"`
	Level           string `json:"level"`
	// Source is "console", or "javascript" for an uncaught error.
	Source    string `json:"source"`
	Text      string `json:"text"`
	Truncated bool   `json:"truncated,omitempty"`
	URL       string `json:"url,omitempty"`
	Line      int    `json:"line,omitempty"`
}

// A ConsoleLog is one page of console messages.
type ConsoleLog struct {
	Messages     []ConsoleMessage `json:"messages"`
	NextSequence uint64           `json:"next_sequence"`
	// More says that another call would return more at once.
	More bool `json:"more,omitempty"`
	// Dropped counts messages after the cursor that are lost, since only the last 1,000 are kept.
	Dropped uint64 `json:"dropped,omitempty"`
}

// Console returns the messages of every tab and frame since [Page.Listen].
func (p *Page) Console(ctx context.Context, opts ConsoleOptions) (ConsoleLog, error) {
	opts.MaxMessages = cmp.Or(opts.MaxMessages, 100)
	switch {
	case opts.MaxMessages < 1 || opts.MaxMessages > 250:
		return ConsoleLog{}, fault.Errorf(ErrInvalidInput, "max_messages must be from 1 to 250")
	case opts.Level != "" && !slices.Contains(consoleLevels, opts.Level):
		return ConsoleLog{}, fault.Errorf(ErrInvalidInput, "level must be one of %q", consoleLevels)
	}
	link, err := p.listen(ctx)
	if err == nil {
		err = link.flush(ctx)
	}
	if err != nil {
		return ConsoleLog{}, err
	}
	return p.monitor.console.read(opts), nil
}

// flush returns once the events that the browser has sent are handled.
func (l *eventLink) flush(ctx context.Context) error { return l.Do(ctx, "session.status", nil, nil) }

type consoleBuffer struct {
	mu       sync.Mutex
	last     uint64
	messages []ConsoleMessage
	errors   atomic.Int64
}

func (b *consoleBuffer) add(params json.RawMessage, mask func(string) string) {
	var entry struct {
		Type, Level, Text string
		Timestamp         float64
		StackTrace        struct {
			CallFrames []struct {
				URL        string
				LineNumber int
			}
		}
	}
	if json.Unmarshal(params, &entry) != nil {
		return
	}
	message := ConsoleMessage{TimestampMillis: int64(entry.Timestamp), Level: entry.Level, Source: entry.Type}
	message.Text, message.Truncated = cutBytes(mask(entry.Text), consoleTextLimit)
	if frames := entry.StackTrace.CallFrames; len(frames) > 0 && frames[0].URL != "" {
		message.URL, _ = cutBytes(redact.URL(mask(frames[0].URL)), consoleTextLimit)
		message.Line = frames[0].LineNumber + 1
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if message.Level == "error" {
		b.errors.Add(1)
	}
	b.last++
	message.Sequence = b.last
	b.messages = append(b.messages, message)
	b.messages = b.messages[max(0, len(b.messages)-consoleKept):]
}

func (b *consoleBuffer) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last, b.messages = 0, nil
	b.errors.Store(0)
}

func (b *consoleBuffer) read(opts ConsoleOptions) ConsoleLog {
	b.mu.Lock()
	defer b.mu.Unlock()
	log := ConsoleLog{Messages: []ConsoleMessage{}, NextSequence: b.last}
	if lost := b.last - uint64(len(b.messages)); opts.AfterSequence < lost {
		log.Dropped = lost - opts.AfterSequence
	}
	least := slices.Index(consoleLevels, opts.Level)
	for _, message := range b.messages {
		if message.Sequence <= opts.AfterSequence || slices.Index(consoleLevels, message.Level) < least {
			continue
		}
		if len(log.Messages) == opts.MaxMessages {
			log.NextSequence, log.More = message.Sequence-1, true
			break
		}
		log.Messages = append(log.Messages, message)
	}
	return log
}
