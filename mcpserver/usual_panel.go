package mcpserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/page"
)

var errPanelAmbiguous error = fault.Code("panel_ambiguous")

// A usualPanel is the one that a caller has been working with. It is kept after
// it has ended, so that a call without panel_id hears why, and neither goes to
// another browser nor rents one.
type usualPanel struct {
	mu    sync.Mutex
	panel *panel.Panel
	// dismissed says that the caller closed it, and so knows that it is gone.
	dismissed bool
}

func (c *call) isOpen(p *panel.Panel) bool { return p != nil && p.Info(c.Caller).Open() }

// hadPanel reports whether the caller has opened or used one over this connection.
func (c *call) hadPanel() bool {
	c.usual.mu.Lock()
	defer c.usual.mu.Unlock()
	return c.usual.panel != nil
}

// prefer makes p the usual panel.
func (c *call) prefer(p *panel.Panel) {
	c.usual.mu.Lock()
	defer c.usual.mu.Unlock()
	c.usual.panel, c.usual.dismissed = p, false
}

// dismiss notes that the caller has closed p.
func (c *call) dismiss(p *panel.Panel) {
	c.usual.mu.Lock()
	defer c.usual.mu.Unlock()
	c.usual.dismissed = c.usual.dismissed || c.usual.panel == p && !c.isOpen(p)
}

// forgetUnopened lets the next call try again after the first panel failed to
// open with err, unless a device may be held for it.
func (c *call) forgetUnopened(p *panel.Panel, err error) {
	c.usual.mu.Lock()
	defer c.usual.mu.Unlock()
	if c.usual.panel == p && err != nil && c.ctx.Err() == nil && !errors.Is(err, session.ErrAllocationUnknown) && !errors.Is(err, panel.ErrClosed) {
		c.usual.panel = nil
	}
}

// panel finds the panel of that id, or without one the caller's only panel.
func (c *call) panel(id string) (_ *panel.Panel, err error) {
	c.usual.mu.Lock()
	defer c.usual.mu.Unlock()
	if c.on, err = c.find(id); c.on == nil && err == nil {
		err = fault.Errorf(panel.ErrUnknown, "you have no panel yet")
	}
	return c.on, err
}

// panelOrFirst is panel for a call that needs a browser. For a caller that never
// had one it begins to open what browser_create would, and reports that.
func (c *call) panelOrFirst(id string) (_ *panel.Panel, opening bool, err error) {
	c.usual.mu.Lock()
	defer c.usual.mu.Unlock()
	for { // again if another caller of the workspace was quicker
		if c.on, err = c.find(id); c.on != nil || err != nil {
			return c.on, false, err
		}
		if err := c.checkForNewBrowser(c.request.Params.Arguments); err != nil {
			return nil, false, err
		}
		if c.on, err = c.host.CreateIfNone(c.Caller, *cmp.Or(c.First, &panel.Request{})); c.on != nil || err != nil {
			c.usual.panel, c.usual.dismissed = c.on, false
			return c.on, err == nil, err
		}
	}
}

// find returns nil if id is empty and the caller never had a panel. It needs c.usual.mu.
func (c *call) find(id string) (p *panel.Panel, err error) {
	if id != "" {
		p, err = c.host.Panel(c.Caller, id)
	} else {
		p, err = c.onlyPanel()
	}
	if c.isOpen(p) && !c.isOpen(c.usual.panel) {
		c.usual.panel, c.usual.dismissed = p, false
	}
	return p, err
}

// onlyPanel counts the panels that the caller created or has been using, and
// for a newcomer all of its workspace. It needs c.usual.mu.
func (c *call) onlyPanel() (*panel.Panel, error) {
	usual := c.usual.panel
	if usual != nil && !c.isOpen(usual) && !c.usual.dismissed {
		return usual, nil
	}
	open := c.host.Panels(c.Caller)
	mine := slices.DeleteFunc(slices.Clone(open), func(p *panel.Panel) bool { return p != usual && p.Info(c.Caller).Creator != c.Caller })
	if len(mine) == 0 {
		if ended := cmp.Or(usual, c.earlierDevice()); ended != nil {
			return ended, nil
		}
		mine = open
	}
	switch len(mine) {
	case 0:
		return nil, nil
	case 1:
		return mine[0], nil
	}
	var listed []string
	for _, p := range mine {
		info := p.Info(c.Caller)
		listed = append(listed, fmt.Sprintf("%s (%.200s)", info.ID, strings.TrimSpace(cmp.Or(info.RemoteTarget, info.Backend)+" "+redact.URL(info.URL))))
	}
	return nil, fault.Errorf(errPanelAmbiguous, "you have %d panels, so give panel_id: %s", len(mine), strings.Join(listed, ", "))
}

// earlierDevice returns the last device that an agent of this name had, over
// an earlier connection to a shared host. A plan starts afresh.
func (c *call) earlierDevice() *panel.Panel {
	for _, p := range slices.Backward(c.host.Panels(panel.User)) {
		if info := p.Info(c.Caller); !c.isPlan && info.Creator == c.Caller && info.RemoteDevice != "" {
			return p
		}
	}
	return nil
}

// checkForNewBrowser refuses the arguments, at any depth, that are well formed
// but must fail in a new browser, before one is paid for.
func (c *call) checkForNewBrowser(arguments json.RawMessage) error {
	var object map[string]json.RawMessage
	var inner []json.RawMessage
	if json.Unmarshal(arguments, &object) != nil && json.Unmarshal(arguments, &inner) != nil {
		return nil
	}
	for name, value := range object {
		var text string
		switch _ = json.Unmarshal(value, &text); { // what is no text is looked into
		case text == "":
			inner = append(inner, value)
		case name == "ref":
			return fault.Errorf(page.ErrStaleReference, "you have no browser yet, so no ref is known")
		case name == "secret":
			if _, err := c.host.Secret(text); err != nil {
				return err
			}
		}
	}
	for _, value := range inner {
		if err := c.checkForNewBrowser(value); err != nil {
			return err
		}
	}
	return nil
}
