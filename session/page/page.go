package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Driver lends a WebDriver session for the length of one command.
// A session.Session is one; see also [Direct].
type Driver interface {
	// Do runs a command that counts as use of the session.
	Do(ctx context.Context, command func(context.Context, *webdriver.Session) error) error
	// Observe runs one that does not, so that watching never keeps a paid device.
	Observe(ctx context.Context, command func(context.Context, *webdriver.Session) error) error
}

// Direct returns a Driver of a session that the caller owns.
func Direct(session *webdriver.Session) Driver { return direct{session} }

type direct struct{ session *webdriver.Session }

func (d direct) Do(ctx context.Context, command func(context.Context, *webdriver.Session) error) error {
	return command(ctx, d.session)
}

func (d direct) Observe(ctx context.Context, command func(context.Context, *webdriver.Session) error) error {
	return command(ctx, d.session)
}

// Options configure a [Page]. The zero value suits a browser on this machine.
type Options struct {
	// Remote says that the browser runs elsewhere: its size is fixed, it may
	// rotate, and files must be sent to it.
	Remote bool
	// Platform is the W3C platform name. "iOS" and "Android" select the input
	// that works there. The default is what the session reports.
	Platform string
	// Dir holds the files of network captures.
	Dir string
	// DownloadDir is where downloads are saved: a local browser's from [Page.Listen]
	// on, and a phone's from exposed origins. Without it they are unsupported.
	DownloadDir string
	// Mask, if set, takes secrets out of all text from the page before it is
	// returned or stored. Those typed through the page are always masked.
	Mask func(text string) string
	// Timeout is how long a call waits for the page at most. The default is 15 seconds.
	Timeout time.Duration
}

// A Page is the current tab of one browser. It is safe for concurrent use, and
// runs one command at a time. Only [Page.Wait] lets others in while it waits.
type Page struct {
	gatewayHandle // the driver's, if it has one

	driver  Driver
	opts    Options
	known   *known
	secrets *secrets
	monitor monitor
	tracing tracing

	// busy is held for a command, and guards browser.
	busy    *semaphore.Weighted
	browser *browser

	waits       atomic.Int32 // calls of Wait that are running
	lastWatched atomic.Int64 // when a live view last asked, in Unix milliseconds
}

// New returns the page of driver's browser. It sends nothing.
func New(driver Driver, opts Options) *Page {
	opts.Timeout = cmp.Or(opts.Timeout, 15*time.Second)
	p := &Page{
		driver: driver, opts: opts, busy: semaphore.NewWeighted(1),
		known: &known{support: initialSupport(opts)}, secrets: &secrets{callerMask: opts.Mask},
	}
	p.useGateway()
	p.browser = newBrowser(opts, p.known, p.secrets)
	return p
}

// A command is what a method does while it has the browser.
type command func(ctx context.Context, b *browser) error

// do runs a command as the user's activity.
func (p *Page) do(ctx context.Context, cmd command) error {
	return p.exclusively(ctx, p.driver.Do, cmd)
}

// act is do for a command that may change the page. It forgets what the last one caused.
func (p *Page) act(ctx context.Context, cmd command) error {
	return p.do(ctx, func(ctx context.Context, b *browser) error {
		b.known.setState(func(s *State) { s.NewTabs, s.Synthetic = nil, false })
		return cmd(ctx, b)
	})
}

// A lender is [Driver.Do] or [Driver.Observe].
type lender func(context.Context, func(context.Context, *webdriver.Session) error) error

func (p *Page) exclusively(ctx context.Context, lend lender, cmd command) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("the command did not start: %w", err)
	}
	if err := p.busy.Acquire(ctx, 1); errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf(ErrBusy, "the command did not start, as another was still running: %w", err)
	} else if err != nil {
		return fmt.Errorf("the command did not start: %w", err)
	}
	defer p.busy.Release(1)
	p.browser.upcoming = p.stepsAfter(ctx)
	return p.browser.run(ctx, lend, cmd)
}

// Limits on input and on what is taken from a page, in bytes.
const (
	maxURL        = 8 << 10
	maxSelector   = 16 << 10
	maxText       = 64 << 10
	maxExpression = 128 << 10
	maxResult     = 1 << 20
	maxName       = 2 << 10 // 512 characters
	maxMessage    = 4 << 10
)
