package page

import "github.com/horizon-browser/sdk/session/internal/gateway"

type gatewayHandle = gateway.Handle

// useGateway takes over the driver's part of a gateway, if it has one.
func (p *Page) useGateway() {
	session := gateway.Of(p.driver)
	p.gatewayHandle, p.secrets.gateway = session.Handle(), session
}

// gateway returns nil, which translates nothing, for a browser without one.
func (b *browser) gateway() *gateway.Session { return b.secrets.gateway }
