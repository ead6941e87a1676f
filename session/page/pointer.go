package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// A ClickOption changes [Page.Click].
type ClickOption func(*clickSpec)

// clickSpec is the action of [Page.Click].
type clickSpec struct {
	target  Target
	count   int
	at      *point
	button  webdriver.Button
	holding []string
}

// Times makes a double or triple click of 2 or 3.
func Times(count int) ClickOption { return func(c *clickSpec) { c.count = count } }

// At clicks that many CSS pixels from the target's top left corner.
func At(x, y float64) ClickOption { return func(c *clickSpec) { c.at = &point{x, y} } }

// RightButton clicks with a mouse's right button. A phone has none; see [Page.LongPress].
func RightButton() ClickOption { return func(c *clickSpec) { c.button = webdriver.RightButton } }

// MiddleButton clicks with a mouse's middle button.
func MiddleButton() ClickOption { return func(c *clickSpec) { c.button = webdriver.MiddleButton } }

// Holding holds Shift, Control, Alt or Meta during a mouse's click.
func Holding(modifiers ...string) ClickOption {
	return func(c *clickSpec) { c.holding = append(c.holding, modifiers...) }
}

// Click clicks or taps target, once it is visible, enabled, still and
// uncovered, and confirms that the page received the click. A dialog or tab
// that it opened is in [Page.State].
func (p *Page) Click(ctx context.Context, target Target, opts ...ClickOption) error {
	return p.runStep(ctx, Click(target, opts...))
}

// Click is the step of [Page.Click].
func Click(target Target, opts ...ClickOption) Step {
	c := clickSpec{target: target, count: 1}
	for _, opt := range opts {
		opt(&c)
	}
	verb := map[webdriver.Button]string{webdriver.RightButton: "right-", webdriver.MiddleButton: "middle-"}[c.button] +
		map[int]string{2: "double-", 3: "triple-"}[c.count] + "click "
	return actionStep(verb+target.words(), target, func() action { return c })
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

func (p point) validate() error {
	if sum := math.Abs(p.X) + math.Abs(p.Y); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fault.Errorf(ErrInvalidInput, "a distance must be a finite number")
	}
	return nil
}

// An aim is where input reaches an element.
type aim struct {
	// At is in the visual viewport, and Offset counts from the centre of the element that was handed over.
	At, Offset point
	// Transformed says that the frame which it came through is scaled or turned.
	Transformed bool
	View        view
}

type aimArgs struct {
	// Clicks is how many to watch for; with none, a move is.
	Clicks int    `json:"clicks"`
	At     *point `json:"at,omitempty"`
	// Until is the event that completes one, unless that is "click".
	Until string `json:"until,omitempty"`
	// Hovered, if set, lets the script ask for the mouse to be moved first, onto anything but that ref.
	Hovered *string `json:"hovered,omitempty"`
}

var (
	aimAt           = script.Op[aimArgs, aim]{Name: "aim", Reveals: true}
	moveIntoTheOpen = script.Op[script.None, struct{ At *point }]{Name: "moveIntoTheOpen"}
	aimThroughFrame = script.Op[aimArgs, aim]{Name: "aimThroughFrame"}
)

func (c clickSpec) String() string { return "the click on " + c.target.String() }

func (c clickSpec) validate() error {
	if c.count < 1 || c.count > 3 {
		return fault.Errorf(ErrInvalidInput, "click 1 to 3 times")
	}
	for _, name := range c.holding {
		if modifierKeys[strings.ToLower(name)] == "" {
			return fault.Errorf(ErrInvalidInput, "hold Shift, Control, Alt or Meta")
		}
	}
	return cmp.Or(cmp.Or(c.at, &point{}).validate(), c.target.Validate())
}

// maxHovers is how many levels of a menu are opened on the way to a target.
const maxHovers = 3

func (c clickSpec) aimArgs(p platform) aimArgs {
	args := aimArgs{Clicks: c.count, At: c.at, Until: map[webdriver.Button]string{webdriver.RightButton: "contextmenu", webdriver.MiddleButton: "auxclick"}[c.button]}
	if !p.finger {
		args.Hovered = new("")
	}
	return args
}

func (c clickSpec) opening(b *browser) opening {
	return opens(aimAt.On(c.target.script(), c.aimArgs(b.platform), nil))
}

