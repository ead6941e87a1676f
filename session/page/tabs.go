package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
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
	// unfocused says that the current one was switched to, and has had no keys since.
	unfocused bool
}

// focus precedes Send Keys, which in a tab without the focus would drop the selection and append.
func (t *tabs) focus(ctx context.Context, b *browser) {
	if t.unfocused && b.platform.switchesWithoutFocus {
		_ = devTools(ctx, b, "Page.bringToFront", map[string]any{}) // If it fails, the text is put right afterwards.
	}
	t.unfocused = false
}

func (t *tabs) id(handle string) string {
	if !slices.Contains(t.seen, handle) {
		t.seen = append(t.seen, handle)
	}
	return "t" + strconv.Itoa(slices.Index(t.seen, handle)+1)
}

// list returns the handles that are open, oldest first, and the ids of those not seen before.
func (t *tabs) list(ctx context.Context, wd *webdriver.Session) (handles, fresh []string, err error) {
	if t.current == "" {
		if handle, err := wd.Window(ctx); err == nil {
			t.current = handle
			t.id(handle)
		} else if !errors.Is(err, webdriver.ErrNoSuchWindow) {
			return nil, nil, err
		}
	}
	open, err := wd.Windows(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, handle := range open {
		if !slices.Contains(t.seen, handle) {
			fresh = append(fresh, t.id(handle))
		}
	}
	return slices.DeleteFunc(slices.Clone(t.seen), func(handle string) bool { return !slices.Contains(open, handle) }), fresh, nil
}

// noticeTabs lists the tabs, and adds those not seen before to the page's state.
func noticeTabs(ctx context.Context, b *browser) ([]string, error) {
	handles, fresh, err := b.tabs.list(ctx, b.wd)
	b.known.setState(func(s *State) { s.NewTabs = append(s.NewTabs, fresh...) })
	return handles, err
}

// announceTabs looks for the tab that the page has asked for. It may take a moment, or be blocked.
func announceTabs(ctx context.Context, b *browser) {
	for range 4 {
		if _, err := noticeTabs(ctx, b); err != nil || len(b.known.raw().NewTabs) > 0 || !b.deadline.Pause(ctx, 250*time.Millisecond) {
			return
		}
	}
}

// keepTab brings back a driver that has moved to another tab by itself.
func keepTab(ctx context.Context, b *browser) error {
	handle, err := b.wd.Window(ctx)
	if err == nil && b.tabs.current == "" {
		b.tabs.current = handle
		b.tabs.id(handle)
	}
	if err != nil || handle == b.tabs.current {
		return err
	}
	handles, err := noticeTabs(ctx, b)
	if err != nil {
		return err
	}
	if !slices.Contains(handles, b.tabs.current) {
		return webdriver.ErrNoSuchWindow
	}
	return cmp.Or[error](script.Harmless(ctx, b.wd.SwitchToWindow(ctx, b.tabs.current)), &script.InterruptedError{})
}

func switchTab(ctx context.Context, b *browser, handle string) error {
	if err := b.wd.SwitchToWindow(ctx, handle); err != nil {
		return err
	}
	b.tabs.current, b.tabs.unfocused = handle, true
	b.scripts.TabSwitched()
	b.dialogs.mayOpen()
	b.known.setState(func(s *State) { s.Tab, s.URL, s.Title, s.Dialog = b.tabs.id(handle), "", "", nil })
	return b.surroundings.enterTab(ctx, b)
}

// readTab describes the current tab. A dialog hides its address.
func readTab(ctx context.Context, b *browser) (Tab, error) {
	_, err := measure(ctx, b, false)
	if errors.Is(err, webdriver.ErrUnexpectedAlert) {
		err = b.dialogs.explain(ctx, err)
	}
	if err != nil && !errors.Is(err, ErrDialogOpen) {
		return Tab{}, err
	}
	state := b.known.report(b.secrets)
	return Tab{ID: b.tabs.id(b.tabs.current), URL: state.URL, Title: state.Title}, nil
}

// leaveClosedTab selects the newest tab that is left, and says so.
func leaveClosedTab(ctx context.Context, b *browser) error {
	handles, _, err := b.tabs.list(ctx, b.wd)
	if err == nil && len(handles) == 0 {
		return fault.Errorf(ErrTabClosed, "the last tab has closed; open a new browser")
	}
	if err == nil {
		err = switchTab(ctx, b, handles[len(handles)-1])
	}
	if err != nil {
		return fault.Errorf(ErrTabClosed, "the tab has closed, and no other could be selected: %w", err)
	}
	tab, _ := readTab(ctx, b)
	return fault.Errorf(ErrTabClosed, "the tab has closed; tab %s is now selected", tab.ID)
}

// Tabs lists the open tabs, oldest first. WebDriver must visit a tab to read
// its address, so this costs two requests for each.
func (p *Page) Tabs(ctx context.Context) (list []Tab, err error) {
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		handles, _, err := b.tabs.list(ctx, b.wd)
		if err != nil || len(handles) == 0 {
			return err
		}
		home := slices.Index(handles, b.tabs.current)
		if home < 0 {
			home = len(handles) - 1
		}
		list = make([]Tab, len(handles))
		for step := range handles { // ends where it began
			i := (home + 1 + step) % len(handles)
			if list[i], err = visitTab(ctx, b, handles[i]); err != nil && !errors.Is(err, webdriver.ErrNoSuchWindow) {
				return errors.Join(err, switchTab(ctx, b, handles[home]))
			}
		}
		list[home].Current = true
		list = slices.DeleteFunc(list, func(tab Tab) bool { return tab.ID == "" })
		return nil
	})
	return list, err
}

func visitTab(ctx context.Context, b *browser, handle string) (Tab, error) {
	if handle != b.tabs.current {
		if err := switchTab(ctx, b, handle); err != nil {
			return Tab{}, err
		}
	}
	return readTab(ctx, b)
}

// findTab returns the handles of the tab of that id, or the current one for "", and of the others.
func findTab(ctx context.Context, b *browser, id string) (handle string, others []string, err error) {
	handles, _, err := b.tabs.list(ctx, b.wd)
	if err != nil {
		return "", nil, err
	}
	i := slices.IndexFunc(handles, func(handle string) bool { return b.tabs.id(handle) == id || (id == "" && handle == b.tabs.current) })
	if i < 0 {
		return "", nil, fault.Errorf(ErrNoSuchTab, "no tab %q is open; list the tabs", textcut.Shorten(id, 40))
	}
	handle = handles[i]
	return handle, slices.Delete(handles, i, i+1), nil
}

// SelectTab makes the tab of that id the one that commands go to.
func (p *Page) SelectTab(ctx context.Context, id string) (tab Tab, err error) {
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		handle, _, err := findTab(ctx, b, id)
		if err == nil {
			tab, err = visitTab(ctx, b, handle)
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
	return p.act(ctx, func(ctx context.Context, b *browser) error {
		handle, others, err := findTab(ctx, b, id)
		if err != nil {
			return err
		}
		if len(others) == 0 {
			return fault.Errorf(ErrInvalidInput, "this is the last tab; close the browser instead")
		}
		next := b.tabs.current
		if !slices.Contains(others, next) {
			next = others[len(others)-1]
		}
		if err := switchTab(ctx, b, handle); err != nil {
			return err
		}
		closeErr := b.dialogs.check(ctx)
		if closeErr == nil {
			_, closeErr = b.wd.CloseWindow(ctx)
		}
		_, err = visitTab(ctx, b, next)
		return errors.Join(closeErr, err)
	})
}
