package page

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/stitch"
)

// ScreenshotOptions say what [Page.ScreenshotWith] pictures. The zero value is the visible part of the page.
type ScreenshotOptions struct {
	// Element, if set, is all that is pictured, as far as scrolling can show it.
	Element Target
	// FullPage pictures all that the window scrolls through.
	FullPage bool
	// Mask paints every visible match of these targets magenta. One that matches nothing is no error.
	Mask []Target
}

// Limits of one screenshot.
const (
	maxPicturePixels = 50_000_000
	maxScreens       = 100
	maxMasks         = 32
	// maxFrames bounds the way out of nested frames, which a page could make a circle.
	maxFrames = 8
)

// Validate reports whether o asks for one picture, with targets that are valid.
func (o ScreenshotOptions) Validate() error {
	if o.FullPage && o.Element != (Target{}) {
		return fault.Errorf(ErrInvalidInput, "a screenshot is of an element or of the full page, not both")
	}
	if len(o.Mask) > maxMasks {
		return fault.Errorf(ErrInvalidInput, "a screenshot takes at most %d masks; one selector can match many elements", maxMasks)
	}
	for i, mask := range o.Mask {
		if err := mask.Validate(); err != nil {
			return fmt.Errorf("mask %d: %w", i+1, err)
		}
	}
	return o.Element.validateOptional()
}

// ScreenshotWith returns a picture that is fit to compare with another: the
// caret is hidden, and an animation shows its last frame, or its first if it is endless.
// A field that was filled with a secret, a card number or a one-time code is masked.
//
// What is larger than the screen is put together from several, with fixed and
// sticky bars shown once. Beyond 50 million pixels or 100 screens it fails with
// [ErrResultTooLarge]. Afterwards, even after an error, the page is scrolled and
// styled as before. The frame is not one for [Page.TapAt].
func (p *Page) ScreenshotWith(ctx context.Context, opts ScreenshotOptions) (frame Frame, err error) {
	if err := opts.Validate(); err != nil {
		return frame, err
	}
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		s := &sitting{b: b, opts: opts, subject: opts.Element.script()}
		frame, err = s.picture(ctx)
		// Only a document that is still held can have been the one in the last screenshot.
		held, endErr := letGo(ctx, b, s.frames...)
		if err = cmp.Or(err, endErr); err == nil && !held {
			err = fault.Errorf(ErrDocumentChanged, "the page navigated in the middle of the screenshot")
		}
		return err
	})
	if err != nil {
		return Frame{}, err
	}
	return frame, nil
}

// These cross to js/operations/picture.js, which explains them.
type (
	edges struct {
		Left   float64 `json:"left"`
		Top    float64 `json:"top"`
		Right  float64 `json:"right"`
		Bottom float64 `json:"bottom"`
	}
	shownPart struct {
		Box  edges   `json:"box"`
		Clip edges   `json:"clip"`
		Want edges   `json:"want"`
		Foot edges   `json:"foot,omitzero"`
		Zoom float64 `json:"zoom"`
		Ref  string  `json:"ref,omitempty"`
	}
	showPartArgs struct {
		From     point     `json:"from"`
		FullPage bool      `json:"fullPage,omitempty"`
		Inner    shownPart `json:"inner,omitzero"`
	}
	maskArgs struct {
		Inner []edges `json:"inner,omitempty"`
	}
)

var (
	showPart     = script.Op[showPartArgs, shownPart]{Name: "showPart"}
	maskBoxes    = script.Op[maskArgs, []edges]{Name: "maskBoxes"}
	focusedFrame = script.Op[script.None, string]{Name: "focusedFrame"}
	holdStill    = script.Op[script.None, bool]{Name: "holdStill"}
	endHold      = script.Op[script.None, bool]{Name: "letGo"}
)

// letGoTime is how long a call that has ended still tries to put the page back. Failing that, the page does it by itself.
const letGoTime = 5 * time.Second

// letGo puts back the cross-origin frames of those refs and the top document, and reports whether that was being held.
func letGo(ctx context.Context, b *browser, frames ...string) (held bool, err error) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(letGoTime, cancel) })()
	defer b.deadline.AtLeast(late, letGoTime)()
	for _, frame := range frames {
		_ = b.scripts.Ask(late, endHold.With(script.None{}, nil).InFrame(frame)) // It may be gone.
	}
	err = b.scripts.Ask(late, endHold.With(script.None{}, &held))
	return held, err
}

// A sitting is the taking of one picture, from one screen or more.
type sitting struct {
	b       *browser
	opts    ScreenshotOptions
	subject script.Target
	// frames are the refs of the cross-origin frames that are held.
	frames []string
}

// A pose is what the page says of one screen.
type pose struct {
	geometry
	part  shownPart
	masks [][]edges
	// private are the fields that show a secret, which must get into no baseline and no report.
	private []edges
	// caretFrame is the ref of the cross-origin frame that has the focus.
	caretFrame string
}

