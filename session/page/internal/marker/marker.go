// Package marker finds the page in a screenshot of a phone's whole screen.
package marker

import (
	"bytes"
	"cmp"
	"image"
	"image/png"
	"math"
)

// The marker of js/operations/overlay.js, in CSS pixels: two squares, this far from the viewport's corner.
const (
	markerInset = 40
	markerSide  = 16
)

// FindOrigin returns the pixel of the viewport's corner in a picture that shows the marker.
func FindOrigin(picture image.Image, density float64) (image.Point, bool) {
	// The tests are loose because a phone's screenshot is in its display's colour space.
	magenta := func(x, y int) bool {
		r, g, b, _ := picture.At(x, y).RGBA()
		return r > 0xc000 && g < 0x6000 && b > 0xc000
	}
	green := func(x, y int) bool {
		r, g, b, _ := picture.At(x, y).RGBA()
		return r < 0x9000 && g > 0xc000 && b < 0x7000
	}
	side, inset := int(markerSide*density), int(math.Round(markerInset*density))
	bounds := picture.Bounds()
	for y := max(inset-1, 0); y < bounds.Max.Y-side; y++ {
		for x := max(inset-1, 0); x < bounds.Max.X/2; x++ {
			// Anchored on the edge between the squares, so that a magenta page cannot shift it.
			if magenta(x, y) && magenta(x+side-2, y+side-2) && green(x+side, y) && green(x+side+1, y+side-2) && green(x+2*side-2, y+side-2) {
				return image.Pt(max(x-inset, 0), max(y-inset, 0)), true
			}
		}
	}
	return image.Point{}, false
}

// Crop returns that area of a PNG.
func Crop(data []byte, area image.Rectangle) ([]byte, error) {
	picture, err := png.Decode(bytes.NewReader(data))
	whole, ok := picture.(interface {
		SubImage(image.Rectangle) image.Image
	})
	if err != nil || !ok {
		return nil, cmp.Or(err, image.ErrFormat)
	}
	var cropped bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&cropped, whole.SubImage(area))
	return cropped.Bytes(), err
}
