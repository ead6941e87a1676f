package browser_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// The configuration can be Go values in place of a file. This provider is a test hub.
func ExampleOpen() {
	ctx := context.Background()
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	defer hub.Close()
	root, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(root)

	b, err := browser.Open(ctx, "phone", browser.Options{Root: root, TLS: hub.TLSConfig(), Config: &remote.Config{
		Providers: map[string]remote.Provider{"grid": {Endpoint: hub.URL}},
		Targets: map[string]remote.Target{
			"phone": {Provider: "grid", BrowserName: "safari", PlatformName: "iOS", Device: remote.Device{Kind: remote.DeviceAny}},
		},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Backend(), "on", b.Session().Identity())
	fmt.Println("closed:", b.Close(ctx), b.Session().State())
	// Output:
	// safari on unverified hardware
	// closed: <nil> released_unverified
}
