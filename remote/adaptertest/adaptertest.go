// Package adaptertest checks that a [remote.Adapter] keeps its contracts.
//
//	func TestConformance(t *testing.T) {
//		adaptertest.Run(t, adaptertest.Harness{
//			Adapter:  mycloud.New(),
//			Provider: func(t *testing.T) http.Handler { return newFakeCloud(t) },
//			Target:   remote.Target{BrowserName: "safari", PlatformName: "iOS"},
//			Hardware: remote.HardwarePhysical,
//		})
//	}
//
// The adapter's author supplies a handler that answers as the provider does on
// a good day; a webdrivertest.Hub can be its hub. The suite serves it on
// loopback, adds TLS, authentication and the bad days, and exercises each
// optional interface that the adapter has.
package adaptertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// Harness describes an adapter and its provider to [Run].
type Harness struct {
	Adapter remote.Adapter

	// Provider returns an account with no sessions, which can hold three at
	// once. It serves the hub at /wd/hub and the API at APIPath, to anyone.
	Provider func(*testing.T) http.Handler
	// APIPath is the path of the API's base URL, such as "/api/v1".
	APIPath string
	// Options and TrustedDevices are those of the provider's configuration.
	Options        map[string]string
	TrustedDevices map[string]remote.Device

	// Target is one that the provider can serve.
	Target remote.Target
	// Hardware is what the evidence for Target must be. The default is unknown.
	Hardware remote.Hardware
	// Refusals are the provider's own ways of refusing New Session.
	Refusals []Refusal
}

// Refusal is a reply to New Session, and what the adapter must make of it.
type Refusal struct {
	Status int
	Body   string
	Want   remote.Refusal
}

// Run runs the suite as subtests of t.
func Run(t *testing.T, h Harness) {
	t.Helper()
	if h.Adapter == nil || h.Provider == nil {
		t.Fatal("the harness needs an Adapter and a Provider")
	}
	t.Run("Configuration", h.testConfiguration)
	t.Run("Capabilities", h.testCapabilities)
	t.Run("Refusals", h.testRefusals)
	t.Run("Identify", h.testIdentify)
	t.Run("Status", h.testStatus)
	t.Run("Find", h.testFind)
	t.Run("Stop", h.testStop)
	t.Run("Artifacts", h.testArtifacts)
	t.Run("Usage", h.testUsage)
	t.Run("Catalog", h.testCatalog)
	t.Run("Tunnel", h.testTunnel)
	t.Run("TunnelDownload", h.testTunnelDownload)
	t.Run("FaultyAPI", h.testFaultyAPI)
}

const (
	hubPath            = "/wd/hub"
	username, password = "conformance-user", "conformance-key"
)

// account is a served provider, with the clients that a session owner would have.
type account struct {
	Harness
	config remote.Provider
	hub    *webdriver.Client
	api    *remote.API
}

func (h Harness) configuration(origin string) remote.Config {
	h.Target.Provider = "cloud"
	return remote.Config{
		Providers: map[string]remote.Provider{"cloud": {
			Adapter: h.Adapter.Name(), Endpoint: origin + hubPath, APIEndpoint: origin + h.APIPath,
			Options: h.Options, TrustedDevices: h.TrustedDevices,
		}},
		Targets: map[string]remote.Target{"phone": h.Target},
	}.WithDefaults()
}

func (h Harness) serve(t *testing.T, handler http.Handler) *account {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, key, _ := r.BasicAuth(); user != username || key != password {
			t.Errorf("%s %s came without the credential", r.Method, r.URL.Path)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(server.Certificate())

	config := h.configuration(server.URL)
	h.Target, h.Hardware = config.Targets["phone"], cmp.Or(h.Hardware, remote.HardwareUnknown)
	a := &account{Harness: h, config: config.Providers["cloud"]}
	var err error
	a.hub, err = webdriver.NewRemote(a.config.Endpoint, webdriver.Options{Auth: webdriver.BasicAuth(username, password), TLS: trust})
	must(t, err)
	t.Cleanup(a.hub.Close)
	login := remote.Credentials{Kind: remote.AuthBasic, Username: credentials.NewSecret(username), Password: credentials.NewSecret(password)}
	a.api, err = remote.NewAPI(h.Adapter, a.config, login, trust)
	must(t, err)
	t.Cleanup(a.api.Close)
	return a
}

func (a *account) request() remote.Request {
	return remote.Request{Provider: a.config, Target: a.Target, Name: "conformance " + rand.Text(), Build: "nightly-42"}
}

// allocate starts a session, which ends with the test at the latest.
func (a *account) allocate(t *testing.T, request remote.Request) remote.Grant {
	t.Helper()
	capabilities, err := a.Adapter.Capabilities(request)
	must(t, err)
	session, err := a.hub.NewSession(t.Context(), capabilities)
	must(t, err)
	t.Cleanup(func() { _ = session.Delete(context.Background()) }) // it may have ended already
	grant := remote.Grant{Request: request, Allocation: remote.Allocation{SessionID: session.ID()}, Capabilities: session.Capabilities()}
	if keeper, ok := a.Adapter.(remote.HandleKeeper); ok {
		grant.Allocation.Handle = keeper.Handle(grant.Capabilities)
	}
	return grant
}

func (a *account) release(t *testing.T, grant remote.Grant) {
	t.Helper()
	must(t, a.hub.Attach(grant.Allocation.SessionID).Delete(t.Context()))
}

// optional skips a test of an interface that the adapter does not have.
func optional[Interface any](t *testing.T, adapter remote.Adapter) Interface {
	t.Helper()
	implementation, ok := adapter.(Interface)
	if !ok {
		t.Skip("the adapter does not have this optional interface")
	}
	return implementation
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
