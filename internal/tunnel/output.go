package tunnel

import (
	"bytes"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/termtext"
	"github.com/horizon-browser/sdk/remote"
)

const (
	maxLineBytes = 1024
	keptLines    = 8
)

// output takes what a program prints. It works in whole lines, so that a key
// which arrives in two writes is masked too.
type output struct {
	// ready and failed get a value when a line says so.
	ready, failed chan struct{}

	command remote.TunnelCommand
	masker  *redact.Redactor
	log     func(string)

	mu      sync.Mutex
	partial []byte   // the line so far, unmasked
	lines   []string // the last ones, masked
}

func newOutput(command remote.TunnelCommand, masker *redact.Redactor, log func(string)) *output {
	return &output{ready: make(chan struct{}, 1), failed: make(chan struct{}, 1), command: command, masker: masker, log: log}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(data) {
		o.partial = append(o.partial, piece[:min(len(piece), maxLineBytes-len(o.partial))]...)
		signalIf(o.partial, o.command.ReadyText, o.ready)
		signalIf(o.partial, o.command.FailureText, o.failed)
		if bytes.HasSuffix(piece, []byte("\n")) {
			o.endLine()
		}
	}
	return len(data), nil
}

func signalIf(line []byte, text string, signal chan<- struct{}) {
	if text != "" && bytes.Contains(line, []byte(text)) {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

func (o *output) endLine() {
	if line := o.maskedPartial(); line != "" {
		o.log(line)
		o.lines = append(o.lines[max(0, len(o.lines)+1-keptLines):], line)
	}
	o.partial = o.partial[:0]
}

func (o *output) maskedPartial() string {
	return termtext.Line(strings.TrimSpace(o.masker.String(string(o.partial))))
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(strings.Join(o.lines, "\n") + "\n" + o.maskedPartial())
}
