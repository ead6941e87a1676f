package planhost_test

import (
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestAPlanOfSingleStepsSharesItsRequests(t *testing.T) {
	site := fixture.Start()
	defer site.Close()
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{})
	journey, err := plan.Read(site.JourneyPlan())
	if err != nil {
		t.Fatal(err)
	}
	runner, sent := runnerOn(t, hub), map[string]int{}
	runner.OnEvent = func(event plan.Event) {
		if event.Step != nil {
			sent[event.Step.ID] = hub.Count("")
		}
	}
	if _, err := runner.Run(t.Context(), journey, hubconfig.Target); err != nil {
		t.Fatal(err)
	}
	if first, last := sent["ready"], sent["listing"]; first == 0 || last <= first || last-first > 16 || site.Charges() != 1 {
		t.Errorf("%d charges after %v", site.Charges(), hub.Requests()[first:last])
	}
}
