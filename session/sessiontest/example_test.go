package sessiontest_test

import (
	"testing"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
)

// The helpers need a running test, so this is the body of one. The suite in examples/harness runs some.
func ExampleEach() {
	_ = func(t *testing.T) {
		sessiontest.Each(t, []string{"ios_phone", "pixel"}, func(t *testing.T, b *browser.Browser) {
			if _, err := b.Wait(t.Context(), page.Role("heading", "Welcome")); err != nil {
				t.Fatal(err)
			}
		}, browser.Options{URL: "https://shop.example.net/"})
	}
}
