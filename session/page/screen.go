package page

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	"image/png"
	"math"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/marker"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// geometry is what goes with a screenshot; see js/operations/measure.js.
type geometry struct {
	view
	Ratio                   float64
	InnerWidth, InnerHeight int
	Scroll, Screen          point
}

// density is the pixels of a screenshot for each CSS pixel.
func (g geometry) density() float64 { return g.Ratio * g.Scale }

// pixels is the size of the page area in a screenshot.
func (g geometry) pixels() image.Point {
	return image.Pt(int(math.Round(g.Width*g.density())), int(math.Round(g.Height*g.density())))
}

type measureArgs struct {
	CloseKeyboard bool `json:"closeKeyboard,omitempty"`
}

var measurePage = script.Op[measureArgs, geometry]{Name: "measure"}

func measure(ctx context.Context, b *browser, closeKeyboard bool) (g geometry, err error) {
	if err := b.scripts.Ask(ctx, measurePage.With(measureArgs{closeKeyboard}, &g)); err != nil {
		return g, err
	}
	return g, g.check()
}

func (g geometry) check() error {
	if g.Width < 1 || g.Height < 1 || g.density() <= 0 || max(g.Width, g.Height)*g.density() > 1<<16 {
		return fault.Errorf(ErrInvalidResult, "the page reports no usable viewport; wait until it has loaded")
	}
	return nil
}

// screen remembers what was learned of the browser's window.
type screen struct {
	// areas holds the page's place in the screenshots of each layout; it is empty if that could not be found.
	areas map[layout]image.Rectangle
	// placements holds its place for a finger.
	placements map[view]placement
	// original is the size before the first resize.
	original Size
}

// maxLayouts bounds each of those maps.
const maxLayouts = 64

// A layout changes with the orientation, the keyboard and the browser's bars.
type layout struct{ picture, page image.Point }

// A Frame is a picture of the page.
type Frame struct {
	PNG []byte `json:"-"`
	// Width and Height are in the picture's pixels.
	Width  int `json:"width"`
	Height int `json:"height"`
	// WholeScreen says that the page could not be found in the device's
	// screenshot, so that the picture includes the browser's bars.
	WholeScreen bool `json:"whole_screen,omitempty"`
	// Orientation is that of the device or the window, whatever the picture's own shape.
	Orientation Orientation `json:"orientation,omitempty"`

	density  float64
	page     image.Point
	scroll   point
	document string
	// layoutHeight is that of the window, which a keyboard that only covers the page leaves alone.
	layoutHeight int
}

// Screenshot returns a picture of the visible part of the page at this moment,
// without the caret and with endless animations at rest. For an element, the
// full page or masks, see [Page.ScreenshotWith].
//
// Where the driver shows the whole screen, the page's place in it is found by
// briefly drawing a marker, once for each orientation and keyboard state.
func (p *Page) Screenshot(ctx context.Context) (frame Frame, err error) {
	err = p.do(ctx, func(ctx context.Context, b *browser) (err error) {
		var held bool
		var g geometry
		err = b.scripts.Ask(ctx, holdStill.With(script.None{}, &held), measurePage.With(measureArgs{}, &g))
		if err = cmp.Or(err, g.check()); err == nil {
			frame, err = pictureAt(ctx, b, g)
		}
		if held {
			_, _ = letGo(ctx, b) // If this fails, the page lets go by itself.
		}
		return err
	})
	return frame, err
}

// LiveFrame is [Page.Screenshot] for a live view, so it holds nothing still. It does not count as use of
// the session, and leaves a dialog open with [ErrDialogOpen]. It gets in between
// the scripts of a [Page.Wait], and fails at once with [ErrBusy] during any other command.
func (p *Page) LiveFrame(ctx context.Context) (frame Frame, err error) {
	p.lastWatched.Store(time.Now().UnixMilli())
	take := func(ctx context.Context, b *browser) (err error) {
		if frame, err = picture(ctx, b); err == nil {
			b.known.setSupport(func(s *Support) { s.LiveView = Supported })
		}
		return err
	}
	switch {
	case p.waits.Load() > 0:
		err = p.exclusively(ctx, p.driver.Observe, take)
	case p.busy.TryAcquire(1):
		defer p.busy.Release(1)
		err = p.browser.run(ctx, p.driver.Observe, take)
	default:
		err = fault.Errorf(ErrBusy, "a command is running; ask again shortly")
	}
	return frame, err
}

// maxPixels bounds what is decoded, at four bytes each.
const maxPixels = 8192 * 8192

func takeScreenshot(ctx context.Context, b *browser) (data []byte, size image.Point, err error) {
	data, err = b.wd.Screenshot(ctx)
	if errors.Is(err, webdriver.ErrUnsupported) {
		b.known.setSupport(func(s *Support) { s.Screenshot, s.LiveView = Unsupported, Unsupported })
		return nil, size, fault.Errorf(ErrUnsupported, "this browser takes no screenshots")
	} else if err != nil {
		return nil, size, err
	}
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, size, badPicture()
	}
	b.known.setSupport(func(s *Support) { s.Screenshot = Supported })
	return data, image.Pt(config.Width, config.Height), nil
}

