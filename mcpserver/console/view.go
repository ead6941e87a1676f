package console

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
)

// pictureWait is how long a request waits for the picture to change.
const pictureWait = 20 * time.Second

// A panelView is the live view of one panel.
type panelView struct {
	*liveView
	panel *panel.Panel
	// inputs is held for reading during each input, so that Hand back can wait for them.
	inputs sync.RWMutex
	// inField says that the last input typed or edited text.
	inField atomic.Bool

	mu sync.Mutex
	// steadyCalls counts the person's taps and typing, after which the picture is
	// still good to point at. The last began when the panel had run steadyAt calls.
	steadyCalls, steadyAt int
	// listed has the tabs that the page opened, and whether the person has seen each in the list.
	listed map[string]bool
}

// viewOf returns the view of a ready panel, and drops those of panels that have ended.
func (c *Console) viewOf(p *panel.Panel) (*panelView, error) {
	if p.Browser() == nil {
		return nil, notReady(p)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for other := range c.views {
		if other.Browser() == nil {
			delete(c.views, other)
		}
	}
	if c.views[p] == nil {
		c.views[p] = newPanelView(p)
	}
	return c.views[p], nil
}

func newPanelView(p *panel.Panel) *panelView {
	view := &panelView{panel: p, steadyAt: -1, listed: map[string]bool{}}
	view.liveView = newLiveView(p.LiveFrame, view.progress)
	return view
}

func (v *panelView) progress() progress {
	v.mu.Lock()
	defer v.mu.Unlock()
	info := v.panel.Info(panel.User)
	moves := info.Changes - v.steadyCalls
	if info.Changes == v.steadyAt {
		moves++ // The panel has yet to count that call.
	}
	return progress{calls: info.Changes, moves: moves, url: info.URL, byPerson: info.UserActive || info.HandoffPending}
}

// beginSteadyCall says that the running call is no move.
func (v *panelView) beginSteadyCall() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.steadyCalls, v.steadyAt = v.steadyCalls+1, v.panel.Info(panel.User).Changes
}

// noticeTabs remembers tabs that the page opened, and reports whether the person has yet to see any.
func (v *panelView) noticeTabs(opened []string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, id := range opened {
		if _, known := v.listed[id]; !known {
			v.listed[id] = false
		}
	}
	return slices.Contains(slices.Collect(maps.Values(v.listed)), false)
}

// tabsListed says that the person has seen tabs. Any other has closed.
func (v *panelView) tabsListed(tabs []page.Tab) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for id := range v.listed {
		v.listed[id] = true
	}
	for _, tab := range tabs {
		v.listed[tab.ID] = true
	}
}

func notReady(p *panel.Panel) error {
	if p.Info(panel.User).Open() {
		return fault.Errorf(panel.ErrAllocating, "the panel is still starting; wait for its picture")
	}
	return fault.Errorf(panel.ErrClosed, "the panel has ended")
}

func (c *Console) servePicture(w http.ResponseWriter, r *http.Request, p *panel.Panel) error {
	seen, err := strconv.Atoi(r.URL.Query().Get("after"))
	if err != nil {
		return fault.Errorf(errBadRequest, "after must be the number of the last picture, or 0")
	}
	view, err := c.viewOf(p)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), pictureWait)
	defer cancel()
	picture, err := view.next(ctx, seen)
	if err != nil {
		if errors.Is(err, ctx.Err()) {
			return writeDone(w, nil)
		}
		return err
	}
	w.Header().Set("Content-Type", picture.MIME)
	w.Header().Set("Picture-Number", strconv.Itoa(picture.number))
	if picture.wholeScreen {
		w.Header().Set("Picture-Whole-Screen", "true")
	}
	_, _ = w.Write(picture.Data) // fails only if the viewer has left
	return nil
}
