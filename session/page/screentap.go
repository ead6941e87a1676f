package page

import (
	"context"
	"math"
	"time"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// On iOS a finger is placed on the screen, where Safari's bars lie around the
// page. The driver's own conversion guesses in old versions, and in new ones
// takes the focus away and taps through modal dialogs. So we find the page
// ourselves, with one tap on an overlay that the page cannot hear.

// barHeight is about how far below the top of the screen the page begins, in points.
const barHeight = 60

// A view is the visual viewport, in CSS pixels.
type view struct {
	Left, Top, Width, Height, Scale float64
	// Touch says that the page takes its pointer for a finger, and Hidden that its tab is not in front.
	Touch, Hidden bool
}

// A placement is where the viewport's corner is on the screen, in points.
type placement struct {
	corner point
	scale  float64
	// found is false if the driver's taps do not reach the page.
	found bool
}

func (p placement) onScreen(at point) point {
	return point{math.Round(p.corner.X + at.X*p.scale), math.Round(p.corner.Y + at.Y*p.scale)}
}

func (s *screen) forgetTaps() { clear(s.placements) }

// placePage returns where a page with that view is, and whether it had to find out.
func placePage(ctx context.Context, b *browser, v view) (_ placement, probed bool, err error) {
	if place, known := b.screen.placements[v]; known || v.Hidden {
		return place, false, nil
	}
	// This point is on the page whichever bars there are, and above the keyboard.
	probe := point{math.Round(v.Width * v.Scale / 2), math.Round(barHeight + min(v.Height*v.Scale/2, 200))}
	result, err := underProbe(ctx, b, true, func(view) error { return tapScreen(ctx, b.wd, probe) })
	if err != nil {
		return placement{}, true, err
	}
	place := placement{scale: v.Scale, found: result.Tapped != nil}
	if place.found {
		place.corner = point{probe.X - result.Tapped.X*v.Scale, probe.Y - result.Tapped.Y*v.Scale}
	}
	if len(b.screen.placements) > maxLayouts {
		b.screen.forgetTaps()
	}
	b.screen.placements[v] = place
	return place, true, nil
}

func tapScreen(ctx context.Context, wd *webdriver.Session, at point) error {
	_, err := wd.Execute(ctx, "mobile: tap", at)
	return err
}

// maxAimLag is how late an aim's answer may be. A tap on the screen is tied to
// no document, so the page must have had little time to become another.
const maxAimLag = 150 * time.Millisecond

type scriptedClick struct {
	At    point `json:"at"`
	Count int   `json:"count"`
}

var clickByScript = script.Op[scriptedClick, script.None]{Name: "clickByScript", Once: true}

// prepareScreenTaps returns real taps where they can be placed, and synthetic ones otherwise.
func prepareScreenTaps(ctx context.Context, b *browser, count int, takeAim func() (aim, error)) (input, error) {
	var a aim
	var place placement
	for tries, stale := 1, true; stale; tries++ {
		var err error
		if a, err = takeAim(); err != nil {
			return input{}, err
		}
		late := b.scripts.Lag() > maxAimLag
		if tries == maxAttempts {
			place = b.screen.placements[a.View]
			break
		}
		if place, stale, err = placePage(ctx, b, a.View); err != nil {
			return input{}, err
		}
		stale = stale || (late && place.found)
	}
	if place.found && count == 1 { // Two real taps would zoom the page.
		return watched(b, func(ctx context.Context) error { return tapScreen(ctx, b.wd, place.onScreen(a.At)) }), nil
	}
	return scriptedClicks(b, a.At, count), nil
}

func scriptedClicks(b *browser, at point, count int) input {
	return watchedScript(b, func(ctx context.Context) error {
		return b.scripts.Resume(ctx, clickByScript.With(scriptedClick{at, count}, nil))
	})
}
