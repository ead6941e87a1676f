package devicecheck

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// runOnCloud checks a simulated cloud's phone, and that its one session was released.
func runOnCloud(ctx context.Context, t *testing.T, prepare func(*providersim.Cloud)) (statuses map[string]Status, mark string) {
	// A phone's far larger screenshots take long to decode under the race detector.
	phone := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{PlainHTTP: true})
	cloud := providersim.BrowserStack(providersim.Options{RecordLag: 1, Hub: webdrivertest.Options{Upstream: phone.URL}})
	defer cloud.Close()
	prepare(cloud)
	provider := cloud.Provider()
	provider.Tunnel = remote.Tunnel{Kind: remote.TunnelLAN, Address: "127.0.0.1"}
	report, err := Run(ctx, "phone", browser.Options{Root: t.TempDir(), TLS: cloud.Hub.TLSConfig(), Config: &remote.Config{
		Providers: map[string]remote.Provider{"cloud": provider},
		Targets: map[string]remote.Target{"phone": {
			Provider: "cloud", BrowserName: "chrome", PlatformName: "Android", Device: remote.Device{Model: "Google Pixel 9"},
		}},
	}})
	billed := cloud.Hub.Sessions()
	if err != nil || len(billed) != 1 || !billed[0].Deleted {
		t.Fatalf("%v; the cloud has the sessions %+v", err, billed)
	}
	text, _ := json.Marshal(report)
	t.Logf("%s", text)
	for _, private := range []string{billed[0].ID, "127.0.0.1"} {
		if strings.Contains(string(text), private) {
			t.Errorf("the report holds %q", private)
		}
	}
	statuses = map[string]Status{}
	for _, result := range report.Results {
		statuses[result.Check] = result.Status
	}
	return statuses, cloud.Mark(billed[0].ID).Status
}

func expect(t *testing.T, statuses, unusual map[string]Status, usual Status) {
	t.Helper()
	for check, got := range statuses {
		if want := cmp.Or(unusual[check], usual); got != want {
			t.Errorf("%s: %s, want %s", check, got, want)
		}
	}
}

func TestOnlyWhatADeviceGetsWrongFails(t *testing.T) {
	statuses, mark := runOnCloud(t.Context(), t, func(cloud *providersim.Cloud) {
		cloud.Hub.Inject(webdrivertest.Fault{Command: "POST /session/*/refresh", NotRun: true, Times: -1})
		cloud.Hub.Handle("POST /session/*/alert/accept", func(req webdrivertest.Request) webdrivertest.Response {
			return webdrivertest.Error(500, "unknown error", "session "+req.SessionID()+" at "+cloud.Hub.URL+" is stuck")
		})
	})
	expect(t, statuses, map[string]Status{"cookies": Skipped, "rotation": Limited, "reload": Failed, "dialog": Failed}, OK)
	if mark != "failed" || statuses["tunnel"] != OK {
		t.Errorf("the dashboard says %q, and the tunnel is %q", mark, statuses["tunnel"])
	}
}

func TestAnInterruptedCheckStillReleases(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	statuses, mark := runOnCloud(ctx, t, func(cloud *providersim.Cloud) {
		cloud.Hub.Handle("POST /session/*/url", func(webdrivertest.Request) webdrivertest.Response {
			cancel()
			return webdrivertest.Value(nil)
		})
	})
	expect(t, statuses, map[string]Status{"identity": OK, "release": OK}, Skipped)
	if mark != "" {
		t.Errorf("the dashboard says %q", mark)
	}
}

func TestVersion1ReportsKeepTheirForm(t *testing.T) {
	sample, err := os.ReadFile("testdata/report-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var report Report
	if err := json.Unmarshal(sample, &report); err != nil {
		t.Fatal(err)
	}
	again, _ := json.MarshalIndent(report, "", "  ")
	if report.Version != ReportVersion || !bytes.Equal(again, bytes.TrimSpace(sample)) {
		t.Errorf("the sample came back as\n%s", again)
	}
}
