package saucelabs

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// regionOption is needed only where the hub's name does not tell the region.
const regionOption = "tunnel_region"

var regionName = regexp.MustCompile(`^[a-z]+-[a-z]+(-[0-9]+)?$`)

func (adapter) CheckOptions(options map[string]string) error {
	for name, value := range options {
		if name != regionOption || !regionName.MatchString(value) {
			return errors.New("the only option is " + regionOption + ", such as eu-central; capabilities go in a target's capability_extensions")
		}
	}
	return nil
}

func regionOf(provider remote.Provider) string {
	var named string
	if hub, err := url.Parse(strings.ToLower(provider.Endpoint)); err == nil && hubHost.MatchString(hub.Hostname()) {
		named = hubHost.ReplaceAllString(hub.Hostname(), "${1}")
	}
	return cmp.Or(provider.Options[regionOption], named)
}

func (adapter) TunnelProgram() string { return "sc" }

// TunnelCommand leaves public hosts to the provider, which spares them the
// detour and a certificate that is signed again.
func (adapter) TunnelCommand(request remote.TunnelRequest) (remote.TunnelCommand, error) {
	region := regionOf(request.Provider)
	if !regionName.MatchString(region) {
		return remote.TunnelCommand{}, fault.Errorf(remote.ErrConfigInvalid, "the tunnel needs a region, which the endpoint does not tell; set options.%s, such as eu-central", regionOption)
	}
	return remote.TunnelCommand{
		Args: []string{
			"run", "--region", region, "--tunnel-name", request.Name,
			"--proxy", "http://" + net.JoinHostPort(request.ProxyHost, request.ProxyPort),
			"--tunnel-domains", regexp.QuoteMeta("."+request.Domain) + "$",
			"--api-address", "127.0.0.1:" + request.StatusPort,
		},
		UsernameVariable: "SAUCE_USERNAME", KeyVariable: "SAUCE_ACCESS_KEY",
		ReadyPath:   "/readyz",
		FailureText: "fatal error exiting",
	}, nil
}

func (adapter) UseTunnel(capabilities webdriver.Capabilities, name string) error {
	options, err := remote.VendorOptions(capabilities, optionsKey)
	if err == nil {
		options["tunnelName"] = name
		delete(options, "tunnelOwner") // that of a tunnel which this one replaces
	}
	return err
}

var (
	tunnelSystems    = map[string]string{"linux": "linux", "darwin": "macos", "windows": "windows"}
	tunnelProcessors = map[string]string{"amd64": "x86_64", "arm64": "arm64"}
)

func (adapter) TunnelDownload(ctx context.Context, api *remote.API, goos, goarch string) (remote.TunnelDownload, error) {
	system, processor := tunnelSystems[goos], tunnelProcessors[goarch]
	if system == "" || processor == "" {
		return remote.TunnelDownload{}, nil
	}
	var reply struct {
		Download struct {
			URL       string
			Checksums []struct{ Algorithm, Value string }
		}
	}
	query := url.Values{"os": {system}, "arch": {processor}, "version": {"5"}}
	if err := api.Do(ctx, remote.APIRequest{Path: "/rest/v1/public/tunnels/sauce-connect/download", Query: query}, &reply); err != nil {
		return remote.TunnelDownload{}, err
	}
	for _, sum := range reply.Download.Checksums {
		if strings.EqualFold(strings.ReplaceAll(sum.Algorithm, "-", ""), "sha256") && sum.Value != "" && reply.Download.URL != "" {
			return remote.TunnelDownload{URL: reply.Download.URL, SHA256: sum.Value}, nil
		}
	}
	return remote.TunnelDownload{}, remote.ErrMalformedReply
}
