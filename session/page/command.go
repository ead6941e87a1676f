package page

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A command is one call of a [Page] method while it has the session.
type command struct {
	*Page
	wd *webdriver.Session
	// until is when to stop waiting for the page.
	until time.Time
	// frames lead from the top document to the one whose library is called.
	frames []frameStep
	// below says that the driver has gone on into a same-origin frame of that document.
	below bool
	// scripts counts the calls of the library.
	scripts int
}

type commandFunc func(ctx context.Context, c *command) error

// do runs fn as the user's activity.
func (p *Page) do(ctx context.Context, fn commandFunc) error {
	return p.inTurn(ctx, p.driver.Do, fn)
}

// observe runs fn without counting it as activity.
func (p *Page) observe(ctx context.Context, fn commandFunc) error {
	return p.inTurn(ctx, p.driver.Observe, fn)
}

// act is do for input, which may open tabs.
func (p *Page) act(ctx context.Context, fn commandFunc) error {
	return p.do(ctx, func(ctx context.Context, c *command) error {
		p.update(func() { p.state.NewTabs = nil })
		return fn(ctx, c)
	})
}

type lendFunc func(context.Context, func(context.Context, *webdriver.Session) error) error

func (p *Page) inTurn(ctx context.Context, lend lendFunc, fn commandFunc) error {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return fault.Errorf(ErrBusy, "the command did not start: %w", err)
	}
	defer p.turn.Release(1)
	return p.run(ctx, lend, fn)
}

func (p *Page) run(ctx context.Context, lend lendFunc, fn commandFunc) error {
	return lend(ctx, func(ctx context.Context, wd *webdriver.Session) error {
		c := &command{Page: p, wd: wd}
		c.waitAtMost(ctx, p.opts.Timeout)
		err := c.explain(ctx, fn(ctx, c))
		// Others share the session. If this fails, inFrame makes the next command try again.
		_ = c.enter(ctx, "")
		return err
	})
}

// waitAtMost sets the command's patience, leaving time before ctx's deadline to act and confirm.
func (c *command) waitAtMost(ctx context.Context, limit time.Duration) {
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		limit = min(limit, left-min(left/4, time.Second))
	}
	c.until = time.Now().Add(limit)
}

func (c *command) outOfTime() bool { return !time.Now().Before(c.until) }

// pause waits between two attempts, and reports whether there is time for another.
func (c *command) pause(ctx context.Context, d time.Duration) bool {
	if c.outOfTime() {
		return false
	}
	select {
	case <-time.After(min(d, time.Until(c.until))):
		return true
	case <-ctx.Done():
		return false
	}
}

// explain turns the driver's errors that any command can meet into this package's.
func (c *command) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, webdriver.ErrUnexpectedAlert):
		c.noteDialog(ctx, err)
		return c.dialogError("")
	case errors.Is(err, webdriver.ErrNoSuchWindow):
		return c.leaveClosedTab(ctx)
	case err == nil:
		return nil
	}
	if text := c.clean(err.Error(), 2*maxMessage); text != err.Error() {
		return &cleanedError{text, err}
	}
	return err
}

// A cleanedError has a message in which a driver repeated a secret, or went on too long.
type cleanedError struct {
	text  string
	cause error
}

func (e *cleanedError) Error() string        { return e.text }
func (e *cleanedError) Code() string         { return fault.CodeOf(e.cause) }
func (e *cleanedError) Is(target error) bool { return errors.Is(e.cause, target) }

func (c *command) platform() string {
	return strings.ToLower(cmp.Or(c.opts.Platform, c.wd.Capabilities().Text("platformName")))
}

func (c *command) isIOS() bool     { return c.platform() == "ios" || c.platform() == "ipados" }
func (c *command) isAndroid() bool { return c.platform() == "android" }

func (c *command) isWebKitGTK() bool {
	return strings.EqualFold(c.wd.Capabilities().Text("browserName"), "MiniBrowser")
}

func (c *command) isWebKit() bool {
	return c.isIOS() || c.isWebKitGTK() || strings.EqualFold(c.wd.Capabilities().Text("browserName"), "Safari")
}

// isAny reports whether err matches one of targets.
func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
