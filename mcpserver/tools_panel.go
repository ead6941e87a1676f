package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// A client that asked hears of an allocation every progressInterval, and
// within progressCheck when a wait for a slot begins, moves on or ends.
const (
	progressInterval = 2 * time.Second
	progressCheck    = 50 * time.Millisecond
)

var (
	errCreateTimeout  error = fault.Code("create_timeout")
	errUnattended     error = fault.Code("handoff_unavailable")
	errHandoffTimeout error = fault.Code("handoff_timeout")
)

func (ts *toolset) panelTools() []tool {
	listing, first := readsHost, ""
	if ts.First != nil && !ts.FirstForPlans {
		first = " On a host that never had one, this opens the first."
		if ts.First.Target != "" { // clients run read-only tools without asking
			listing, first = sets, " On a host that never had one, this opens a billed remote device."
		}
	}
	return []tool{
		define("list", listing, "List your browser panels."+first, list),
		define("panel", readsHost, "Describe a panel: its state, page, device and what it supports.", describePanel),
		define("create", adds, "Open a panel: a local browser, or a billed remote device with target. "+
			"If its state is allocating, go on; later calls wait for it.", create),
		define("close", destructive, "Close a panel you created and release its device.", closePanel),
		define("visibility", sets, "Show or hide a panel in the console.", setVisibility),
		define("handoff", adds, "Ask the person at the console to take over, for a login or a CAPTCHA, and wait until they hand back. "+
			"While handoff_pending is true, call again with resume_request_id.", handoff),
		define("audit", readsHost, "Read what was done on a panel, oldest first. By default the newest records.", audit),
	}
}

type panelList struct {
	Panels []panel.Info `json:"panels"`
}

func list(c *call, _ struct{}) (panelList, error) {
	if c.First != nil && (c.isPlan || !c.FirstForPlans) {
		create := c.host.CreateFirst
		if c.isPlan && !c.hadPanel() { // on a shared host, the panels of earlier runs may have ended
			create = c.host.CreateIfNone
		}
		first, err := create(c.Caller, *c.First)
		if first != nil {
			c.prefer(first)
			err = c.awaitOpen(first, 0)
			c.forgetUnopened(first, err)
		}
		if err != nil {
			return panelList{}, err
		}
	}
	infos := []panel.Info{}
	for _, p := range c.host.Panels(c.Caller) {
		infos = append(infos, p.Info(c.Caller))
	}
	if len(infos) == 1 {
		_, _ = c.panel(infos[0].ID) // the caller now counts on it, and must hear if it is lost
	}
	return panelList{infos}, nil
}

func describePanel(c *call, in onPanel) (panel.Info, error) {
	p, err := c.panel(in.PanelID)
	if err != nil {
		return panel.Info{}, err
	}
	info := p.Info(c.Caller)
	if !info.Open() {
		return info, p.Ready(c.ctx)
	}
	return info, nil
}

type createArguments struct {
	URL             string             `json:"url" bytes:"8192"`
	Backend         launch.Backend     `json:"backend" enum:"chromium firefox safari" help:"A local browser"`
	Target          string             `json:"target" bytes:"256" help:"A configured target, or one from browser_provider_devices"`
	Orientation     remote.Orientation `json:"orientation" enum:"portrait landscape" help:"Needs target"`
	Visible         bool               `json:"visible" default:"true"`
	AllowAdditional bool               `json:"allow_additional" help:"Needed if you already have a panel"`
	TimeoutMillis   int                `json:"timeout_millis" clamp:"5000 60000"`

	Latitude    *float64 `json:"latitude"`
	Longitude   *float64 `json:"longitude"`
	ColorScheme string   `json:"color_scheme" enum:"light dark"`
	Locale      string   `json:"locale" bytes:"128"`
	TimeZone    string   `json:"time_zone" bytes:"128"`
}

func (in *createArguments) surroundings() page.Surroundings {
	s := page.Surroundings{ColorScheme: in.ColorScheme, Locale: in.Locale, TimeZone: in.TimeZone}
	if in.Latitude != nil {
		s.Location = &page.Location{Latitude: *in.Latitude, Longitude: *in.Longitude}
	}
	return s
}

func (in *createArguments) check() error {
	if in.Target != "" && in.Backend != "" {
		return invalid("give target or backend, not both")
	}
	if (in.Latitude == nil) != (in.Longitude == nil) {
		return invalid("give both latitude and longitude")
	}
	return in.surroundings().Check("")
}

func (in *createArguments) confine(host *panel.Host) (err error) {
	if in.URL != "" {
		in.URL, err = host.ConfineURL(in.URL)
	}
	return err
}

