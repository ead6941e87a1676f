package picture_test

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/horizon-browser/sdk/internal/picture"
)

func TestFit(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 200, 400))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var screenshot bytes.Buffer
	if err := png.Encode(&screenshot, noise); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		maxSide, maxBytes int
		mime              string
		height            int
	}{{400, 1 << 20, "image/png", 400}, {100, 1 << 20, "image/jpeg", 100}, {400, 20_000, "image/jpeg", 225}} {
		got, err := picture.Fit(screenshot.Bytes(), c.maxSide, c.maxBytes)
		if err != nil {
			t.Fatal(err)
		}
		size, _, err := image.DecodeConfig(bytes.NewReader(got.Data))
		if err != nil || got.MIME != c.mime || size.Height != c.height || size.Width != c.height/2 || len(got.Data) > c.maxBytes {
			t.Errorf("%+v gave a %s of %d by %d in %d bytes, %v", c, got.MIME, size.Width, size.Height, len(got.Data), err)
		}
	}
	if _, err := picture.Fit([]byte("<html>"), 100, 100); err == nil {
		t.Error("text passed for a picture")
	}
}
