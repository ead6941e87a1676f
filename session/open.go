package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Request asks for one session. Only Target is required.
type Request struct {
	// Target is the name of a target in the configuration, or a [CatalogDevice.Reference].
	Target string
	// Orientation replaces the target's.
	Orientation remote.Orientation
	// Name and Build label the session on the provider's dashboard. The name is
	// cut to 100 characters, and the session's reference is added to it. The build
	// defaults to HORIZON_BROWSER_BUILD, or else to the run that the CI's variables name.
	Name, Build string
	// Owner, Workspace and Panel are kept with the [Allocation], so that a host
	// can show each caller its own.
	Owner, Workspace, Panel string
	// Expose lists the origins that the device reaches through its provider's
	// [remote.Tunnel], by way of package page. The manager starts the tunnel if
	// no other session has. Without a configured one, Expose does nothing.
	Expose []string
	// PageLoad is the limit for a page's load that the driver begins with: by default, and
	// at most, 20 seconds. A navigation that needs another costs one more request.
	PageLoad time.Duration
	// WaitForSlot waits until the context ends, in place of failing with
	// [quota.ErrFull], [quota.ErrContended] or, in an outage, [quota.ErrUnavailable].
	// Waiters are served in the order of their arrival if the leaser is a [quota.Queue].
	WaitForSlot bool
	// OnEvent is called for one event at a time, also after Open has returned.
	// It must return soon, and must not release the session or close the manager.
	OnEvent func(Event)
}

// Open allocates a device, checks that it is the one asked for, and returns the
// session, which the caller must release. ctx bounds only this call.
//
// Open sends New Session at most once. If it returns [ErrAllocationUnknown],
// because the reply was lost or late or ctx ended, the manager goes on listening
// and looking, and releases the device as soon as it can name it.
func (m *Manager) Open(ctx context.Context, req Request) (*Session, error) {
	ctx, done, err := m.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	reference := strings.ToLower(rand.Text()[:16])
	o := &opening{lifecycle: m.newLifecycle(reference, m.logger.With("reference", reference, "target", req.Target)), req: req}
	o.onEvent = req.OnEvent
	o.setState(StateValidating, "checking the target and its credential", nil)
	if err := o.prepare(ctx); err != nil {
		o.share.close()
		return nil, o.fail(err)
	}
	driver, err := o.allocate(ctx)
	if err != nil {
		o.share.close()
		return nil, err
	}
	return o.connect(ctx, driver)
}

// An opening is one call of Open.
type opening struct {
	*lifecycle
	req Request

	asked        remote.Request
	capabilities webdriver.Capabilities
	share        *tunnelShare
}

func (o *opening) fail(err error) error {
	o.setState(StateFailed, "the session could not be opened", err)
	return err
}

// prepare does all that comes before New Session.
func (o *opening) prepare(ctx context.Context) error {
	if o.req.Orientation != "" && o.req.Orientation != remote.Portrait && o.req.Orientation != remote.Landscape {
		return fault.Errorf(remote.ErrConfigInvalid, "the orientation is %.32q; use portrait or landscape", o.req.Orientation)
	}
	if err := gateway.Check(o.req.Expose...); err != nil {
		return err
	}
	config := o.m.settings.Load()
	target, err := o.m.target(ctx, config, o.req.Target)
	if err != nil {
		return err
	}
	target.Orientation = cmp.Or(o.req.Orientation, target.Orientation)
	account, err := o.m.account(ctx, config, target.Provider)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%.100s %s", cmp.Or(strings.TrimSpace(o.req.Name), "horizon-browser"), o.reference)
	o.asked = remote.Request{Provider: account.provider, Target: target, Name: strings.ToValidUTF8(name, "?"), Build: label(o.req.Build)}
	var capabilities webdriver.Capabilities
	if o.asked, capabilities, err = withBuild(account.adapter, o.asked); err != nil {
		return err
	}
	pageLoad := serverTimeout
	if o.req.PageLoad > 0 {
		pageLoad = min(pageLoad, o.req.PageLoad)
	}
	o.capabilities = webdriver.Capabilities{
		"pageLoadStrategy": "eager",
		// Otherwise a keepalive or a live view would dismiss the user's dialog.
		"unhandledPromptBehavior": "ignore",
		"timeouts":                map[string]int64{"pageLoad": pageLoad.Milliseconds(), "script": serverTimeout.Milliseconds(), "implicit": 0},
	}
	if system := strings.ToLower(target.PlatformName); system == "ios" || system == "ipados" {
		// A script that meets a navigation to another site is never answered, and would block the session for 120 s.
		o.capabilities["appium:webviewAtomWaitTimeout"] = iosScriptTimeout.Milliseconds()
	}
	maps.Copy(o.capabilities, capabilities)

	o.account = account
	if err := o.openTunnel(ctx); err != nil {
		return err
	}
	pool := poolOf(account.provider, account.adapter)
	return o.reserve(ctx, record{
		Version: recordVersion, Reference: o.reference, Status: StatusInUse,
		Provider: account.name, Target: o.req.Target, Owner: label(o.req.Owner), Workspace: label(o.req.Workspace), Panel: label(o.req.Panel),
		Adapter: account.provider.Adapter, Endpoint: endpointOf(account.provider), CredentialRef: credentialRefOf(account.provider),
		Salt: account.salt, Fingerprint: account.fingerprint, Pool: pool, SharedQuota: pool != "" && o.m.sharesQuota(),
		Name: o.asked.Name, Build: o.asked.Build,
	}, o.req.WaitForSlot)
}

