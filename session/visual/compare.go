package visual

import (
	"bytes"
	"cmp"
	"image"
	"image/draw"
)

// A Tolerance says how far a picture may be from its baseline. The zero value
// allows for anti-aliasing and for shades that the eye cannot tell apart.
type Tolerance struct {
	// Pixels is how many of the picture's pixels may differ.
	Pixels int `json:"pixels,omitempty"`
	// Shade is how far red, green or blue may be off, out of 255, before a pixel differs. The default is 8.
	Shade int `json:"shade,omitempty"`
}

const defaultShade = 8

// A comparison is of two pictures, laid corner on corner.
type comparison struct {
	expected, actual *image.RGBA
	shade            int
}

func compare(expected, actual image.Image, tolerance Tolerance) *comparison {
	return &comparison{rgba(expected), rgba(actual), cmp.Or(tolerance.Shade, defaultShade)}
}

func rgba(picture image.Image) *image.RGBA {
	if ready, ok := picture.(*image.RGBA); ok && ready.Rect.Min == (image.Point{}) {
		return ready
	}
	converted := image.NewRGBA(image.Rectangle{Max: picture.Bounds().Size()})
	draw.Draw(converted, converted.Rect, picture, picture.Bounds().Min, draw.Src)
	return converted
}

// differing counts the pixels that differ where both pictures have one, and returns the
// rectangle around them. It paints them red in marks, if that is not nil.
func (c *comparison) differing(marks *image.RGBA) (count int, around image.Rectangle) {
	size := c.expected.Rect.Intersect(c.actual.Rect).Max
	for y := range size.Y {
		was, is := row(c.expected, y)[:4*size.X], row(c.actual, y)[:4*size.X]
		if bytes.Equal(was, is) {
			continue
		}
		first, last := size.X, -1
		for x := range size.X {
			if before, after := [4]byte(was[4*x:]), [4]byte(is[4*x:]); before == after || !c.differsAt(x, y, before, after) {
				continue
			}
			count, first, last = count+1, min(first, x), x
			if marks != nil {
				copy(row(marks, y)[4*x:], red[:])
			}
		}
		around = around.Union(image.Rectangle{image.Pt(first, y), image.Pt(last+1, y+1)})
	}
	return count, around
}

func row(picture *image.RGBA, y int) []byte { return picture.Pix[y*picture.Stride:] }

// differsAt reports whether a pixel has changed by more than smoothing explains. Smoothing blends the colours
// on the two sides of an edge, so each picture's value must lie between those around it in the other. And it
// moves an edge by less than half a pixel: more would let a 6 pass for an 8.
func (c *comparison) differsAt(x, y int, was, is [4]byte) bool {
	for channel := range 3 {
		before, after := int(was[channel]), int(is[channel])
		change := max(before-after, after-before)
		if change <= c.shade {
			continue
		}
		low, high := rangeAround(c.expected, x, y, channel)
		if after < low-c.shade || after > high+c.shade || 2*change > high-low {
			return true
		}
		if low, high = rangeAround(c.actual, x, y, channel); before < low-c.shade || before > high+c.shade {
			return true
		}
	}
	return false
}

// rangeAround returns the least and the greatest value of a channel in a pixel and its four neighbours.
func rangeAround(picture *image.RGBA, x, y, channel int) (low, high int) {
	pix, at := picture.Pix, y*picture.Stride+4*x+channel
	own := pix[at]
	left, right, above, below := own, own, own, own
	if x > 0 {
		left = pix[at-4]
	}
	if x+1 < picture.Rect.Max.X {
		right = pix[at+4]
	}
	if y > 0 {
		above = pix[at-picture.Stride]
	}
	if y+1 < picture.Rect.Max.Y {
		below = pix[at+picture.Stride]
	}
	return int(min(own, left, right, above, below)), int(max(own, left, right, above, below))
}

var red = [4]byte{0xff, 0, 0, 0xff}

// picture shows the actual one in pale grey, with what differs in red. So is what only one of the two has.
func (c *comparison) picture() image.Image {
	both := c.expected.Rect.Intersect(c.actual.Rect)
	marks := image.NewRGBA(c.expected.Rect.Union(c.actual.Rect))
	if marks.Rect.Dx()*marks.Rect.Dy() > maxPixels { // One is wide, and the other tall.
		marks = image.NewRGBA(c.actual.Rect)
	}
	for y := range marks.Rect.Max.Y {
		for x := range marks.Rect.Max.X {
			pixel := red
			if x < both.Max.X && y < both.Max.Y {
				shown := row(c.actual, y)[4*x:]
				grey := byte(0xc0 + (int(shown[0])+2*int(shown[1])+int(shown[2]))/16)
				pixel = [4]byte{grey, grey, grey, 0xff}
			}
			copy(row(marks, y)[4*x:], pixel[:])
		}
	}
	c.differing(marks)
	return marks
}
