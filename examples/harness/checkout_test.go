package harness

import (
	"errors"
	"os"
	"testing"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// devices lets the short tests share one allocation.
var devices sessiontest.Pool

func TestMain(m *testing.M) { os.Exit(devices.Run(m)) }

// TestCheckout gets a fresh device of each target, in parallel.
func TestCheckout(t *testing.T) {
	needBrowser(t)
	sessiontest.Each(t, nil, func(t *testing.T, b *browser.Browser) {
		visit(t, b, startShop(t))
		pay(t, b)
	})
}

func TestShopRemembersACustomer(t *testing.T) {
	needBrowser(t)
	b, shop := devices.Open(t, ""), startShop(t)
	visit(t, b, shop)
	pay(t, b)
	visit(t, b, shop)
	if _, err := b.Wait(t.Context(), page.Role("heading", "Welcome back, ada@example.test")); err != nil {
		t.Fatal(err)
	}
}

// The pool has cleared the cookie that the test above left.
func TestStrangerMustAcceptTheTerms(t *testing.T) {
	needBrowser(t)
	b := devices.Open(t, "")
	visit(t, b, startShop(t))
	if _, err := b.Wait(t.Context(), page.Role("heading", "Welcome")); err != nil {
		t.Fatal(err)
	}
	found, err := b.Query(t.Context(), page.Role("button", "Pay"), 1)
	if err != nil || len(found.Nodes) != 1 || found.Nodes[0].Enabled {
		t.Fatalf("want one disabled Pay button; got %+v, %v", found.Nodes, err)
	}
}

func visit(t *testing.T, b *browser.Browser, url string) {
	t.Helper()
	if _, err := b.Navigate(t.Context(), url); err != nil {
		t.Fatal(err)
	}
}

func pay(t *testing.T, b *browser.Browser) {
	t.Helper()
	ctx := t.Context()
	if err := b.FillForm(ctx,
		page.Field{Target: page.Role("textbox", "Email"), Value: "ada@example.test"},
		page.Field{Target: page.Role("combobox", "Country"), Value: "Norway"},
		page.Field{Target: page.Role("checkbox", "Accept the terms"), Value: "true"},
	); err != nil {
		t.Fatal(err)
	}
	if err := b.Click(ctx, page.Role("button", "Pay")); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Wait(ctx, page.CSS("#receipt"), page.HasText("We ship to Norway")); err != nil {
		t.Fatal(err)
	}
}

// needBrowser lets a developer without a browser run the other tests. CI must have one.
func needBrowser(t *testing.T) {
	_, err := launch.Find(launch.Options{})
	if errors.Is(err, launch.ErrUnavailable) && os.Getenv("HORIZON_BROWSER_TARGET") == "" && os.Getenv("CI") == "" {
		t.Skip(err)
	}
}
