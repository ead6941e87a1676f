package planhost_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestASuiteAsksOnceForADeviceThatDoesNotCome(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{})
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 401})
	var suite plan.Suite
	for _, name := range []string{"a", "b", "c"} {
		p, err := plan.Read(strings.NewReader("name: " + name + "\nsteps: [reload]"))
		if err != nil {
			t.Fatal(err)
		}
		suite = append(suite, p)
	}
	summary, err := runnerOn(t, hub).RunSuite(t.Context(), suite, []string{hubconfig.Target})
	if !errors.Is(err, session.ErrAuthentication) || !errors.Is(err, plan.ErrSeriesStopped) || summary.Failed != 3 || len(hub.Sessions()) != 0 {
		t.Errorf("%d sessions; %v", len(hub.Sessions()), err)
	}
}
