package planhost_test

import (
	"context"
	"errors"
	"log"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session"
)

func ExampleRunner() {
	p, err := plan.Load("checkout.json")
	if err != nil {
		log.Fatal(err)
	}
	host, err := panel.NewHost(panel.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	report, err := planhost.Runner(host, mcpserver.Options{Unattended: true}).Run(context.Background(), p, "ios_phone")
	switch {
	case errors.Is(err, session.ErrAllocationUnknown):
		log.Print("a device may still be held: ", err)
	case err != nil:
		log.Print(err)
	default:
		log.Print("passed; see ", report.HTMLReport)
	}
}
