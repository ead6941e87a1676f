package page

import (
	"context"
	"math"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// A ClickOption changes [Page.Click].
type ClickOption func(*clickSpec)

// clickSpec is the action of [Page.Click].
type clickSpec struct {
	target Target
	count  int
}

// Times makes a double or triple click of 2 or 3.
func Times(count int) ClickOption { return func(c *clickSpec) { c.count = count } }

// Click clicks or taps target, once it is visible, enabled, still and
// uncovered, and confirms that the page received the click. A dialog or tab
// that it opened is in [Page.State].
func (p *Page) Click(ctx context.Context, target Target, opts ...ClickOption) error {
	c := clickSpec{target: target, count: 1}
	for _, opt := range opts {
		opt(&c)
	}
	return p.perform(ctx, c)
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// An aim is where input reaches an element.
type aim struct {
	// At is in the visual viewport, and Offset counts from the centre of the element that was handed over.
	At, Offset point
	Central    bool
	View       view
}

type aimArgs struct {
	// Clicks is how many to watch for; with none, a move is.
	Clicks int `json:"clicks"`
}

var aimAt = script.Op[aimArgs, aim]{Name: "aim", Reveals: true}

func (c clickSpec) String() string { return "the click on " + c.target.String() }

func (c clickSpec) validate() error {
	if c.count < 1 || c.count > 3 {
		return fault.Errorf(ErrInvalidInput, "click 1 to 3 times")
	}
	return c.target.Validate()
}

func (c clickSpec) prepare(ctx context.Context, b *browser) (input, error) {
	return prepareClicks(ctx, b, c.count, func() (a aim, err error) {
		return a, b.scripts.Await(ctx, aimAt.On(c.target.script(), aimArgs{c.count}, &a))
	})
}

// prepareClicks returns count clicks, made in the way that lands on this platform.
func prepareClicks(ctx context.Context, b *browser, count int, takeAim func() (aim, error)) (input, error) {
	if b.platform.screenCoordinates {
		return prepareScreenTaps(ctx, b, count, takeAim)
	}
	a, err := takeAim()
	if err != nil {
		return input{}, err
	}
	inFrame := b.scripts.Frame() != ""
	if inFrame && count == 1 && a.Central { // Only the driver knows where a cross-origin frame is.
		element, err := b.scripts.Element(ctx)
		return watched(b, element.Click), err
	}
	// Aiming from the element follows it if it moves, and fails if the page has navigated.
	move := webdriver.PointerMove(b.scripts.Handed(), int(a.Offset.X), int(a.Offset.Y), 0)
	source := webdriver.Mouse(clicks(b.platform, count, move)...)
	if (a.View.Touch || b.platform.finger) && !inFrame && count == 1 {
		// A finger lands right only by the visual viewport; the move before that touches nothing.
		source = webdriver.Touch(clicks(b.platform, 1, move, moveTo(a.At))...)
	}
	return watched(b, performer(b.wd, source)), nil
}

func performer(wd *webdriver.Session, source webdriver.Source) func(context.Context) error {
	return func(ctx context.Context) error { return wd.Perform(ctx, source) }
}

func moveTo(at point) webdriver.Action { return webdriver.PointerMove(nil, int(at.X), int(at.Y), 0) }

// clicks returns actions, followed by count clicks.
func clicks(p platform, count int, actions ...webdriver.Action) []webdriver.Action {
	for range count {
		actions = append(actions, webdriver.PointerDown(webdriver.LeftButton), webdriver.PointerUp(webdriver.LeftButton))
	}
	if p.dismissesDialogs { // The click follows the finger by a moment, and its dialog must be open when we ask.
		actions = append(actions, webdriver.Pause(100*time.Millisecond))
	}
	return actions
}

// Hover moves the mouse onto target. On a phone that has none, it is [ErrUnsupported].
func (p *Page) Hover(ctx context.Context, target Target) error { return p.perform(ctx, hover{target}) }

type hover struct{ target Target }

func (h hover) String() string  { return "the move to " + h.target.String() }
func (h hover) validate() error { return h.target.Validate() }

func (h hover) prepare(ctx context.Context, b *browser) (input, error) {
	cannotHover := fault.Errorf(ErrUnsupported, "this phone has no pointer that hovers; click instead")
	if b.platform.screenCoordinates {
		return input{}, cannotHover
	}
	var a aim
	if err := b.scripts.Await(ctx, aimAt.On(h.target.script(), aimArgs{}, &a)); err != nil {
		return input{}, err
	}
	if a.View.Touch && !b.platform.finger { // Chromium's emulation turns the mouse into a finger.
		return input{}, cannotHover
	}
	// Two moves, since one to where the mouse already is makes no event.
	origin, x, y := b.scripts.Handed(), int(a.Offset.X), int(a.Offset.Y)
	return watched(b, performer(b.wd, webdriver.Mouse(webdriver.PointerMove(origin, x+1, y, 0), webdriver.PointerMove(origin, x, y, 0)))), nil
}

// TapAt clicks or taps the page at a pixel of frame, for a person who watches
// the live view. It fails with [ErrCoordinatesUnreliable] if the viewport has
// changed, or the page has scrolled or navigated, since frame.
func (p *Page) TapAt(ctx context.Context, frame Frame, x, y int) error {
	return p.perform(ctx, tap{frame, x, y})
}

type tap struct {
	frame Frame
	x, y  int
}

func (t tap) String() string  { return "the tap" }
func (t tap) validate() error { return t.frame.contains(t.x, t.y) }

func (t tap) prepare(ctx context.Context, b *browser) (input, error) {
	takeAim := func() (aim, error) {
		at, now, err := t.frame.locate(ctx, b, t.x, t.y)
		if err == nil && (b.scripts.Top() != t.frame.document || math.Hypot(now.Scroll.X-t.frame.scroll.X, now.Scroll.Y-t.frame.scroll.Y) > 1) {
			err = fault.Errorf(ErrCoordinatesUnreliable, "the page has scrolled or navigated since this picture; use a newer one")
		}
		return aim{At: at, View: now.view}, err
	}
	if b.platform.screenCoordinates {
		in, err := prepareScreenTaps(ctx, b, 1, takeAim)
		in.confirm = nil
		return in, err
	}
	a, err := takeAim()
	source := webdriver.Mouse
	if a.View.Touch || b.platform.finger {
		source = webdriver.Touch
	}
	return input{send: performer(b.wd, source(clicks(b.platform, 1, moveTo(a.At))...))}, err
}
