package session

import (
	"context"
	"errors"
	"runtime"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/tunnel"
	"github.com/horizon-browser/sdk/remote"
)

// InstallTunnel downloads the tunnel program of a provider into the root, in
// place of an earlier copy. It sends no credential, and does not run the
// program. checked says whether the provider publishes a sum, which then held.
//
// Nothing else in the SDK downloads a program.
func (m *Manager) InstallTunnel(ctx context.Context, name string) (path string, checked bool, err error) {
	provider, err := m.settings.Load().Provider(name)
	if err != nil {
		return "", false, err
	}
	adapter := m.adapters[provider.Adapter]
	tunneler, ok := adapter.(remote.Tunneler)
	if !ok {
		return "", false, fault.Errorf(remote.ErrConfigInvalid, "the %s adapter has no tunnel program; for devices on your own network set tunnel.kind to lan", adapter.Name())
	}
	download, err := m.locateTunnel(ctx, adapter, provider)
	if err == nil {
		path = tunnel.InstalledPath(m.root, tunneler)
		err = tunnel.Install(ctx, download, path, m.tls)
	}
	if err != nil {
		return "", false, fault.Errorf(ErrTunnelUnavailable, "nothing was installed: %w; you can also get %s yourself, and set tunnel.program", err, tunneler.TunnelProgram())
	}
	return path, download.SHA256 != "", nil
}

func (m *Manager) locateTunnel(ctx context.Context, adapter remote.Adapter, provider remote.Provider) (download remote.TunnelDownload, err error) {
	downloader, ok := adapter.(remote.TunnelDownloader)
	if !ok {
		return download, errors.New("the adapter knows no download")
	}
	provider.APIEndpoint = "" // It may be a profile's, and would then choose what we run.
	api, err := remote.NewAPI(adapter, provider, remote.Credentials{}, m.tls)
	if err != nil {
		return download, err
	}
	defer api.Close()
	switch download, err = downloader.TunnelDownload(ctx, api, runtime.GOOS, runtime.GOARCH); {
	case errors.Is(err, remote.ErrNoAPI):
		err = errors.New("the endpoint is not one of the provider's own, so there is nobody to ask for the download")
	case err == nil && download.URL == "":
		err = errors.New("the provider has no build for " + runtime.GOOS + "/" + runtime.GOARCH)
	}
	return download, err
}
