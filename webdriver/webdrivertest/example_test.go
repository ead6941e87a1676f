package webdrivertest_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// A hub that creates a session and loses the reply is still billing for it.
func ExampleHub_Inject() {
	hub := webdrivertest.NewHub(webdrivertest.Options{Token: "secret"})
	defer hub.Close()
	hub.Inject(webdrivertest.Fault{Command: "POST /session", Drop: true})

	client, err := webdriver.NewRemote(hub.URL, webdriver.Options{Auth: webdriver.BearerAuth("secret"), TLS: hub.TLSConfig()})
	if err != nil {
		log.Fatal(err)
	}
	_, err = client.NewSession(context.Background(), nil)
	fmt.Println(errors.Is(err, webdriver.ErrOutcomeUnknown), hub.Count("POST /session"), len(hub.LiveSessions()))
	// Output: true 1 1
}

func ExampleHub_Handle() {
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	defer hub.Close()
	hub.Handle("GET /session/*/title", func(webdrivertest.Request) webdrivertest.Response {
		return webdrivertest.Value("Checkout")
	})

	ctx := context.Background()
	client, err := webdriver.NewLocal(hub.URL, webdriver.Options{})
	if err != nil {
		log.Fatal(err)
	}
	session, err := client.NewSession(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(session.Title(ctx))
	// Output: Checkout <nil>
}
