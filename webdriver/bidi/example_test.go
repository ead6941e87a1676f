package bidi_test

import (
	"context"
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/webdriver/bidi"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func ExampleDial() {
	ctx := context.Background()
	browser, err := launch.Start(ctx, launch.Options{BiDi: true})
	if err != nil {
		log.Fatal(err)
	}
	defer browser.Close(ctx)

	conn, err := bidi.Dial(ctx, browser.Session(), bidi.Options{AnyLoopbackPort: true})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	var tree struct{ Contexts []struct{ URL string } }
	err = conn.Do(ctx, "browsingContext.getTree", nil, &tree)
	fmt.Println(tree.Contexts, err)
}
