package browser

import (
	"context"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// A localDriver brings a page its part of the gateway, as a remote session does.
type localDriver struct {
	page.Driver
	gateway.Handle
}

// localGateway starts a gateway for a browser that has origins to expose, or may
// get some, and sets opts to use it. For any other, session is nil.
func localGateway(ctx context.Context, opts *launch.Options, origins []string) (session *gateway.Session, stop func(), err error) {
	stop = func() {}
	if len(origins) == 0 && !gateway.Expected(ctx) {
		return nil, stop, nil
	}
	found, err := launch.Find(*opts)
	if err != nil {
		return nil, stop, err
	}
	args := strings.Join(opts.Args, " ") + " " + os.Getenv("HORIZON_BROWSER_CHROMIUM_ARGS")
	hasProxy := opts.Proxy != "" || (found.Backend == launch.Chromium && strings.Contains(args, "-proxy-"))
	settings := gateway.Options{Mode: gateway.Local, RenameTLS: found.Backend != launch.Chromium}
	switch {
	case len(origins) == 0 && (hasProxy || found.Backend == launch.Safari): // Nobody has asked for the change that it would be.
		return nil, stop, nil
	case hasProxy:
		return nil, stop, fault.Errorf(page.ErrInvalidInput, "a browser with exposed origins has our gateway as its proxy; name your own in HTTP_PROXY and HTTPS_PROXY")
	case found.Backend == launch.Safari: // It cannot be given a proxy.
		settings = gateway.Options{Mode: gateway.LAN, Address: "127.0.0.1"}
	}
	g, err := gateway.Listen(settings)
	if err != nil {
		return nil, stop, err
	}
	opts.Proxy = g.Addr()
	if session, err = g.NewSession(origins...); err == nil && found.Backend == launch.Chromium {
		err = tellChromium(opts, g, origins)
	}
	if err != nil {
		g.Close()
		return nil, stop, err
	}
	return session, g.Close, nil
}

// tellChromium has it trust the gateway's key, and where it can, reach other machines as it always did.
func tellChromium(opts *launch.Options, g *gateway.Gateway, origins []string) error {
	hash, err := g.KeyHash()
	const trust = "--ignore-certificate-errors-spki-list="
	for _, arg := range opts.Args {
		if theirs, ok := strings.CutPrefix(arg, trust); ok { // Only the last of a switch counts.
			hash += "," + theirs
		}
	}
	opts.Args = append(slices.Clip(opts.Args), trust+hash)
	elsewhere := slices.ContainsFunc(origins, func(origin string) bool {
		u, err := url.Parse(origin)
		return err != nil || !originhttp.IsLoopback(u)
	})
	if env := httpproxy.FromEnvironment(); !elsewhere && env.HTTPProxy+env.HTTPSProxy == "" {
		opts.Args = append(opts.Args, "--proxy-bypass-list=*;<-loopback>") // The later rule wins.
	}
	return err
}

func (b *Browser) setLogins(ctx context.Context, logins []page.BasicAuth) error {
	for _, login := range logins {
		if err := b.SetBasicAuth(ctx, login); err != nil {
			return err
		}
	}
	return nil
}
