package console

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
)

// pictureWait is how long a request waits for the picture to change.
const pictureWait = 20 * time.Second

// A panelView is the live view of one panel.
type panelView struct {
	*liveView
	// steadyCalls counts the person's taps and typing, after which the picture is still good to point at.
	steadyCalls atomic.Int64
}

// viewOf returns the view of a ready panel, and drops those of panels that have ended.
func (c *Console) viewOf(p *panel.Panel) (*panelView, error) {
	b := p.Browser()
	if b == nil {
		return nil, notReady(p)
	}
	c.viewsMu.Lock()
	defer c.viewsMu.Unlock()
	for other := range c.views {
		if other.Browser() == nil {
			delete(c.views, other)
		}
	}
	if c.views[p] == nil {
		c.views[p] = newPanelView(p, b)
	}
	return c.views[p], nil
}

func newPanelView(p *panel.Panel, b *browser.Browser) *panelView {
	view := new(panelView)
	view.liveView = newLiveView(b.LiveFrame, func() progress {
		info := p.Info(panel.User)
		return progress{
			calls: info.Changes, moves: info.Changes - int(view.steadyCalls.Load()),
			url: info.URL, byPerson: info.UserActive || info.HandoffPending,
		}
	})
	return view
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
