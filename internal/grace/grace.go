// Package grace lets writes finish after Ctrl-C without letting a blocked disk
// or pipe hold the process.
package grace

import (
	"context"
	"fmt"
	"time"
)

// Period is how long writes may go on after a cancellation.
const Period = time.Second

// Extend returns a context that ends one [Period] after ctx does, or one
// Period from now if ctx has ended. All writes made under it share that time.
func Extend(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(Period, cancel) })
	return extended, func() {
		stop()
		cancel()
	}
}

// Do runs work, which cannot be interrupted, and stops waiting for it when ctx
// ends. It starts nothing after that, so abandoned work never races later work.
func Do(ctx context.Context, work func() error) error {
	if ctx.Err() == nil {
		done := make(chan error, 1)
		go func() { done <- work() }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("gave up waiting: %w", ctx.Err())
}
