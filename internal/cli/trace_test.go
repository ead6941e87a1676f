//go:build unix

package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestAFlowOnASharedHostExplainsItsFailure(t *testing.T) {
	u, _ := sharedTill(t)
	site := fixture.Start()
	defer site.Close()
	u.write("pay.yaml", "steps:\n- open: "+site.URL+`/faulty/
- click: {name: Accept, optional: true, timeout_millis: 100}
- fill: {name: Email, value: ada@example.test}
- click: Pay
- expect: {selector: "#status", text: paid, timeout_millis: 1000}
- click: Receipt
`)
	_, stderr := u.run(2, "run", "pay.yaml", "--trace=pictures")
	wantAll(t, stderr, "takes steps, screenshots or values")

	stdout, stderr := u.run(1, "run", "pay.yaml", "--connect", "--trace=screenshots", "--junit=out/junit.xml")
	report := decodeOutput[plan.Report](t, stdout)
	page, junit, files := u.read(report.HTMLReport), u.read("out/junit.xml"), "out/junit-files/"+report.JobID
	for _, text := range []string{page, junit, stderr} {
		wantAll(t, text, "answered 401", "TypeError", "pay.yaml:6")
		if strings.Contains(text, "ada@example") || strings.Contains(text, "t0k3n") {
			t.Errorf("a typed value or a query is in:\n%.3000s", text)
		}
		if strings.Contains(text, "call again") {
			t.Errorf("advice for an agent is in:\n%.3000s", text)
		}
	}
	wantAll(t, page, "click &#34;Pay&#34;", `id="frame-4"`, `class="mark"`, "Passed over", "1 step not run")
	wantAll(t, junit, "page: "+site.URL+"/faulty/", `file="pay.yaml" line="6"`, "passed over", "[[ATTACHMENT|"+files+"/failure.png]]", "[[ATTACHMENT|"+files+"/report.html]]")
	if u.read(files+"/report.html") != page || report.Evidence.URL != site.URL+"/faulty/" {
		t.Errorf("the attached page is another, or the evidence is %+v", report.Evidence)
	}
	_, stderr = u.run(1, "jobs", "fetch", report.JobID)
	wantAll(t, stderr, "recording_missing")
}

func TestEveryReportLinksToTheDashboard(t *testing.T) {
	devices := browsertest.Hub(t, browsertest.Android, webdrivertest.Options{PlainHTTP: true})
	cloud := providersim.BrowserStack(providersim.Options{Hub: webdrivertest.Options{PlainHTTP: true, Upstream: devices.URL}})
	defer cloud.Close()
	phone := remote.Target{Provider: "cloud", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Kind: "any", Model: "Google Pixel 9"}}
	config, err := json.Marshal(remote.Config{Providers: map[string]remote.Provider{"cloud": cloud.Provider()}, Targets: map[string]remote.Target{"a": phone}})
	if err != nil {
		t.Fatal(err)
	}
	u := newTestUser(t)
	u.write("root/config.yaml", `{"browser":{"remote":`+string(config)+`}}`)
	u.write("flows/empty.yaml", "steps:\n- expect: {text: Hello, timeout_millis: 100}\n")

	stdout, stderr := u.run(1, "run", "flows", "--target=a", "--junit=junit.xml")
	summary := decodeOutput[plan.Summary](t, stdout)
	job := summary.Jobs[0]
	shown, _ := u.run(0, "jobs", "show", job.JobID)
	for _, text := range []string{stdout, stderr, shown, u.read("junit.xml"), u.read(job.HTMLReport), u.read(summary.HTMLReport)} {
		wantAll(t, text, cloud.URL+"/dashboard/"+cloud.Hub.Sessions()[0].ID)
		if strings.Contains(text, "token=signed") {
			t.Errorf("a signed link is in:\n%.3000s", text)
		}
	}
	fetched, _ := u.run(0, "jobs", "fetch", job.JobID)
	if paths := strings.Fields(fetched); len(paths) != 2 || u.read(paths[0]) != "a video" || u.read(paths[1]) != "a log of commands" {
		t.Errorf("fetched %q", fetched)
	}
	u.run(0, "jobs", "prune", "--older-than=0")
	if left, err := os.ReadDir(u.jobs().Dir); err != nil || len(left) > 0 {
		t.Errorf("pruning left %v, %v", left, err)
	}
}
