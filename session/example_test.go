package session_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// exampleGrid stands in for a configuration file, a device cloud and a root.
func exampleGrid() (options session.Options, hub *webdrivertest.Hub, cleanUp func()) {
	root, err := os.MkdirTemp("", "root")
	if err != nil {
		log.Fatal(err)
	}
	hub = webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	config := remote.Config{
		Providers: map[string]remote.Provider{"grid": {Endpoint: hub.URL}},
		Targets: map[string]remote.Target{
			"phone": {Provider: "grid", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: remote.DeviceAny}},
		},
	}
	return session.Options{Config: config, Root: root}, hub, func() {
		hub.Close()
		os.RemoveAll(root)
	}
}

func ExampleManager_Open() {
	ctx := context.Background()
	options, _, cleanUp := exampleGrid()
	defer cleanUp()
	manager, err := session.NewManager(options)
	if err != nil {
		log.Fatal(err)
	}
	defer manager.Close(ctx)

	phone, err := manager.Open(ctx, session.Request{Target: "phone", WaitForSlot: true, OnEvent: func(event session.Event) {
		if !event.Progress {
			fmt.Println(event.State)
		}
	}})
	if err != nil {
		log.Fatal(err)
	}
	err = phone.Do(ctx, func(ctx context.Context, driver *webdriver.Session) error {
		return driver.Navigate(ctx, "https://shop.example.test/")
	})
	fmt.Println(errors.Join(err, phone.Release(ctx)))
	// Output:
	// validating
	// allocating
	// connecting
	// ready
	// releasing
	// released_unverified
	// <nil>
}

func ExampleManager_ReleaseOrphans() {
	ctx := context.Background()
	options, hub, cleanUp := exampleGrid()
	defer cleanUp()

	// An earlier run could not release its device.
	earlier, err := session.NewManager(options)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := earlier.Open(ctx, session.Request{Target: "phone"}); err != nil {
		log.Fatal(err)
	}
	hub.Inject(webdrivertest.Fault{Command: "DELETE /session/*", NotRun: true, Status: 401})
	fmt.Println(errors.Is(earlier.Close(ctx), session.ErrReleaseUnknown))

	manager, err := session.NewManager(options)
	if err != nil {
		log.Fatal(err)
	}
	defer manager.Close(ctx)
	orphans, err := manager.ReleaseOrphans(ctx)
	for _, orphan := range orphans {
		fmt.Println(orphan.Target, orphan.Status)
	}
	fmt.Println(err)
	// Output:
	// true
	// phone released
	// <nil>
}
