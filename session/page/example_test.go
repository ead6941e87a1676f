package page_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func Example() {
	ctx := context.Background()
	browser, err := launch.Start(ctx, launch.Options{Phone: true})
	if err != nil {
		log.Fatal(err)
	}
	defer browser.Close(ctx)

	p := page.New(page.Direct(browser.Session()), page.Options{})
	if err := signIn(ctx, p); errors.Is(err, page.ErrOutcomeUnknown) {
		log.Print("the click may have happened; look before trying again")
	} else if err != nil {
		log.Print(err)
	}
}

func signIn(ctx context.Context, p *page.Page) error {
	const shop = "http://localhost:8080"
	return p.Run(ctx,
		page.Navigate(shop+"/login"),
		page.Fill(page.Role("textbox", "Email"), "ada@example.test"),
		page.Fill(page.Name("Password"), os.Getenv("SHOP_PASSWORD"), page.Secret(shop), page.Submit()),
		page.Wait(page.Role("heading", "Your orders"), page.HasURL("/account")),
	)
}

func ExampleTarget_In() {
	fmt.Println(page.Role("button", "Pay").In("#payment"))
	// Output: role "button" name "Pay" in frame "#payment"
}

func ExampleNormalizeURL() {
	fmt.Println(page.NormalizeURL(" shop.example.net/cart "))
	// Output: https://shop.example.net/cart <nil>
}
