// Package webdriver is a typed W3C WebDriver client that never sends a command twice.
//
//	client, err := webdriver.NewRemote("https://grid.example.net/wd/hub", webdriver.Options{
//		Auth: webdriver.BasicAuth(user, accessKey),
//	})
//	if err != nil {
//		return err
//	}
//	session, err := client.NewSession(ctx, webdriver.Capabilities{"browserName": "safari"})
//	if err != nil {
//		return err
//	}
//	defer session.Delete(context.WithoutCancel(ctx))
//	return session.Navigate(ctx, "https://shop.example.net/")
//
// Each method is one request. A failed one returns an [*Error], whose
// [Delivery] says whether the command is safe to send again. No error holds
// the credential, the hub's address or the session id.
//
// Replies in the older JSON wire dialect are read too, since device clouds
// still send them. [Session.Do] sends a vendor's own commands.
//
// This package does not own sessions. Package session adds quotas, deadlines
// and recovery, and package session/page adds verified actions.
package webdriver
