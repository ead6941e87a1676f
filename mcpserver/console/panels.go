package console

import (
	"context"
	"net/http"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
)

// A panelSummary is a panel as the page shows it.
type panelSummary struct {
	ID             string           `json:"id"`
	State          panel.State      `json:"state"`
	URL            string           `json:"url"`
	Title          string           `json:"title"`
	Backend        string           `json:"backend"`
	Creator        string           `json:"creator"`
	Workspace      string           `json:"workspace,omitempty"`
	Owner          *string          `json:"owner,omitempty"`
	Visible        bool             `json:"visible"`
	UserActive     bool             `json:"user_active"`
	Target         string           `json:"target,omitempty"`
	Device         string           `json:"device,omitempty"`
	Progress       string           `json:"progress,omitempty"`
	StartupSeconds int              `json:"startup_seconds"`
	SecondsLeft    *int             `json:"seconds_left,omitempty"`
	IdleLimit      bool             `json:"idle_limit,omitempty"` // it is the limit that SecondsLeft counts down to
	Orientation    page.Orientation `json:"orientation,omitempty"`
	Support        *page.Support    `json:"support,omitempty"`
	Handoff        *handoff         `json:"handoff,omitempty"`
	Dialog         *page.Dialog     `json:"dialog,omitempty"`
	OpenedTab      bool             `json:"opened_tab,omitempty"`
	Failure        *failure         `json:"failure,omitempty"`
}

type handoff struct {
	Reason string `json:"reason"`
	ByUser bool   `json:"by_user"`
}

func (c *Console) panelRoute(handle func(http.ResponseWriter, *http.Request, *panel.Panel) error) http.HandlerFunc {
	return c.route(func(w http.ResponseWriter, r *http.Request) error {
		p, err := c.host.Panel(panel.User, r.PathValue("panel"))
		if err != nil {
			return err
		}
		return handle(w, r, p)
	})
}

func (c *Console) listPanels(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, c.summaries())
}

func (c *Console) summaries() []panelSummary {
	summaries := []panelSummary{}
	for _, p := range c.host.Panels(panel.User) {
		summaries = append(summaries, c.summarize(p))
	}
	return summaries
}

// summarize asks the browser nothing.
func (c *Console) summarize(p *panel.Panel) panelSummary {
	info := p.Info(panel.User)
	summary := panelSummary{
		ID: info.ID, State: info.State, URL: info.URL, Title: info.Title, Backend: info.Backend,
		Creator: info.Creator.Actor, Workspace: info.Creator.Workspace, Owner: info.Owner,
		Visible: info.Visible, UserActive: info.UserActive, Target: info.RemoteTarget, Device: info.RemoteDevice,
		Progress: info.Progress, StartupSeconds: int(info.Startup.Seconds()),
		Orientation: info.RemoteOrientation, Failure: c.failure(info.Err),
	}
	b := p.Browser()
	if b == nil {
		return summary
	}
	summary.Support = &info.Support
	if info.HandoffPending {
		summary.Handoff = &handoff{Reason: info.HandoffReason, ByUser: info.HandoffBy == panel.User}
	}
	state := b.State()
	if view, err := c.viewOf(p); err == nil {
		summary.OpenedTab = view.noticeTabs(state.NewTabs)
	}
	if state.Dialog != nil {
		summary.Dialog = &page.Dialog{Text: c.host.Mask(state.Dialog.Text)}
	}
	if remote := b.Session(); remote != nil {
		life, idle := time.Until(remote.Deadline()), time.Until(remote.IdleDeadline())
		summary.SecondsLeft, summary.IdleLimit = new(max(0, int(min(life, idle).Seconds()))), idle < life
	}
	return summary
}

// takeOver is a handoff that the person asks for.
func takeOver(w http.ResponseWriter, _ *http.Request, p *panel.Panel) error {
	_, err := p.RequestHandoff(panel.User, "")
	return writeDone(w, err)
}

// handBack waits for the person's inputs that are under way.
func (c *Console) handBack(w http.ResponseWriter, _ *http.Request, p *panel.Panel) error {
	if view, err := c.viewOf(p); err == nil {
		view.inputs.Lock()
		defer view.inputs.Unlock()
	}
	p.HandBack()
	return writeDone(w, nil)
}

// keepDevice starts the idle limit anew. It sends nothing, and holds no agent off.
func keepDevice(w http.ResponseWriter, r *http.Request, p *panel.Panel) error {
	b := p.Browser()
	if b == nil {
		return notReady(p)
	} else if b.Session() == nil {
		return fault.Errorf(errBadRequest, "a local browser has no idle limit")
	}
	return writeDone(w, b.Session().Do(r.Context(), func(context.Context, *webdriver.Session) error { return nil }))
}

// closePanel does not wait: the panel's state shows the release, and its failure.
func closePanel(w http.ResponseWriter, r *http.Request, p *panel.Panel) error {
	p.StartClose(context.WithoutCancel(r.Context()), panel.User, nil)
	w.WriteHeader(http.StatusAccepted)
	return nil
}
