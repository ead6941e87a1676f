package page

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Size is a viewport's, in CSS pixels.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Resized is the result of [Page.Resize].
type Resized struct {
	// Requested is nil after a reset.
	Requested *Size `json:"requested"`
	Applied   Size  `json:"applied"`
}

// Resize gives a local browser's viewport that size, 320 to 8,000 a side, which
// survives navigation. The zero Size restores the original. A remote device is
// [ErrViewportFixed].
func (p *Page) Resize(ctx context.Context, size Size) (resized Resized, err error) {
	if p.opts.Remote {
		return resized, fault.Errorf(ErrViewportFixed, "a remote device's screen has a fixed size; rotate it, or choose another target")
	}
	if size != (Size{}) {
		if resized.Requested = new(size); min(size.Width, size.Height) < 320 || max(size.Width, size.Height) > 8000 {
			return Resized{}, fault.Errorf(ErrInvalidInput, "width and height must be 320 to 8000")
		}
	}
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		resized.Applied, err = resize(ctx, b, size)
		return err
	})
	return resized, err
}

func resize(ctx context.Context, b *browser, size Size) (applied Size, err error) {
	g, err := measure(ctx, b, false)
	if err != nil {
		return Size{}, err
	}
	if g.Touch { // chromedriver would undo it at the next navigation.
		return Size{}, fault.Errorf(ErrViewportUnsupported, "an emulated phone has a fixed size; resize a browser without emulation")
	}
	if b.screen.original == (Size{}) {
		b.screen.original = g.size()
	}
	size = cmp.Or(size, b.screen.original)
	if err := setViewport(ctx, b, g, size); err != nil {
		return Size{}, err
	}
	return awaitSize(ctx, b, size)
}

// size includes the scroll bars, as media queries do.
func (g geometry) size() Size { return Size{g.InnerWidth, g.InnerHeight} }

func setViewport(ctx context.Context, b *browser, g geometry, size Size) error {
	// A Chromium window cannot be as narrow as a phone, so its viewport is set instead.
	err := devTools(ctx, b, "Emulation.setDeviceMetricsOverride", map[string]any{
		"width": size.Width, "height": size.Height, "deviceScaleFactor": g.Ratio, "mobile": false,
	})
	if !errors.Is(err, webdriver.ErrUnsupported) {
		return err
	}
	window, err := b.wd.WindowRect(ctx)
	if err == nil {
		_, err = b.wd.ResizeWindow(ctx, int(window.Width)+size.Width-g.InnerWidth, int(window.Height)+size.Height-g.InnerHeight)
	}
	if errors.Is(err, webdriver.ErrUnsupported) {
		return fault.Errorf(ErrViewportUnsupported, "this browser cannot be resized")
	}
	return err
}

func awaitSize(ctx context.Context, b *browser, want Size) (Size, error) {
	b.deadline.Set(ctx, 2*time.Second)
	for {
		g, err := measure(ctx, b, false)
		if err != nil || g.size() == want {
			return g.size(), err
		}
		if !b.deadline.Pause(ctx, 100*time.Millisecond) {
			return g.size(), fault.Errorf(ErrViewportUnsupported, "the browser allows %dx%d, not %dx%d; Chromium takes any size", g.size().Width, g.size().Height, want.Width, want.Height)
		}
	}
}