type created struct {
	ActionID        string     `json:"action_id"`
	Panel           panel.Info `json:"panel"`
	Navigation      string     `json:"navigation"`
	NavigationError string     `json:"navigation_error,omitempty"`
	StartupMillis   int64      `json:"startup_millis"`
}

func create(c *call, in createArguments) (created, error) {
	req := panel.Request{
		Target: in.Target, Orientation: in.Orientation, Backend: in.Backend, URL: in.URL,
		Hidden: !in.Visible, AllowAdditional: in.AllowAdditional, Surroundings: in.surroundings(),
	}
	if c.First != nil {
		req.WaitForSlot = c.First.WaitForSlot && !in.AllowAdditional // else it might wait for its own slot
		if in.Target == "" && in.Backend == "" {
			req.Target, req.Backend = c.First.Target, c.First.Backend
		}
	}
	if req.Orientation != "" && req.Target == "" {
		return created{}, invalid("orientation needs a target; a local browser takes browser_resize")
	}
	p, err := c.host.Create(c.Caller, req)
	if err == nil {
		c.prefer(p)
		err = c.awaitOpen(p, millis(in.TimeoutMillis))
	}
	if err != nil {
		return created{}, err
	}
	info := p.Info(c.Caller)
	out := created{ActionID: info.CreationID, Panel: info, Navigation: "pending", StartupMillis: info.Startup.Milliseconds()}
	if in.URL == "" {
		out.Navigation = "not_requested"
	} else if b := p.Browser(); b != nil {
		if navigation, err := b.FirstPage(); err != nil {
			out.Navigation, out.NavigationError = "failed", err.Error()
		} else if navigation.Completed {
			out.Navigation = "committed"
		}
	}
	return out, nil
}

// awaitOpen waits for a panel that this call created, for at most timeout if
// that is not zero. An agent whose time is up keeps the panel, still
// allocating. A plan, or a caller that has gone, gives the device back.
func (c *call) awaitOpen(p *panel.Panel, timeout time.Duration) error {
	admitNextCall(c.ctx)
	if c.on == nil { // Otherwise the call is in the queue already, and may be reading it.
		c.on = p
	}
	c.receipt = receipt{p.ID(), p.Info(c.Caller).CreationID}
	ctx, cancel := context.WithTimeout(c.ctx, c.limit(cmp.Or(timeout, 24*time.Hour)))
	defer cancel()
	var err error
	var told panel.Info
	for waiting := true; waiting; waiting = errors.Is(err, panel.ErrAllocating) && ctx.Err() == nil {
		step, cancel := context.WithTimeout(ctx, progressCheck)
		if err = p.Ready(step); errors.Is(err, panel.ErrAllocating) {
			if info := p.Info(c.Caller); info.Startup-told.Startup >= progressInterval || info.SlotWait != told.SlotWait { //nolint:errorlint // each event makes a new one
				c.reportProgress(info)
				told = info
			}
		}
		cancel()
	}
	if err == nil && told.SlotWait != nil { // a plan must not think that its call has yet to begin
		c.reportProgress(p.Info(c.Caller))
	}
	switch {
	case c.ctx.Err() != nil:
		err = c.ctx.Err()
	case !errors.Is(err, panel.ErrAllocating):
		return err
	case !c.isPlan:
		return nil
	default:
		err = fault.Errorf(errCreateTimeout, "the panel did not open in %v, and is being given up; leave out timeout_millis to wait as long as the provider's limits allow", timeout)
	}
	p.StartClose(context.Background(), c.Caller, nil)
	return err
}

func (c *call) reportProgress(info panel.Info) {
	progress := &mcp.ProgressNotificationParams{
		ProgressToken: c.request.Params.GetProgressToken(), Progress: info.Startup.Seconds(),
		Message: fmt.Sprintf("%s for %.0f s", cmp.Or(info.Progress, "starting"), info.Startup.Seconds()),
	}
	if wait := info.SlotWait; wait != nil {
		progress.Message = wait.Error()
		progress.Meta = mcp.Meta{toolspec.WaitKey: toolspec.Failure{Code: codeOf(wait), Message: progress.Message}}
	}
	if progress.ProgressToken != nil {
		// A client that cannot be told has gone, which ends the call anyway.
		_ = c.request.Session.NotifyProgress(c.ctx, progress)
	}
}

type closeArguments struct {
	onPanel
	Result        string `json:"result" enum:"passed failed" help:"For the provider's dashboard"`
	Reason        string `json:"reason" bytes:"2048"`
	TimeoutMillis int    `json:"timeout_millis" default:"45000" clamp:"1 60000"`
}

