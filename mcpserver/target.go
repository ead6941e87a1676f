package mcpserver

import (
	"context"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// noteStable finds what names each ref's element in any browser, while the element
// is still there, if somebody is listening for calls.
func (c *call) noteStable(ctx context.Context, b *browser.Browser, refs []string) {
	if c.OnCall == nil {
		return
	}
	for _, ref := range refs {
		if stable, err := b.StableTarget(ctx, page.Ref(ref)); err == nil {
			encoded, _ := encode(stable) // a Target always encodes
			c.stable[ref] = maskJSON(encoded, c.host.MaskWhole)
		}
	}
}
