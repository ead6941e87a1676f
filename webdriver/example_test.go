package webdriver_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// A click whose reply is lost is reported as such, and is not sent again.
func Example() {
	ctx := context.Background()
	hub := webdrivertest.NewHub(webdrivertest.Options{Token: "token"})
	defer hub.Close()
	hub.Inject(webdrivertest.Fault{Command: "POST /session/*/element/*/click", Drop: true})

	client, err := webdriver.NewRemote(hub.URL, webdriver.Options{Auth: webdriver.BearerAuth("token"), TLS: hub.TLSConfig()})
	if err != nil {
		log.Fatal(err)
	}
	session, err := client.NewSession(ctx, webdriver.Capabilities{"browserName": "safari"})
	if err != nil {
		log.Fatal(err)
	}
	err = session.Element("pay").Click(ctx)
	fmt.Println(errors.Is(err, webdriver.ErrOutcomeUnknown), webdriver.DeliveryOf(err))
	fmt.Println("clicks:", hub.Count("POST /session/*/element/*/click"))
	fmt.Println("deleted:", session.Delete(ctx) == nil)
	// Output:
	// true may have run
	// clicks: 1
	// deleted: true
}
