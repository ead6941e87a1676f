package mcpserver

import (
	"context"

	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/session/browser"
)

// noteStable finds what names a ref's element in any browser, while the element
// is still there, if somebody is listening for calls.
func (c *call) noteStable(ctx context.Context, b *browser.Browser, t action.Element) {
	if c.OnCall == nil || t.Ref == "" {
		return
	}
	if stable, err := b.StableTarget(ctx, t.Target()); err == nil {
		encoded, _ := encode(stable) // a Target always encodes
		c.stable[t.Ref] = maskJSON(encoded, c.host.MaskWhole)
	}
}
