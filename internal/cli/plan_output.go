package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/grace"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/termtext"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/plan/goal"
)

var errOutput error = fault.Code("output_failed")

// withQueuedStderr runs a job's command so that a stderr which nobody reads can
// neither stall a job that holds a device nor outlast Ctrl-C.
func (a *app) withQueuedStderr(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		queue := newQueuedWriter(a.stderr)
		a.stderr = queue
		code := a.exit(ctx, cmd, withJobExitCode(ctx, run(ctx, args)))
		flushing, stop := grace.Extend(ctx)
		defer stop()
		_ = queue.flush(flushing) // there is nowhere left to report it
		return &exitError{code: code}
	}
}

func withJobExitCode(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() != nil, errors.Is(err, plan.ErrStepFailed) && !errors.Is(err, plan.ErrDeadline):
		return err
	case errors.Is(err, plan.ErrDeadline):
		return &exitError{exitDeadline, err}
	case errors.Is(err, plan.ErrInvalid), errors.Is(err, plan.ErrUnknownJob), errors.Is(err, goal.ErrInvalid):
		return &exitError{exitInvalid, err}
	}
	return err
}

// A queuedWriter never blocks. It drops what it cannot hold.
type queuedWriter struct {
	queue chan func()
	out   io.Writer
	err   error // the first failure, known only to the queue's goroutine
}

func newQueuedWriter(out io.Writer) *queuedWriter {
	w := &queuedWriter{queue: make(chan func(), 4096), out: out}
	go func() {
		for work := range w.queue {
			work()
		}
	}()
	return w
}

// Write keeps line breaks, and no other character by which a page's text could steer the terminal.
func (w *queuedWriter) Write(text []byte) (int, error) {
	clean := termtext.Lines(string(text))
	select {
	case w.queue <- func() {
		_, err := io.WriteString(w.out, clean)
		w.err = cmp.Or(w.err, err)
	}:
	default:
	}
	return len(text), nil
}

func (w *queuedWriter) flush(ctx context.Context) error {
	return grace.Do(ctx, func() error {
		done := make(chan error)
		w.queue <- func() { done <- w.err }
		return <-done
	})
}

// checkOutputs finds a file that cannot be written before the work that would
// fill it. It creates missing folders. Empty paths are ignored.
func checkOutputs(input string, paths ...string) error {
	inputInfo, _ := os.Stat(input)
	seen := map[string]bool{}
	for _, path := range paths {
		if path == "" || path == "-" {
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		repeated := seen[absolute]
		seen[absolute] = true
		info, err := os.Stat(path)
		switch {
		case repeated, err == nil && info.Mode().IsRegular() && os.SameFile(info, inputInfo):
			return fault.Errorf(errUsage, "%s is named twice, and would be overwritten; choose another file", path)
		case err == nil && info.IsDir():
			return fault.Errorf(errUsage, "%s is a folder; name a file", path)
		case writtenInPlace(path):
			continue
		}
		var probe *os.File
		if err = privatefile.MkdirAll(filepath.Dir(path)); err == nil {
			probe, err = os.CreateTemp(filepath.Dir(path), ".probe-")
		}
		if err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if err != nil {
			return fault.Errorf(errUsage, "cannot write %s: %w", path, err)
		}
	}
	return nil
}

// writtenInPlace reports a pipe, a device or a link, which a rename would destroy.
func writtenInPlace(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.Mode().IsRegular()
}

func writeOutput(path string, data []byte) error {
	if writtenInPlace(path) {
		return os.WriteFile(path, data, 0o600)
	}
	return privatefile.Write(path, data)
}

// timeoutFlag is --timeout, in whole seconds.
type timeoutFlag time.Duration

func (t *timeoutFlag) add(cmd *cobra.Command) {
	*t = timeoutFlag(30 * time.Minute)
	cmd.Flags().Var(t, "timeout", "the job's deadline, from 1 to 86400 `seconds`")
}

func (t *timeoutFlag) Set(text string) error {
	seconds, err := strconv.Atoi(text)
	if err != nil || seconds < 1 || seconds > 86400 {
		return errors.New("give whole seconds, from 1 to 86400")
	}
	*t = timeoutFlag(time.Duration(seconds) * time.Second)
	return nil
}

func (t *timeoutFlag) String() string { return strconv.Itoa(int(time.Duration(*t).Seconds())) }
func (t *timeoutFlag) Type() string   { return "seconds" }
