package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/manual"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// fillCart passes only on a page whose cart is empty, and leaves it full.
const fillCart = `
steps:
  - open: ${base}/shop/
  - expect: Your cart is empty.
  - click: {role: button, within: {role: listitem, has_text: Notebook}}
`

func TestAFolderOfFlowsSharesOneDevice(t *testing.T) {
	devices := browsertest.Hub(t, browsertest.ChromiumPhone, webdrivertest.Options{PlainHTTP: true})
	cloud := providersim.SauceLabs(providersim.Options{Hub: webdrivertest.Options{PlainHTTP: true, Upstream: devices.URL}})
	defer cloud.Close()
	shop := fixture.Start()
	defer shop.Close()
	config, err := json.Marshal(remote.Config{
		Providers: map[string]remote.Provider{"cloud": cloud.Provider()},
		Targets:   map[string]remote.Target{"a": {Provider: "cloud", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: "any", Model: "Google Pixel 9"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	u := newTestUser(t)
	u.write("root/config.yaml", `{"browser":{"remote":`+string(config)+`}}`)
	const start = "vars: {base: none}\nsteps:\n  - include: cart.yaml\n"
	u.write("flows/cart.yaml", fillCart)
	u.write("flows/1.yaml", start+"  - click: {name: Accept cookies, optional: true}\n  - click: {name: Checkout, optional: true}\n  - expect: {url: checkout.html}")
	u.write("flows/2.yaml", "name: Sold out\n"+start+"  - expect: {text: Sold out, timeout_millis: 1000}")
	u.write("flows/3.yaml", start+"  - press: Entr")

	_, stderr := u.run(2, "run", "flows", "--target=a", "--var=base="+shop.URL)
	if !strings.Contains(stderr, "3.yaml:4:5: step 4 (press)") || len(cloud.Hub.Sessions()) > 0 {
		t.Fatalf("%d sessions; %s", len(cloud.Hub.Sessions()), stderr)
	}

	u.write("flows/3.yaml", start+"  - expect: {selector: '#cart', text_is: 'In your cart: Notebook'}")
	stdout, stderr := u.run(1, "run", "flows", "--target=a", "--var=base="+shop.URL, "--junit=junit.xml")
	var got string
	for _, report := range decodeOutput[plan.Summary](t, stdout).Jobs {
		got += fmt.Sprint(report.Name, " ", report.OK, " ", len(report.Steps), " ", countPassedOver(report), "; ")
	}
	if got != "1 true 6 1; Sold out false 4 0; 3 true 4 0; " || strings.Count(u.read("junit.xml"), "<testsuite ") != 3 {
		t.Errorf("got %s\n%s", got, stderr)
	}
	for _, want := range []string{"1.yaml:4:5 passed over", "optional steps passed over: 1", "2 passed, 1 failed", "2.yaml:5:5: step 4 (expect_2)"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("stderr lacks %q:\n%s", want, stderr)
		}
	}
	if sessions := cloud.Hub.Sessions(); len(sessions) != 1 || sessions[0].Live() || cloud.Mark(sessions[0].ID).Status != "failed" {
		t.Errorf("sessions: %v", sessions)
	}
}

func TestRunOpensAPanelOnAHostWhosePanelsHaveEnded(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	shop := fixture.Start()
	defer shop.Close()
	u := newTestUser(t)
	serve := u.command("serve")
	u.start(serve, "Serving")
	defer func() { _, _ = serve.Process.Signal(os.Interrupt), serve.Wait() }()

	// The exit code 2 says that no step was begun.
	for _, step := range []string{"fill: {name: Pin, secret: PIN}", "{tool: browser_http_auth, arguments: {operation: set, username: ada, secret: PIN}}"} {
		u.write("secret.yaml", "steps:\n- reload\n- "+step)
		u.run(2, "run", "secret.yaml")
	}
	u.write("close.yaml", "steps: [reload, {tool: browser_close}]")
	u.run(0, "run", "close.yaml")
	u.writePlan(`open navigate "url":"`+shop.URL+`/shop/"`, `add act "action":"click","selector":"#add-lamp"`)
	u.run(0, "run", "plan.json")
	// A suite does not start from what that left in the cart. The manual's flows share its browser.
	u.write("flows/a.yaml", "vars: {base: none}"+fillCart)
	for i, sample := range manual.Samples(t, "yaml", "\nsteps:") {
		u.write(fmt.Sprintf("flows/manual%d.yaml", i), sample.Text)
	}
	u.run(2, "run", "flows", "--junit=flows/a.yaml")
	u.run(0, "run", "flows", "--var=base="+shop.URL)
}
