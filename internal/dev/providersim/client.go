package providersim

import (
	"io"
	"net/http"
	"testing"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// Client is what a test of an adapter holds in place of a session owner.
type Client struct {
	*Cloud
	API *remote.API

	t       testing.TB
	adapter remote.Adapter
}

// Connect joins an adapter to a cloud that asks for no credentials, and closes
// the cloud with the test.
func Connect(t testing.TB, cloud *Cloud, adapter remote.Adapter) *Client {
	t.Helper()
	t.Cleanup(cloud.Close)
	api, err := remote.NewAPI(adapter, cloud.Provider(), remote.Credentials{}, cloud.Hub.TLSConfig())
	if err != nil {
		t.Fatal(err)
	}
	return &Client{Cloud: cloud, API: api, t: t, adapter: adapter}
}

// Allocate starts a session, or fails the test.
func (c *Client) Allocate(request remote.Request) remote.Grant {
	c.t.Helper()
	capabilities, err := c.adapter.Capabilities(request)
	if err != nil {
		c.t.Fatal(err)
	}
	hub, err := webdriver.NewRemote(c.Provider().Endpoint, webdriver.Options{TLS: c.Hub.TLSConfig()})
	if err != nil {
		c.t.Fatal(err)
	}
	defer hub.Close()
	session, err := hub.NewSession(c.t.Context(), capabilities)
	if err != nil {
		c.t.Fatal(err)
	}
	grant := remote.Grant{Request: request, Allocation: remote.Allocation{SessionID: session.ID()}, Capabilities: session.Capabilities()}
	if keeper, ok := c.adapter.(remote.HandleKeeper); ok {
		grant.Allocation.Handle = keeper.Handle(grant.Capabilities)
	}
	return grant
}

// Answer makes every API call succeed with body.
func (c *Cloud) Answer(body string) {
	c.Intercept(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}
