// Package session owns browser sessions on remote devices, so that none is
// booked twice and none is left running.
//
//	manager, err := session.NewManager(session.Options{Config: config})
//	if err != nil {
//		return err
//	}
//	defer manager.Close(ctx)
//	phone, err := manager.Open(ctx, session.Request{Target: "ios_phone", WaitForSlot: true})
//	if err != nil {
//		return err
//	}
//	defer phone.Release(ctx)
//	return phone.Do(ctx, func(ctx context.Context, driver *webdriver.Session) error {
//		return driver.Navigate(ctx, shopURL)
//	})
//
// Package browser is the shorter way in: it finds the configuration and adds
// the operations on a page.
//
// A [Manager] takes a slot and writes a recovery record before it sends New
// Session, and sends that once. Both are given up only on evidence that the
// device is free. Until then the session is an [Allocation] that can be listed
// and reconciled, and that the next process releases if this one dies.
package session
