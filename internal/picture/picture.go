// Package picture makes screenshots small enough to send.
package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
)

// maxPixels is an 8,000 pixel square, the largest viewport. A few bytes of PNG can claim far more.
const maxPixels = 8000 * 8000

// A Picture is an encoded image.
type Picture struct {
	Data          []byte
	MIME          string
	Width, Height int
}

// Fit returns a PNG as it is if no side is over maxSide and it has at most
// maxBytes, and otherwise as a JPEG within both limits.
func Fit(screenshot []byte, maxSide, maxBytes int) (Picture, error) {
	size, err := png.DecodeConfig(bytes.NewReader(screenshot))
	if err != nil {
		return Picture{}, err
	}
	longest := max(size.Width, size.Height)
	if longest <= maxSide && len(screenshot) <= maxBytes {
		return Picture{screenshot, "image/png", size.Width, size.Height}, nil
	}
	if size.Width*size.Height > maxPixels {
		return Picture{}, fmt.Errorf("the screenshot claims %d by %d pixels", size.Width, size.Height)
	}
	full, err := png.Decode(bytes.NewReader(screenshot))
	if err != nil {
		return Picture{}, err
	}
	for side := min(longest, maxSide); side > 0; side = side * 3 / 4 {
		scaled := image.NewRGBA(image.Rect(0, 0, max(1, size.Width*side/longest), max(1, size.Height*side/longest)))
		draw.BiLinear.Scale(scaled, scaled.Rect, full, full.Bounds(), draw.Src, nil)
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, scaled, &jpeg.Options{Quality: 85}); err != nil {
			return Picture{}, err
		}
		if encoded.Len() <= maxBytes {
			return Picture{encoded.Bytes(), "image/jpeg", scaled.Rect.Dx(), scaled.Rect.Dy()}, nil
		}
	}
	return Picture{}, fmt.Errorf("no picture fits in %d bytes", maxBytes)
}
