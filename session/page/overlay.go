package page

import (
	"cmp"
	"context"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// An overlay is a frame of our own, briefly laid over the page; see js/operations/overlay.js.
type (
	showOverlayArgs struct {
		Kind string `json:"kind"`
	}
	hideOverlayArgs struct {
		AwaitTap bool `json:"awaitTap,omitempty"`
	}
	overlayResult struct {
		Scrolled float64
		Tapped   *point
	}
)

var (
	showOverlay = script.Op[showOverlayArgs, view]{Name: "showOverlay"}
	hideOverlay = script.Op[hideOverlayArgs, overlayResult]{Name: "hideOverlay"}
)

// underProbe tries a gesture on an overlay, and returns what it did there. A driver's refusal is no error.
func underProbe(ctx context.Context, b *browser, awaitTap bool, gesture func(view) error) (result overlayResult, err error) {
	var v view
	if err := b.scripts.Ask(ctx, showOverlay.With(showOverlayArgs{"probe"}, &v)); err != nil {
		return result, err
	}
	gestureErr := gesture(v)
	err = b.scripts.Resume(ctx, hideOverlay.With(hideOverlayArgs{awaitTap && gestureErr == nil}, &result))
	if isAny(gestureErr, webdriver.ErrUnsupported, webdriver.ErrInvalidArgument, webdriver.ErrUnknown, webdriver.ErrJavaScript) {
		gestureErr = nil
	}
	return result, cmp.Or(script.Harmless(ctx, gestureErr), err)
}
