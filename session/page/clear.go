package page

import (
	"context"
	"errors"
	"slices"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

const blankPage = "about:blank"

// Clear leaves one blank tab of the original size, as between two tests on one
// browser. It dismisses dialogs, and clears the cookies, local and session storage,
// IndexedDB, caches and service workers of each page that is open.
func (p *Page) Clear(ctx context.Context) error {
	return p.act(ctx, func(ctx context.Context, b *browser) error {
		if err := closeOtherTabs(ctx, b); err != nil {
			return err
		}
		if err := clearSite(ctx, b); err != nil {
			return err
		}
		if err := leaveForBlank(ctx, b); err != nil || b.screen.original == (Size{}) {
			return err
		}
		_, err := resize(ctx, b, Size{})
		return err
	})
}

// closeOtherTabs clears and closes all but the oldest, and selects that.
func closeOtherTabs(ctx context.Context, b *browser) error {
	handles, err := b.wd.Windows(ctx)
	if err != nil || (len(handles) == 1 && (b.tabs.current == "" || b.tabs.current == handles[0])) {
		return err
	}
	if handles, _, err = b.tabs.list(ctx, b.wd); err != nil {
		return err
	}
	for i, handle := range slices.Backward(handles) {
		if err = switchTab(ctx, b, handle); err == nil && i > 0 {
			if err = clearSite(ctx, b); err == nil {
				_, err = b.wd.CloseWindow(ctx)
			}
		}
		if err != nil && (i == 0 || !errors.Is(err, webdriver.ErrNoSuchWindow)) { // A popup may close by itself.
			return err
		}
	}
	return nil
}

// clearStorage returns whether the page is a site's.
var clearStorage = script.Op[script.None, bool]{Name: "clearStorage"}

// maxDialogs ends the contest with a page that opens them without end.
const maxDialogs = 10

func clearSite(ctx context.Context, b *browser) (err error) {
	var onSite bool
	open := b.known.raw().Dialog != nil
	for range maxDialogs {
		if open {
			if err := b.wd.DismissAlert(ctx); err != nil && !errors.Is(err, webdriver.ErrNoSuchAlert) {
				return err
			}
		}
		b.dialogs.noneOpen() // There is no need to ask first: it is no loss if the driver dismisses one.
		err = b.scripts.Ask(ctx, clearStorage.With(script.None{}, &onSite))
		if open = isAny(err, webdriver.ErrUnexpectedAlert, ErrDialogOpen); !open {
			break
		}
	}
	if err != nil || !onSite {
		return err
	}
	return b.wd.DeleteCookies(ctx)
}

func leaveForBlank(ctx context.Context, b *browser) error {
	switch {
	case b.known.raw().URL == blankPage:
		return nil
	case !b.platform.waitsForLoads:
		return load(ctx, b, goTo, blankPage)
	}
	// This page cannot fail to load, so here the driver's word will do.
	if err := b.wd.Navigate(ctx, blankPage); err != nil {
		return err
	}
	b.scripts.ExpectNewDocument()
	b.known.setState(func(s *State) { s.URL, s.Title = blankPage, "" })
	return nil
}