func badPicture() error {
	return fault.Errorf(ErrInvalidResult, "the driver's screenshot is not a PNG of a usable size")
}

func picture(ctx context.Context, b *browser) (Frame, error) {
	g, err := measure(ctx, b, false)
	if err != nil {
		return Frame{}, err
	}
	return pictureAt(ctx, b, g)
}

// pictureAt is picture for a page that has been measured.
func pictureAt(ctx context.Context, b *browser, g geometry) (Frame, error) {
	taken, err := shoot(ctx, b, g)
	frame := taken.Frame
	if err != nil || frame.WholeScreen || taken.area == image.Rect(0, 0, frame.Width, frame.Height) {
		return frame, err
	}
	frame.Width, frame.Height = taken.area.Dx(), taken.area.Dy()
	if frame.PNG, err = marker.Crop(frame.PNG, taken.area); err != nil {
		return Frame{}, badPicture()
	}
	return frame, nil
}

// A shot is the driver's screenshot, and the page's place in it.
type shot struct {
	Frame
	area image.Rectangle
}

func shoot(ctx context.Context, b *browser, g geometry) (shot, error) {
	if g.Hidden && b.platform.picturesFrontTab {
		return shot{}, fault.Errorf(ErrUnsupported, "another tab is in front, and the phone can picture only that; select it, or close it")
	}
	data, size, err := takeScreenshot(ctx, b)
	if err != nil {
		return shot{}, err
	}
	noticeRotation(b.known, size)
	frame := Frame{PNG: data, Width: size.X, Height: size.Y, density: g.density(), page: g.pixels(), scroll: g.Scroll, document: b.scripts.Top(), layoutHeight: g.InnerHeight}
	frame.Orientation = orientationOf(size)
	if g.Touch && !b.platform.screenCoordinates { // A keyboard can make this screenshot of an upright phone wide.
		frame.Orientation = orientationOf(image.Pt(int(g.Screen.X), int(g.Screen.Y)))
	}
	// A scroll bar is in the picture but not in the visual viewport.
	if extra, bar := size.Sub(frame.page), int(20*g.Ratio); !b.opts.Remote || (max(extra.X, extra.Y) <= bar && min(extra.X, extra.Y) >= -2) {
		return shot{frame, image.Rectangle{Max: size}}, nil
	}
	area, err := pageArea(ctx, b, g, size)
	frame.WholeScreen = area.Empty()
	return shot{frame, area}, err
}

// pageArea returns where the page is in a screenshot of that size.
func pageArea(ctx context.Context, b *browser, g geometry, size image.Point) (image.Rectangle, error) {
	key := layout{size, g.pixels()}
	if area, known := b.screen.areas[key]; known {
		return area, nil
	}
	if err := b.scripts.Ask(ctx, showOverlay.With(showOverlayArgs{"marker"}, nil)); err != nil {
		return image.Rectangle{}, err
	}
	data, _, captureErr := takeScreenshot(ctx, b)
	if err := b.scripts.Resume(ctx, hideOverlay.With(hideOverlayArgs{}, nil)); err != nil || captureErr != nil {
		return image.Rectangle{}, errors.Join(captureErr, err)
	}
	marked, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return image.Rectangle{}, badPicture()
	}
	var area image.Rectangle
	if origin, found := marker.FindOrigin(marked, g.density()); found {
		area = image.Rectangle{origin, origin.Add(g.pixels())}.Intersect(image.Rectangle{Max: size})
	}
	if len(b.screen.areas) > maxLayouts {
		clear(b.screen.areas)
	}
	b.screen.areas[key] = area
	return area, nil
}

// contains fails unless the pixel shows a point of the page.
func (f Frame) contains(x, y int) error {
	if f.density == 0 || f.WholeScreen {
		return fault.Errorf(ErrCoordinatesUnreliable, "the page's place in this picture is unknown; act on an element instead")
	}
	if !image.Pt(x, y).In(image.Rectangle{Max: f.page}) {
		return fault.Errorf(ErrInvalidInput, "the point is outside the page")
	}
	return nil
}

// locate turns a pixel into a point of the visual viewport, if that is still
// the same, but for a keyboard that has come or gone below the point.
func (f Frame) locate(ctx context.Context, b *browser, x, y int) (point, geometry, error) {
	now, err := measure(ctx, b, false)
	size := now.pixels()
	onlyKeyboard := size.X == f.page.X && now.InnerHeight == f.layoutHeight && y < size.Y
	if err == nil && (now.density() != f.density || size != f.page && !onlyKeyboard) {
		err = fault.Errorf(ErrCoordinatesUnreliable, "the viewport has changed since this picture; use a newer one")
	}
	return point{float64(x) / f.density, float64(y) / f.density}, now, err
}
