package sessiontest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/visual"
)

const updateVariable = "HORIZON_BROWSER_UPDATE_SCREENSHOTS"

// ScreenshotOptions configure [MatchScreenshot]. The zero value compares the visible part of the page.
type ScreenshotOptions struct {
	// Element, FullPage and Mask are as in [page.ScreenshotOptions].
	Element  page.Target
	FullPage bool
	Mask     []page.Target
	// Tolerance and Timeout are as in [visual.Baseline].
	Tolerance visual.Tolerance
	Timeout   time.Duration
}

// MatchScreenshot ends t as failed unless the page comes to look like the
// baseline testdata/screenshots/NAME.TARGET.ORIENTATION.png. The test's report
// then shows the two pictures and their difference.
//
// A missing baseline fails too. With HORIZON_BROWSER_UPDATE_SCREENSHOTS=1, one
// that is missing or differs is written. It takes at most one ScreenshotOptions.
func MatchScreenshot(t testing.TB, b *browser.Browser, name string, opts ...ScreenshotOptions) {
	t.Helper()
	o := only(t, opts)
	baseline := visual.Baseline{Dir: filepath.Join("testdata", "screenshots"), Name: name, Tolerance: o.Tolerance, Timeout: o.Timeout, Update: updatesScreenshots(t)}
	var result visual.Result
	err := b.Run(t.Context(), page.Func(fmt.Sprintf("compare screenshot %q", name), func(ctx context.Context, p *page.Page) (err error) {
		result, err = baseline.Match(ctx, func(ctx context.Context) (visual.Shot, error) {
			frame, err := p.ScreenshotWith(ctx, page.ScreenshotOptions{Element: o.Element, FullPage: o.FullPage, Mask: o.Mask})
			return visual.Shot{PNG: frame.PNG, Target: b.Label(), Orientation: string(frame.Orientation)}, err
		})
		if errors.Is(err, visual.ErrNoBaseline) || errors.Is(err, visual.ErrDiffers) {
			err = fmt.Errorf("%w; if the page looks right, accept it by running the test with %s=1", err, updateVariable)
		}
		return err
	}))
	switch {
	case result.Path != "" && err != nil: // It names the screenshot itself.
		t.Fatalf("sessiontest: %v", errors.Unwrap(err))
	case err != nil:
		t.Fatalf("sessiontest: screenshot %q: %v", name, errors.Unwrap(err))
	case result.Updated:
		t.Logf("sessiontest: wrote the baseline %s", result.Path)
	}
}

func updatesScreenshots(t testing.TB) bool {
	t.Helper()
	update, err := strconv.ParseBool(cmp.Or(os.Getenv(updateVariable), "0"))
	if err != nil {
		t.Fatalf("sessiontest: %s must be 1 or 0", updateVariable)
	}
	return update
}
