// Package sdk drives browsers on real phones in device clouds, and on this
// machine, over W3C WebDriver. It has no code of its own; start with
// session/browser:
//
//	b, err := browser.Open(ctx, "ios_phone", browser.Options{URL: "https://shop.example.net/"})
//	if err != nil {
//		return err
//	}
//	defer b.Close(ctx)
//	return b.Click(ctx, page.Role("button", "Pay"))
//
// The packages, from the top down:
//
//   - session/sessiontest gives a Go test a browser.
//   - plan runs JSON plans as durable jobs, and mcpserver offers the same tools to agents.
//   - session/browser opens a browser, and session/page acts on it.
//   - session owns remote sessions, so that no device is leaked or booked twice.
//   - remote, credentials and quota describe providers, keep their secrets and count their slots.
//   - webdriver is the client underneath, and is useful alone.
//
// Every failure has a stable code, which its Code method returns, and a
// sentinel for [errors.Is].
package sdk
