package browserstack

import (
	"context"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

func (adapter) TunnelProgram() string { return "BrowserStackLocal" }

// TunnelCommand sends public hosts through the proxy too: that is the one way in
// which a proxy is reported to work with real devices.
func (adapter) TunnelCommand(request remote.TunnelRequest) (remote.TunnelCommand, error) {
	const keyFile = "key.yml"
	return remote.TunnelCommand{
		Args: []string{
			"--config-file", keyFile, "--local-identifier", request.Name,
			"--only-automate", "--disable-dashboard", "--disable-proxy-discovery",
			// Without --force-proxy it would also try this machine's ports directly.
			"--force-local", "--force-proxy", "--local-proxy-host", request.ProxyHost, "--local-proxy-port", request.ProxyPort,
		},
		KeyFile:     keyFile,
		ReadyText:   "You can now access your local server(s)",
		FailureText: "*** Error:",
	}, nil
}

func (adapter) UseTunnel(capabilities webdriver.Capabilities, name string) error {
	options, err := remote.VendorOptions(capabilities, optionsKey)
	if err == nil {
		options["local"], options["localIdentifier"] = true, name
	}
	return err
}

// tunnelBuilds has none for Apple Silicon, which runs Intel's with Rosetta 2.
var tunnelBuilds = map[string]string{
	"linux/amd64": "linux-x64", "linux/arm64": "linux-arm64",
	"darwin/amd64": "darwin-x64", "darwin/arm64": "darwin-x64",
	"windows/amd64": "win32", "windows/arm64": "win32",
}

// TunnelDownload has no sum to give, as the provider publishes none.
func (adapter) TunnelDownload(_ context.Context, _ *remote.API, goos, goarch string) (remote.TunnelDownload, error) {
	build, ok := tunnelBuilds[goos+"/"+goarch]
	if !ok {
		return remote.TunnelDownload{}, nil
	}
	return remote.TunnelDownload{URL: "https://local-downloads.browserstack.com/BrowserStackLocal-" + build + ".zip"}, nil
}
