package launch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/webdriver/launch"
)

func ExampleStart() {
	ctx := context.Background()
	browser, err := launch.Start(ctx, launch.Options{Phone: true})
	if err != nil {
		log.Fatal(err) // says what to install
	}
	defer browser.Close(ctx)
	width, err := browser.Session().Execute(ctx, "return screen.width")
	fmt.Println(string(width), err)
}

func ExampleFind() {
	_, err := launch.Find(launch.Options{Backend: launch.Firefox, Phone: true})
	fmt.Println(err)
	// Output: firefox cannot emulate a phone; choose chromium
}
