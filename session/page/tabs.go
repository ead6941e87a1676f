package page

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Tab is a tab or window of the browser.
type Tab struct {
	// ID is short, and never given to another tab.
	ID      string `json:"id"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Current bool   `json:"current"`
}

// tabs names the driver's window handles in the order in which they were first seen.
type tabs struct {
	seen    []string
	current string
}

func (t *tabs) id(handle string) string {
	if !slices.Contains(t.seen, handle) {
		t.seen = append(t.seen, handle)
	}
	return "t" + strconv.Itoa(slices.Index(t.seen, handle)+1)
}

// openTabs returns the handles that are open, oldest first, and the ids of those not seen before.
func (c *command) openTabs(ctx context.Context) (handles, fresh []string, err error) {
	if c.tabs.current == "" {
		if handle, err := c.wd.Window(ctx); err == nil {
			c.tabs.current = handle
			c.tabs.id(handle)
		} else if !errors.Is(err, webdriver.ErrNoSuchWindow) {
			return nil, nil, err
		}
	}
	open, err := c.wd.Windows(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, handle := range open {
		if !slices.Contains(c.tabs.seen, handle) {
			fresh = append(fresh, c.tabs.id(handle))
		}
	}
	return slices.DeleteFunc(slices.Clone(c.tabs.seen), func(handle string) bool { return !slices.Contains(open, handle) }), fresh, nil
}

// announceTabs looks for the tab that the page has asked for. It may take a moment, or be blocked.
func (c *command) announceTabs(ctx context.Context) {
	for range 4 {
		_, fresh, err := c.openTabs(ctx)
		c.update(func() { c.state.NewTabs = fresh })
		if err != nil || len(fresh) > 0 || !c.pause(ctx, 250*time.Millisecond) {
			return
		}
	}
}

func (c *command) switchTab(ctx context.Context, handle string) error {
	if err := c.wd.SwitchToWindow(ctx, handle); err != nil {
		return err
	}
	c.tabs.current, c.frames, c.inFrame, c.below = handle, nil, false, false
	clear(c.documents.equipped)
	c.update(func() { c.state.URL, c.state.Title, c.state.Dialog = "", "", nil })
	return nil
}

// readTab describes the current tab. A dialog hides its address.
func (c *command) readTab(ctx context.Context) (Tab, error) {
	if _, err := c.measure(ctx, false); err != nil && !c.sawDialog(ctx, err) {
		return Tab{}, err
	}
	state := c.State()
	return Tab{ID: c.tabs.id(c.tabs.current), URL: state.URL, Title: state.Title}, nil
}

// leaveClosedTab selects the newest tab that is left, and says so.
func (c *command) leaveClosedTab(ctx context.Context) error {
	handles, _, err := c.openTabs(ctx)
	if err == nil && len(handles) == 0 {
		return fault.Errorf(ErrTabClosed, "the last tab has closed; open a new browser")
	}
	if err == nil {
		err = c.switchTab(ctx, handles[len(handles)-1])
	}
	if err != nil {
		return fault.Errorf(ErrTabClosed, "the tab has closed, and no other could be selected: %w", err)
	}
	tab, _ := c.readTab(ctx)
	return fault.Errorf(ErrTabClosed, "the tab has closed; tab %s is now selected", tab.ID)
}

// Tabs lists the open tabs, oldest first. WebDriver must visit a tab to read
// its address, so this costs two requests for each.
func (p *Page) Tabs(ctx context.Context) (list []Tab, err error) {
	err = p.do(ctx, func(ctx context.Context, c *command) error {
		handles, _, err := c.openTabs(ctx)
		if err != nil || len(handles) == 0 {
			return err
		}
		home := slices.Index(handles, c.tabs.current)
		if home < 0 {
			home = len(handles) - 1
		}
		list = make([]Tab, len(handles))
		for step := range handles { // ends where it began
			i := (home + 1 + step) % len(handles)
			if list[i], err = c.visitTab(ctx, handles[i]); err != nil && !errors.Is(err, webdriver.ErrNoSuchWindow) {
				return errors.Join(err, c.switchTab(ctx, handles[home]))
			}
		}
		list[home].Current = true
		list = slices.DeleteFunc(list, func(tab Tab) bool { return tab.ID == "" })
		return nil
	})
	return list, err
}

func (c *command) visitTab(ctx context.Context, handle string) (Tab, error) {
	if handle != c.tabs.current {
		if err := c.switchTab(ctx, handle); err != nil {
			return Tab{}, err
		}
	}
	return c.readTab(ctx)
}

// findTab returns the handles of the tab of that id, or the current one for "", and of the others.
func (c *command) findTab(ctx context.Context, id string) (handle string, others []string, err error) {
	handles, _, err := c.openTabs(ctx)
	if err != nil {
		return "", nil, err
	}
	i := slices.IndexFunc(handles, func(handle string) bool { return c.tabs.id(handle) == id || (id == "" && handle == c.tabs.current) })
	if i < 0 {
		return "", nil, fault.Errorf(ErrNoSuchTab, "no tab %q is open; list the tabs", shorten(id, 40))
	}
	handle = handles[i]
	return handle, slices.Delete(handles, i, i+1), nil
}

// SelectTab makes the tab of that id the one that commands go to.
func (p *Page) SelectTab(ctx context.Context, id string) (tab Tab, err error) {
	err = p.act(ctx, func(ctx context.Context, c *command) error {
		handle, _, err := c.findTab(ctx, id)
		if err == nil {
			tab, err = c.visitTab(ctx, handle)
		}
		tab.Current = err == nil
		return err
	})
	return tab, err
}

// CloseTab closes the tab of that id, or the current one for "". If that was
// the current one, the newest that is left takes its place. The last tab
// cannot be closed, as that would end the session.
func (p *Page) CloseTab(ctx context.Context, id string) error {
	return p.act(ctx, func(ctx context.Context, c *command) error {
		handle, others, err := c.findTab(ctx, id)
		if err != nil {
			return err
		}
		if len(others) == 0 {
			return fault.Errorf(ErrInvalidInput, "this is the last tab; close the browser instead")
		}
		next := c.tabs.current
		if !slices.Contains(others, next) {
			next = others[len(others)-1]
		}
		if err := c.switchTab(ctx, handle); err != nil {
			return err
		}
		_, closeErr := c.wd.CloseWindow(ctx)
		_, err = c.visitTab(ctx, next)
		return errors.Join(closeErr, err)
	})
}
