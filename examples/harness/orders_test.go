package harness

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/horizon-browser/sdk/session/page"
)

var (
	orderRows = page.CSS("tbody").Find(page.Role("row", ""))
	total     = page.TestID("total")
)

func TestAStrangerMustSignIn(t *testing.T) {
	asStranger(t, func(u user) {
		u.visit(app.newBook().path)
		u.expect(page.Role("heading", "Sign in"), page.HasURL("/login"))
	})
}

func TestAWrongPasswordKeepsTheEmail(t *testing.T) {
	asStranger(t, func(u user) {
		u.signIn("qwerty-123")
		u.expect(page.Role("alert", ""), page.TextIs("That did not match."))
		u.expect(page.Role("textbox", "Email"), page.HasValue("ada@example.test"))
	})
}

func TestPlacingAnOrder(t *testing.T) {
	asCustomer(t, func(u user) {
		book, place := app.newBook(), page.Role("button", "Place order")
		u.visit(book.path)
		u.expect(place, page.Not(page.Enabled()))
		u.must(u.FillForm(u.t.Context(),
			page.Field{Target: page.Role("textbox", "Recipient"), Value: "Bob"},
			page.Field{Target: page.Role("combobox", "Item"), Value: "Lamp"},
			page.Field{Target: page.Role("checkbox", "Accept the terms"), Value: "true"},
		))
		u.click(place)
		u.expect(orderRows, page.HasCount(1))
		// The page may say so and be wrong: ask the server too.
		if got := book.orders(); !slices.Equal(got, []order{{"Bob", "Lamp"}}) {
			u.t.Errorf("the server has %v", got)
		}
	})
}

func TestCancellingOneOrder(t *testing.T) {
	asCustomer(t, func(u user) {
		u.visit(app.newBook(order{"Ann", "Lamp"}, order{"Bob", "Desk"}, order{"Cy", "Lamp"}).path)
		u.expect(total, page.TextIs("280"))
		u.click(orderRows.WithText("Bob").Find(page.Role("button", "Cancel")))
		u.expect(total, page.TextIs("80"))
		recipients, err := u.Texts(u.t.Context(), orderRows.Find(page.Role("rowheader", "")))
		if err != nil || !slices.Equal(recipients, []string{"Ann", "Cy"}) {
			u.t.Errorf("the recipients are %q, %v", recipients, err)
		}
	})
}

func TestExportingTheOrders(t *testing.T) {
	asCustomer(t, func(u user) {
		u.visit(app.newBook(order{"Ann", "Lamp"}).path)
		file, err := u.Download(u.t.Context(), page.Role("link", "Export"))
		if errors.Is(err, page.ErrUnsupported) {
			u.t.Skip(err) // A phone keeps its downloads.
		}
		u.must(err)
		if data, err := os.ReadFile(file.Path); string(data) != "Ann,Lamp\n" {
			u.t.Errorf("%s holds %q, %v", file.FileName, data, err)
		}
	})
}
