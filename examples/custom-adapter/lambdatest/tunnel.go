package lambdatest

import (
	"context"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// TunnelProgram implements [remote.Tunneler].
func (Adapter) TunnelProgram() string { return "LT" }

// TunnelCommand implements [remote.Tunneler].
func (Adapter) TunnelCommand(request remote.TunnelRequest) (remote.TunnelCommand, error) {
	return remote.TunnelCommand{
		Args: []string{
			"--tunnelName", request.Name, "--infoAPIPort", request.StatusPort,
			// The proxy is for the device's traffic, not for the program's own.
			"--proxy-host", request.ProxyHost, "--proxy-port", request.ProxyPort, "--ingress-only",
		},
		UsernameVariable: "LT_USERNAME", KeyVariable: "LT_ACCESS_KEY",
		ReadyPath: "/api/v1.0/info",
	}, nil
}

// UseTunnel implements [remote.Tunneler].
func (Adapter) UseTunnel(capabilities webdriver.Capabilities, name string) error {
	options, err := remote.VendorOptions(capabilities, "lt:options")
	if err == nil {
		options["tunnel"], options["tunnelName"] = true, name
	}
	return err
}

var tunnelBuilds = map[string]string{
	"linux/amd64":   "linux/64bit/LT_Linux.zip",
	"darwin/amd64":  "mac/64bit/LT_Mac.zip",
	"darwin/arm64":  "mac/64bit/LT_Mac.zip",
	"windows/amd64": "windows/64bit/LT_Windows.zip",
}

// TunnelDownload implements [remote.TunnelDownloader]. The provider publishes no sum.
func (Adapter) TunnelDownload(_ context.Context, _ *remote.API, goos, goarch string) (remote.TunnelDownload, error) {
	build, ok := tunnelBuilds[goos+"/"+goarch]
	if !ok {
		return remote.TunnelDownload{}, nil
	}
	return remote.TunnelDownload{URL: "https://downloads.lambdatest.com/tunnel/v3/" + build}, nil
}
