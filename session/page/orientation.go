package page

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// An Orientation is the way a device is held.
type Orientation string

// The orientations.
const (
	Portrait  Orientation = "portrait"
	Landscape Orientation = "landscape"
)

// orientationOf judges by shape, because screen.orientation is often wrong.
func orientationOf(size image.Point) Orientation {
	if size.X > size.Y {
		return Landscape
	}
	return Portrait
}

func (o Orientation) validate() error {
	if o != Portrait && o != Landscape {
		return fault.Errorf(ErrInvalidInput, "the orientation is portrait or landscape")
	}
	return nil
}

// A Rotation is a verified orientation.
type Rotation struct {
	Requested Orientation `json:"requested"`
	Applied   Orientation `json:"applied"`
	// Viewport is the width and height in CSS pixels.
	Viewport [2]int `json:"viewport"`
}

// Rotate turns a remote device. It succeeds once the device, the page and a
// fresh screenshot all agree, on the document that was there before. It closes
// the on-screen keyboard.
func (p *Page) Rotate(ctx context.Context, want Orientation) (rotation Rotation, err error) {
	if err := want.validate(); err != nil {
		return rotation, err
	}
	if p.Support().Orientation == Unsupported {
		return rotation, cannotRotate()
	}
	err = p.act(ctx, func(ctx context.Context, c *command) error {
		before, err := c.measure(ctx, true)
		if err != nil {
			return err
		}
		c.update(func() { c.state.Orientation = "" })
		err = c.wd.Do(ctx, http.MethodPost, "/orientation", map[string]string{"orientation": strings.ToUpper(string(want))}, nil)
		if err == nil {
			clear(c.screen.areas)
			c.documents.generation, c.documents.revision = c.documents.generation+1, 0
			rotation, err = c.awaitOrientation(ctx, want, before, true)
		}
		switch {
		case errors.Is(err, webdriver.ErrUnsupported):
			c.update(func() { c.support.Orientation = Unsupported })
			return cannotRotate()
		case isAny(err, ErrOrientationMismatch, context.DeadlineExceeded):
			return fault.Errorf(ErrOrientationTimeout, "the rotation was not confirmed in time, and may still happen: %s", err.Error())
		case isAny(err, webdriver.ErrUnknown, ErrInvalidResult, ErrUnsupported):
			return fault.Errorf(ErrOrientationUnverified, "the rotation could not be confirmed: %s", err.Error())
		}
		return err
	})
	return rotation, err
}

func cannotRotate() error {
	return fault.Errorf(ErrOrientationUnsupported, "this browser cannot rotate; use a remote phone or tablet, or resize a local browser")
}

// VerifyOrientation checks that a session that was started in an orientation
// has it, and fails with [ErrOrientationMismatch] if not. Navigate first: a
// provider's start page proves nothing.
func (p *Page) VerifyOrientation(ctx context.Context, want Orientation) (rotation Rotation, err error) {
	if err := want.validate(); err != nil {
		return rotation, err
	}
	err = p.do(ctx, func(ctx context.Context, c *command) error {
		c.waitAtMost(ctx, min(c.opts.Timeout, 3*time.Second))
		before, err := c.measure(ctx, true)
		if err == nil {
			rotation, err = c.awaitOrientation(ctx, want, before, false)
		}
		if err != nil && !errors.Is(err, ErrOrientationMismatch) {
			return fault.Errorf(ErrOrientationUnverified, "the orientation could not be measured: %w", err)
		}
		return err
	})
	return rotation, err
}

// awaitOrientation polls until all witnesses say want. Unless it is needed, the device may be one that cannot be asked.
func (c *command) awaitOrientation(ctx context.Context, want Orientation, before geometry, needDevice bool) (Rotation, error) {
	for {
		var device string
		err := c.wd.Do(ctx, http.MethodGet, "/orientation", nil, &device)
		asked := err == nil
		if err != nil && (needDevice || !errors.Is(err, webdriver.ErrUnsupported)) {
			return Rotation{}, err
		}
		g, dissent, err := c.dissent(ctx, want, device)
		switch {
		case errors.Is(err, ErrDocumentChanged) || (err == nil && math.Abs(g.Born-before.Born) > bornJitter):
			return Rotation{}, fault.Errorf(ErrOrientationNavigated, "the page navigated while its orientation was checked; ask again")
		case err != nil:
			return Rotation{}, err
		case dissent == "":
			c.update(func() {
				if c.state.Orientation, c.support.Orientation = want, Unsupported; asked {
					c.support.Orientation = Supported
				}
			})
			return Rotation{want, want, [2]int{int(math.Round(g.Width)), int(math.Round(g.Height))}}, nil
		case !c.pause(ctx, 250*time.Millisecond):
			return Rotation{}, fault.Errorf(ErrOrientationMismatch, "%s was asked for, but %s", want, dissent)
		}
	}
}

// dissent names the first witness that does not say want. The page is measured
// last, so that the document is known to be the same for all of them.
func (c *command) dissent(ctx context.Context, want Orientation, device string) (g geometry, dissent string, err error) {
	if device != "" && !strings.EqualFold(device, string(want)) {
		dissent = fmt.Sprintf("the device says %q", shorten(strings.ToLower(device), 40))
	} else if _, size, err := c.capture(ctx); err != nil {
		return g, "", err
	} else if orientationOf(size) != want {
		dissent = fmt.Sprintf("the screenshot is %dx%d", size.X, size.Y)
	}
	if g, err = c.measure(ctx, false); err == nil && dissent == "" && orientationOf(g.pixels()) != want {
		dissent = fmt.Sprintf("the page is %.0fx%.0f", g.Width, g.Height)
	}
	return g, dissent, err
}

// noticeRotation withdraws a verified orientation that a screenshot contradicts.
func (c *command) noticeRotation(size image.Point) {
	c.update(func() {
		if c.state.Orientation != orientationOf(size) {
			c.state.Orientation = ""
		}
	})
}
