package visual

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"
)

// screen draws an iPhone's screen of text-like strokes with smoothed edges, from column x on.
func screen(x int, edge, paper uint8) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, 1179, 2556))
	for row := range picture.Rect.Dy() {
		for column := range picture.Rect.Dx() {
			grey := paper
			if stroke := (column + 1179 - x) * (7 + row/72%5) / 9; row%72 < 36 && stroke%13 < 5 {
				grey = [5]uint8{edge, 20, 20, 20, edge}[stroke%13]
			}
			picture.Set(column, row, color.Gray{Y: grey})
		}
	}
	return picture
}

// BenchmarkIPhoneScreen measures the comparison, and then the same from two PNG files.
func BenchmarkIPhoneScreen(b *testing.B) {
	expected, button := screen(0, 128, 255), screen(0, 128, 255)
	draw.Draw(button, image.Rect(300, 1200, 900, 1340), expected, image.Pt(294, 1200), draw.Src)
	for _, c := range []struct {
		name   string
		actual *image.RGBA
	}{
		{"same", screen(0, 128, 255)}, {"button moved", button},
		{"all smoothed", screen(0, 160, 255)}, {"all moved", screen(6, 128, 255)}, {"all recoloured", screen(0, 128, 200)},
	} {
		b.Run("pixels/"+c.name, func(b *testing.B) {
			for b.Loop() {
				compare(expected, c.actual, Tolerance{}).differing(nil)
			}
		})
		b.Run("png/"+c.name, func(b *testing.B) {
			var was, is bytes.Buffer
			if png.Encode(&was, expected) != nil || png.Encode(&is, c.actual) != nil {
				b.Fatal("cannot encode")
			}
			for b.Loop() {
				Baseline{}.mismatch(&encoded{png: was.Bytes()}, &encoded{png: is.Bytes()})
			}
		})
	}
}