func (c clickSpec) prepare(ctx context.Context, b *browser) (input, error) {
	if b.misses > 0 {
		var open struct{ At *point }
		_ = b.scripts.Ask(ctx, moveIntoTheOpen.On(c.target.script(), script.None{}, &open)) // If this fails, the aim says why.
		c.at = cmp.Or(c.at, open.At)
	}
	args := c.aimArgs(b.platform)
	return c.prepareAt(ctx, b, func() (a aim, err error) {
		for hovers := 1; ; hovers++ {
			err = b.scripts.Await(ctx, aimAt.On(c.target.script(), args, &a))
			hidden, ok := errors.AsType[*script.Failure](err)
			if !ok || args.Hovered == nil || !script.IsRef(hidden.Hover) {
				return a, err
			}
			// If this fails, the next aim says what is in the way.
			_ = perform(ctx, b, hover{Ref(hidden.Hover)})
			if args.Hovered = &hidden.Hover; hovers == maxHovers {
				args.Hovered = nil
			}
		}
	})
}

// prepareAt returns the clicks, made in the way that lands on this platform.
func (c clickSpec) prepareAt(ctx context.Context, b *browser, takeAim func() (aim, error)) (input, error) {
	needsMouse := c.button != webdriver.LeftButton || len(c.holding) > 0
	noMouse := fault.Errorf(ErrUnsupported, "a phone has no other buttons and no modifier keys; use a long press")
	if needsMouse && b.platform.finger {
		return input{}, noMouse
	}
	if c.button != webdriver.LeftButton && b.platform.onlyLeftButton {
		return input{}, fault.Errorf(ErrUnsupported, "this browser's driver can use only the left button")
	}
	if b.platform.screenCoordinates {
		return prepareScreenTaps(ctx, b, c.count, takeAim)
	}
	a, err := takeAim()
	if err != nil {
		return input{}, err
	}
	if needsMouse && a.View.Touch {
		return input{}, noMouse
	}
	goBack, nested, zoom := b.scripts.Bookmark(), b.scripts.FrameDepth() > 1, 1.0
	in, err := throughFrames(ctx, b, a, func(a aim) []webdriver.Source {
		if !a.View.Touch && !b.platform.finger { // Aiming from the element follows it if it moves, and fails if the page has navigated.
			return c.withModifiers(c.presses(b.platform, webdriver.PointerMove(b.scripts.Handed(), int(a.Offset.X), int(a.Offset.Y), 0)))
		}
		zoom = a.View.Scale
		source := webdriver.Touch
		if c.count > 1 { // Two taps would zoom the page.
			source = webdriver.Mouse
		}
		return []webdriver.Source{source(c.presses(b.platform, moveOntoHanded(b), moveTo(a.At))...)}
	})
	// In a frame of the top document's site inside another site's, Chromium divides a tap's place by the zoom twice.
	misplaced := b.misses > 0 && nested && zoom != 1
	// On a page that is zoomed out, the phone may give every tap to a neighbour. A person would zoom in.
	tooSmall := b.misses == maxAttempts-1 && zoom < 1
	if err == nil && (misplaced || tooSmall) {
		goBack()
		return scriptedClicks(b, a.At, c.count), nil
	}
	return in, err
}

// moveOntoHanded touches nothing, and fails if the page has navigated. It comes
// first on a phone, where input lands right only by the visual viewport.
func moveOntoHanded(b *browser) webdriver.Action {
	return webdriver.PointerMove(b.scripts.Handed(), 0, 0, 0)
}

// throughFrames carries an aim out of any cross-origin frames, and returns the
// input that makeSources makes of it. Drivers misplace input in a frame that is scaled.
func throughFrames(ctx context.Context, b *browser, a aim, makeSources func(aim) []webdriver.Source) (input, error) {
	if b.scripts.Frame() == "" {
		return watched(b, performer(b.wd, makeSources(a)...)), nil
	}
	goBack, inside, transformed := b.scripts.Bookmark(), makeSources(a), false
	var guards []func()
	for b.scripts.Frame() != "" {
		at := point{a.At.X + a.View.Left, a.At.Y + a.View.Top}
		if err := b.scripts.Await(ctx, aimThroughFrame.On(script.Target{Ref: b.scripts.Frame()}, aimArgs{At: &at}, &a)); err != nil {
			return input{}, err
		}
		guards, transformed = append(guards, b.scripts.Bookmark()), transformed || a.Transformed
	}
	if b.platform.pointerStaysInFrame && !transformed { // The way out still showed that nothing covers the frame.
		goBack()
		return guarded(b, guards, performer(b.wd, inside...)), b.scripts.RestorePosition(ctx)
	}
	sources := makeSources(a)
	return guarded(b, guards, func(ctx context.Context) error {
		defer goBack()
		return b.wd.Perform(ctx, sources...)
	}), nil
}

