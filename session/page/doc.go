// Package page acts on a web page, and reports success only for what happened.
//
//	p := page.New(page.Direct(session), page.Options{})
//	if _, err := p.Navigate(ctx, "https://shop.example.net/"); err != nil {
//		return err
//	}
//	if err := p.Fill(ctx, page.Role("textbox", "Email"), "ada@example.test"); err != nil {
//		return err
//	}
//	if err := p.Click(ctx, page.Role("button", "Pay")); err != nil {
//		return err
//	}
//	_, err := p.Wait(ctx, page.CSS("#receipt"), page.HasText("Thank you"))
//
// Most programs get their [Page] from session/browser or session/sessiontest.
//
// An action takes three requests. One script finds the [Target] and waits until
// it is visible, enabled, still and uncovered; the driver's own input acts; and
// a second script confirms that the input arrived. Input that reached the page
// is never sent again. If a reply is lost, the error is [ErrOutcomeUnknown].
//
// A call waits for the page for [Options.Timeout], or until shortly before its
// context's deadline if that comes first, and then names what was in the way.
package page
