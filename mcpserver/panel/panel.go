package panel

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// A Panel is one browser of a [Host], from its allocation to its release.
// It is safe for concurrent use.
type Panel struct {
	host     *Host
	id       string
	creator  Caller
	request  Request
	created  time.Time
	creation *Call
	audit    audit

	// life ends, with the reason as its cause, when the panel may no longer be used.
	life context.Context
	end  context.CancelCauseFunc

	ready   chan struct{} // closed when opening has ended, well or not
	browser *browser.Browser
	openErr error
	startup time.Duration

	gone        chan struct{} // closed after teardown
	teardownErr error

	mu          sync.Mutex
	queue       []*Call // the first is running
	lease       lease
	handoff     *handoff
	userInputAt time.Time
	hidden      bool
	verdict     *Verdict
	changes     int
	saved       map[string]int // files, by extension
	progress    session.State
	slotWait    error
	release     session.State
}

func newPanel(h *Host, id string, c Caller, req Request) *Panel {
	p := &Panel{
		host: h, id: id, creator: c, request: req, created: time.Now(), hidden: req.Hidden,
		audit: audit{prefix: eventPrefix(id), segmentBytes: auditSegmentBytes, secrets: h.wholeMasker, file: h.newAuditFile(id, c)},
		saved: map[string]int{}, ready: make(chan struct{}), gone: make(chan struct{}),
	}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.creation = p.newCall(c, Action{
		Type: "session_created", Backend: string(req.Backend), Destination: req.URL, Visible: new(!req.Hidden),
		RemoteTarget: req.Target, Orientation: string(req.Orientation),
	})
	p.creation.record("dispatched", nil)
	_ = p.claim(c) // nobody else can hold a new panel
	return p
}

// ID returns the name by which callers find the panel.
func (p *Panel) ID() string { return p.id }

// run opens the browser, waits for the panel's end and tears the browser down.
func (p *Panel) run() {
	defer close(p.gone)
	if p.open(); p.browser == nil {
		if errors.Is(p.openErr, session.ErrAllocationUnknown) {
			p.teardownErr = p.openErr
		}
		return
	}
	go p.checkPulse()
	if remote := p.browser.Session(); remote != nil {
		select {
		case <-p.life.Done():
		case <-remote.Done():
			p.end(remote.Err())
		}
		p.reportVerdict(remote)
	}
	<-p.life.Done()
	p.teardownErr = p.browser.Close(context.Background())
}

func (p *Panel) open() {
	defer close(p.ready)
	if p.request.Target != "" {
		p.openErr = p.host.reloadConfig()
	}
	if p.openErr == nil {
		p.browser, p.openErr = browser.Open(p.life, p.request.Target, p.browserOptions())
	}
	p.startup = time.Since(p.created)

	if p.openErr == nil || errors.Is(p.openErr, session.ErrAllocationUnknown) {
		p.host.mu.Lock()
		p.host.used[p.creator.Workspace] = true
		p.host.mu.Unlock()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unclaim(p.creator)
	if p.openErr != nil {
		p.end(p.openErr)
	}
	p.creation.finish(p.openErr)
}

func (p *Panel) browserOptions() browser.Options {
	opts, req := p.host.browser, p.request
	opts.URL, opts.KeepOnFailedURL, opts.Mask = req.URL, true, p.host.Mask
	opts.Timeout = cmp.Or(opts.Timeout, time.Minute) // each call's deadline is its real limit
	opts.Surroundings = cmp.Or(req.Surroundings, opts.Surroundings)
	opts.FilesDir = filepath.Join(p.host.filesDir, p.id)
	opts.Session.Orientation, opts.Session.WaitForSlot = req.Orientation, req.WaitForSlot
	opts.Session.PageLoad = cmp.Or(opts.Session.PageLoad, 14*time.Second) // what a call's usual 15 seconds leave for it
	opts.Session.Owner, opts.Session.Workspace, opts.Session.Panel = p.creator.Actor, p.creator.Workspace, p.id
	opts.Session.OnEvent = func(event session.Event) {
		p.noteEvent(event)
		if forward := p.host.browser.Session.OnEvent; forward != nil {
			forward(event)
		}
	}
	opts.Local.Backend = cmp.Or(req.Backend, opts.Local.Backend)
	if opts.Local.Backend != p.host.browser.Local.Backend {
		opts.Local.Browser, opts.Local.Driver, opts.Local.Args = "", "", nil // they were meant for another browser
		opts.Local.Phone = opts.Local.Phone && req.Backend == launch.Chromium
	}
	return opts
}

func (p *Panel) noteEvent(event session.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress = event.State
	if event.WaitsForSlot() {
		p.slotWait = fault.Errorf(event.Err, "%s", event.Message)
	} else if event.State == session.StateAllocating {
		p.slotWait = nil
	}
	if event.State == session.StateReleased || event.State == session.StateReleasedUnverified {
		p.release = event.State
	}
}

// isOtherBackend reports whether req asks for a local browser that p is not.
func (p *Panel) isOtherBackend(req Request) bool {
	return req.Backend != "" && req.Target == "" && (p.request.Target != "" || p.backend() != string(req.Backend))
}

// Ready waits until the browser can be used. It returns why the panel failed
// or ended, or [ErrAllocating] if ctx's deadline comes first.
func (p *Panel) Ready(ctx context.Context) error {
	select {
	case <-p.ready:
	case <-ctx.Done():
	}
	if isClosed(p.ready) {
		return context.Cause(p.life)
	}
	err := context.Cause(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf(ErrAllocating, "panel %s is still starting, and nothing was done; call again, or close it", p.id)
	}
	return err
}

// Browser returns the panel's browser, or nil until it is ready and once it
// has ended. It is for looking; act through [Panel.Start].
func (p *Panel) Browser() *browser.Browser {
	if !isClosed(p.ready) || p.life.Err() != nil {
		return nil
	}
	return p.browser
}

// SetVisible shows the panel in the console or puts it away, and returns the call's id.
func (p *Panel) SetVisible(c Caller, visible bool) (callID string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := p.newCall(c, Action{Type: "panel_visibility", Visible: &visible})
	if err = p.blocked(call); err == nil {
		err = p.claim(c)
	}
	if err != nil {
		call.record("rejected", err)
		return call.id, err
	}
	defer p.unclaim(c)
	p.hidden = !visible
	call.record("completed", nil)
	return call.id, nil
}
