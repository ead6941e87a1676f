package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// The host is another process, whose working directory does not hold the flow.
func TestAFlowComparesScreenshots(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	shop := fixture.Start()
	defer shop.Close()
	u := newTestUser(t)
	serve := u.command("serve")
	serve.Dir = t.TempDir()
	u.start(serve, "Serving")
	defer func() { _, _ = serve.Process.Signal(os.Interrupt), serve.Wait() }()
	u.write("flows/shop.yaml", `
vars: {left: 0}
steps:
  - open: `+shop.URL+`/shop/
  - tool: browser_evaluate
    arguments: {expression: "document.body.insertAdjacentHTML('beforeend', '<input id=note>'); document.querySelector('#add-lamp').style.cssText = 'position: relative; left: ${left}px'"}
  - fill: {selector: "#note", value: lantern}
  - screenshot: shelf`)
	run := func(code int, want string, args ...string) plan.Report {
		t.Helper()
		stdout, stderr := u.run(code, append([]string{"run", "flows/shop.yaml"}, args...)...)
		if !strings.Contains(stderr, want) {
			t.Errorf("stderr lacks %q:\n%s", want, stderr)
		}
		return decodeOutput[plan.Report](t, stdout)
	}

	run(1, "accept it with --update-screenshots")
	baseline := filepath.Join("flows", "shop.screenshots", "shelf.chromium-"+runtime.GOOS+".landscape.png")
	run(0, baseline, "--update-screenshots")
	accepted := u.read(baseline)
	run(0, "")
	report := run(1, "shop.yaml:8:5: step 4 (screenshot): screenshot \"shelf\" does not match", "--var=left=2")
	pictures := report.Steps[3].Pictures
	if len(pictures) != 3 || u.read(baseline) != accepted {
		t.Fatalf("the pictures are %v, or the baseline has changed", pictures)
	}
	if expected, err := os.ReadFile(pictures[0]); err != nil || string(expected) != accepted {
		t.Errorf("the first picture is not the baseline: %v", err)
	}
	page := u.read(report.HTMLReport)
	wantAll(t, page, "compare screenshot &#34;shelf&#34;", ">expected<", ">actual<", ">difference<", "4 steps", "Latest requests", "value=&lt;7 characters&gt;")
	if strings.Contains(page, "lantern") {
		t.Error("the page has a typed value")
	}
}
