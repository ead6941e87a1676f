package sessiontest

import (
	"context"
	"testing"

	"github.com/horizon-browser/sdk/session/page"
)

// A Runner runs steps. A browser and a page are both one.
type Runner interface {
	Run(ctx context.Context, steps ...page.Step) error
}

// Run is [page.Page.Run] that ends the test, at the caller's line, if a step fails.
func Run(t testing.TB, p Runner, steps ...page.Step) {
	t.Helper()
	if err := p.Run(t.Context(), steps...); err != nil {
		t.Fatal(err)
	}
}
