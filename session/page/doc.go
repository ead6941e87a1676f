// Package page acts on a web page, and reports success only for what happened.
//
//	p := page.New(page.Direct(session), page.Options{})
//	err := p.Run(ctx,
//		page.Navigate("https://shop.example.net/"),
//		page.Fill(page.Role("textbox", "Email"), "ada@example.test"),
//		page.Click(page.Role("button", "Pay")),
//		page.Wait(page.CSS("#receipt"), page.HasText("Thank you")),
//	)
//
// Most programs get their [Page] from session/browser or session/sessiontest.
//
// An action takes three requests. One script finds the [Target] and waits until
// it is visible, enabled, still and uncovered; the driver's own input acts; and
// a second script confirms that the input arrived; in [Page.Run], it also prepares
// the next step. Input that reached the page is never sent again. If a reply
// is lost, the error is [ErrOutcomeUnknown].
//
// A call waits for the page for [Options.Timeout], or until shortly before its
// context's deadline if that comes first, and then names what was in the way.
package page