// label keeps a caller's text within what a record can hold and read back.
func label(text string) string { return strings.ToValidUTF8(fmt.Sprintf("%.1024s", text), "?") }

// A newSessionCall is the one New Session of an allocation. It outlives the
// caller's context: a hub allocates even if the client hangs up, and only the
// reply says what to release.
type newSessionCall struct {
	cancel    context.CancelFunc
	connected atomic.Bool

	done   chan struct{}
	driver *webdriver.Session
	err    error
}

func (o *opening) send() *newSessionCall {
	ctx, cancel := context.WithCancel(o.m.listening)
	call := &newSessionCall{cancel: cancel, done: make(chan struct{})}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { call.connected.Store(true) }})
	go func() {
		defer close(call.done)
		defer cancel()
		call.driver, call.err = o.account.client.NewSession(ctx, o.capabilities)
	}()
	return call
}

func (c *newSessionCall) hangUp() {
	c.cancel()
	<-c.done
}

// allocate waits for New Session. After an error the allocation is resolved, or
// being released in the background.
func (o *opening) allocate(ctx context.Context) (*webdriver.Session, error) {
	o.setState(StateAllocating, "asking the provider for a device", nil)
	if err := cmp.Or(context.Cause(ctx), o.share.err()); err != nil {
		return nil, o.nothingHeld(err)
	}
	limit := o.m.timing.allocation(o.asked.Provider.Limits)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.Errorf(ErrAllocationTimeout, "no device arrived within %s; try later, or raise allocation_timeout_seconds", limit))
	defer cancel()
	progress := time.NewTicker(o.m.timing.progress)
	defer progress.Stop()
	call := o.send()
	for {
		select {
		case <-progress.C:
			o.setState(StateAllocating, "still waiting for a device", nil)
		case <-ctx.Done():
			if !call.connected.Load() {
				if call.hangUp(); call.err != nil && webdriver.DeliveryOf(call.err) == webdriver.NotSent {
					return nil, o.nothingHeld(context.Cause(ctx))
				}
			}
			return nil, o.unknown(call, context.Cause(ctx), o.m.timing.lookup)
		case <-call.done:
			if call.err == nil {
				return call.driver, nil
			}
			if mayBeFromProxy(call.err) {
				return nil, o.doubtRefusal(refusalError(o.account.adapter, call.err))
			}
			if webdriver.DeliveryOf(call.err) != webdriver.MayHaveRun {
				return nil, o.nothingHeld(refusalError(o.account.adapter, call.err))
			}
			return nil, o.unknown(nil, withNote(errors.New(describeLoss(call.err)), call.err), 0)
		}
	}
}

func (o *opening) nothingHeld(err error) error {
	_ = o.resolve(StateFailed, "the session could not be opened", err) // err is what to report
	return err
}

