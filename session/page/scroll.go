package page

import (
	"context"
	"fmt"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// Scrolled is how far something really scrolled, in CSS pixels. It is zero at the end of the content.
type Scrolled struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Scroll brings target onto the screen, and scrolls the nearest area around it
// that can move that way. With the zero Target it scrolls the page, or the dialog over it. It uses a
// script, the one way that works on every phone.
func (p *Page) Scroll(ctx context.Context, target Target, deltaX, deltaY float64) (moved Scrolled, err error) {
	var s *scroll
	err = p.runStep(ctx, scrollStep(target, deltaX, deltaY, &s))
	return s.moved, err
}

// Scroll is the step of [Page.Scroll].
func Scroll(target Target, deltaX, deltaY float64) Step {
	return scrollStep(target, deltaX, deltaY, nil)
}

func scrollStep(target Target, deltaX, deltaY float64, made **scroll) Step {
	words := fmt.Sprintf("scroll %s by %g, %g", target.words(), deltaX, deltaY)
	if deltaX == 0 && deltaY == 0 {
		words = "scroll to " + target.words()
	}
	return actionStep(words, target, func() action {
		s := &scroll{target: target, args: scrollArgs{By: point{deltaX, deltaY}}}
		store(made, s)
		return s
	})
}

// ScrollAt scrolls what is at a pixel of frame, by a distance in its pixels. See [Page.TapAt].
func (p *Page) ScrollAt(ctx context.Context, frame Frame, x, y int, deltaX, deltaY float64) error {
	return p.runStep(ctx, actionStep("scroll the screen", Target{}, func() action {
		return &scroll{args: scrollArgs{By: point{deltaX, deltaY}}, under: &tap{frame, x, y}}
	}))
}

// scroll is the action of [Page.Scroll] and [Page.ScrollAt].
type scroll struct {
	target Target
	under  *tap // with which args.By is in the pixels of a picture
	args   scrollArgs
	moved  Scrolled
}

type scrollArgs struct {
	At *point `json:"at,omitempty"`
	By point  `json:"by"`
	// Pages says that By counts in the area's width and height.
	Pages bool `json:"pages,omitempty"`
}

var (
	scrollArea    = script.Op[scrollArgs, Scrolled]{Name: "scrollArea", Once: true}
	swipeByScript = script.Op[scrollArgs, Scrolled]{Name: "swipeByScript", Once: true}
)

func (*scroll) String() string { return "the scroll" }

func (s *scroll) validate() error {
	if err := s.args.By.validate(); err != nil {
		return err
	}
	if s.under != nil {
		return s.under.validate()
	}
	return s.target.validateOptional()
}

// prepare mostly sends nothing: the script that scrolls also waits for the target.
func (s *scroll) prepare(ctx context.Context, b *browser) (_ input, err error) {
	b.outlines.scrolled = true
	args, op := s.args, scrollArea
	if args.Pages {
		op = swipeByScript
	}
	if under := s.under; under != nil {
		var at point
		at, _, err = under.frame.locate(ctx, b, under.x, under.y)
		args = scrollArgs{At: &at, By: point{args.By.X / under.frame.density, args.By.Y / under.frame.density}}
	} else if b.platform.queuesUnderDialogs {
		err = b.ready(ctx)
	}
	return input{send: func(ctx context.Context) error {
		return b.scripts.Await(ctx, op.On(s.target.script(), args, &s.moved))
	}}, err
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
	// Method is "touch", or "script" where a script scrolled instead, or played the gesture to what does not scroll.
	Method string `json:"method"`
}

// swipeShare is how much of its area a swipe crosses.
const swipeShare = 0.7

// Swipe moves a finger across target, or across the page for the zero Target.
// The first swipe probes whether touch scrolls at all; where it does not, the
// area is scrolled by script.
func (p *Page) Swipe(ctx context.Context, target Target, direction Direction) (swiped Swiped, err error) {
	var s *swipe
	err = p.runStep(ctx, swipeStep(target, direction, &s))
	return s.swiped, err
}

// Swipe is the step of [Page.Swipe].
func Swipe(target Target, direction Direction) Step { return swipeStep(target, direction, nil) }

func swipeStep(target Target, direction Direction, made **swipe) Step {
	return actionStep(fmt.Sprintf("swipe %.20s on %s", direction, target.words()), target, func() action {
		s := &swipe{target: target, direction: direction}
		store(made, s)
		return s
	})
}

// swipe is the action of [Page.Swipe].
type swipe struct {
	target    Target
	direction Direction
	swiped    Swiped
}

// A box is part of the visual viewport, in CSS pixels.
type box struct {
	Left, Top, Right, Bottom float64
	View                     view
}

type gestureArgs struct {
	Pinch bool `json:"pinch,omitempty"`
	// From is where a swipe begins, in shares of the area's width and height.
	From *point `json:"from,omitempty"`
}

var gestureArea = script.Op[gestureArgs, box]{Name: "gestureArea"}

func (*swipe) String() string { return "the swipe" }

func (s *swipe) validate() error {
	if _, known := directions[s.direction]; !known {
		return fault.Errorf(ErrInvalidInput, "swipe up, down, left or right")
	}
	return s.target.validateOptional()
}

func (s *swipe) prepare(ctx context.Context, b *browser) (input, error) {
	b.outlines.scrolled = true
	way := directions[s.direction]
	touch, err := probeTouch(ctx, b)
	if err != nil {
		return input{}, err
	}
	if touch {
		b.deadline.Set(ctx, b.opts.Timeout)
		var area box
		from := point{(1 - way.X*swipeShare) / 2, (1 - way.Y*swipeShare) / 2}
		if err := b.scripts.Await(ctx, gestureArea.On(s.target.script(), gestureArgs{From: &from}, &area)); err != nil {
			return input{}, err
		}
		// Coordinates in a cross-origin frame are not the screen's.
		inFrame := b.scripts.Frame() != ""
		place, err := placeFinger(ctx, b, area.View)
		if err != nil || (place.found && !inFrame) {
			s.swiped.Method = "touch"
			return watched(b, performer(b.wd, area.swipe(way, place))), err
		}
	}
	s.swiped.Method = "script"
	in, err := (&scroll{target: s.target, args: scrollArgs{By: point{-way.X * swipeShare, -way.Y * swipeShare}, Pages: true}}).prepare(ctx, b)
	in.synthetic = true
	return in, err
}

func (b box) swipe(way point, place placement) webdriver.Source {
	to := func(side float64, d time.Duration) webdriver.Action {
		at := place.onScreen(point{
			(b.Left+b.Right)/2 + side*way.X*(b.Right-b.Left)*swipeShare/2,
			(b.Top+b.Bottom)/2 + side*way.Y*(b.Bottom-b.Top)*swipeShare/2,
		})
		return webdriver.PointerMove(nil, int(at.X), int(at.Y), d)
	}
	// Drivers may jump to the end of a move, and gesture handlers need the steps between. They start counting at the first.
	const step = 60 * time.Millisecond
	return webdriver.Touch(to(-1, 0), webdriver.PointerDown(webdriver.LeftButton),
		to(-0.85, 0), to(-0.5, step), to(0, step), to(0.5, step), to(1, step), webdriver.Pause(2*step), webdriver.PointerUp(webdriver.LeftButton))
}

// probeTouch finds out, once, whether a swipe scrolls. It swipes an overlay,
// because some drivers turn a swipe into a click.
func probeTouch(ctx context.Context, b *browser) (bool, error) {
	if level := b.known.supported().Touch; level != Unverified {
		return level == Supported, nil
	}
	result, err := underProbe(ctx, b, false, func(v view) error {
		// The middle of the page is near enough to the middle of the screen.
		place := placement{scale: 1}
		if b.platform.screenCoordinates {
			place = placement{corner: point{Y: barHeight}, scale: v.Scale}
		}
		return b.wd.Perform(ctx, box{Right: v.Width, Bottom: v.Height}.swipe(directions[Up], place))
	})
	if err != nil {
		return false, err
	}
	level := Unsupported
	if result.Scrolled > 0 {
		level = Supported
	}
	b.known.setSupport(func(s *Support) { s.Touch = level })
	return level == Supported, nil
}
