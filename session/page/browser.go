package page

import (
	"context"
	"errors"
	"image"
	"time"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// A browser is the parts that a command works with. One command has it at a time.
type browser struct {
	opts    Options
	known   *known
	secrets *secrets

	wd       *webdriver.Session
	platform platform
	scripts  *script.Conn
	// deadline is when the running command stops waiting for the page.
	deadline *script.Deadline
	// upcoming is the steps that follow the running command.
	upcoming []Step
	// waitedEarly is how much of the running command's time was spent before it began.
	waitedEarly time.Duration

	dialogs  dialogs
	limits   limits
	tabs     tabs
	screen   screen
	outlines outlines
	versions versions

	surroundings  surroundings
	privateFields privateFields

	loadFailed  bool // the last navigation ended on an error page
	evaluations int
	inputs      int // numbers the watched inputs
	misses      int // how often the input that is being prepared has gone astray
}

func newBrowser(opts Options, known *known, secrets *secrets) *browser {
	b := &browser{opts: opts, known: known, secrets: secrets, dialogs: dialogs{known: known}}
	b.screen = screen{areas: map[layout]image.Rectangle{}, placements: map[view]placement{}}
	b.scripts = script.New(b)
	b.deadline = &b.scripts.Deadline
	return b
}

func (b *browser) run(ctx context.Context, lend lender, cmd command) error {
	return lend(ctx, func(ctx context.Context, wd *webdriver.Session) error {
		if wd != b.wd {
			b.wd, b.platform, b.limits = wd, platformOf(b.opts, wd.Capabilities()), limits{}
			b.scripts.Session, b.scripts.MaxWait, b.scripts.MaxSilence = wd, b.platform.scriptWait, b.platform.scriptSilence
			b.dialogs.wd, b.dialogs.fragile = wd, b.platform.dismissesDialogs
		}
		b.waitedEarly = b.scripts.WaitedEarly()
		b.deadline.Set(ctx, b.opts.Timeout-b.waitedEarly)
		answers := b.scripts.Answers()
		err := b.explain(ctx, cmd(ctx, b))
		if err != nil || b.scripts.Answers() == answers { // What was prepared for the next step may no longer hold.
			b.scripts.ForgetEarly(ctx)
		}
		// Others share the session. If this fails, the next command tries again.
		_ = b.scripts.ToTop(ctx)
		return b.secrets.cleanError(err)
	})
}

// explain turns the driver's errors that any command can meet into this package's.
func (b *browser) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, webdriver.ErrUnexpectedAlert):
		return b.dialogs.explain(ctx, err)
	case errors.Is(err, webdriver.ErrNoSuchWindow):
		return leaveClosedTab(ctx, b)
	}
	return err
}

// ready precedes a command of the driver's own. It must go to our tab's top document, and must not meet a dialog.
func (b *browser) ready(ctx context.Context) error {
	if b.platform.followsNewTabs || b.platform.queuesUnderDialogs {
		return b.scripts.Ask(ctx, script.Ping)
	}
	if err := b.scripts.ToTop(ctx); err != nil {
		return err
	}
	return b.dialogs.check(ctx)
}

// BeforeRequest is part of [script.Host].
func (b *browser) BeforeRequest(ctx context.Context) error {
	if err := b.limits.setOnce(ctx, b.wd, b.platform); err != nil {
		return err
	}
	return b.dialogs.check(ctx)
}

// NoAnswer is part of [script.Host].
func (b *browser) NoAnswer(ctx context.Context) error { return b.dialogs.ask(ctx) }

// OtherDocument is part of [script.Host].
func (b *browser) OtherDocument(ctx context.Context) error {
	if !b.platform.followsNewTabs {
		return nil
	}
	return keepTab(ctx, b)
}

// Answered is part of [script.Host].
func (b *browser) Answered(url, title string) {
	b.dialogs.noneOpen()
	b.known.setSupport(func(s *Support) { s.DOM = Supported })
	if url != "" {
		b.known.setState(func(s *State) { s.URL, s.Title = b.gateway().AddressForCaller(url), title })
	}
}
