package console

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/picture"
	"github.com/horizon-browser/sdk/session/page"
)

const (
	// The pause between screenshots starts at minPause after a change, and
	// doubles up to maxPause while the page is still.
	minPause = 200 * time.Millisecond
	maxPause = 3 * time.Second
	// checkEvery is how often a waiting viewer looks for a reason to wake. It costs no request.
	checkEvery = 50 * time.Millisecond

	// A plan leaves only milliseconds between its steps. Trying for that gap costs no request.
	gapRetry = 2 * time.Millisecond
	// gapTimeout is how long commands may keep the view out before viewers are told.
	gapTimeout = 3 * time.Second
	// restFactor times a screenshot's duration is left to an agent that works
	// without a break, so that watching takes at most a fifth of its time.
	restFactor = 4

	captureTimeout = 30 * time.Second

	// A phone's own screenshot is within this side, and is passed on without decoding if it is small.
	maxPictureSide  = 3000
	maxPictureBytes = 512 << 10
	// framesKept is how many pictures back a person can still point at.
	framesKept = 16
)

// A liveView takes one panel's screenshots and shares them among its viewers.
// It has no goroutine: a viewer's request does the work, so none is done while
// nobody watches.
type liveView struct {
	capture func(context.Context) (page.Frame, error)
	// progress tells, without a request, how far the panel has come.
	progress func() progress

	lock chan struct{} // held by the viewer that checks for a new picture
	seed maphash.Seed

	// These need lock.
	latest       still
	digest       uint64 // of the screenshot behind latest
	err          error  // of the last attempt
	calls        int    // the panel's, before the last attempt
	checked      time.Time
	took         time.Duration
	pause        time.Duration
	waitedForGap bool // the last attempt had to wait for a gap

	mu     sync.Mutex
	frames []shownFrame // oldest first
}

// A still is a screenshot as viewers get it.
type still struct {
	picture.Picture
	number      int // from 1
	wholeScreen bool
}

// progress changes when a picture may have gone out of date.
type progress struct {
	// calls counts those that have run, and moves those among them that may
	// have put something else under the pointer.
	calls, moves int
	url          string
	// byPerson says that a person has the panel, and is waiting for pictures.
	byPerson bool
}

// A shownFrame is what a tap needs to know of a picture.
type shownFrame struct {
	number int
	frame  page.Frame // without its pixels
	url    string
	moves  int
}

func newLiveView(capture func(context.Context) (page.Frame, error), progress func() progress) *liveView {
	return &liveView{capture: capture, progress: progress, lock: make(chan struct{}, 1), seed: maphash.MakeSeed()}
}

// next waits for a picture other than the one numbered seen.
func (v *liveView) next(ctx context.Context, seen int) (still, error) {
	for {
		select {
		case v.lock <- struct{}{}:
		case <-ctx.Done():
			return still{}, ctx.Err()
		}
		if ctx.Err() == nil && v.due() {
			v.refresh(ctx)
		}
		latest, err := v.latest, v.err
		<-v.lock
		if ctx.Err() == nil && (err != nil || latest.number != seen && latest.number != 0) {
			return latest, err
		}
		select {
		case <-time.After(checkEvery):
		case <-ctx.Done():
			return still{}, ctx.Err()
		}
	}
}

// due leaves a slow device at least as much time as the last screenshot took.
func (v *liveView) due() bool {
	now, pause, rest := v.progress(), v.pause, min(v.took, maxPause)
	if now.calls != v.calls {
		pause = minPause
	}
	if v.waitedForGap && !now.byPerson {
		rest = restFactor * v.took
	}
	return time.Since(v.checked) >= max(pause, rest)
}

// refresh takes a screenshot as soon as no command runs or waits.
func (v *liveView) refresh(ctx context.Context) {
	giveUp := time.Now().Add(gapTimeout)
	for v.waitedForGap = false; !v.tryRefresh(ctx); v.waitedForGap = true {
		if ctx.Err() != nil {
			return
		}
		if time.Now().After(giveUp) {
			v.err = fault.Errorf(page.ErrBusy, "the picture is paused while a command runs")
			v.took = 0 // The rest is over, so the next request tries again.
			return
		}
		time.Sleep(gapRetry)
	}
}

// tryRefresh reports false if a command was in the way.
func (v *liveView) tryRefresh(ctx context.Context) bool {
	// A viewer that leaves must not cut off a request which others wait for.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), captureTimeout)
	defer cancel()
	before, started := v.progress(), time.Now()
	frame, err := v.capture(ctx)
	if errors.Is(err, page.ErrBusy) {
		return false
	}
	changed := false
	if err == nil {
		changed, err = v.keep(frame, before)
	}
	v.pause = min(max(2*v.pause, minPause), maxPause)
	if changed || before.calls != v.calls {
		v.pause = minPause
	}
	v.err, v.calls, v.checked, v.took = err, before.calls, time.Now(), time.Since(started)
	return true
}

// keep makes frame the latest picture, unless it shows the same.
func (v *liveView) keep(frame page.Frame, at progress) (changed bool, err error) {
	digest := maphash.Bytes(v.seed, frame.PNG)
	if changed = digest != v.digest; changed {
		fitted, err := picture.Fit(frame.PNG, maxPictureSide, maxPictureBytes)
		if err != nil {
			return false, fault.Errorf(page.ErrInvalidResult, "the browser's screenshot cannot be shown: %w", err)
		}
		v.latest, v.digest = still{Picture: fitted, number: v.latest.number + 1, wholeScreen: frame.WholeScreen}, digest
	}
	frame.PNG = nil
	v.mu.Lock()
	defer v.mu.Unlock()
	v.frames = slices.DeleteFunc(v.frames, func(f shownFrame) bool {
		return f.number == v.latest.number || f.number <= v.latest.number-framesKept
	})
	v.frames = append(v.frames, shownFrame{number: v.latest.number, frame: frame, url: v.progress().url, moves: at.moves})
	return changed, nil
}

// shown returns what is known of the picture of that number.
func (v *liveView) shown(number int) (shownFrame, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	at := slices.IndexFunc(v.frames, func(f shownFrame) bool { return f.number == number })
	if at < 0 {
		return shownFrame{}, false
	}
	return v.frames[at], true
}
