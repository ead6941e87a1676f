package marker

import (
	"image"
	"image/color"
	"image/draw"
	"testing"
)

func TestFindOriginInAWideGamutPicture(t *testing.T) {
	picture, origin := image.NewRGBA(image.Rect(0, 0, 600, 900)), image.Pt(0, 177)
	if _, found := FindOrigin(picture, 3); found {
		t.Error("found a marker in a blank picture")
	}
	paint := func(left int, c color.RGBA) {
		draw.Draw(picture, image.Rect(left, 120, left+48, 168).Add(origin), image.NewUniform(c), image.Point{}, draw.Src)
	}
	paint(120, color.RGBA{234, 51, 247, 255}) // sRGB's magenta and green in Display P3
	paint(168, color.RGBA{117, 251, 76, 255})
	if got, found := FindOrigin(picture, 3); !found || got != origin {
		t.Errorf("FindOrigin = %v, %t", got, found)
	}
}
