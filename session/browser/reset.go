package browser

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"

	"github.com/horizon-browser/sdk/session/page"
)

//go:embed clear_storage.js
var clearStorage string

// A beginning is what [Open] made of a browser, and [Browser.Reset] goes back to.
type beginning struct {
	url          string
	storage      *page.Storage
	surroundings page.Surroundings
	logins       []page.BasicAuth
	// orientation is the one that was verified, or "".
	orientation page.Orientation
}

// Reset makes the browser ready for another test, without a new allocation.
//
// It closes dialogs and extra tabs; restores the size, the orientation and the
// surroundings; forgets routes, later logins and all that was recorded; and clears
// the cookies, local and session storage, IndexedDB, caches and service workers
// of each page that is open. It then loads [Options.Storage] and the first page
// again. WebDriver cannot reach further: the data of other origins that were
// passed through, cookies of other paths, history, permissions and the HTTP cache all remain.
func (b *Browser) Reset(ctx context.Context) error {
	if _, err := b.DismissDialog(ctx); err != nil && !errors.Is(err, page.ErrNoDialog) {
		return err
	}
	if err := cmp.Or(b.ClearRoutes(ctx), b.ClearBasicAuth(ctx), b.setLogins(ctx, b.began.logins)); err != nil {
		return err
	}
	if err := b.restoreShape(ctx); err != nil {
		return err
	}
	tabs, err := b.Tabs(ctx)
	for i := len(tabs) - 1; i >= 0 && err == nil; i-- {
		if err = b.clear(ctx, tabs[i]); err == nil && i > 0 {
			err = b.CloseTab(ctx, tabs[i].ID)
		}
	}
	if err != nil {
		return err
	}
	if err := b.forgetEvents(ctx); err != nil {
		return err
	}
	if err := b.SetSurroundings(ctx, b.began.surroundings); err != nil {
		return err
	}
	if b.began.storage != nil {
		if _, err := b.LoadStorage(ctx, b.began.storage); err != nil {
			return err
		}
	}
	return b.visit(ctx, cmp.Or(b.began.url, blank))
}

const blank = "about:blank"

// forgetEvents leaves the test's page first, which may still be logging.
func (b *Browser) forgetEvents(ctx context.Context) error {
	if support := b.Support(); support.NetworkCapture == page.Supported || support.Exposed == page.Supported {
		if err := b.visit(ctx, blank); err != nil {
			return err
		}
	}
	return b.ForgetEvents(ctx)
}

func (b *Browser) visit(ctx context.Context, address string) error {
	if address == blank && b.State().URL == blank {
		return nil
	}
	navigation, err := b.Navigate(ctx, address)
	if err == nil && !navigation.Completed {
		return page.ErrNavigationFailed
	}
	return err
}

func (b *Browser) restoreShape(ctx context.Context) (err error) {
	if b.Session() == nil {
		if _, err = b.Resize(ctx, page.Size{}); errors.Is(err, page.ErrViewportUnsupported) {
			return nil
		}
	} else if want := cmp.Or(b.began.orientation, page.Portrait); b.Support().Orientation == page.Supported && b.State().Orientation != want {
		_, err = b.Rotate(ctx, want)
	}
	return err
}

func (b *Browser) clear(ctx context.Context, tab page.Tab) error {
	if _, err := b.SelectTab(ctx, tab.ID); err != nil || !strings.HasPrefix(tab.URL, "http") {
		return err
	}
	if _, err := b.Evaluate(ctx, strings.TrimRight(clearStorage, ";\r\n")); err != nil {
		return err
	}
	return b.ClearCookies(ctx)
}
