package page

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"math"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// These stand apart from the library, so that watching a page installs nothing in it.
var (
	//go:embed script/measure.js
	measureScript string
	//go:embed script/overlay.js
	overlayScript string
)

// geometry is the visual viewport in CSS pixels; see script/measure.js.
type geometry struct {
	Width, Height, Scale, Ratio float64
	InnerWidth, InnerHeight     int
	Touch                       bool
	Scroll                      point
	// Born tells one document from another.
	Born       float64
	URL, Title string
}

// bornJitter is how far two readings of one document's Born may differ, in milliseconds.
const bornJitter = 50

// density is the pixels of a screenshot for each CSS pixel.
func (g geometry) density() float64 { return g.Ratio * g.Scale }

// pixels is the size of the page area in a screenshot.
func (g geometry) pixels() image.Point {
	return image.Pt(int(math.Round(g.Width*g.density())), int(math.Round(g.Height*g.density())))
}

// measure reads the top document's geometry, again if the page navigates under it.
func (c *command) measure(ctx context.Context, closeKeyboard bool) (g geometry, err error) {
	if err := c.enter(ctx, ""); err != nil {
		return g, err
	}
	read := func() error { return c.script(ctx, &g, measureScript+"return measure(...arguments)", closeKeyboard) }
	if err := c.acrossNavigations(ctx, read); err != nil {
		return g, lostLook(ctx, err)
	}
	if g.Width < 1 || g.Height < 1 || g.density() <= 0 || max(g.Width, g.Height)*g.density() > 1<<16 {
		return g, fault.Errorf(ErrInvalidResult, "the page reports no usable viewport; wait until it has loaded")
	}
	c.noteReply(&reply{URL: g.URL, Title: g.Title})
	return g, nil
}

type overlayResult struct{ Width, Height, Scrolled float64 }

func (c *command) overlay(ctx context.Context, kind string) (result overlayResult, err error) {
	if err := c.enter(ctx, ""); err != nil {
		return result, err
	}
	raw, err := c.wd.ExecuteAsync(ctx, overlayScript+"overlay(...arguments)", c.key+"overlay", kind)
	if err != nil {
		return result, c.scriptError(err)
	}
	if json.Unmarshal(raw, &result) != nil {
		return result, malformed()
	}
	return result, nil
}

// screen remembers what was learned of the browser's window.
type screen struct {
	// areas holds the page's place in each layout seen; it is empty if that could not be found.
	areas map[layout]image.Rectangle
	// original is the size before the first resize.
	original Size
}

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

	density float64
	page    image.Point
	scroll  point
	born    float64
}

// Screenshot returns a picture of the visible part of the page. Where the
// driver shows the whole screen, the page's place in it is found by briefly
// drawing a marker, once for each orientation and keyboard state.
func (p *Page) Screenshot(ctx context.Context) (frame Frame, err error) {
	err = p.do(ctx, func(ctx context.Context, c *command) (err error) {
		frame, err = c.picture(ctx)
		return err
	})
	return frame, err
}

// LiveFrame is [Page.Screenshot] for a live view. It does not count as use of
// the session, fails at once with [ErrBusy] while a command runs or waits, and
// leaves a dialog open with [ErrDialogOpen].
func (p *Page) LiveFrame(ctx context.Context) (frame Frame, err error) {
	if !p.turn.TryAcquire(1) {
		return frame, fault.Errorf(ErrBusy, "a command is running; ask again shortly")
	}
	defer p.turn.Release(1)
	err = p.run(ctx, p.driver.Observe, func(ctx context.Context, c *command) (err error) {
		// Some hubs dismiss a dialog on any other command, whatever the session asked for.
		if c.State().Dialog != nil {
			if _, err := c.wd.AlertText(ctx); err == nil {
				return c.dialogError("")
			} else if !errors.Is(err, webdriver.ErrNoSuchAlert) {
				return err
			}
		}
		if frame, err = c.picture(ctx); err == nil {
			c.update(func() { c.support.LiveView = Supported })
		}
		return err
	})
	return frame, err
}

