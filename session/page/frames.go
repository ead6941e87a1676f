package page

import (
	"context"
	"errors"
	"slices"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A document's library reaches into its same-origin frames, which costs no
// request. Only a cross-origin frame has to be entered, and gets a library of its own.

const maxFrameDepth = 8

// A frameStep is an entered cross-origin frame.
type frameStep struct {
	ref string
	// elements lead into it from the library above, through any same-origin frames between.
	elements []*webdriver.Element
}

// frameOfRef returns the ref of the cross-origin frame that holds ref, or "" for the top.
func (d *documents) frameOfRef(ref string) string {
	return d.frameOf[documentOf(ref)]
}

// frame returns the ref of the current frame, or "" for the top.
func (c *command) frame() string {
	if len(c.frames) == 0 {
		return ""
	}
	return c.frames[len(c.frames)-1].ref
}

// enter makes the frame of that ref, or the top for "", the current one.
func (c *command) enter(ctx context.Context, ref string) error {
	return c.enterRevealing(ctx, ref, false)
}

// enterRevealing is enter, and may bring each frame into view and check that nothing covers it.
func (c *command) enterRevealing(ctx context.Context, ref string, reveal bool) error {
	var path []string
	for ; ref != ""; ref = c.documents.frameOfRef(ref) {
		if path = append(path, ref); len(path) > maxFrameDepth || !refPattern.MatchString(ref) {
			return malformed()
		}
	}
	slices.Reverse(path)
	shared := 0
	for shared < min(len(path), len(c.frames)) && path[shared] == c.frames[shared].ref {
		shared++
	}
	if shared < len(c.frames) {
		c.frames, c.below = c.frames[:shared], true
	}
	for _, ref := range path[shared:] {
		if err := c.descend(ctx, ref, reveal); err != nil {
			return err
		}
	}
	return c.returnToLibrary(ctx)
}

func (c *command) descend(ctx context.Context, ref string, reveal bool) error {
	r, err := c.call(ctx, request{Op: "frameElementFor", Target: Ref(ref), Reveal: reveal}, nil)
	if err != nil {
		return err
	}
	elements, err := c.reach(ctx, r)
	if err != nil {
		return err
	}
	if err := c.switchTo(ctx, elements[len(elements)-1]); err != nil {
		return err
	}
	c.frames, c.below = append(c.frames, frameStep{ref, elements}), false
	return nil
}

// element returns the element that r handed over, with the driver in its document.
func (c *command) element(ctx context.Context, r *reply) (*webdriver.Element, error) {
	elements, err := c.reach(ctx, r)
	if err != nil {
		return nil, err
	}
	return elements[len(elements)-1], nil
}

// reach follows the trail that the library left through same-origin frames.
func (c *command) reach(ctx context.Context, r *reply) ([]*webdriver.Element, error) {
	if r.element == "" {
		return nil, malformed()
	}
	elements := []*webdriver.Element{c.wd.Element(r.element)}
	for hop := range r.Hops {
		if err := c.switchTo(ctx, elements[hop]); err != nil {
			return nil, err
		}
		var id webdriver.ElementID
		if err := c.script(ctx, &id, "return document."+c.key+"next"); err != nil {
			return nil, err
		}
		if id == "" {
			return nil, fault.Errorf(ErrDocumentChanged, "the frame navigated during the command")
		}
		elements = append(elements, c.wd.Element(id))
	}
	return elements, nil
}

func (c *command) switchTo(ctx context.Context, frame *webdriver.Element) error {
	c.inFrame, c.below = true, true
	err := c.wd.SwitchToFrame(ctx, frame)
	e, answered := errors.AsType[*webdriver.Error](err)
	if !answered || (e.Reason == "" && !errors.Is(err, webdriver.ErrUnsupported)) ||
		isAny(err, webdriver.ErrUnexpectedAlert, webdriver.ErrNoSuchWindow, webdriver.ErrInvalidSession) {
		return lostLook(ctx, err)
	}
	if errors.Is(err, webdriver.ErrStaleElement) {
		return fault.Errorf(ErrDocumentChanged, "the frame went away during the command")
	}
	return fault.Errorf(ErrFrameUnreachable, "the driver refuses to enter the frame (%s); open its address as a page instead", e.Reason)
}

// returnToLibrary puts the driver in the document that c.frames names. It goes
// by way of the top, because iOS cannot switch to a parent frame.
func (c *command) returnToLibrary(ctx context.Context) error {
	if !c.inFrame || (!c.below && len(c.frames) > 0) {
		return nil
	}
	if err := c.wd.SwitchToTop(ctx); err != nil {
		return lostLook(ctx, err)
	}
	for _, step := range c.frames {
		for _, element := range step.elements {
			if err := c.switchTo(ctx, element); err != nil {
				return err
			}
		}
	}
	c.inFrame, c.below = len(c.frames) > 0, false
	return nil
}
