package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/termtext"
)

// The exit codes, which scripts rely on.
const (
	exitFailure     = 1
	exitInvalid     = 2
	exitDeadline    = 124
	exitInterrupted = 130
)

// errUsage means that the command line is wrong.
var errUsage error = fault.Code("invalid_usage")

// invalidInputCodes are the failures that the user's own files and flags cause.
var invalidInputCodes = []string{"invalid_usage", "config_invalid", "target_unknown", "provider_unknown", "secret_invalid"}

// exitError sets the exit code. A nil err exits without a message.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// exit reports err on stderr and returns its exit code.
func (a *app) exit(ctx context.Context, cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if !a.started {
		fmt.Fprintf(a.stderr, "horizon-browser: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitInvalid
	}
	code := exitFailure
	if chosen, ok := errors.AsType[*exitError](err); ok {
		code, err = chosen.code, chosen.err
	} else if ctx.Err() != nil {
		code = exitInterrupted
	} else if slices.Contains(invalidInputCodes, fault.CodeOf(err)) {
		code = exitInvalid
	}
	if name := fault.CodeOf(err); name != "" {
		fmt.Fprintf(a.stderr, "horizon-browser: %s: %s\n", name, termtext.Lines(err.Error()))
	} else if err != nil {
		fmt.Fprintf(a.stderr, "horizon-browser: %s\n", termtext.Lines(err.Error()))
	}
	return code
}

// interruptible returns a context that the first signal cancels, so that
// devices are released. Ctrl-C after that exits at once; the recovery records
// then let the next run release them. Other signals do not cut a release
// short, because terminals and CI runners send several in a row.
func interruptible(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed stdout must fail the write, not kill a process that holds a device.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		cancel()
		for next := range signals {
			if next == os.Interrupt {
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}
