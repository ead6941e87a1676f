package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// holdTime is how long a long press lasts. Phones take 400 to 500 ms for one.
const holdTime = 900 * time.Millisecond

// LongPress holds a finger, or the mouse button, on target, and confirms that the page received the press.
func (p *Page) LongPress(ctx context.Context, target Target) error {
	return p.runStep(ctx, LongPress(target))
}

// LongPress is the step of [Page.LongPress].
func LongPress(target Target) Step {
	return actionStep("long-press "+target.words(), target, func() action { return drag{from: target, hold: true} })
}

// Drag presses on from, moves onto to and lets go. Both must fit on the screen
// at once. It confirms that the page received the press and the move; wait for
// what the page should make of them.
func (p *Page) Drag(ctx context.Context, from, to Target) error {
	return p.runStep(ctx, Drag(from, to))
}

// Drag is the step of [Page.Drag].
func Drag(from, to Target) Step {
	return actionStep("drag "+from.words()+" to "+to.words(), from, func() action { return drag{from: from, to: to} }).refusing(to.Validate())
}

// DragBy is [Page.Drag] by a distance in CSS pixels. A slider is taken by its thumb.
func (p *Page) DragBy(ctx context.Context, target Target, deltaX, deltaY float64) error {
	return p.runStep(ctx, DragBy(target, deltaX, deltaY))
}

// DragBy is the step of [Page.DragBy].
func DragBy(target Target, deltaX, deltaY float64) Step {
	words := fmt.Sprintf("drag %s by %g, %g", target.words(), deltaX, deltaY)
	return actionStep(words, target, func() action { return drag{from: target, by: point{deltaX, deltaY}} })
}

// drag is the action of a drag, or of a long press, which is one that goes nowhere.
type drag struct {
	from, to Target
	by       point
	hold     bool
}

type dragArgs struct {
	To script.Target `json:"to,omitzero"`
	By point         `json:"by"`
}

type dragAim struct {
	aim
	By point
}

var aimDrag = script.Op[dragArgs, dragAim]{Name: "aimDrag", Reveals: true}

func (d drag) String() string {
	if d.hold {
		return "the long press on " + d.from.String()
	}
	return "the drag of " + d.from.String()
}

func (d drag) validate() error {
	if err := d.by.validate(); err != nil {
		return err
	}
	if !d.hold && d.to == (Target{}) && d.by == (point{}) {
		return fault.Errorf(ErrInvalidInput, "give a distance to drag by")
	}
	return d.from.Validate()
}

func (d drag) prepare(ctx context.Context, b *browser) (input, error) {
	var a dragAim
	call := aimDrag.On(d.from.script(), dragArgs{d.to.script(), d.by}, &a)
	if d.hold {
		call = aimAt.On(d.from.script(), aimArgs{Clicks: 1, Until: "pointerdown"}, &a.aim)
	}
	place, err := aimFinger(ctx, b, func() (view, error) {
		err := b.scripts.Await(ctx, call)
		return a.View, err
	})
	if err != nil {
		return input{}, err
	}
	source, moves := webdriver.Mouse, []webdriver.Action{moveTo(place.onScreen(a.At)), webdriver.PointerDown(webdriver.LeftButton)}
	if !b.platform.screenCoordinates {
		moves = slices.Insert(moves, 0, moveOntoHanded(b))
	}
	if a.View.Touch || b.platform.finger {
		source = webdriver.Touch
	}
	if d.hold {
		return watched(b, performer(b.wd, source(append(moves, webdriver.Pause(holdTime), webdriver.PointerUp(webdriver.LeftButton))...))), nil
	}
	// Lists take a short hold for the start of a drag, and need the steps between, and a rest before the drop.
	moves = append(moves, webdriver.Pause(300*time.Millisecond))
	for _, share := range []float64{0.1, 0.25, 0.5, 0.75, 0.95, 1} {
		moves = append(moves, moveTo(place.onScreen(point{a.At.X + share*a.By.X, a.At.Y + share*a.By.Y})), webdriver.Pause(50*time.Millisecond))
	}
	return watched(b, performer(b.wd, source(append(moves, webdriver.Pause(150*time.Millisecond), webdriver.PointerUp(webdriver.LeftButton))...))), nil
}

