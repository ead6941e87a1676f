package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// OpenTab opens a tab, selects it, and loads address unless that is "". If the
// load fails, the tab stays open and selected, and is returned with the error.
//
// Safari on iOS opens one only if its pop-up blocker is off, as the capability
// "appium:safariAllowPopups" asks; otherwise the error is [ErrUnsupported].
func (p *Page) OpenTab(ctx context.Context, address string) (tab Tab, err error) {
	if address != "" {
		if address, err = NormalizeURL(address); err != nil {
			return Tab{}, err
		}
	}
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		handle, err := newTab(ctx, b)
		if err != nil {
			return err
		}
		if err := switchTab(ctx, b, handle); err != nil {
			return err
		}
		var loadErr error
		if address != "" {
			loadErr = load(ctx, b, navigate, address)
		}
		defer b.deadline.AtLeast(ctx, confirmTime)()
		tab, err = readTab(ctx, b)
		tab.Current = err == nil
		return cmp.Or(loadErr, err)
	})
	return tab, err
}

// load is navigate or goTo for a step within a command, to which a slow page is a failure.
func load(ctx context.Context, b *browser, by func(context.Context, *browser, *Navigation) error, address string) error {
	nav := Navigation{Wait: UntilCommit, RequestedURL: address, State: TimedOut}
	if err := by(ctx, b, &nav); err != nil || nav.State != TimedOut {
		return err
	}
	return fault.Errorf(ErrNavigationFailed, "the page did not arrive in time; take a snapshot to see where the browser is")
}

var openBlankTab = script.Op[script.None, bool]{Name: "openBlankTab", Once: true}

func newTab(ctx context.Context, b *browser) (handle string, err error) {
	if err := b.ready(ctx); err != nil {
		return "", err
	}
	// The tabs that are there get their ids first.
	before, _, err := b.tabs.list(ctx, b.wd)
	if err != nil {
		return "", err
	}
	switch {
	case b.platform.tabsByScript:
		handle, err = newTabByScript(ctx, b, before)
	case b.platform.windowsForTabs:
		handle, err = b.wd.NewWindow(ctx)
	default:
		handle, err = b.wd.NewTab(ctx)
	}
	if errors.Is(err, webdriver.ErrUnsupported) {
		err = fault.Errorf(ErrUnsupported, "this browser's driver cannot open a tab; click a link that opens one")
	}
	b.known.learn(err, func(s *Support) *Level { return &s.OpenTab })
	return handle, err
}

func newTabByScript(ctx context.Context, b *browser, before []string) (handle string, err error) {
	var opened bool
	switch err := b.scripts.Resume(ctx, openBlankTab.With(script.None{}, &opened)); {
	case errors.Is(err, ErrDocumentChanged): // The driver may follow the tab before the script has answered.
	case err != nil:
		return "", err
	case !opened:
		return "", fault.Errorf(ErrUnsupported, "the browser blocked the tab; on iOS set appium:safariAllowPopups on the target, or click a link that opens one")
	}
	for {
		handles, _, err := b.tabs.list(ctx, b.wd)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(handles, func(handle string) bool { return !slices.Contains(before, handle) }); i >= 0 {
			return handles[i], nil
		}
		if !b.deadline.Pause(ctx, 100*time.Millisecond) {
			return "", fault.Errorf(ErrOutcomeUnknown, "a tab was asked for, but the driver does not list it yet; list the tabs")
		}
	}
}