// withModifiers returns a mouse that does actions while the modifiers are held.
func (c clickSpec) withModifiers(actions []webdriver.Action) []webdriver.Source {
	if len(c.holding) == 0 {
		return []webdriver.Source{webdriver.Mouse(actions...)}
	}
	rests := func(n int) []webdriver.Action { return slices.Repeat([]webdriver.Action{webdriver.Pause(0)}, n) }
	var down, up []webdriver.Action
	for _, name := range c.holding {
		key := modifierKeys[strings.ToLower(name)]
		down, up = append(down, webdriver.KeyDown(key)), append(up, webdriver.KeyUp(key))
	}
	return []webdriver.Source{
		webdriver.Keyboard(slices.Concat(down, rests(len(actions)), up)...), webdriver.Mouse(append(rests(len(down)), actions...)...),
	}
}

func performer(wd *webdriver.Session, sources ...webdriver.Source) func(context.Context) error {
	return func(ctx context.Context) error { return wd.Perform(ctx, sources...) }
}

func moveTo(at point) webdriver.Action { return webdriver.PointerMove(nil, int(at.X), int(at.Y), 0) }

// presses returns actions, followed by the clicks.
func (c clickSpec) presses(p platform, actions ...webdriver.Action) []webdriver.Action {
	for range c.count {
		actions = append(actions, webdriver.PointerDown(c.button), webdriver.PointerUp(c.button))
	}
	if p.dismissesDialogs { // The click follows the finger by a moment, and its dialog must be open when we ask.
		actions = append(actions, webdriver.Pause(100*time.Millisecond))
	}
	return actions
}

// Hover moves the mouse onto target. On a phone that has none, it is [ErrUnsupported].
func (p *Page) Hover(ctx context.Context, target Target) error { return p.runStep(ctx, Hover(target)) }

// Hover is the step of [Page.Hover].
func Hover(target Target) Step {
	return actionStep("hover over "+target.words(), target, func() action { return hover{target} })
}

type hover struct{ target Target }

func (h hover) String() string  { return "the move to " + h.target.String() }
func (h hover) validate() error { return h.target.Validate() }

func (h hover) opening(*browser) opening { return opens(aimAt.On(h.target.script(), aimArgs{}, nil)) }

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
	return throughFrames(ctx, b, a, func(a aim) []webdriver.Source {
		// Two moves, since one to where the mouse already is makes no event.
		origin, x, y := b.scripts.Handed(), int(a.Offset.X), int(a.Offset.Y)
		return []webdriver.Source{webdriver.Mouse(webdriver.PointerMove(origin, x+1, y, 0), webdriver.PointerMove(origin, x, y, 0))}
	})
}

// TapAt clicks or taps the page at a pixel of frame, for a person who watches
// the live view. It fails with [ErrCoordinatesUnreliable] if the viewport has
// changed, or the page has scrolled or navigated, since frame. A keyboard that
// has come or gone is no such change, unless it may have moved what was at the
// pixel. A tab that the tap opened is in [Page.State].
func (p *Page) TapAt(ctx context.Context, frame Frame, x, y int) error {
	return p.runStep(ctx, actionStep("tap the screen", Target{}, func() action { return tap{frame, x, y} }))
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
		if grown := float64(now.pixels().Y-t.frame.page.Y) / t.frame.density; err == nil && grown != 0 {
			err = refusePinned(ctx, b, point{now.Left + at.X, now.Top + at.Y}, grown)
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
	return input{send: performer(b.wd, source(clickSpec{count: 1}.presses(b.platform, moveTo(a.At))...)), confirm: func(ctx context.Context) (finding, error) {
		if b.dialogs.check(ctx) == nil {
			_, _ = noticeTabs(ctx, b) // The tap was made, whatever this meets.
		}
		return finding{}, nil
	}}, err
}

// pinnedAt is true if something at x and one of the ys is fixed or sticky.
const pinnedAt = `[%[2]f, %[3]f].some((y) => {
	for (let el = document.elementFromPoint(%[1]f, y); el; el = el.parentElement) if (/fixed|sticky/.test(getComputedStyle(el).position)) return true;
})`

// refusePinned fails if a bar or a sheet may have followed the viewport's lower
// edge, which has moved down by grown, to the point or away from it.
func refusePinned(ctx context.Context, b *browser, at point, grown float64) error {
	pinned, err := evaluate(ctx, b, Target{}, fmt.Sprintf(pinnedAt, at.X, at.Y, at.Y+grown), "")
	if err == nil && pinned.JSON != "false" {
		err = fault.Errorf(ErrCoordinatesUnreliable, "the keyboard may have moved this part of the page since this picture; use a newer one")
	}
	return err
}
