package page

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// Scrolled is how far something really scrolled, in CSS pixels. It is zero at the end of the content.
type Scrolled struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Scroll brings target to the centre, and scrolls the nearest area around it
// that can move that way. With the zero Target it scrolls the page. It uses a
// script, the one way that works on every phone.
func (p *Page) Scroll(ctx context.Context, target Target, deltaX, deltaY float64) (moved Scrolled, err error) {
	if err := errors.Join(target.validateOptional(), validateDelta(deltaX, deltaY)); err != nil {
		return moved, err
	}
	err = p.act(ctx, func(ctx context.Context, c *command) error {
		return c.scroll(ctx, request{Target: target, By: &point{deltaX, deltaY}}, &moved)
	})
	return moved, err
}

// ScrollAt scrolls what is at a pixel of frame, by a distance in its pixels. See [Page.TapAt].
func (p *Page) ScrollAt(ctx context.Context, frame Frame, x, y int, deltaX, deltaY float64) error {
	if err := validateDelta(deltaX, deltaY); err != nil {
		return err
	}
	return p.act(ctx, func(ctx context.Context, c *command) error {
		at, _, err := c.place(ctx, frame, x, y)
		if err != nil {
			return err
		}
		return c.scroll(ctx, request{At: &at, By: &point{deltaX / frame.density, deltaY / frame.density}}, nil)
	})
}

func validateDelta(x, y float64) error {
	if sum := math.Abs(x) + math.Abs(y); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fault.Errorf(ErrInvalidInput, "a distance must be a finite number")
	}
	return nil
}

func (c *command) scroll(ctx context.Context, req request, moved *Scrolled) error {
	if moved == nil {
		moved = new(Scrolled)
	}
	req.Op = "scrollArea"
	_, err := c.await(ctx, req, moved)
	return err
}

// A Direction is the way in which a finger moves. Up shows what is further down.
type Direction string

// The directions.
const (
	Up    Direction = "up"
	Down  Direction = "down"
	Left  Direction = "left"
	Right Direction = "right"
)

var directions = map[Direction]point{Up: {0, -1}, Down: {0, 1}, Left: {-1, 0}, Right: {1, 0}}

// Swiped is the result of [Page.Swipe].
type Swiped struct {
	// Method is "touch", or "script" where the page was scrolled instead and saw no gesture.
	Method string `json:"method"`
}

// swipeShare is how much of its area a swipe crosses.
const swipeShare = 0.6

// Swipe moves a finger across target, or across the page for the zero Target.
// The first swipe probes whether touch scrolls at all; where it does not, the
// area is scrolled by script.
func (p *Page) Swipe(ctx context.Context, target Target, direction Direction) (swiped Swiped, err error) {
	way, known := directions[direction]
	if !known {
		return swiped, fault.Errorf(ErrInvalidInput, "swipe up, down, left or right")
	}
	if err := target.validateOptional(); err != nil {
		return swiped, err
	}
	err = p.act(ctx, func(ctx context.Context, c *command) error {
		touch, err := c.probeTouch(ctx)
		if err != nil {
			return err
		}
		if touch {
			c.waitAtMost(ctx, c.opts.Timeout)
			var area struct {
				box
				Blind bool
			}
			if _, err := c.await(ctx, request{Op: "swipeArea", Target: target}, &area); err != nil {
				return err
			}
			if len(c.frames) == 0 { // Coordinates in a cross-origin frame are not the screen's.
				swiped.Method = "touch"
				if err := c.wd.Perform(ctx, area.swipe(way)); err != nil {
					return c.inputError(ctx, "the swipe", err)
				}
				return c.confirm(ctx, "the swipe", area.Blind)
			}
		}
		swiped.Method = "script"
		return c.scroll(ctx, request{Target: target, By: &point{-way.X * swipeShare, -way.Y * swipeShare}, Pages: true}, nil)
	})
	return swiped, err
}

// A box is part of the visual viewport, in CSS pixels.
type box struct{ Left, Top, Right, Bottom float64 }

func (b box) swipe(way point) webdriver.Source {
	to := func(side float64, d time.Duration) webdriver.Action {
		x := (b.Left+b.Right)/2 + side*way.X*(b.Right-b.Left)*swipeShare/2
		y := (b.Top+b.Bottom)/2 + side*way.Y*(b.Bottom-b.Top)*swipeShare/2
		return webdriver.PointerMove(nil, int(x), int(y), d)
	}
	// Drivers may jump to the end of a move, and gesture handlers need the steps between.
	const step = 60 * time.Millisecond
	return webdriver.Touch(to(-1, 0), webdriver.PointerDown(webdriver.LeftButton),
		to(-0.5, step), to(0, step), to(0.5, step), to(1, step), webdriver.Pause(2*step), webdriver.PointerUp(webdriver.LeftButton))
}

// probeTouch finds out, once, whether a swipe scrolls. It swipes a frame of
// our own, because some drivers turn a swipe into a click.
func (c *command) probeTouch(ctx context.Context) (bool, error) {
	if level := c.Support().Touch; level != Unverified {
		return level == Supported, nil
	}
	shown, err := c.overlay(ctx, "scroller")
	if err != nil {
		return false, err
	}
	swipeErr := c.wd.Perform(ctx, box{Right: shown.Width, Bottom: shown.Height}.swipe(directions[Up]))
	removed, err := c.overlay(ctx, "remove")
	if swipeErr != nil && !isAny(swipeErr, webdriver.ErrUnsupported, webdriver.ErrInvalidArgument, webdriver.ErrUnknown) {
		return false, swipeErr
	} else if err != nil {
		return false, err
	}
	level := Unsupported
	if removed.Scrolled > 0 {
		level = Supported
	}
	c.update(func() { c.support.Touch = level })
	return level == Supported, nil
}
