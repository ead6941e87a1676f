package page

import (
	"context"

	"github.com/horizon-browser/sdk/session/page/internal/events"
)

// ForgetEvents stops a running capture and forgets it, the console's messages, the
// recent requests and the downloads, as between two tests on one browser. Their files stay.
func (p *Page) ForgetEvents(ctx context.Context) error {
	m := &p.monitor
	// What a source still holds would else turn up in the next test.
	for topic, level := range map[events.Topic]Level{events.Console: p.Support().Console, events.Network: p.Support().NetworkCapture} {
		if err := p.syncEvents(ctx, topic, level != Supported); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.capture.Load(); c != nil {
		c.stop(ctx)
		m.capture.Store(nil)
	}
	m.console.clear()
	m.recent.clear()
	m.downloads.clear()
	p.forgetTraced()
	return nil
}