func (o *opening) unknown(call *newSessionCall, cause error, firstLookup time.Duration) error {
	err := fault.Errorf(ErrAllocationUnknown, "%w; a device may be held, so its slot stays counted until allocation %s is reconciled", cause, o.reference)
	o.setStatus(StatusUnresolved)
	o.setState(StateAllocationUnknown, "the allocation's outcome is unknown", err)
	o.m.work.Go(func() { o.releaseInBackground(call, firstLookup) })
	return err
}

// doubtRefusal looks for the session that the hub may have made behind a proxy's
// refusal, and returns that refusal unless such a session is still running.
func (o *opening) doubtRefusal(refusal error) error {
	o.noteDoubtfulRefusal()
	ctx, cancel := context.WithTimeout(o.m.releasing, o.m.timing.lastTry)
	defer cancel()
	found := o.end(ctx)
	switch {
	case found.neverMade:
		return o.nothingHeld(refusal)
	case found.status == StatusReleased:
		o.conclude(found)
		return o.fail(fmt.Errorf("%w; a session had started all the same, and was released", refusal))
	case o.snapshot().identified():
		return o.unknown(nil, refusal, 0)
	}
	err := fmt.Errorf("%w; a proxy may have said so while the hub went on, so the slot stays counted for %s while allocation %s is looked for",
		refusal, o.m.timing.allocation(o.asked.Provider.Limits), o.reference)
	o.setStatus(found.status)
	o.setState(StateAllocationUnknown, "the refusal may hide a session", err)
	o.m.work.Go(func() { o.releaseInBackground(nil, o.m.timing.lookup) })
	return err
}

// identify notes in r how the provider knows the session.
func (a *account) identify(r *record, driver *webdriver.Session) {
	r.SessionID = driver.ID()
	if keeper, ok := a.adapter.(remote.HandleKeeper); ok {
		r.Handle = keeper.Handle(driver.Capabilities())
	}
}

// connect turns an allocated device into a ready session, or releases it.
func (o *opening) connect(ctx context.Context, driver *webdriver.Session) (*Session, error) {
	l, limits := o.lifecycle, o.asked.Provider.Limits
	err := l.update(func(r *record) {
		l.account.identify(r, driver)
		r.Deadline = time.Now().UTC().Add(o.m.timing.lifetime(limits))
	})
	o.setState(StateConnecting, "a device is allocated; checking its identity", nil)
	s := newSession(l, driver)
	o.share.attach(s)
	if r := l.snapshot(); r.Pool != "" {
		// The lease was taken for the longest allocation; it now ends with the session.
		if err := o.m.leaser.Acquire(ctx, r.lease(limits.MaxSessions)); err != nil && ctx.Err() == nil {
			o.logger.WarnContext(ctx, "the lease keeps its first expiry", "error", err)
		}
	}
	if err == nil {
		bounded, cancel := context.WithDeadline(ctx, s.deadline)
		s.identity, err = o.checkIdentity(bounded, driver)
		cancel()
	}
	if err = cmp.Or(context.Cause(ctx), err, o.share.err()); err == nil {
		o.setState(StateReady, "the session is ready on "+s.identity.String(), nil)
	} else {
		s.end(err)
	}
	s.start()
	if err == nil {
		return s, nil
	}
	if releaseErr := s.Release(ctx); releaseErr != nil {
		return nil, fault.Errorf(ErrAllocationUnknown, "%w; %w", err, releaseErr)
	}
	return nil, o.fail(fmt.Errorf("%w; the device was released", err))
}

func (o *opening) checkIdentity(ctx context.Context, driver *webdriver.Session) (remote.Identity, error) {
	account := o.account
	grant := remote.Grant{Request: o.asked, Allocation: o.snapshot().atProvider(), Capabilities: driver.Capabilities()}
	for try := 1; ; try++ {
		identity, missing := remote.Identify(ctx, account.adapter, account.api, grant)
		mismatch := identity.Check(o.asked.Target.Device)
		if missing == nil {
			return identity, mismatch
		}
		if try <= recordTries && worthRetrying(missing) && pause(ctx, o.m.timing.retry) {
			continue
		}
		if mismatch != nil {
			return identity, fmt.Errorf("%w (no evidence: %v)", mismatch, missing) //nolint:errorlint // the code stays the mismatch's alone
		}
		return identity, nil
	}
}
