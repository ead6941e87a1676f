// Package visual compares screenshots with baselines: PNG files, kept with the
// code, that show how a page should look.
//
//	baseline := visual.Baseline{Dir: "testdata/screenshots", Name: "cart"}
//	result, err := baseline.Match(ctx, func(ctx context.Context) (visual.Shot, error) {
//		frame, err := b.ScreenshotWith(ctx, page.ScreenshotOptions{FullPage: true})
//		return visual.Shot{PNG: frame.PNG, Target: b.Label(), Orientation: string(frame.Orientation)}, err
//	})
//
// In a Go test, sessiontest.MatchScreenshot does that in one line. This package knows no browser.
package visual

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/trace"
)

// Failures of [Baseline.Match], for errors.Is.
var (
	// ErrDiffers means that the page has settled, and does not look like its baseline.
	ErrDiffers error = fault.Code("screenshot_differs")
	// ErrUnstable means that no two pictures in a row were alike.
	ErrUnstable error = fault.Code("screenshot_unstable")
	// ErrNoBaseline means that there is none for this target and orientation.
	ErrNoBaseline error = fault.Code("baseline_missing")
	// ErrBaselineFile means that the baseline cannot be read or written.
	ErrBaselineFile error = fault.Code("baseline_unusable")
	// ErrInvalidInput means a bad name, tolerance or picture.
	ErrInvalidInput error = fault.Code("invalid_input")
)

// A Baseline is how something should look. It has a file for each target and
// orientation: Dir/Name.TARGET.ORIENTATION.png.
type Baseline struct {
	Dir string
	// Name has letters, digits, "-" and "_". A "/" makes a folder in Dir.
	Name      string
	Tolerance Tolerance
	// Update makes a settled picture the baseline, unless it matches the present one.
	Update bool
	// Timeout is how long the page gets to match or to settle. The default is 5 seconds.
	// However slow the device, it gets three pictures.
	Timeout time.Duration
}

// A Shot is a screenshot, and what it was taken on.
type Shot struct {
	PNG                 []byte
	Target, Orientation string
}

// A Result names the baseline of a comparison, whether that failed or not.
type Result struct {
	// Path is that of the baseline's file, and Updated says that it was written.
	Path    string
	Updated bool
}

const (
	leastShots = 3
	// pause is between two pictures, and what a page must hold still for to have settled.
	pause = 200 * time.Millisecond
	// maxPixels bounds what is decoded, as a few bytes of PNG can claim any size.
	maxPixels = 8192 * 8192
)

// Validate reports whether b's name and tolerance can be used.
func (b Baseline) Validate() error {
	if t := b.Tolerance; t.Pixels < 0 || t.Shade < 0 || t.Shade > 254 {
		return fault.Errorf(ErrInvalidInput, "a tolerance has 0 or more pixels, and a shade from 1 to 254")
	}
	if len(b.Name) > maxName || !validName.MatchString(b.Name) {
		return fault.Errorf(ErrInvalidInput, `%.200q cannot name a screenshot: use at most %d letters, digits, "-" and "_", with "/" between folders`, b.Name, maxName)
	}
	return nil
}

// Match takes pictures until one matches the baseline, or the time is up. A page that looks right costs one.
// An error from take ends it, and is returned as it is.
//
// For [trace.PicturesOf], a failure has the PNGs "expected", "actual" and "difference". With
// [ErrUnstable] the first is "previous", and with [ErrNoBaseline] there is only "actual".
func (b Baseline) Match(ctx context.Context, take func(context.Context) (Shot, error)) (Result, error) {
	if err := b.Validate(); err != nil {
		return Result{}, err
	}
	deadline := time.Now().Add(cmp.Or(b.Timeout, 5*time.Second))
	var previous []byte
	for shots := 1; ; shots++ {
		shot, err := take(ctx)
		if err != nil {
			return Result{}, err
		}
		result, again, err := b.judge(shot, previous, shots >= leastShots && !time.Now().Before(deadline))
		if !again {
			return result, err
		}
		previous = shot.PNG
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return result, fmt.Errorf("screenshot %q was not compared: %w", b.Name, ctx.Err())
		}
	}
}

