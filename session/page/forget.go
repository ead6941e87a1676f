package page

import "context"

// ForgetEvents stops a running capture and forgets it, the console's messages
// and the downloads, as between two tests on one browser. Their files stay.
func (p *Page) ForgetEvents(ctx context.Context) error {
	m := &p.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.capture.Load(); c != nil {
		c.stop(ctx)
		m.capture.Store(nil)
	}
	if link := m.liveLink(); link != nil {
		if err := link.flush(ctx); err != nil {
			return err
		}
	}
	m.console.clear()
	m.downloads.clear()
	return nil
}
