package browser

import (
	"cmp"
	"context"

	"github.com/horizon-browser/sdk/session/page"
)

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
	if err := cmp.Or(b.ClearRoutes(ctx), b.ClearBasicAuth(ctx), b.setLogins(ctx, b.began.logins)); err != nil {
		return err
	}
	// The test's page goes first, since it may still be logging.
	if err := b.Clear(ctx); err != nil {
		return err
	}
	if err := b.ForgetEvents(ctx); err != nil {
		return err
	}
	if err := b.restoreOrientation(ctx); err != nil {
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
	if address := cmp.Or(b.began.url, blank); address != blank || b.State().URL != blank {
		navigation, err := b.Navigate(ctx, address)
		if err == nil && !navigation.Completed {
			return page.ErrNavigationFailed
		}
		return err
	}
	return nil
}

const blank = "about:blank"

func (b *Browser) restoreOrientation(ctx context.Context) (err error) {
	if want := cmp.Or(b.began.orientation, page.Portrait); b.Session() != nil && b.Support().Orientation == page.Supported && b.State().Orientation != want {
		_, err = b.Rotate(ctx, want)
	}
	return err
}
