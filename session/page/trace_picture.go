package page

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	fit "github.com/horizon-browser/sdk/internal/picture"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/trace"
)

const (
	// A frame of the film strip is small enough that some hundreds fit in a trace.
	frameSide, frameBytes = 1000, 80 << 10
	frameTime             = 10 * time.Second
)

// markedPicture returns the page as a PNG with the private fields painted over,
// and where target is in it. Unlike [Page.Screenshot] it holds nothing still.
func markedPicture(ctx context.Context, b *browser, target Target) (*trace.Picture, error) {
	var marks []edges
	if target != (Target{}) {
		marks, _ = boxesOf(ctx, b.scripts, target.script()) // It may be gone, or be why the step failed.
	}
	private, err := b.privateFields.boxes(ctx, b)
	if err != nil {
		return nil, err
	}
	g, err := measure(ctx, b, false)
	if err != nil {
		return nil, err
	}
	frame, err := pictureAt(ctx, b, g)
	switch {
	case err != nil:
		return nil, err
	case frame.WholeScreen && len(private) > 0:
		return nil, fault.Errorf(ErrCoordinatesUnreliable, "it would show a private field, which cannot be placed in the device's screenshot")
	case len(private) > 0:
		frame.PNG, err = paintOver(frame.PNG, g, private)
	}
	picture := &trace.Picture{Data: frame.PNG}
	if len(marks) > 0 && !frame.WholeScreen {
		area, width, height := g.pixelsOf(marks[0], math.Floor, math.Ceil), float64(frame.Width), float64(frame.Height)
		picture.Mark = trace.Box{X: float64(area.Min.X) / width, Y: float64(area.Min.Y) / height, Width: float64(area.Dx()) / width, Height: float64(area.Dy()) / height}
	}
	return picture, err
}

func paintOver(data []byte, g geometry, boxes []edges) ([]byte, error) {
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, badPicture()
	}
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, picture.Rect.Min, draw.Src)
	for _, each := range boxes {
		draw.Draw(picture, g.pixelsOf(each, math.Floor, math.Ceil), image.Black, image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, picture)
	return encoded.Bytes(), err
}

// privateFields are the refs of the latest fields that show a secret, a card number or a one-time code in plain text.
type privateFields []string

const maxPrivateFields = 16

func (f *privateFields) add(field fieldPlan) {
	if field.Type != "password" && !slices.Contains(*f, field.Ref) {
		*f = append((*f)[max(0, len(*f)+1-maxPrivateFields):], field.Ref)
	}
}

// boxes returns where they are on the screen, and forgets those that are gone.
func (f *privateFields) boxes(ctx context.Context, b *browser) (all []edges, err error) {
	for _, ref := range slices.Clone(*f) {
		found, err := boxesOf(ctx, b.scripts, script.Target{Ref: ref})
		if isAny(err, ErrStaleReference, ErrNoSuchElement) {
			*f = slices.DeleteFunc(*f, func(other string) bool { return other == ref })
		} else if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// frameBefore pictures an action's target once it is ready, since the input may take it away.
// The action is then prepared anew, as the page may have changed meanwhile.
func frameBefore(ctx context.Context, b *browser, a action) error {
	running := runningIn(ctx)
	if running == nil || !running.wantsFrame || running.target == (Target{}) {
		return nil
	}
	if _, err := a.prepare(ctx, b); err != nil {
		return err
	}
	// The step is charged neither the time nor the requests.
	began, requests := time.Now(), running.requests.Load()
	restore := b.deadline.AtLeast(ctx, frameTime)
	if b.scripts.Resume(ctx, script.EndWatch.With(script.None{}, nil)) == nil {
		running.frame = smallPicture(ctx, b, running.target)
	}
	restore()
	b.deadline.Set(ctx, b.deadline.Left()+time.Since(began))
	running.start = running.start.Add(time.Since(began))
	running.requests.Store(requests - 1) // The second preparing takes one.
	return nil
}

// frameAfter returns nil if there is no picture to be had, which is no reason for a step to fail.
func (p *Page) frameAfter(ctx context.Context, target Target) (frame *trace.Picture) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(alone(ctx)), frameTime) // A wait may have used all of ctx.
	defer cancel()
	_ = p.do(ctx, func(ctx context.Context, b *browser) error {
		frame = smallPicture(ctx, b, target)
		return nil
	})
	return frame
}

func smallPicture(ctx context.Context, b *browser, target Target) *trace.Picture {
	if b.known.raw().Dialog != nil {
		return nil
	}
	marked, err := markedPicture(ctx, b, target)
	if err != nil {
		return nil
	}
	small, err := fit.Fit(marked.Data, frameSide, frameBytes)
	if err != nil {
		return nil
	}
	return &trace.Picture{Data: small.Data, Mark: marked.Mark}
}
