package script

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A document's script reaches into its same-origin frames, which costs no
// request. Only a cross-origin frame has to be entered, and gets a script of its own.

const maxFrameDepth = 8

// A position is the document that calls go to, and where the driver really is.
type position struct {
	// path leads there from the top document.
	path []enteredFrame
	// inFrame says that the driver may be in a frame, and elsewhere that it may not be at the end of path.
	inFrame, elsewhere bool
}

type enteredFrame struct {
	ref string
	// elements lead into it from the script above, through any same-origin frames between.
	elements []*webdriver.Element
}

// frame returns the ref of the current frame, or "" for the top.
func (p *position) frame() string {
	if len(p.path) == 0 {
		return ""
	}
	return p.path[len(p.path)-1].ref
}

func (p *position) leave() { p.path, p.elsewhere = nil, p.inFrame }

// Frame returns the ref of the cross-origin frame that answered last, or "" for the top document.
func (c *Conn) Frame() string { return c.position.frame() }

// FrameDepth returns how many cross-origin frames lie around the document that answered last.
func (c *Conn) FrameDepth() int { return len(c.position.path) }

// MayBeInFrame reports whether target may lie in a cross-origin frame.
func (c *Conn) MayBeInFrame(target Target) bool {
	return target.Frame != "" || target.Within != nil || c.frameOf[DocumentOf(target.Ref)] != ""
}

// IsInFrame reports whether target is known to lie in a cross-origin frame.
func (c *Conn) IsInFrame(target Target) bool {
	return c.frameOf[DocumentOf(target.outermost().Ref)] != ""
}

// Bookmark returns a function that makes the current document the one that
// [Conn.Resume] goes to again, after calls to others. It sends nothing.
func (c *Conn) Bookmark() (goBack func()) {
	path := slices.Clone(c.position.path)
	return func() { c.position.path, c.position.elsewhere = path, true }
}

// DriverInFrame reports whether the driver has been switched to a frame of any origin.
func (c *Conn) DriverInFrame() bool { return c.position.inFrame }

// ToTop returns the driver to the top document, if it has left it.
func (c *Conn) ToTop(ctx context.Context) error {
	c.position.leave()
	return c.RestorePosition(ctx)
}

// TabSwitched says that the driver is at the top of another tab.
func (c *Conn) TabSwitched() {
	c.position = position{}
	c.ExpectNewDocument()
}

// Lent says that another had the driver, and may have left it in any document.
func (c *Conn) Lent() {
	c.position = position{inFrame: true, elsewhere: true}
	c.ExpectNewDocument()
}

// enter makes the frame of that ref, or the top for "", the current one.
func (c *Conn) enter(ctx context.Context, ref string, reveal bool) error {
	var refs []string
	for ; ref != ""; ref = c.frameOf[DocumentOf(ref)] {
		if refs = append(refs, ref); len(refs) > maxFrameDepth || !IsRef(ref) {
			return Malformed()
		}
	}
	slices.Reverse(refs)
	p, shared := &c.position, 0
	for shared < min(len(refs), len(p.path)) && refs[shared] == p.path[shared].ref {
		shared++
	}
	if shared < len(p.path) {
		p.path, p.elsewhere = p.path[:shared], true
	}
	for _, ref := range refs[shared:] {
		if err := c.descend(ctx, ref, reveal); err != nil {
			return err
		}
	}
	return nil
}

type frameArgs struct {
	Reveal bool `json:"reveal,omitempty"`
}

var frameElement = Op[frameArgs, None]{Name: "frameElement"}

func (c *Conn) descend(ctx context.Context, ref string, reveal bool) error {
	if err := c.runHere(ctx, []Call{frameElement.On(Target{Ref: ref}, frameArgs{reveal}, nil)}, 0); err != nil {
		return err
	}
	elements, err := c.followHops(ctx)
	if err == nil {
		err = c.switchTo(ctx, elements[len(elements)-1])
	}
	if err != nil {
		return err
	}
	c.position.path, c.position.elsewhere = append(c.position.path, enteredFrame{ref, elements}), false
	return nil
}

// Handed returns what the last call handed over: its element, or the same-origin frame around that.
func (c *Conn) Handed() *webdriver.Element { return c.Session.Element(c.last.element) }

// Element returns the last call's element, with the driver in its document.
func (c *Conn) Element(ctx context.Context) (*webdriver.Element, error) {
	elements, err := c.followHops(ctx)
	if err != nil {
		return nil, err
	}
	return elements[len(elements)-1], nil
}

// followHops follows the trail that the script left through same-origin frames.
func (c *Conn) followHops(ctx context.Context) ([]*webdriver.Element, error) {
	if c.last.element == "" {
		return nil, Malformed()
	}
	elements := []*webdriver.Element{c.Handed()}
	for hop := range c.last.Hops {
		if err := c.switchTo(ctx, elements[hop]); err != nil {
			return nil, err
		}
		raw, err := c.Session.Execute(ctx, "return document."+c.key+"next")
		if err != nil {
			return nil, AsInterruption(Harmless(ctx, err))
		}
		var id webdriver.ElementID
		if json.Unmarshal(raw, &id) != nil || id == "" {
			return nil, &InterruptedError{}
		}
		elements = append(elements, c.Session.Element(id))
	}
	return elements, nil
}

func (c *Conn) switchTo(ctx context.Context, frame *webdriver.Element) error {
	c.position.inFrame, c.position.elsewhere = true, true
	err := c.Session.SwitchToFrame(ctx, frame)
	e, answered := errors.AsType[*webdriver.Error](err)
	switch {
	case !answered, e.Reason == "" && !errors.Is(err, webdriver.ErrUnsupported),
		errors.Is(err, webdriver.ErrUnexpectedAlert), errors.Is(err, webdriver.ErrNoSuchWindow), errors.Is(err, webdriver.ErrInvalidSession):
		return Harmless(ctx, err)
	case errors.Is(err, webdriver.ErrStaleElement):
		return &InterruptedError{}
	}
	return fault.Errorf(errFrameUnreachable, "the driver refuses to enter the frame (%s); open its address as a page instead", e.Reason)
}

// RestorePosition puts the driver at the end of the path. It goes by way of
// the top, because iOS cannot switch to a parent frame.
func (c *Conn) RestorePosition(ctx context.Context) error {
	p := &c.position
	if !p.elsewhere {
		return nil
	}
	if err := c.host.BeforeRequest(ctx); err != nil {
		return err
	}
	if p.inFrame {
		if err := c.Session.SwitchToTop(ctx); err != nil {
			return Harmless(ctx, err)
		}
	}
	for _, frame := range p.path {
		for _, element := range frame.elements {
			if err := c.switchTo(ctx, element); IsInterrupted(err) {
				return &GoneError{Began: time.Now(), Shown: time.Now()}
			} else if err != nil {
				return err
			}
		}
	}
	p.inFrame, p.elsewhere = len(p.path) > 0, false
	return nil
}
