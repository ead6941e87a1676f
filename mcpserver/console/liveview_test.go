package console

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page"
)

// A fakeScreen counts the screenshots that a view takes.
type fakeScreen struct {
	mu       sync.Mutex
	shade    uint8
	animated bool
	latency  time.Duration
	err      error
	calls    int
	captures int
}

func (s *fakeScreen) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *fakeScreen) taken() (n int) {
	s.with(func() { n, s.captures = s.captures, 0 })
	return n
}

func (s *fakeScreen) view() *liveView {
	return newLiveView(s.capture, func() (p progress) {
		s.with(func() { p = progress{calls: s.calls, moves: s.calls} })
		return p
	})
}

func (s *fakeScreen) capture(ctx context.Context) (frame page.Frame, err error) {
	time.Sleep(s.latency)
	s.with(func() {
		if s.captures++; s.animated {
			s.shade++
		}
		frame, err = encoded(&image.Gray{Pix: []uint8{s.shade}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}), s.err
	})
	return frame, errors.Join(err, ctx.Err())
}

func encoded(picture image.Image) page.Frame {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, picture) // a buffer takes everything
	return page.Frame{PNG: out.Bytes(), Width: picture.Bounds().Dx(), Height: picture.Bounds().Dy()}
}

// watch is one viewer for so long. It returns how many pictures it got.
func watch(v *liveView, duration time.Duration) (pictures int) {
	ctx, cancel := context.WithTimeout(context.Background(), duration)
	defer cancel()
	for seen := 0; ; pictures++ {
		next, err := v.next(ctx, seen)
		if err != nil {
			return pictures
		}
		seen = next.number
	}
}

func TestScreenshotsInAMinute(t *testing.T) {
	for name, test := range map[string]struct {
		screen         *fakeScreen
		viewers        int
		least, most    int
		leastDelivered int
	}{
		"a still page":            {&fakeScreen{}, 1, 20, 24, 1},
		"an animation":            {&fakeScreen{animated: true}, 1, 290, 301, 290},
		"ten viewers share":       {&fakeScreen{animated: true}, 10, 290, 301, 290},
		"a slow device gets half": {&fakeScreen{animated: true, latency: time.Second}, 3, 29, 31, 29},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				view := test.screen.view()
				var viewers sync.WaitGroup
				for range test.viewers {
					viewers.Go(func() {
						if got := watch(view, time.Minute); got < test.leastDelivered || !test.screen.animated && got != 1 {
							t.Errorf("a viewer got %d pictures, want %d", got, test.leastDelivered)
						}
					})
				}
				viewers.Wait()
				if got := test.screen.taken(); got < test.least || got > test.most {
					t.Errorf("took %d screenshots, want %d to %d", got, test.least, test.most)
				}
				if len(view.frames) > framesKept {
					t.Errorf("%d frames are kept", len(view.frames))
				}
				time.Sleep(time.Hour)
				if got := test.screen.taken(); got != 0 {
					t.Errorf("took %d screenshots while nobody watched", got)
				}
			})
		})
	}
}

func TestACallWakesAStillView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen := new(fakeScreen)
		view := screen.view()
		watch(view, 10*time.Second)
		screen.with(func() { screen.shade, screen.calls = 1, 1 })
		start := time.Now()
		if got, err := view.next(t.Context(), 1); err != nil || got.number != 2 || time.Since(start) > minPause {
			t.Errorf("got picture %d, %v after %v", got.number, err, time.Since(start))
		}
	})
}

func TestAPlanIsWatchedInItsGaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen := &fakeScreen{animated: true, latency: time.Second}
		turn := make(chan struct{}, 1)
		view := screen.view()
		view.capture = func(ctx context.Context) (page.Frame, error) {
			select {
			case turn <- struct{}{}:
				defer func() { <-turn }()
				return screen.capture(ctx)
			default:
				return page.Frame{}, page.ErrBusy
			}
		}
		const steps, stepTime, gap = 200, 500 * time.Millisecond, 3 * time.Millisecond
		var planTime time.Duration
		var plan sync.WaitGroup
		plan.Go(func() {
			start := time.Now()
			for range steps {
				turn <- struct{}{}
				time.Sleep(stepTime)
				<-turn
				time.Sleep(gap)
			}
			planTime = time.Since(start)
		})
		synctest.Wait()
		pictures := watch(view, 2*time.Minute)
		plan.Wait()
		if alone := steps * (stepTime + gap); pictures < 20 || planTime > alone*5/4 {
			t.Errorf("%d pictures, and the plan took %v in place of %v", pictures, planTime, alone)
		}
	})
}

func TestAnOldPictureIsNotPassedOffAsLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen := new(fakeScreen)
		view := screen.view()
		watch(view, time.Second)
		time.Sleep(time.Hour)
		for _, failure := range []error{page.ErrBusy, page.ErrDialogOpen} {
			screen.with(func() { screen.err = fault.Errorf(failure, "not now") })
			time.Sleep(maxPause)
			if _, err := view.next(t.Context(), 0); !errors.Is(err, failure) {
				t.Errorf("got %v, want %v", err, failure)
			}
		}
		screen.with(func() { screen.err = nil })
		time.Sleep(maxPause)
		if got, err := view.next(t.Context(), 0); err != nil || got.number != 1 {
			t.Errorf("afterwards: picture %d, %v", got.number, err)
		}
	})
}

func TestAViewerThatLeavesDoesNotSpoilTheScreenshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen := &fakeScreen{latency: time.Second}
		view := screen.view()
		watch(view, time.Millisecond)
		if got, err := view.next(t.Context(), 0); err != nil || got.number != 1 || screen.taken() != 1 {
			t.Errorf("the next viewer got picture %d, %v", got.number, err)
		}
	})
}

func TestAPictureIsBounded(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 800, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix) // never fails
	view := newLiveView(func(context.Context) (page.Frame, error) { return encoded(noise), nil }, func() progress { return progress{} })
	got, err := view.next(t.Context(), 0)
	if err != nil || len(got.Data) > maxPictureBytes {
		t.Fatalf("got %d bytes, %v", len(got.Data), err)
	}
	if shown, _ := view.shown(1); shown.frame.Width != 800 || shown.frame.PNG != nil {
		t.Errorf("a tap needs the screenshot's own size and none of its pixels; kept %d wide, %d bytes", shown.frame.Width, len(shown.frame.PNG))
	}
}
