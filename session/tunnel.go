package session

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/tunnel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/internal/gateway"
)

// A sharedTunnel is the way by which one account's devices reach this machine:
// a gateway and, for a cloud, the provider's program in front of it. It lasts
// for as long as a session holds a [tunnelShare] of it.
type sharedTunnel struct {
	m       *Manager
	account *account
	name    string // at the provider; "" if there is no program
	gateway *gateway.Gateway

	ready chan struct{}
	// alive ends with the last share, or with a failure as its cause.
	alive context.Context
	end   context.CancelCauseFunc

	shares int // guarded by m.mu
}

// A tunnelShare is one session's. The nil one is that of a session without a tunnel.
type tunnelShare struct {
	tunnel  *sharedTunnel
	exposed *gateway.Session
}

// openTunnel gives the session a share of its provider's tunnel, if it needs
// one. It comes before the slot and the record: a process that is killed in
// these seconds then leaves no allocation to be accounted for.
func (o *opening) openTunnel(ctx context.Context) (err error) {
	needed := len(o.req.Expose) > 0
	if o.account.provider.Tunnel.Kind == "" || !needed && !gateway.Expected(ctx) {
		return nil
	}
	t, err := o.m.joinTunnel(o.account)
	if errors.Is(err, ErrTunnelUnavailable) && !needed {
		return nil // A test of public sites needs none, and any other is told when it navigates.
	} else if err != nil {
		return err
	}
	o.share = &tunnelShare{tunnel: t}
	if o.share.exposed, err = t.gateway.NewSession(o.req.Expose...); err != nil || t.name == "" {
		return err
	}
	if err := o.account.adapter.(remote.Tunneler).UseTunnel(o.capabilities, t.name); err != nil {
		return err
	}
	o.setState(StateValidating, "connecting the tunnel", nil)
	select {
	case <-t.ready:
	case <-t.alive.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return o.share.err()
}

// joinTunnel returns the account's tunnel, which may not be ready yet. The caller must leave it.
func (m *Manager) joinTunnel(a *account) (t *sharedTunnel, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t = m.tunnels[a]; t == nil || t.alive.Err() != nil {
		if t, err = m.startTunnel(a); err != nil {
			return nil, err
		}
		m.tunnels[a] = t
	}
	t.shares++
	return t, nil
}

func (t *sharedTunnel) leave() {
	t.m.mu.Lock()
	defer t.m.mu.Unlock()
	if t.shares--; t.shares > 0 {
		return
	}
	t.end(errReleased)
	if t.m.tunnels[t.account] == t {
		delete(t.m.tunnels, t.account)
	}
}

func (m *Manager) startTunnel(a *account) (t *sharedTunnel, err error) {
	t = &sharedTunnel{m: m, account: a, ready: make(chan struct{})}
	config, options := a.provider.Tunnel, gateway.Options{}
	var program string
	if config.Kind == remote.TunnelLAN {
		options, err = gateway.Options{Mode: gateway.LAN, Address: config.Address}, tunnel.CheckAddress(a.name, config)
	} else {
		// Two of one name would displace each other.
		t.name = "horizon-browser-" + strings.ToLower(rand.Text()[:16])
		program, err = tunnel.Find(m.root, a.name, config, a.adapter.(remote.Tunneler))
	}
	if err != nil {
		return nil, err
	}
	if t.gateway, err = gateway.Listen(options); err != nil {
		return nil, err
	}
	t.alive, t.end = context.WithCancelCause(context.Background())
	m.work.Go(func() {
		if program != "" {
			t.end(t.run(program))
		}
		<-t.alive.Done()
		t.gateway.Close()
	})
	return t, nil
}

// run returns when the program has gone, with the reason if it never got ready.
func (t *sharedTunnel) run(path string) error {
	a, logger := t.account, t.m.logger.With("tunnel", t.name)
	request := remote.TunnelRequest{Provider: a.provider, Name: t.name, Domain: gateway.Domain}
	request.ProxyHost, request.ProxyPort, _ = net.SplitHostPort(t.gateway.Addr()) // a listener's own address
	program, err := tunnel.Spawn(tunnel.Options{
		Path: path, Adapter: a.adapter.(remote.Tunneler), Request: request, Login: a.login,
		Log: func(line string) { logger.Debug("tunnel output", "line", line) },
	})
	if errors.Is(err, remote.ErrConfigInvalid) {
		return err
	} else if err != nil {
		return fault.Errorf(ErrTunnelFailed, "the tunnel program cannot be run: %w; check that it is the build for this system", err)
	}
	failure := func(err error) error {
		logger.Warn("the tunnel failed", "error", err, "output", program.Output())
		return &notedError{err, program.Output()}
	}

	limit := t.m.timing.allocation(a.provider.Limits)
	starting, cancel := context.WithTimeoutCause(t.alive, limit, errors.New("was not ready within "+limit.String()))
	defer cancel()
	if err = program.AwaitReady(starting); err == nil {
		logger.Info("the tunnel is ready")
		close(t.ready)
		select {
		case <-program.Exited():
			t.end(failure(fault.Errorf(ErrTunnelFailed, "the tunnel program %w, and with it the session; a new session starts another", program.Wait())))
		case <-t.alive.Done():
		}
	}

	stopping, cancel := context.WithTimeout(t.m.releasing, t.m.timing.lastTry)
	defer cancel()
	if err := program.Stop(stopping); err != nil {
		logger.Warn("some of the tunnel program's files are left", "error", err)
	}
	if t.alive.Err() != nil {
		return nil
	}
	return failure(fault.Errorf(ErrTunnelFailed, "the tunnel program %w, so no device was rented; check the credential, the network, and that the account may start another tunnel", err))
}

// err returns why the tunnel has failed, or nil.
func (s *tunnelShare) err() error {
	if s == nil {
		return nil
	}
	return context.Cause(s.tunnel.alive)
}

// attach hands the share to session, which a failure of the tunnel then ends:
// its device would be billed for pages that cannot load.
func (s *tunnelShare) attach(session *Session) {
	if s == nil {
		return
	}
	session.share, session.gatewayHandle = s, s.exposed.Handle()
	stop := context.AfterFunc(s.tunnel.alive, func() { session.end(&alsoError{s.err(), ErrExpired}) })
	context.AfterFunc(session.alive, func() { stop() })
}

// close must be called once.
func (s *tunnelShare) close() {
	if s != nil {
		s.exposed.Close()
		s.tunnel.leave()
	}
}
