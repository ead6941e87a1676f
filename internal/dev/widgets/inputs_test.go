package widgets

import "github.com/horizon-browser/sdk/session/page"

var select2 = uses{
	"search": func(u *user) {
		u.click("combobox", "Apple") // select2 names its box after the choice.
		u.wait("option", "Plum", page.Visible)
		u.ok(u.Fill(u.ctx, page.CSS(".select2-dropdown input"), "Pe")) // It has no name, and the page has two.
		u.wait("option", "Plum", page.Hidden)
		u.click("option", "Pear")
		u.state("chosen(fruit)", `["Pear"]`)
	},
	"select": func(u *user) {
		u.ok(u.Select(u.ctx, page.Name("Fruit"), "Plum"))
		u.state("chosen(fruit)", `["Plum"]`)
		u.wait("combobox", "Plum", page.Visible)
	},
	"multiple": func(u *user) {
		u.fill("searchbox", "", "Ber")
		u.click("option", "Bergen")
		u.state("chosen(cities)", `["Bergen"]`)
	},
}

var flatpickr = uses{
	"pick": func(u *user) {
		u.click("textbox", "Arrival")
		u.click("", "March 14, 2024")
		u.state("dates(arrival)", `["2024-03-14"]`)
	},
	"month": func(u *user) {
		u.click("textbox", "Arrival")
		u.ok(u.Select(u.ctx, page.Role("combobox", "Month"), "July"))
		u.click("", "July 9, 2024")
		u.state("dates(arrival)", `["2024-07-09"]`)
	},
	"read-only": func(u *user) {
		u.fails(u.Fill(u.briefly(), page.Role("textbox", "Arrival"), "2024-05-06"), page.ErrNotEditable)
		u.state("dates(arrival)", `["2024-03-01"]`)
	},
	"type": func(u *user) {
		u.fill("textbox", "Departure", "2024-05-06", page.Submit())
		u.state("dates(departure)", `["2024-05-06"]`)
	},
}

var imask = uses{
	"separators": func(u *user) {
		u.fill("textbox", "Card", "4242424242424242")
		u.fill("textbox", "Amount", "1234.5")
		u.state("[masks.card.unmaskedValue, masks.amount.typedValue]", `["4242424242424242",1234.5]`)
	},
	"placeholders": func(u *user) {
		u.fill("textbox", "Expiry", "1229")
		u.fill("textbox", "Expiry", "0130")
		u.state("masks.expiry.value", `"01/30"`)
	},
	"rewritten": func(u *user) {
		u.fill("textbox", "Phone", "5551234567", page.Becomes("+1 (555) 123-4567"))
		u.fill("textbox", "Coupon", "save10", page.Becomes("SAVE10"))
		u.state("[masks.phone.unmaskedValue, masks.coupon.value]", `["5551234567","SAVE10"]`)
	},
	"refused": func(u *user) {
		u.fails(u.Fill(u.ctx, page.Role("textbox", "Amount"), "-5"), page.ErrInputFailed)
		u.state("masks.amount.typedValue", "5")
	},
}

var swiper = uses{
	"swipe": func(u *user) {
		u.swipe("region", "Offers", page.Left)
		u.state("[slides.activeIndex, slides.animating]", "[1,false]")
		u.click("button", "Buy coffee")
		u.swipe("region", "Offers", page.Right)
		u.state("[slides.activeIndex, log]", `[0,["coffee"]]`)
	},
	"buttons": func(u *user) {
		u.click("button", "Next slide")
		u.state("slides.activeIndex", "1")
		u.click("button", "Go to slide 3")
		u.click("button", "Buy cocoa")
		u.state("[slides.activeIndex, log]", `[2,["cocoa"]]`)
	},
}
