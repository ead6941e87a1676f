package cli

import (
	"encoding/json"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// Three targets share two slots of a simulated cloud, whose devices are real Chromiums.
func TestAMatrixKeepsToTheQuotaAndMarksTheDashboard(t *testing.T) {
	devices := browsertest.Hub(t, browsertest.ChromiumPhone, webdrivertest.Options{PlainHTTP: true})
	cloud := providersim.SauceLabs(providersim.Options{Hub: webdrivertest.Options{PlainHTTP: true, Upstream: devices.URL}})
	defer cloud.Close()
	shop := fixture.Start()
	defer shop.Close()

	provider := cloud.Provider()
	provider.Limits.MaxSessions = 2
	phone := remote.Target{Provider: "cloud", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: "any", Model: "Google Pixel 9"}}
	config, err := json.Marshal(remote.Config{
		Providers: map[string]remote.Provider{"cloud": provider},
		Targets:   map[string]remote.Target{"a": phone, "b": phone, "c": phone},
	})
	if err != nil {
		t.Fatal(err)
	}
	u := newTestUser(t)
	u.write("root/config.yaml", `{"browser":{"remote":`+string(config)+`}}`)
	open := `open navigate "url":"` + shop.URL + `/shop/"`

	u.writePlan(open, `add act "action":"click","selector":"#add-lamp"`)
	stdout, _ := u.run(0, "run", "plan.json", "--target=a", "--target=b", "--target=c", "--junit=junit.xml")
	summary := decodeOutput[plan.Summary](t, stdout)
	if summary.Passed != 3 || len(u.states(u.jobs())) != 3 || cloud.Hub.PeakSessions() > 2 || strings.Count(u.read("junit.xml"), "<testcase") != 9 {
		t.Errorf("%d sessions at once; %s", cloud.Hub.PeakSessions(), stdout)
	}

	wantAll(t, u.read(summary.HTMLReport), "3 runs passed", `"col">c<`, `href="`+summary.Jobs[2].JobID+`/report.html"`)

	u.writePlan(open, `sold wait "selector":"h1","state":"visible","text":"Sold out","timeout_millis":1000`)
	stdout, _ = u.run(1, "run", "plan.json", "--target=a")
	report := decodeOutput[plan.Report](t, stdout)
	if _, err := png.Decode(strings.NewReader(u.read(report.Evidence.Screenshot))); err != nil || !strings.Contains(u.read(report.HTMLReport), "Add Desk lamp to cart") {
		t.Errorf("%v; %s", err, stdout)
	}

	u.env = append(u.env, "HORIZON_BROWSER_AGENT_COMMAND=stand-in-agent", "HOME_ADDRESS=12 Hidden Lane")
	stdout, _ = u.run(0, "do", "Buy a lamp at "+shop.URL+"/shop/ and save to receipt.txt", "--target=b", "--secret=HOME_ADDRESS="+shop.URL)
	if !strings.Contains(stdout, "Bought it.") || len(shop.Orders()) != 1 {
		t.Errorf("a goal on a target made the orders %v; %s", shop.Orders(), stdout)
	}

	goalPage := captured(`Steps: (\S+)`, stdout)
	if page := u.read(goalPage); strings.Contains(page, "Hidden Lane") {
		t.Error("the goal's page shows the secret")
	} else {
		wantAll(t, page, "Passed", "Google Pixel 9", "The agent says: Bought it.", "with a secret")
	}
	fetched, _ := u.run(0, "jobs", "fetch", filepath.Base(filepath.Dir(goalPage)))
	wantAll(t, u.read(strings.TrimSpace(fetched)), "a video")

	var marks []string
	for _, session := range cloud.Hub.Sessions() {
		marks = append(marks, cloud.Mark(session.ID).Status)
	}
	if got := strings.Join(marks, " "); got != "passed passed passed failed passed" || len(cloud.Hub.LiveSessions()) > 0 {
		t.Errorf("marked %q; live sessions: %v", got, cloud.Hub.LiveSessions())
	}
}
