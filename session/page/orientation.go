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
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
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
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		_, err := measure(ctx, b, true)
		if err != nil {
			return err
		}
		before := b.scripts.Top()
		b.known.setState(func(s *State) { s.Orientation = "" })
		err = b.wd.Do(ctx, http.MethodPost, "/orientation", map[string]string{"orientation": strings.ToUpper(string(want))}, nil)
		if err == nil {
			clear(b.screen.areas)
			b.versions.rotations++
			rotation, err = awaitOrientation(ctx, b, want, before, true)
		}
		switch {
		case errors.Is(err, webdriver.ErrUnsupported):
			b.known.setSupport(func(s *Support) { s.Orientation = Unsupported })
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
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		b.deadline.Set(ctx, min(b.opts.Timeout, 3*time.Second))
		_, err := measure(ctx, b, true)
		if err == nil {
			rotation, err = awaitOrientation(ctx, b, want, b.scripts.Top(), false)
		}
		if err != nil && !errors.Is(err, ErrOrientationMismatch) {
			return fault.Errorf(ErrOrientationUnverified, "the orientation could not be measured: %w", err)
		}
		return err
	})
	return rotation, err
}

// awaitOrientation polls until device, screenshot and page are turned as wanted. Unless it is needed, the device may be one that cannot be asked.
func awaitOrientation(ctx context.Context, b *browser, want Orientation, document string, needDevice bool) (Rotation, error) {
	for {
		var device string
		err := b.wd.Do(ctx, http.MethodGet, "/orientation", nil, &device)
		asked := err == nil
		if err != nil && (needDevice || !errors.Is(err, webdriver.ErrUnsupported)) {
			return Rotation{}, err
		}
		g, mismatch, err := findMismatch(ctx, b, want, device)
		switch {
		case errors.Is(err, ErrDocumentChanged) || (err == nil && b.scripts.Top() != document):
			return Rotation{}, fault.Errorf(ErrOrientationNavigated, "the page navigated while its orientation was checked; ask again")
		case err != nil:
			return Rotation{}, err
		case mismatch == "":
			b.known.setState(func(s *State) { s.Orientation = want })
			b.known.setSupport(func(s *Support) {
				if s.Orientation = Unsupported; asked {
					s.Orientation = Supported
				}
			})
			return Rotation{want, want, [2]int{int(math.Round(g.Width)), int(math.Round(g.Height))}}, nil
		case !b.deadline.Pause(ctx, 250*time.Millisecond):
			return Rotation{}, fault.Errorf(ErrOrientationMismatch, "%s was asked for, but %s", want, mismatch)
		}
	}
}

// findMismatch names the first of device, screenshot and page that is not turned as wanted.
// The page is measured
// last, so that the document is known to be the same for all of them.
func findMismatch(ctx context.Context, b *browser, want Orientation, device string) (g geometry, mismatch string, err error) {
	if device != "" && !strings.EqualFold(device, string(want)) {
		mismatch = fmt.Sprintf("the device says %q", textcut.Shorten(strings.ToLower(device), 40))
	} else if _, size, err := takeScreenshot(ctx, b); err != nil {
		return g, "", err
	} else if orientationOf(size) != want {
		mismatch = fmt.Sprintf("the screenshot is %dx%d", size.X, size.Y)
	}
	if g, err = measure(ctx, b, false); err == nil && mismatch == "" && orientationOf(g.pixels()) != want {
		mismatch = fmt.Sprintf("the page is %.0fx%.0f", g.Width, g.Height)
	}
	return g, mismatch, err
}

// noticeRotation withdraws a verified orientation that a screenshot contradicts.
func noticeRotation(known *known, size image.Point) {
	known.setState(func(s *State) {
		if s.Orientation != orientationOf(size) {
			s.Orientation = ""
		}
	})
}
