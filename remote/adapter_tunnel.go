package remote

import (
	"context"

	"github.com/horizon-browser/sdk/webdriver"
)

// Tunneler is an [Adapter] whose provider has a program that carries a device's
// traffic to this machine. The adapter describes it, and the session owner runs it.
type Tunneler interface {
	// TunnelProgram returns the name of the program's file, without ".exe".
	TunnelProgram() string

	// TunnelCommand says how to run the program in the foreground, so that it
	// hands the device's traffic to the request's proxy and to nothing else.
	TunnelCommand(TunnelRequest) (TunnelCommand, error)

	// UseTunnel changes what [Adapter.Capabilities] returned, so that the
	// session goes through the tunnel of that name.
	UseTunnel(capabilities webdriver.Capabilities, name string) error
}

// TunnelRequest describes a tunnel that is about to be started.
type TunnelRequest struct {
	// Provider has its defaults applied.
	Provider Provider
	// Name is random, and made of lower-case letters, digits and hyphens.
	Name string
	// ProxyHost and ProxyPort are those of an HTTP proxy on loopback.
	ProxyHost, ProxyPort string
	// Domain is that of every host name which must go through the tunnel.
	// Other hosts may.
	Domain string
	// StatusPort is a free port on loopback; see [TunnelCommand.ReadyPath].
	StatusPort string
}

// TunnelCommand says how to run a tunnel program. It runs in a private folder
// that is removed afterwards, and inherits only basic variables such as PATH.
// An interrupt stops it.
type TunnelCommand struct {
	Args []string

	// UsernameVariable and KeyVariable name the environment variables that get
	// the provider's user name, and its password or token.
	UsernameVariable, KeyVariable string
	// KeyFile is for a program that reads no such variable. It names a file in
	// the private folder, which holds the YAML `key: "…"` until the tunnel is ready.
	KeyFile string

	// ReadyText is part of the line that the program prints once sessions can use it.
	ReadyText string
	// ReadyPath, in its place, answers GET with 200 on the request's StatusPort from then on.
	ReadyPath string
	// FailureText, if set, is part of the line with which it gives up starting.
	FailureText string
}

// TunnelDownloader is a [Tunneler] that knows where its program is published.
type TunnelDownloader interface {
	// TunnelDownload locates the build for a system, named as in package runtime.
	// Its api carries no credential, and is the one that [APILocator] gives:
	// api_endpoint may have come from a profile, which must not choose a program.
	TunnelDownload(ctx context.Context, api *API, goos, goarch string) (TunnelDownload, error)
}

// TunnelDownload is a .zip or .tar.gz archive that holds a tunnel program.
type TunnelDownload struct {
	// URL is https, or http on loopback. It is "" if there is no build for the system.
	URL string
	// SHA256 is the archive's sum in hexadecimal, or "" if none is published.
	SHA256 string
}
