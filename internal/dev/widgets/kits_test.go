package widgets

import "github.com/horizon-browser/sdk/session/page"

var ionic = uses{
	"fields": func(u *user) {
		u.sees(`textbox "Email"`, `textbox "Note"`, "Invalid email")
		u.fill("textbox", "Email", "ada@example.test")
		u.fill("textbox", "Note", "one\ntwo")
		u.fill("searchbox", "search text", "tea")
		u.state("[email.value, note.value, finder.value]", `["ada@example.test","one\ntwo","tea"]`)
		_, err := u.Wait(u.briefly(), page.Name("Invalid email"), page.Hidden)
		u.fails(err, page.ErrWaitTimeout)
	},
	"toggles": func(u *user) {
		u.check("checkbox", "Agree")
		u.check("switch", "Alerts")
		u.check("radio", "Large")
		u.state("[agree.checked, alerts.checked, size.value]", `[true,true,"l"]`)
		u.ok(u.Uncheck(u.ctx, page.Role("checkbox", "Agree")))
		u.state("agree.checked", "false")
	},
	"buttons": func(u *user) {
		u.click("button", "Save")
		u.fails(u.Click(u.briefly(), page.Role("button", "Locked")), page.ErrDisabled)
		u.click("tab", "Past")
		u.state("[log, period.value]", `[["save"],"past"]`)
	},
	"select": func(u *user) {
		u.click("button", "Fruit, Apple")
		u.click("radio", "Pear")
		u.click("button", "OK")
		u.state("fruit.value", `"pear"`)
	},
	"modal": func(u *user) {
		u.click("button", "Edit")
		u.wait("button", "Close", page.Visible)
		u.click("button", "Save") // The page behind has one too.
		u.click("button", "Close")
		u.wait("button", "Close", page.Hidden)
		u.state("log", `["modal save","dismissed"]`)
	},
	"menu": func(u *user) {
		u.wait("button", "Settings", page.Hidden)
		u.click("button", "menu")
		u.click("button", "Settings")
		u.state("[log, await drawer.isOpen()]", `[["settings"],true]`)
	},
	"scroll": func(u *user) {
		moved, err := u.Scroll(u.ctx, page.Target{}, 0, 200)
		u.ok(err)
		u.state("(await main.getScrollElement()).scrollTop", "200")
		if moved.Y != 200 {
			u.Errorf("Scroll = %+v", moved)
		}
		u.click("button", "Last")
		u.state("log", `["last"]`)
	},
}

var shoelace = uses{
	"fields": func(u *user) {
		u.fill("textbox", "Email", "ada@example.test")
		u.fill("textbox", "Note", "one\ntwo")
		u.fill("slider", "Volume", "70")
		u.state("[email.value, note.value, volume.value]", `["ada@example.test","one\ntwo",70]`)
	},
	"toggles": func(u *user) {
		u.check("checkbox", "Agree")
		u.check("switch", "Alerts")
		u.check("radio", "Large")
		u.state("[agree.checked, alerts.checked, size.value]", `[true,true,"l"]`)
	},
	"buttons": func(u *user) {
		u.click("button", "Save")
		u.fails(u.Click(u.briefly(), page.Role("button", "Locked")), page.ErrDisabled)
		u.click("tab", "Past")
		u.click("button", "More")
		u.state("[log, past.active, more.open]", `[["save"],true,true]`)
	},
	"select": func(u *user) {
		u.click("combobox", "Fruit")
		u.click("option", "Pear")
		u.state("[fruit.value, fruit.open]", `["pear",false]`)
	},
	"menu": func(u *user) {
		u.click("button", "Actions")
		u.click("menuitem", "Rename")
		u.state("log", `["rename"]`)
	},
	"dialog": func(u *user) {
		u.click("button", "Edit")
		u.wait("dialog", "Details", page.Visible)
		u.click("button", "Save")
		u.click("button", "Close")
		u.wait("dialog", "Details", page.Hidden)
		u.state("[log, details.open]", `[["dialog save"],false]`)
	},
}

var bootstrap = uses{
	"form": func(u *user) {
		u.ok(u.FillForm(u.ctx,
			page.Field{Target: page.Role("textbox", "Email"), Value: "ada@example.test"},
			page.Field{Target: page.Role("switch", "Alerts"), Value: "true"},
			page.Field{Target: page.Role("radio", "Large"), Value: "true"}))
		u.state("[email.value, alerts.checked, large.checked]", `["ada@example.test",true,true]`)
	},
	"dropdown": func(u *user) {
		u.click("button", "Actions")
		u.click("button", "Rename")
		u.state("log", `["shown.bs.dropdown","rename","hidden.bs.dropdown"]`)
	},
	"modal": func(u *user) {
		u.click("button", "Edit")
		u.state("log", `["shown.bs.modal"]`)
		u.click("button", "Save")
		u.state("log", `["shown.bs.modal","modal save","hidden.bs.modal"]`)
	},
	"offcanvas": func(u *user) {
		u.wait("link", "Settings", page.Hidden)
		u.click("button", "Menu")
		u.click("link", "Settings")
		u.state("log.slice().sort()", `["settings","shown.bs.offcanvas"]`)
	},
	"tabs": func(u *user) {
		u.click("tab", "Past")
		u.click("button", "More")
		u.click("button", "Archive") // far below, on a page that scrolls smoothly
		u.state("log.slice().sort()", `["archive","shown.bs.collapse","shown.bs.tab"]`)
	},
	"carousel": func(u *user) {
		if touch, _ := u.Evaluate(u.ctx, `"ontouchstart" in document.documentElement || navigator.maxTouchPoints > 0`); string(touch) == "false" {
			u.Skip("Bootstrap ignores swipes in a browser without a touch screen, as the iPhone's stand-in is")
		}
		u.swipe("region", "Offers", page.Left)
		u.state("log", `["slid to 1"]`)
	},
}

var mui = uses{
	"fields": func(u *user) {
		u.fill("textbox", "Email", "ada@example.test")
		u.fill("textbox", "Note", "one\ntwo")
		u.fill("slider", "Volume", "70")
		u.state("state", `{"email":"ada@example.test","note":"one\ntwo","volume":70}`)
	},
	"toggles": func(u *user) {
		u.check("checkbox", "Agree")
		u.check("switch", "Alerts")
		u.check("radio", "Large")
		u.check("radio", "4 Stars")
		u.click("tab", "Past")
		u.state("state", `{"agree":true,"alerts":true,"size":"l","stars":4,"period":"past"}`)
	},
	"select": func(u *user) {
		u.click("combobox", "Fruit")
		u.click("option", "Pear")
		u.click("button", "Save")
		u.state("state", `{"fruit":"pear","saved":"page"}`)
	},
	"autocomplete": func(u *user) {
		u.fill("combobox", "City", "Ber")
		u.click("option", "Bergen")
		u.state("state", `{"city":"Bergen"}`)
	},
	"dialog": func(u *user) {
		u.click("button", "Edit")
		u.wait("dialog", "Details", page.Visible)
		u.click("button", "Save")
		u.wait("dialog", "Details", page.Hidden)
		u.state("state", `{"editing":false,"saved":"dialog"}`)
	},
}