// aimFinger runs takeAim, and returns how points of its viewport are given to the driver.
func aimFinger(ctx context.Context, b *browser, takeAim func() (view, error)) (placement, error) {
	v, err := takeAim()
	if err != nil {
		return placement{}, err
	}
	if b.scripts.Frame() != "" {
		return placement{}, fault.Errorf(ErrFrameUnreachable, "this gesture cannot be made in a frame of another origin; open its address as a page")
	}
	place, err := placeFinger(ctx, b, v)
	if err == nil && !place.found {
		err = fault.Errorf(ErrUnsupported, "this phone's driver cannot place a finger on the page, and a script's gesture would not be the real thing")
	}
	return place, err
}

// placeFinger returns how points of the viewport are given to the driver.
func placeFinger(ctx context.Context, b *browser, v view) (placement, error) {
	if !b.platform.screenCoordinates {
		return placement{scale: 1, found: true}, nil
	}
	place, _, err := placePage(ctx, b, v)
	return place, err
}

// Pinch moves two fingers apart on target, or together for a scale below 1. The
// zero Target means the page. Without real touch input it is [ErrUnsupported].
func (p *Page) Pinch(ctx context.Context, target Target, scale float64) error {
	return p.runStep(ctx, Pinch(target, scale))
}

// Pinch is the step of [Page.Pinch].
func Pinch(target Target, scale float64) Step {
	return actionStep(fmt.Sprintf("pinch %s by %g", target.words(), scale), target, func() action { return pinch{target, scale} })
}

type pinch struct {
	target Target
	scale  float64
}

func (p pinch) String() string { return "the pinch on " + p.target.String() }

func (p pinch) validate() error {
	if !(p.scale >= 0.2 && p.scale <= 5) || p.scale == 1 {
		return fault.Errorf(ErrInvalidInput, "pinch by a scale from 0.2 to 5, other than 1")
	}
	return p.target.validateOptional()
}

func (p pinch) prepare(ctx context.Context, b *browser) (input, error) {
	if touch, err := probeTouch(ctx, b); err != nil || !touch {
		return input{}, cmp.Or(err, fault.Errorf(ErrUnsupported, "this browser's driver has no touch input that works, so it cannot pinch"))
	}
	var area box
	place, err := aimFinger(ctx, b, func() (view, error) {
		err := b.scripts.Await(ctx, gestureArea.On(p.target.script(), gestureArgs{Pinch: true}, &area))
		return area.View, err
	})
	widest := 0.4 * (area.Right - area.Left)
	from, to := widest/max(p.scale, 1), widest*min(p.scale, 1)
	finger := func(id string, side float64) webdriver.Source {
		at := func(share float64) webdriver.Action {
			return moveTo(place.onScreen(point{(area.Left+area.Right)/2 + side*(from+share*(to-from)), (area.Top + area.Bottom) / 2}))
		}
		rest := webdriver.Pause(60 * time.Millisecond)
		source := webdriver.Touch(at(0), webdriver.PointerDown(webdriver.LeftButton), rest, at(0.3), rest, at(0.6), rest, at(1), rest, webdriver.PointerUp(webdriver.LeftButton))
		source.ID = id
		return source
	}
	return watched(b, performer(b.wd, finger("finger", -1), finger("thumb", 1))), err
}

// HideKeyboard closes the on-screen keyboard by taking the focus from its field.
func (p *Page) HideKeyboard(ctx context.Context) error { return p.runStep(ctx, HideKeyboard()) }

// HideKeyboard is the step of [Page.HideKeyboard].
func HideKeyboard() Step {
	return commandStep("hide the keyboard", func(ctx context.Context, p *Page) error {
		return p.act(ctx, func(ctx context.Context, b *browser) error {
			_, err := measure(ctx, b, true)
			return err
		})
	})
}