// maxPixels bounds what is decoded, at four bytes each.
const maxPixels = 8192 * 8192

func (c *command) capture(ctx context.Context) (data []byte, size image.Point, err error) {
	data, err = c.wd.Screenshot(ctx)
	if errors.Is(err, webdriver.ErrUnsupported) {
		c.update(func() { c.support.Screenshot, c.support.LiveView = Unsupported, Unsupported })
		return nil, size, fault.Errorf(ErrUnsupported, "this browser takes no screenshots")
	} else if err != nil {
		return nil, size, err
	}
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, size, badPicture()
	}
	c.update(func() { c.support.Screenshot = Supported })
	return data, image.Pt(config.Width, config.Height), nil
}

func badPicture() error {
	return fault.Errorf(ErrInvalidResult, "the driver's screenshot is not a PNG of a usable size")
}

func (c *command) picture(ctx context.Context) (Frame, error) {
	g, err := c.measure(ctx, false)
	if err != nil {
		return Frame{}, err
	}
	data, size, err := c.capture(ctx)
	if err != nil {
		return Frame{}, err
	}
	c.noticeRotation(size)
	frame := Frame{PNG: data, Width: size.X, Height: size.Y, density: g.density(), page: g.pixels(), scroll: g.Scroll, born: g.Born}
	// A scroll bar is in the picture but not in the visual viewport.
	if extra, bar := size.Sub(frame.page), int(20*g.Ratio); !c.opts.Remote || (max(extra.X, extra.Y) <= bar && min(extra.X, extra.Y) >= -2) {
		return frame, nil
	}
	area, err := c.pageArea(ctx, g, size)
	if frame.WholeScreen = area.Empty(); err != nil || frame.WholeScreen {
		return frame, err
	}
	frame.Width, frame.Height = area.Dx(), area.Dy()
	frame.PNG, err = crop(data, area)
	return frame, err
}

// pageArea returns where the page is in a screenshot of that size.
func (c *command) pageArea(ctx context.Context, g geometry, size image.Point) (image.Rectangle, error) {
	key := layout{size, g.pixels()}
	if area, known := c.screen.areas[key]; known {
		return area, nil
	}
	if _, err := c.overlay(ctx, "marker"); err != nil {
		return image.Rectangle{}, err
	}
	data, _, captureErr := c.capture(ctx)
	if _, err := c.overlay(ctx, "remove"); err != nil || captureErr != nil {
		return image.Rectangle{}, errors.Join(captureErr, err)
	}
	marked, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return image.Rectangle{}, badPicture()
	}
	var area image.Rectangle
	if origin, found := findOrigin(marked, g.density()); found {
		area = image.Rectangle{origin, origin.Add(g.pixels())}.Intersect(image.Rectangle{Max: size})
	}
	if c.screen.areas == nil || len(c.screen.areas) > 64 {
		c.screen.areas = map[layout]image.Rectangle{}
	}
	c.screen.areas[key] = area
	return area, nil
}

// place turns a pixel of frame into a point of the visual viewport, if that is still the same.
func (c *command) place(ctx context.Context, frame Frame, x, y int) (point, geometry, error) {
	if frame.density == 0 || frame.WholeScreen {
		return point{}, geometry{}, fault.Errorf(ErrCoordinatesUnreliable, "the page's place in this picture is unknown; act on an element instead")
	}
	if !image.Pt(x, y).In(image.Rectangle{Max: frame.page}) {
		return point{}, geometry{}, fault.Errorf(ErrInvalidInput, "the point is outside the page")
	}
	now, err := c.measure(ctx, false)
	if err == nil && (now.pixels() != frame.page || now.density() != frame.density) {
		err = fault.Errorf(ErrCoordinatesUnreliable, "the viewport has changed since this picture; use a newer one")
	}
	return point{float64(x) / frame.density, float64(y) / frame.density}, now, err
}