func (in *closeArguments) check() error {
	if in.Reason != "" && in.Result == "" {
		return invalid("reason needs result")
	}
	return nil
}

type closed struct {
	receipt
	Closed bool `json:"closed"`
	// Release says, for a device, whether the provider's own record confirms it.
	Release session.State `json:"release,omitempty"`
}

func closePanel(c *call, in closeArguments) (closed, error) {
	p, err := c.panel(in.PanelID)
	if err != nil {
		return closed{}, err
	}
	var verdict *panel.Verdict
	if in.Result != "" {
		verdict = &panel.Verdict{Passed: in.Result == "passed", Reason: in.Reason}
	}
	ctx, cancel := context.WithTimeout(c.ctx, c.limit(millis(in.TimeoutMillis)))
	defer cancel()
	closing := p.StartClose(ctx, c.Caller, verdict)
	c.dismiss(p)
	err = c.await(p, closing)
	return closed{c.receipt, true, p.Info(c.Caller).Release}, err
}

type visibilityArguments struct {
	timed
	Visible *bool `json:"visible" required:""`
}

type visibility struct {
	ActionID string     `json:"action_id"`
	Panel    panel.Info `json:"panel"`
}

func setVisibility(c *call, in visibilityArguments) (visibility, error) {
	p, err := c.panel(in.PanelID)
	if err != nil {
		return visibility{}, err
	}
	c.receipt.ActionID, err = p.SetVisible(c.Caller, *in.Visible)
	return visibility{c.receipt.ActionID, p.Info(c.Caller)}, err
}

type handoffArguments struct {
	onPanel
	Reason          string `json:"reason" bytes:"2048" help:"What the person should do"`
	Wait            bool   `json:"wait" default:"true"`
	TimeoutMillis   int    `json:"timeout_millis" default:"900000" clamp:"1000 3600000"`
	ResumeRequestID string `json:"resume_request_id" bytes:"128"`
}

func (in *handoffArguments) check() error {
	if in.Reason == "" && in.ResumeRequestID == "" {
		return invalid("reason is required")
	}
	return nil
}

type handoffResult struct {
	PanelID        string `json:"panel_id"`
	RequestID      string `json:"request_id"`
	HandoffPending bool   `json:"handoff_pending"`
	ElapsedMillis  int64  `json:"elapsed_millis"`
}

func handoff(c *call, in handoffArguments) (handoffResult, error) {
	out := handoffResult{RequestID: in.ResumeRequestID}
	if c.Unattended {
		return out, fault.Errorf(errUnattended, "this host has no console in which a person could take over; ask the user to start it with --console")
	}
	p, err := c.panel(in.PanelID)
	if err == nil && out.RequestID == "" {
		out.RequestID, err = p.RequestHandoff(c.Caller, in.Reason)
	}
	if err != nil {
		return out, err
	}
	admitNextCall(c.ctx)
	out.PanelID = p.ID()
	timeout, wait := millis(in.TimeoutMillis), time.Duration(0)
	if in.Wait {
		wait = c.limit(timeout)
	}
	ctx, cancel := context.WithTimeout(c.ctx, wait)
	defer cancel()
	err = p.AwaitHandoff(ctx, c.Caller, out.RequestID)
	out.HandoffPending, out.ElapsedMillis = errors.Is(err, context.DeadlineExceeded), time.Since(c.started).Milliseconds()
	switch {
	case !out.HandoffPending:
		return out, err
	case wait < timeout:
		return out, nil
	}
	return out, fault.Errorf(errHandoffTimeout, "nobody has handed back yet; go on waiting with resume_request_id %q", out.RequestID)
}

type auditArguments struct {
	onPanel
	ActionID     string `json:"action_id" bytes:"128"`
	Limit        int    `json:"limit" clamp:"1 500"`
	AfterEventID string `json:"after_event_id" bytes:"128" help:"The last next_event_id"`
	FromStart    bool   `json:"from_start"`
}

type auditResult struct {
	PanelID string `json:"panel_id"`
	panel.AuditPage
}

func audit(c *call, in auditArguments) (auditResult, error) {
	if in.PanelID == "" { // one that is named may be in the files alone
		p, err := c.panel("")
		if err != nil {
			return auditResult{}, err
		}
		in.PanelID = p.ID()
	}
	query := panel.AuditQuery{ActionID: in.ActionID, AfterEventID: in.AfterEventID, FromStart: in.FromStart, Limit: c.pageSize(in.Limit)}
	page, err := c.host.Audit(c.Caller, in.PanelID, query)
	return auditResult{in.PanelID, page}, err
}