// judge decides on one picture, or asks for another unless it is the last.
func (b Baseline) judge(shot Shot, previous []byte, last bool) (result Result, again bool, err error) {
	name := b.fileName(shot)
	result.Path = filepath.Join(b.Dir, name)
	actual := &encoded{png: shot.PNG}
	if err := actual.check(); err != nil {
		return result, false, fault.Errorf(ErrInvalidInput, "screenshot %q: %w", b.Name, err)
	}
	expected, err := readPNG(b.Dir, name)
	missing := errors.Is(err, fs.ErrNotExist) || b.Update && errors.Is(err, errNotPNG)
	if err != nil && !missing {
		return result, false, fault.Errorf(ErrBaselineFile, "the baseline %s cannot be read: %w", result.Path, err)
	}
	var mismatch string
	if !missing {
		mismatch = b.mismatch(expected, actual)
	}
	// An update waits for the page to settle even so: it may be about to leave its old look.
	if !missing && mismatch == "" && !b.Update {
		return result, false, nil
	}
	before := &encoded{png: previous}
	settled := previous != nil && b.mismatch(before, actual) == ""
	switch {
	case !last && (!settled || !missing && !b.Update):
		return result, true, nil
	case !settled:
		return result, false, b.illustrate("previous", before, actual, fault.Errorf(ErrUnstable,
			"screenshot %q keeps changing: from one picture to the next, %s; mask what moves, or wait until it has stopped", b.Name, b.mismatch(before, actual)))
	case b.Update && (missing || mismatch != ""):
		if err := write(b.Dir, name, shot.PNG); err != nil {
			return result, false, fault.Errorf(ErrBaselineFile, "the baseline %s cannot be written: %w", result.Path, err)
		}
		result.Updated = true
	case missing:
		err := fault.Errorf(ErrNoBaseline, "screenshot %q has no baseline at %s", b.Name, result.Path)
		return result, false, trace.WithPictures(err, trace.Picture{Label: "actual", Data: shot.PNG})
	case mismatch != "":
		return result, false, b.illustrate("expected", expected, actual, fault.Errorf(ErrDiffers, "screenshot %q does not match %s: %s", b.Name, result.Path, mismatch))
	}
	return result, false, nil
}

// mismatch says in words how far two pictures are apart, or "" if that is within the tolerance.
func (b Baseline) mismatch(expected, actual *encoded) string {
	if bytes.Equal(expected.png, actual.png) {
		return ""
	}
	if err := decodeBoth(expected, actual); err != nil {
		return err.Error()
	}
	if was, is := expected.image.Bounds().Size(), actual.image.Bounds().Size(); was != is {
		return fmt.Sprintf("the size is %d by %d pixels, and was %d by %d", is.X, is.Y, was.X, was.Y)
	}
	count, around := compare(expected.image, actual.image, b.Tolerance).differing(nil)
	if count <= b.Tolerance.Pixels {
		return ""
	}
	return fmt.Sprintf("%d pixels differ (%d may), in an area of %d by %d at %d,%d", count, b.Tolerance.Pixels, around.Dx(), around.Dy(), around.Min.X, around.Min.Y)
}

// illustrate returns err with two pictures, of which the first has that label, and their difference.
func (b Baseline) illustrate(label string, expected, actual *encoded, err error) error {
	pictures := []trace.Picture{{Label: label, Data: expected.png}, {Label: "actual", Data: actual.png}}
	var difference bytes.Buffer
	if decodeBoth(expected, actual) == nil && png.Encode(&difference, compare(expected.image, actual.image, b.Tolerance).picture()) == nil {
		pictures = append(pictures, trace.Picture{Label: "difference", Data: difference.Bytes()})
	}
	return trace.WithPictures(err, pictures...)
}

var errNotPNG = errors.New("it is not a PNG of a usable size")

// An encoded picture is decoded only if it must be, and once.
type encoded struct {
	png   []byte
	image image.Image
}

func (e *encoded) check() error {
	size, err := png.DecodeConfig(bytes.NewReader(e.png))
	if err != nil || int64(size.Width)*int64(size.Height) > maxPixels {
		return errNotPNG
	}
	return nil
}

// decodeBoth does so at once, since decoding takes longer than comparing.
func decodeBoth(a, b *encoded) error {
	var both errgroup.Group
	both.Go(a.decode)
	both.Go(b.decode)
	return both.Wait()
}

func (e *encoded) decode() (err error) {
	if e.image == nil {
		if e.image, err = png.Decode(bytes.NewReader(e.png)); err != nil {
			return fmt.Errorf("a picture is damaged: %w", err)
		}
	}
	return nil
}
