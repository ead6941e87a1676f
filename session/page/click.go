package page

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A ClickOption changes [Page.Click].
type ClickOption func(*clickSpec)

type clickSpec struct{ count int }

// Times makes a double or triple click of 2 or 3.
func Times(count int) ClickOption { return func(spec *clickSpec) { spec.count = count } }

// aim is where the library found that input reaches an element; see script/library/pointer.js.
type aim struct {
	At      point `json:"at"`
	Offset  point `json:"offset"`
	Central bool  `json:"central"`
	Touch   bool  `json:"touch"`
	// Part describes an inner control at the element's centre, which At avoids.
	Part string `json:"part"`
	// Blind says that no listener of ours can see the input arrive.
	Blind bool `json:"blind"`
}

// Click clicks or taps target, once it is visible, enabled, still and
// uncovered, and confirms that the page received the input. A dialog or tab
// that the click opened is in [Page.State].
func (p *Page) Click(ctx context.Context, target Target, opts ...ClickOption) error {
	spec := clickSpec{count: 1}
	for _, opt := range opts {
		opt(&spec)
	}
	if spec.count < 1 || spec.count > 3 {
		return fault.Errorf(ErrInvalidInput, "click 1 to 3 times")
	}
	if err := target.Validate(); err != nil {
		return err
	}
	return p.act(ctx, func(ctx context.Context, c *command) error { return c.click(ctx, target, spec.count) })
}

// errMissed marks input of which the page is known to have seen nothing.
var errMissed = errors.New("the page saw nothing of it")

// maxMisses bounds how often input is aimed again after the page moved under it.
const maxMisses = 3

// untilHit repeats attempt while it misses.
func (c *command) untilHit(attempt func() error) error {
	for misses := 1; ; misses++ {
		if err := attempt(); !errors.Is(err, errMissed) || misses == maxMisses || c.outOfTime() {
			return err
		}
	}
}

func (c *command) click(ctx context.Context, target Target, count int) error {
	return c.untilHit(func() error {
		var a aim
		r, err := c.await(ctx, request{Op: "aim", Target: target}, &a)
		if err != nil {
			return err
		}
		if err := c.pressPointer(ctx, r, a, count); err != nil {
			return c.inputError(ctx, "the click on "+target.String(), err)
		}
		return c.confirm(ctx, "the click on "+target.String(), a.Blind)
	})
}

// pressPointer clicks in the way that lands on this platform.
func (c *command) pressPointer(ctx context.Context, r *reply, a aim, count int) error {
	if c.isIOS() && a.Part != "" {
		return fault.Errorf(ErrObscured, "iOS taps an element's centre, where this one has %s; target another part of it", c.clean(a.Part, 200))
	}
	// On iOS, coordinates are off by the browser's bars. In a cross-origin
	// frame, only the driver knows where the frame is.
	if c.isIOS() || (len(c.frames) > 0 && count == 1 && a.Central) {
		element, err := c.element(ctx, r)
		for i := 0; i < count && err == nil; i++ {
			if err = element.Click(ctx); err != nil && i > 0 {
				return fault.Errorf(ErrInputFailed, "only %d of %d clicks were made: %s", i, count, err.Error())
			}
		}
		return err
	}
	// Aiming from the element follows it if it moves, and fails if the page is another.
	move := webdriver.PointerMove(c.wd.Element(r.element), int(a.Offset.X), int(a.Offset.Y), 0)
	if (a.Touch || c.isAndroid()) && len(c.frames) == 0 && count == 1 {
		// A mouse press can close a phone's keyboard, which shifts the page before the release.
		// A finger lands right only by the visual viewport; the move before that touches nothing.
		return c.wd.Perform(ctx, webdriver.Touch(clicks(1, move, webdriver.PointerMove(nil, int(a.At.X), int(a.At.Y), 0))...))
	}
	return c.wd.Perform(ctx, webdriver.Mouse(clicks(count, move)...))
}

// clicks returns actions, followed by count clicks.
func clicks(count int, actions ...webdriver.Action) []webdriver.Action {
	for range count {
		actions = append(actions, webdriver.PointerDown(webdriver.LeftButton), webdriver.PointerUp(webdriver.LeftButton))
	}
	return actions
}

// inputError explains the failure of the request that carried input.
func (c *command) inputError(ctx context.Context, what string, err error) error {
	switch {
	case errors.Is(err, webdriver.ErrClickIntercepted):
		err = fault.Errorf(ErrObscured, "%s was not made, as something came to cover it: %w", what, errMissed)
	case isAny(err, webdriver.ErrStaleElement, webdriver.ErrNoSuchElement, webdriver.ErrNotInteractable, ErrDocumentChanged, fault.Code("move_target_out_of_bounds")):
		err = fault.Errorf(ErrUnstable, "%s was not made, as the element moved or went away: %w", what, errMissed)
	case errors.Is(err, webdriver.ErrTimeout):
		// Drivers say so when the page that the input asked for is slow.
		return fault.Errorf(ErrOutcomeUnknown, "%s was sent, and then a page took too long to load; look at the page before repeating it", what)
	case errors.Is(err, webdriver.ErrOutcomeUnknown):
		return fault.Errorf(ErrOutcomeUnknown, "%s may have been made; look at the page before repeating it: %w", what, err)
	case isAny(err, webdriver.ErrUnexpectedAlert, webdriver.ErrNoSuchWindow):
		return err
	}
	// Input is repeated only if the page agrees with the driver that none arrived.
	var arrived bool
	if _, _ = c.call(ctx, request{Op: "stopWatch", resumes: true}, &arrived); arrived {
		return fault.Errorf(ErrOutcomeUnknown, "the driver reported that %s failed, yet the page saw it; look at the page before repeating it", what)
	}
	return err
}

