package sessiontest_test

import (
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/sessiontest"
)

func TestFlowsShareOneDevice(t *testing.T) {
	cloud, opts := startCloud(t)
	shop := fixture.Start()
	defer shop.Close()
	sessiontest.Flows(t, "testdata/flows", sessiontest.FlowOptions{
		Targets: []string{"a"}, Browser: opts, Vars: map[string]string{"base": shop.URL},
		Secrets: map[string]panel.Secret{"ADDRESS": {Value: credentials.NewSecret("Bryggen 1"), Origin: shop.URL}},
	})
	if orders := shop.Orders(); len(orders) != 1 || len(orders[0].Items) != 1 || marks(cloud) != "passed live=false" {
		t.Errorf("orders %v; sessions: %s", orders, marks(cloud))
	}
}
