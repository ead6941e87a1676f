package page

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/session/page/internal/events"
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
	// SoFar takes what has been heard of by now. Nothing is then sent to the
	// browser, and a browser that tells nothing is no error.
	SoFar bool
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

// Console returns the messages of every tab and frame since [Page.Listen]. It
// has those of exposed origins, and the others where [Support.Console] says so.
func (p *Page) Console(ctx context.Context, opts ConsoleOptions) (ConsoleLog, error) {
	opts.MaxMessages = cmp.Or(opts.MaxMessages, 100)
	switch {
	case opts.MaxMessages < 1 || opts.MaxMessages > 250:
		return ConsoleLog{}, fault.Errorf(ErrInvalidInput, "max_messages must be from 1 to 250")
	case opts.Level != "" && !slices.Contains(consoleLevels, opts.Level):
		return ConsoleLog{}, fault.Errorf(ErrInvalidInput, "level must be one of %q", consoleLevels)
	}
	if err := p.syncEvents(ctx, events.Console, opts.SoFar); err != nil {
		return ConsoleLog{}, err
	}
	return p.monitor.console.read(opts), nil
}

type consoleBuffer struct {
	mu       sync.Mutex
	last     uint64
	messages []ConsoleMessage
	errors   atomic.Int64
}

func (b *consoleBuffer) add(m traffic.Message, mask func(string) string) {
	if !slices.Contains(consoleLevels, m.Level) || len(m.Source) > 32 { // A page can forge a report.
		return
	}
	message := ConsoleMessage{TimestampMillis: m.TimestampMillis, Level: m.Level, Source: m.Source}
	message.Text, message.Truncated = cutBytes(mask(m.Text), consoleTextLimit)
	if m.URL != "" {
		message.URL, _ = cutBytes(redact.URL(mask(m.URL)), consoleTextLimit)
		message.Line = m.Line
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
