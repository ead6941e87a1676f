package panel_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// Two agents take turns on one device, here a test hub's.
func Example() {
	ctx := context.Background()
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	defer hub.Close()
	root, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(root)
	host, err := panel.NewHost(panel.Options{Browser: browser.Options{Root: root, Config: &remote.Config{
		Providers: map[string]remote.Provider{"grid": {Endpoint: hub.URL}},
		Targets:   map[string]remote.Target{"phone": {Provider: "grid", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: remote.DeviceAny}}},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	ada, bob := panel.Caller{Actor: "ada"}, panel.Caller{Actor: "bob"}
	p, err := host.Create(ada, panel.Request{Target: "phone"})
	if err != nil {
		log.Fatal(err)
	}
	look := func(c panel.Caller) error {
		return p.Start(ctx, c, panel.Action{Type: "look"}, func(_ context.Context, b *browser.Browser) error {
			fmt.Println(c.Actor, "has a", b.Backend())
			return nil
		}).Wait()
	}
	fmt.Println(look(ada))
	fmt.Println(look(bob))
	host.Leave(ada)
	fmt.Println(look(bob))
	// Output:
	// ada has a chromium
	// <nil>
	// "ada" is using this panel; try again 10s after its last call, or open your own panel
	// bob has a chromium
	// <nil>
}
