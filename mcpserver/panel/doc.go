// Package panel lets several agents and a person share browsers.
//
//	host, err := panel.NewHost(panel.Options{})
//	if err != nil {
//		return err
//	}
//	defer host.Close()
//	me := panel.Caller{Actor: "checkout-agent"}
//	p, err := host.Create(me, panel.Request{URL: shopURL})
//	if err != nil {
//		return err
//	}
//	call := p.Start(ctx, me, panel.Action{Type: "reload"}, func(ctx context.Context, b *browser.Browser) error {
//		return b.Reload(ctx)
//	})
//	return call.Wait()
//
// A [Host] holds the browsers, each as a [Panel]. Calls on one panel run in
// the order in which they were started; calls on different panels run in
// parallel. Each is recorded in the panel's audit.
//
// A call claims its panel for the caller, and other agents are refused until
// ten seconds after it. A person always goes first: agents are refused for five
// seconds after the person's input, and for as long as a handoff is open.
//
// Callers name themselves. That keeps one user's agents out of each other's
// way, and is no security boundary.
package panel
