package visual_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/horizon-browser/sdk/session/trace"
	"github.com/horizon-browser/sdk/session/visual"
)

// button draws a grey box from x on. Its first column is blended, as smoothing leaves an edge.
func button(x int, edge, fill uint8) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, 40, 20))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(x, 5, x+20, 15), image.NewUniform(color.Gray{Y: fill}), image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(x, 5, x+1, 15), image.NewUniform(color.Gray{Y: edge}), image.Point{}, draw.Src)
	return picture
}

func encode(picture image.Image) []byte {
	var data bytes.Buffer
	if err := png.Encode(&data, picture); err != nil {
		panic(err)
	}
	return data.Bytes()
}

// match shows b those pictures in turn, and the last from then on. It returns how many were taken.
func match(t *testing.T, b visual.Baseline, pictures ...image.Image) (result visual.Result, shots int, err error) {
	synctest.Test(t, func(t *testing.T) {
		result, err = b.Match(t.Context(), func(context.Context) (visual.Shot, error) {
			shots++
			return visual.Shot{PNG: encode(pictures[min(shots, len(pictures))-1]), Target: "../phone: 1", Orientation: "portrait"}, nil
		})
	})
	return result, shots, err
}

func labels(err error) string {
	var all []string
	for _, picture := range trace.PicturesOf(err) {
		all = append(all, picture.Label)
	}
	return strings.Join(all, " ")
}

func accepted(t *testing.T, picture image.Image) visual.Baseline {
	t.Helper()
	b := visual.Baseline{Dir: filepath.Join(t.TempDir(), "new"), Name: "shop/cart", Update: true}
	if result, _, err := match(t, b, picture); err != nil || !result.Updated {
		t.Fatalf("updated: %v, %v", result.Updated, err)
	}
	b.Update = false
	return b
}

func TestWhatDiffers(t *testing.T) {
	b := accepted(t, button(10, 128, 0))
	for name, c := range map[string]struct {
		picture   image.Image
		tolerance visual.Tolerance
		want      string
	}{
		"the same":                    {picture: button(10, 128, 0)},
		"an edge smoothed otherwise":  {picture: button(10, 40, 0)},
		"a shade that no eye sees":    {picture: button(10, 128, 8)},
		"another shade":               {picture: button(10, 128, 9), want: "190 pixels differ (0 may), in an area of 19 by 10 at 11,5"},
		"a shade that is allowed":     {picture: button(10, 128, 20), tolerance: visual.Tolerance{Shade: 20}},
		"moved by a pixel":            {picture: button(11, 128, 0), want: "pixels differ"},
		"moved by two":                {picture: button(12, 128, 0), tolerance: visual.Tolerance{Pixels: 49}, want: "50 pixels differ (49 may)"},
		"as many pixels as may be":    {picture: button(12, 128, 0), tolerance: visual.Tolerance{Pixels: 50}},
		"smaller, whatever may be so": {picture: button(10, 128, 0).SubImage(image.Rect(0, 0, 40, 19)), tolerance: visual.Tolerance{Pixels: 800}, want: "40 by 19 pixels, and was 40 by 20"},
	} {
		b.Tolerance = c.tolerance
		_, shots, err := match(t, b, c.picture)
		if c.want == "" && (err != nil || shots != 1) || c.want != "" && (!errors.Is(err, visual.ErrDiffers) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: %v after %d pictures", name, err, shots)
		}
	}
}

func TestAFailureHasItsPictures(t *testing.T) {
	was, is := button(10, 0, 0), button(12, 0, 0)
	_, _, err := match(t, accepted(t, was), is)
	pictures := trace.PicturesOf(err)
	if labels(err) != "expected actual difference" {
		t.Fatalf("the pictures are %q", labels(err))
	}
	difference, err := png.Decode(bytes.NewReader(pictures[2].Data))
	if err != nil || !bytes.Equal(pictures[0].Data, encode(was)) || !bytes.Equal(pictures[1].Data, encode(is)) {
		t.Fatalf("the pictures are not the baseline, the page and their difference: %v", err)
	}
	var marked []int
	for x := range 40 {
		if difference.At(x, 10) == (color.RGBA{R: 255, A: 255}) {
			marked = append(marked, x)
		}
	}
	if fmt.Sprint(marked) != "[10 11 30 31]" {
		t.Errorf("marked the columns %v", marked)
	}
}

func TestItWaitsForThePage(t *testing.T) {
	done, loading := button(10, 0, 0), button(0, 0, 0)
	b := accepted(t, done)
	if _, shots, err := match(t, b, loading, loading, loading, done); err != nil || shots != 4 {
		t.Errorf("a late page: %v after %d pictures", err, shots)
	}
	var restless []image.Image
	for i := range 40 {
		restless = append(restless, button(i%2*15, 0, 0))
	}
	for _, b.Update = range []bool{false, true} {
		if result, _, err := match(t, b, restless...); !errors.Is(err, visual.ErrUnstable) || result.Updated || labels(err) != "previous actual difference" {
			t.Errorf("a restless page: %v, updated: %v", err, result.Updated)
		}
	}
	if result, _, err := match(t, b, button(10, 30, 0)); err != nil || result.Updated {
		t.Errorf("an update rewrote a baseline that matches: %v", err)
	}
	result, _, err := match(t, b, done, loading)
	if kept, _ := os.ReadFile(result.Path); err != nil || !bytes.Equal(kept, encode(loading)) {
		t.Errorf("an update did not keep the settled picture: %v", err)
	}
}

func TestAMissingOrDamagedBaselineFails(t *testing.T) {
	b := visual.Baseline{Dir: t.TempDir(), Name: "cart"}
	result, _, err := match(t, b, button(10, 0, 0))
	written, _ := os.ReadDir(b.Dir)
	if !errors.Is(err, visual.ErrNoBaseline) || labels(err) != "actual" || len(written) != 0 || result.Path != filepath.Join(b.Dir, "cart._phone_1.portrait.png") {
		t.Fatalf("%v, and wrote %v", err, written)
	}
	if err := os.WriteFile(result.Path, []byte("version https://git-lfs.github.com/spec/v1"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := match(t, b, button(10, 0, 0)); !errors.Is(err, visual.ErrBaselineFile) {
		t.Errorf("a file that is no picture: %v", err)
	}
	b.Update = true
	if result, _, err := match(t, b, button(10, 0, 0)); err != nil || !result.Updated {
		t.Errorf("replacing it: %v", err)
	}
}

func TestANameStaysInItsFolder(t *testing.T) {
	b, outside := visual.Baseline{Dir: t.TempDir(), Update: true}, t.TempDir()
	for _, b.Name = range []string{"", "..", "../cart", "a/../../cart", "/cart", `..\cart`, "C:cart", "cart.png", "a//b", "cart/", "cart\n", strings.Repeat("a", 101)} {
		if _, shots, err := match(t, b, button(0, 0, 0)); !errors.Is(err, visual.ErrInvalidInput) || shots != 0 {
			t.Errorf("%q: %v after %d pictures", b.Name, err, shots)
		}
	}
	if err := os.Symlink(outside, filepath.Join(b.Dir, "link")); err != nil {
		t.Skip(err)
	}
	b.Name = "link/cart"
	_, _, err := match(t, b, button(0, 0, 0))
	if written, _ := os.ReadDir(outside); !errors.Is(err, visual.ErrBaselineFile) || len(written) != 0 {
		t.Errorf("through a link: %v, and wrote %v", err, written)
	}
}
