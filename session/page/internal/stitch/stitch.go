// Package stitch puts one picture together from screens that each show a part of it.
package stitch

import (
	"image"
	"image/draw"
)

// A Canvas is filled row by row, from its first corner.
type Canvas struct {
	picture *image.RGBA
	// area is what can be filled. It shrinks when a screen shows that scrolling goes no further.
	area    image.Rectangle
	next    image.Point
	rowEnd  int
	slack   int
	started bool
}

// New returns a canvas of that size. A last strip of at most slack pixels is rounding, and not worth another screen.
func New(size image.Point, slack int) *Canvas {
	area := image.Rectangle{Max: size}
	return &Canvas{picture: image.NewRGBA(area), area: area, rowEnd: size.Y, slack: slack}
}

// Next returns the pixel that the next screen must show, unless the picture is done.
func (c *Canvas) Next() (at image.Point, more bool) { return c.next, c.next.In(c.area) }

// A Screen is a screenshot, and where the subject is in it.
type Screen struct {
	Image image.Image
	// Origin is the subject's first corner, which may lie outside.
	Origin image.Point
	// Shown is where the subject can be seen.
	Shown image.Rectangle
	// Redraw is taken even where an earlier screen has filled the canvas.
	Redraw image.Rectangle
}

// Add takes from s what is still missing in the current row.
func (c *Canvas) Add(s Screen) {
	shown := s.Shown.Intersect(s.Image.Bounds()).Sub(s.Origin).Intersect(c.area)
	if !c.started {
		c.started, c.area.Min, c.next = true, shown.Min, shown.Min
	}
	switch {
	case c.next.In(shown):
		for _, r := range []image.Rectangle{{c.next, shown.Max}, s.Redraw.Sub(s.Origin).Intersect(shown)} {
			draw.Draw(c.picture, r, s.Image, r.Min.Add(s.Origin), draw.Src)
		}
		c.next.X, c.rowEnd = shown.Max.X, min(c.rowEnd, shown.Max.Y)
		if c.next.X >= c.area.Max.X-c.slack {
			c.endRow()
		}
	case c.next.X > c.area.Min.X:
		c.endRow()
	default:
		c.area.Max.Y = c.next.Y
	}
}

func (c *Canvas) endRow() {
	c.area.Max.X = c.next.X
	c.next, c.rowEnd = image.Pt(c.area.Min.X, c.rowEnd), c.area.Max.Y
	if c.next.Y >= c.area.Max.Y-c.slack {
		c.area.Max.Y = c.next.Y
	}
}

// Picture returns what has been filled, and whether that is the whole subject.
func (c *Canvas) Picture() (picture image.Image, whole bool) {
	missing := c.picture.Rect.Size().Sub(c.area.Size())
	return c.picture.SubImage(c.area), max(missing.X, missing.Y) <= 2*c.slack
}
