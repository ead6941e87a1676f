package mcpserver

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// target are the arguments that name an element.
type target struct {
	Ref      string `json:"ref" bytes:"128" help:"From a snapshot"`
	Selector string `json:"selector" bytes:"16384" help:"CSS"`
	Role     string `json:"role" bytes:"128"`
	Name     string `json:"name" bytes:"16384" help:"Whole accessible name"`
	Frame    string `json:"frame" bytes:"16384" help:"CSS of an iframe to look in"`
}

func (t target) element() page.Target { return page.Target(t) }

func (t target) given() bool { return t != target{} }

// checkOptional accepts no target at all, or just a frame, as well.
func (t target) checkOptional() error {
	if t == (target{Frame: t.Frame}) {
		return nil
	}
	return t.element().Validate()
}

func (t target) characters() int { return utf8.RuneCountInString(t.Selector + t.Role + t.Name) }

// forAudit names the target without its text, which may hold what a user typed.
func (t target) forAudit() string {
	switch {
	case t.Selector != "":
		return fmt.Sprint("selector:", t.characters())
	case t.Role != "" || t.Name != "":
		return fmt.Sprint("role:", t.characters())
	}
	return t.Ref
}

// noteStable finds what names a ref's element in any browser, while the element
// is still there, if somebody is listening for calls.
func (c *call) noteStable(ctx context.Context, b *browser.Browser, t target) {
	if c.OnCall == nil || t.Ref == "" {
		return
	}
	if stable, err := b.StableTarget(ctx, t.element()); err == nil {
		encoded, _ := encode(stable) // a Target always encodes
		c.stable[t.Ref] = maskJSON(encoded, c.host.Mask)
	}
}
