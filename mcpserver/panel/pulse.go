package panel

import (
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
)

const (
	pulseEvery   = 5 * time.Second
	pulseTimeout = 30 * time.Second
)

// LiveFrame is [page.Page.LiveFrame], once the panel is ready. If it finds the
// browser gone, the panel ends.
func (p *Panel) LiveFrame(ctx context.Context) (page.Frame, error) {
	if err := p.Ready(ctx); err != nil {
		return page.Frame{}, err
	}
	frame, err := p.browser.LiveFrame(ctx)
	p.endIfBrowserGone(ctx, err)
	return frame, err
}

// endIfBrowserGone ends the panel if err says that a local browser or its driver
// has crashed or was quit. A remote session ends by itself.
func (p *Panel) endIfBrowserGone(ctx context.Context, err error) {
	switch {
	case p.browser.Session() != nil:
	case errors.Is(err, webdriver.ErrInvalidSession):
		p.end(err)
	case ctx.Err() == nil && webdriver.DeliveryOf(err) == webdriver.NotSent && errors.Is(err, webdriver.ErrTransport):
		p.end(err)
	}
}

// checkPulse notices a browser that dies during a handoff, when no call would.
// It does not count as use of a device.
func (p *Panel) checkPulse() {
	for {
		select {
		case <-p.life.Done():
			return
		case <-time.After(pulseEvery):
		}
		if p.Info(User).HandoffPending {
			p.probe()
		}
	}
}

// probe ends the panel if its browser is gone. No other failure matters here.
func (p *Panel) probe() {
	ctx, cancel := context.WithTimeout(p.life, pulseTimeout)
	defer cancel()
	remote := p.browser.Session()
	if remote == nil {
		_, _ = p.LiveFrame(ctx)
		return
	}
	_ = remote.Observe(ctx, func(ctx context.Context, driver *webdriver.Session) error {
		_, err := driver.Window(ctx) // It leaves a dialog open.
		return err
	})
}
