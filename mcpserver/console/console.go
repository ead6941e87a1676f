// Package console is a web page on which a person watches a host's browsers,
// takes over from an agent, and manages providers and their credentials.
//
//	c := console.New(host, console.Options{ConfigPath: "config.yaml"})
//	listener, err := net.Listen("tcp", "127.0.0.1:0")
//	if err != nil {
//		return err
//	}
//	fmt.Println("Open", c.URL(listener.Addr()))
//	return http.Serve(listener, c)
//
// Whoever has that link controls the host's browsers, so show it only to the
// host's own user. The console answers on loopback alone, and refuses requests
// that other sites make.
package console

import (
	"embed"
	"io/fs"
	"net"
	"net/http"
	"sync"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

//go:embed assets
var embedded embed.FS

// Options configure a [Console]. The zero value is ready to use.
type Options struct {
	// ConfigPath is the file that the host's configuration came from, and need
	// not exist yet. Once it does, the host reads it again before each use, so
	// that edits by hand or by other programs apply without a restart. Imported
	// profiles and keychain bindings are saved in it. Without one they last until
	// the host exits. The profile that the console exports and imports by default
	// is beside it.
	ConfigPath string
}

// A Console is an [http.Handler] for the root of a loopback server. It works
// only during a request, and so needs no closing.
type Console struct {
	host     *panel.Host
	manager  *session.Manager
	adapters []remote.Adapter
	config   *configFile
	guard    *guard

	ended chan struct{}
	end   func()

	mu    sync.Mutex
	views map[*panel.Panel]*panelView
	plans []*PlanView

	editing sync.Mutex // held while the configuration or a credential changes
}

// New returns the console of host, with a token of its own.
func New(host *panel.Host, opts Options) *Console {
	manager := host.Manager()
	c := &Console{
		host: host, manager: manager, adapters: manager.Adapters(), config: newConfigFile(opts.ConfigPath, manager),
		ended: make(chan struct{}), views: map[*panel.Panel]*panelView{},
	}
	c.end = sync.OnceFunc(func() { close(c.ended) })
	host.FollowConfig(c.config.reload)
	assets, _ := fs.Sub(embedded, "assets") // fails only for an invalid name

	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(assets))
	mux.Handle("GET /api/ending", c.route(c.serveEnding))
	mux.Handle("GET /api/jobs", c.route(c.listJobs))
	mux.Handle("GET /api/panels", c.route(c.listPanels))
	mux.Handle("GET /api/panels/{panel}/audit", c.panelRoute(serveAudit))
	mux.Handle("GET /api/panels/{panel}/picture", c.panelRoute(c.servePicture))
	mux.Handle("POST /api/panels/{panel}/input", c.panelRoute(c.takeInput))
	mux.Handle("POST /api/panels/{panel}/tabs", c.panelRoute(c.listTabs))
	mux.Handle("POST /api/panels/{panel}/take-over", c.panelRoute(takeOver))
	mux.Handle("POST /api/panels/{panel}/hand-back", c.panelRoute(c.handBack))
	mux.Handle("POST /api/panels/{panel}/keep", c.panelRoute(keepDevice))
	mux.Handle("POST /api/panels/{panel}/close", c.panelRoute(closePanel))
	mux.Handle("GET /api/providers", c.route(c.listProviders))
	mux.Handle("GET /api/providers/{provider}/usage", c.route(c.serveUsage))
	mux.Handle("GET /api/providers/{provider}/credentials", c.route(c.listCredentials))
	mux.Handle("PUT /api/providers/{provider}/credentials/{name}", c.route(c.setCredential))
	mux.Handle("DELETE /api/providers/{provider}/credentials/{name}", c.route(c.clearCredential))
	mux.Handle("GET /api/allocations", c.route(c.listAllocations))
	mux.Handle("POST /api/allocations/{reference}/reconcile", c.allocationRoute(manager.Reconcile))
	mux.Handle("POST /api/allocations/{reference}/release", c.allocationRoute(manager.Release))
	mux.Handle("POST /api/allocations/{reference}/forget", c.route(c.forgetAllocation))
	mux.Handle("GET /api/profile", c.route(c.exportProfile))
	if opts.ConfigPath != "" {
		mux.Handle("GET /api/profile/file", c.route(c.serveProfileFile))
		mux.Handle("PUT /api/profile/file", c.route(c.writeProfileFile))
	}
	mux.Handle("POST /api/profile/preview", c.route(c.previewProfile))
	mux.Handle("POST /api/profile", c.route(c.importProfile))
	c.guard = newGuard(mux)
	return c
}

// URL returns the link that opens the console when it is served at address.
// The link holds the token.
func (c *Console) URL(address net.Addr) string {
	return "http://" + address.String() + "/?token=" + c.guard.token
}

// ServeHTTP implements [http.Handler].
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.guard.ServeHTTP(w, r) }