func (s *sitting) picture(ctx context.Context) (Frame, error) {
	var canvas *stitch.Canvas
	var first pose
	var frame Frame
	var from point
	for screens := range maxScreens {
		now, err := s.pose(ctx, from)
		if screens == 0 && err == nil {
			first = now
			canvas, err = s.canvasFor(now)
		}
		if err != nil {
			return Frame{}, err
		}
		if math.Abs(now.density()/first.density()-1) > 0.001 {
			return Frame{}, fault.Errorf(ErrUnstable, "the page's zoom changed in the middle of the screenshot; take it again")
		}
		taken, err := shoot(ctx, s.b, now.geometry)
		if err != nil {
			return Frame{}, err
		}
		if frame = taken.Frame; frame.WholeScreen {
			return s.wholeScreen(frame)
		}
		screen, err := now.screen(taken)
		if err != nil {
			return Frame{}, err
		}
		canvas.Add(screen)
		next, more := canvas.Next()
		if !more {
			return s.finish(canvas, frame.Orientation)
		}
		// A pixel of overlap allows for browsers that scroll by whole ones.
		scale := now.density() * now.part.Zoom
		from = point{max(0, float64(next.X)/scale-1), max(0, float64(next.Y)/scale-1)}
	}
	return Frame{}, fault.Errorf(ErrResultTooLarge, "the picture would take more than %d screens; picture a smaller element", maxScreens)
}

func (s *sitting) scrolls() bool { return s.opts.FullPage || s.opts.Element != (Target{}) }

// wholeScreen returns a screenshot in which the page was not found, if nothing had to be placed in it.
func (s *sitting) wholeScreen(frame Frame) (Frame, error) {
	if s.scrolls() || len(s.opts.Mask) > 0 || len(s.b.privateFields) > 0 {
		return Frame{}, fault.Errorf(ErrCoordinatesUnreliable, "the page cannot be found in the device's screenshot, so nothing can be cut out or masked; take a plain one")
	}
	return frame, nil
}

func (s *sitting) canvasFor(p pose) (*stitch.Canvas, error) {
	subject, density, round := p.part.Box, p.density(), math.Round
	if s.opts.Element != (Target{}) {
		round = wholePixels
	}
	width, height := round((subject.Right-subject.Left)*density), round((subject.Bottom-subject.Top)*density)
	switch {
	case width < 1 || height < 1:
		return nil, fault.Errorf(ErrNotVisible, "the element has no area to picture")
	case width*height > maxPicturePixels:
		return nil, fault.Errorf(ErrResultTooLarge, "the picture would be %.0f by %.0f pixels, and the limit is 50 million; picture an element instead", width, height)
	}
	return stitch.New(image.Pt(int(width), int(height)), int(math.Ceil(density))), nil
}

// wholePixels leaves out a last part of a pixel, which may be painted as something else. A tenth allows for the layout's own rounding.
func wholePixels(length float64) float64 { return math.Floor(length + 0.1) }

