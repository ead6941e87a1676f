package sessiontest

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

//go:embed clear_storage.js
var clearStorage string

// A warm browser outlives its test.
type warm struct {
	*browser.Browser
	// orientation is the one that was verified at the start, or "".
	orientation page.Orientation
}

// reset undoes what it can of a test, and loads the first page again.
func (w *warm) reset(opts browser.Options) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*cleanupTime)
	defer cancel()
	if _, err := w.DismissDialog(ctx); err != nil && !errors.Is(err, page.ErrNoDialog) {
		return err
	}
	if err := w.restoreShape(ctx); err != nil {
		return err
	}
	tabs, err := w.Tabs(ctx)
	for i := len(tabs) - 1; i >= 0 && err == nil; i-- {
		if err = w.clear(ctx, tabs[i]); err == nil && i > 0 {
			err = w.CloseTab(ctx, tabs[i].ID)
		}
	}
	if err != nil {
		return err
	}
	if err := w.forgetEvents(ctx); err != nil {
		return err
	}
	if err := w.SetSurroundings(ctx, opts.Surroundings); err != nil {
		return err
	}
	if opts.Storage != nil {
		if _, err := w.LoadStorage(ctx, opts.Storage); err != nil {
			return err
		}
	}
	return w.visit(ctx, cmp.Or(opts.URL, blank))
}

const blank = "about:blank"

// forgetEvents leaves the test's page first, which may still be logging.
func (w *warm) forgetEvents(ctx context.Context) error {
	if w.Support().NetworkCapture == page.Supported {
		if err := w.visit(ctx, blank); err != nil {
			return err
		}
	}
	return w.ForgetEvents(ctx)
}

func (w *warm) visit(ctx context.Context, address string) error {
	if address == blank && w.State().URL == blank {
		return nil
	}
	navigation, err := w.Navigate(ctx, address)
	if err == nil && !navigation.Completed {
		return page.ErrNavigationFailed
	}
	return err
}

func (w *warm) restoreShape(ctx context.Context) (err error) {
	if w.Session() == nil {
		if _, err = w.Resize(ctx, page.Size{}); errors.Is(err, page.ErrViewportUnsupported) {
			return nil
		}
	} else if want := cmp.Or(w.orientation, page.Portrait); w.Support().Orientation == page.Supported && w.State().Orientation != want {
		_, err = w.Rotate(ctx, want)
	}
	return err
}

func (w *warm) clear(ctx context.Context, tab page.Tab) error {
	if _, err := w.SelectTab(ctx, tab.ID); err != nil || !strings.HasPrefix(tab.URL, "http") {
		return err
	}
	if _, err := w.Evaluate(ctx, strings.TrimRight(clearStorage, ";\r\n")); err != nil {
		return err
	}
	return w.ClearCookies(ctx)
}