// confirm asks the page whether the input arrived. A page that has answered
// with a dialog, a navigation or by closing has received it.
func (c *command) confirm(ctx context.Context, what string, blind bool) error {
	var seen struct {
		Arrived, OpensTab bool
		Stray             string
	}
	_, err := c.call(ctx, request{Op: "confirmInput", resumes: true}, &seen)
	switch {
	case c.sawDialog(ctx, err), errors.Is(err, ErrDocumentChanged):
		return nil
	case errors.Is(err, webdriver.ErrNoSuchWindow):
		_ = c.leaveClosedTab(ctx)
		return nil
	case err != nil:
		return unconfirmed(what, err)
	case seen.Stray != "" && seen.Arrived:
		return fault.Errorf(ErrInputFailed, "%s began there, but the element moved away and the release on %s was stopped; look at the page before repeating it", what, c.clean(seen.Stray, 200))
	case seen.Stray != "":
		return fault.Errorf(ErrObscured, "%s would have landed on %s and was stopped: %w", what, c.clean(seen.Stray, 200), errMissed)
	case !seen.Arrived && !blind:
		return fault.Errorf(ErrInputFailed, "the driver accepted %s, but the page was not seen to receive it; look at the page before repeating it", what)
	case seen.OpensTab:
		c.announceTabs(ctx)
	}
	return nil
}

func unconfirmed(what string, cause error) error {
	return fault.Errorf(ErrOutcomeUnknown, "%s was sent but could not be confirmed; look at the page before repeating it: %w", what, cause)
}

// Hover moves the mouse onto target. On a phone that has none, it is [ErrUnsupported].
func (p *Page) Hover(ctx context.Context, target Target) error {
	if err := target.Validate(); err != nil {
		return err
	}
	what := "the move to " + target.String()
	return p.act(ctx, func(ctx context.Context, c *command) error {
		if c.isIOS() {
			return cannotHover()
		}
		return c.untilHit(func() error {
			var a aim
			r, err := c.await(ctx, request{Op: "aim", Target: target, Hover: true}, &a)
			if err != nil {
				return err
			}
			// Two moves, since one to where the mouse already is makes no event.
			origin, x, y := c.wd.Element(r.element), int(a.Offset.X), int(a.Offset.Y)
			if err := c.wd.Perform(ctx, webdriver.Mouse(webdriver.PointerMove(origin, x+1, y, 0), webdriver.PointerMove(origin, x, y, 0))); err != nil {
				return c.inputError(ctx, what, err)
			}
			if err = c.confirm(ctx, what, a.Blind); a.Touch && errors.Is(err, ErrInputFailed) {
				return cannotHover()
			}
			return err
		})
	})
}

func cannotHover() error {
	return fault.Errorf(ErrUnsupported, "this phone has no pointer that hovers; click instead")
}

// TapAt clicks or taps the page at a pixel of frame, for a person who watches
// the live view. It fails with [ErrCoordinatesUnreliable] if the viewport has
// changed, or the page has scrolled or navigated, since frame. On iOS it can
// only tap controls outside of frames.
func (p *Page) TapAt(ctx context.Context, frame Frame, x, y int) error {
	return p.act(ctx, func(ctx context.Context, c *command) error {
		at, now, err := c.place(ctx, frame, x, y)
		if err != nil {
			return err
		}
		if math.Abs(now.Born-frame.born) > bornJitter || math.Hypot(now.Scroll.X-frame.scroll.X, now.Scroll.Y-frame.scroll.Y) > 1 {
			return fault.Errorf(ErrCoordinatesUnreliable, "the page has scrolled or navigated since this picture; use a newer one")
		}
		if c.isIOS() {
			var ref string
			if _, err := c.call(ctx, request{Op: "controlAt", At: &at}, &ref); err != nil {
				return err
			}
			if !refPattern.MatchString(ref) {
				return fault.Errorf(ErrCoordinatesUnreliable, "iOS misplaces taps by position, and no control is at that point")
			}
			c.waitAtMost(ctx, 2*time.Second)
			return c.click(ctx, Ref(ref), 1)
		}
		source := webdriver.Mouse
		if now.Touch || c.isAndroid() {
			source = webdriver.Touch
		}
		return c.wd.Perform(ctx, source(clicks(1, webdriver.PointerMove(nil, int(at.X), int(at.Y), 0))...))
	})
}
