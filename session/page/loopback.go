package page

import (
	"context"
	"errors"
	"fmt"

	"github.com/horizon-browser/sdk/session/internal/gateway"
)

// navigate is goTo for an address that the caller gave.
func navigate(ctx context.Context, b *browser, nav *Navigation) error {
	if err := b.gateway().Opens(nav.RequestedURL); err != nil {
		return err
	}
	err := goTo(ctx, b, nav)
	if b.opts.Remote && errors.Is(err, ErrNavigationFailed) && gateway.LoopbackOrigin(nav.RequestedURL) != "" && !b.gateway().Exposes(nav.RequestedURL) {
		return fmt.Errorf("%w. %s", err, tunnelAdvice(b.gateway() != nil))
	}
	return err
}

func tunnelAdvice(hasTunnel bool) string {
	const expose = "expose the origin with --expose or Options.Expose"
	if hasTunnel {
		return "On a remote device, localhost is the device itself; to reach this machine, " + expose
	}
	return "On a remote device, localhost is the device itself. To reach this machine, give the provider `tunnel: {kind: managed}` " +
		"and run `horizon-browser tunnel install PROVIDER` (in a lab, `tunnel: {kind: lan, address: IP}`), then " + expose + "; sessiontest does that by itself"
}
