package adaptertest_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// minimal has no optional method.
type minimal struct{ remote.Adapter }

func (minimal) Name() string { return "minimal" }

func run(t *testing.T, adapter remote.Adapter) {
	adaptertest.Run(t, adaptertest.Harness{
		Adapter: adapter,
		Target:  remote.Target{BrowserName: "safari", PlatformName: "iOS", Device: remote.Device{Kind: remote.DeviceAny}},
		Provider: func(t *testing.T) http.Handler {
			hub := webdrivertest.NewHub(webdrivertest.Options{})
			t.Cleanup(hub.Close)
			return hub
		},
	})
}

func TestMinimalAdapterPasses(t *testing.T) { run(t, minimal{remote.Generic()}) }

// careless makes the mistakes that would cost a user a device or a credential.
type careless struct{ minimal }

func (careless) APIEndpoint(string) string { return "https://api.vendor.invalid" }

func (careless) Capabilities(request remote.Request) (webdriver.Capabilities, error) {
	if request.Target.CapabilityExtensions != nil {
		request.Target.CapabilityExtensions["x:name"] = request.Name
	}
	return webdriver.Capabilities{"deviceName": request.Target.Device.Model}, nil
}

func (careless) Status(ctx context.Context, api *remote.API, _ remote.Allocation) (remote.Status, error) {
	if api.Do(ctx, remote.APIRequest{Path: "/record"}, nil) != nil {
		return remote.StatusEnded, nil
	}
	return remote.StatusRunning, nil
}

func (careless) TunnelProgram() string { return "../tunnel" }

func (careless) TunnelCommand(remote.TunnelRequest) (remote.TunnelCommand, error) {
	return remote.TunnelCommand{KeyFile: "/tmp/key"}, nil
}

func (careless) UseTunnel(capabilities webdriver.Capabilities, _ string) error {
	clear(capabilities)
	return nil
}

func (careless) TunnelDownload(context.Context, *remote.API, string, string) (remote.TunnelDownload, error) {
	return remote.TunnelDownload{URL: "http://vendor.invalid/tunnel.zip", SHA256: "abc"}, nil
}

func TestCarelessAdapterFails(t *testing.T) {
	const inChild = "ADAPTERTEST_CARELESS"
	if os.Getenv(inChild) != "" {
		run(t, careless{minimal{remote.Generic()}})
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=1")
	output, _ := child.CombinedOutput()
	for _, want := range []string{
		"would be sent to https://api.vendor.invalid", "has no vendor prefix", "changed its request",
		"the capabilities lack", "claims a result", "hides the failure", "a session without a record",
		"TunnelProgram =", "not given its name", "not given the proxy", "one of ReadyText and ReadyPath", "KeyFile =",
		"do not name the tunnel", "lost a capability", "must be https", "no such sum", "for plan9/mips",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the suite does not say %q", want)
		}
	}
}

func TestTheExamplePasses(t *testing.T) { checkLab(t) }