func (s *sitting) finish(canvas *stitch.Canvas, orientation Orientation) (Frame, error) {
	picture, whole := canvas.Picture()
	size := picture.Bounds().Size()
	switch {
	case picture.Bounds().Empty():
		return Frame{}, fault.Errorf(ErrNotVisible, "%s cannot be scrolled into view", s.opts.Element)
	case s.opts.FullPage && !whole:
		return Frame{}, fault.Errorf(ErrUnstable, "the page shrank or would not scroll beyond %d pixels; wait until it has settled, hide the keyboard, or picture an element", size.Y)
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return Frame{PNG: encoded.Bytes(), Width: size.X, Height: size.Y, Orientation: orientation}, err
}

// pose shows the subject from that point on, first in its own document and then in each around that.
func (s *sitting) pose(ctx context.Context, from point) (p pose, err error) {
	scripts := s.b.scripts
	p.masks = make([][]edges, len(s.opts.Mask))
	// These go to the top document, together with the last scrolling if that is known to be there.
	looks := []script.Call{measurePage.With(measureArgs{}, &p.geometry), focusedFrame.With(script.None{}, &p.caretFrame)}
	for i, mask := range s.opts.Mask {
		if !scripts.MayBeInFrame(mask.script()) {
			looks = append(looks, maskBoxes.On(mask.script(), maskArgs{}, &p.masks[i]))
		}
	}
	for target, depth := s.subject, 0; ; target, depth = (script.Target{Ref: scripts.Frame()}), depth+1 {
		calls := []script.Call{showPart.On(target, showPartArgs{from, s.opts.FullPage, p.part}, &p.part)}
		if !scripts.MayBeInFrame(target) {
			calls, looks = append(calls, looks...), nil
		}
		err = scripts.Await(ctx, calls...)
		if s.noteFrame(); err != nil {
			return p, err
		}
		if depth == 0 && script.IsRef(p.part.Ref) {
			s.subject = script.Target{Ref: p.part.Ref}
		}
		if scripts.Frame() == "" {
			break
		} else if depth == maxFrames {
			return p, script.Malformed()
		}
	}
	if looks != nil {
		err = scripts.Ask(ctx, looks...)
	}
	if err == nil && p.part.Zoom <= 0 {
		err = script.Malformed()
	}
	if err = cmp.Or(err, p.check()); err != nil {
		return p, err
	}
	return p, s.visitFrames(ctx, &p)
}

func (s *sitting) noteFrame() {
	if frame := s.b.scripts.Frame(); frame != "" && !slices.Contains(s.frames, frame) {
		s.frames = append(s.frames, frame)
	}
}

// visitFrames hides a caret and finds the masks that the top document may not see.
func (s *sitting) visitFrames(ctx context.Context, p *pose) (err error) {
	scripts := s.b.scripts
	if p.caretFrame != "" && !slices.Contains(s.frames, p.caretFrame) {
		s.frames = append(s.frames, p.caretFrame)
		if err := scripts.Ask(ctx, holdStill.With(script.None{}, nil).InFrame(p.caretFrame)); err != nil && !errors.Is(err, ErrFrameUnreachable) {
			return err
		}
	}
	for i, mask := range s.opts.Mask {
		if scripts.MayBeInFrame(mask.script()) {
			if p.masks[i], err = boxesOf(ctx, scripts, mask.script()); err != nil {
				return err
			}
		}
	}
	if p.private, err = s.b.privateFields.boxes(ctx, s.b); err != nil {
		return err
	}
	return scripts.ToTop(ctx)
}

// boxesOf finds the visible matches of target in their own document, and carries their boxes out to the top one.
func boxesOf(ctx context.Context, scripts *script.Conn, target script.Target) ([]edges, error) {
	var inner []edges
	for range maxFrames + 1 {
		var boxes []edges
		if err := scripts.Ask(ctx, maskBoxes.On(target, maskArgs{inner}, &boxes)); err != nil || scripts.Frame() == "" || len(boxes) == 0 {
			return boxes, err
		}
		target, inner = script.Target{Ref: scripts.Frame()}, boxes
	}
	return nil, script.Malformed()
}

// barShadow is how far above a bottom bar its shadow may reach, in CSS pixels.
const barShadow = 16

// screen masks a screenshot, and says where the subject is in it.
func (p pose) screen(taken shot) (stitch.Screen, error) {
	decoded, err := png.Decode(bytes.NewReader(taken.PNG))
	if err != nil {
		return stitch.Screen{}, badPicture()
	}
	picture := image.NewRGBA(image.Rectangle{Max: taken.area.Size()})
	draw.Draw(picture, picture.Rect, decoded, taken.area.Min, draw.Src)
	for _, mask := range append(slices.Concat(p.masks...), p.private...) {
		draw.Draw(picture, p.pixelsOf(mask, math.Floor, math.Ceil), image.NewUniform(color.RGBA{R: 0xff, B: 0xff, A: 0xff}), image.Point{}, draw.Src)
	}
	subject := p.pixelsOf(p.part.Box, math.Round, math.Round)
	// The subject's size is rounded by itself, so that it is the same wherever the subject is.
	shown := p.pixelsOf(p.part.Clip, math.Round, math.Round)
	if shown.Max.X == subject.Max.X {
		shown.Max.X++
	}
	if shown.Max.Y == subject.Max.Y {
		shown.Max.Y++
	}
	painted := image.Rect(0, 0, int(wholePixels(p.Width*p.density())), int(wholePixels(p.Height*p.density())))
	screen := stitch.Screen{Image: picture, Origin: subject.Min, Shown: shown.Intersect(painted)}
	if foot := p.part.Foot; foot != (edges{}) {
		screen.Redraw = p.pixelsOf(edges{p.part.Box.Left, foot.Top - barShadow, p.part.Box.Right, p.part.Box.Bottom}, math.Floor, math.Ceil)
	}
	return screen, nil
}

// pixelsOf returns where a box of the viewport is in a picture of the page area, with its start and its end rounded as given.
func (g geometry) pixelsOf(b edges, start, end func(float64) float64) image.Rectangle {
	pixel := func(round func(float64) float64, css float64) int {
		return int(round(min(max(css*g.density(), -1e9), 1e9)))
	}
	return image.Rectangle{
		Min: image.Pt(pixel(start, b.Left-g.Left), pixel(start, b.Top-g.Top)),
		Max: image.Pt(pixel(end, b.Right-g.Left), pixel(end, b.Bottom-g.Top)),
	}
}
