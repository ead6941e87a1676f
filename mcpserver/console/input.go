package console

import (
	"context"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

const inputTimeout = time.Minute

// An input is one thing that the person did.
type input struct {
	Kind string `json:"kind"`
	// Text is what to type, a key, an address, an orientation, a tab's id or a prompt's answer.
	Text string `json:"text"`
	// Picture is the number of the one that was pointed at. The point and the
	// distances are fractions of its width and height.
	Picture int     `json:"picture"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	DeltaX  float64 `json:"delta_x"`
	DeltaY  float64 `json:"delta_y"`
}

// A step is an input as a call of a panel.
type step struct {
	action panel.Action
	do     func(context.Context, *browser.Browser) error
}

func (c *Console) takeInput(w http.ResponseWriter, r *http.Request, p *panel.Panel) error {
	in, err := readJSON[input](w, r)
	if err != nil {
		return err
	}
	view, err := c.viewOf(p)
	if err != nil {
		return err
	}
	view.inputs.RLock()
	defer view.inputs.RUnlock()
	step, err := c.stepFor(view, in)
	if err != nil {
		return err
	}
	err = step.run(r.Context(), p)
	if b := p.Browser(); b != nil {
		view.noticeTabs(b.State().NewTabs) // The next input makes the page forget them.
	}
	return writeDone(w, err)
}

// run outlasts ctx, since closing the console must not leave a tap half done.
func (s step) run(ctx context.Context, p *panel.Panel) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), inputTimeout)
	defer cancel()
	return p.Start(ctx, panel.User, s.action, s.do).Wait()
}

// listTabs is the person's input like any other, because it has to visit each tab.
func (c *Console) listTabs(w http.ResponseWriter, r *http.Request, p *panel.Panel) error {
	var tabs []page.Tab
	list := step{panel.Action{Type: "tabs", Operation: "list"}, func(ctx context.Context, b *browser.Browser) (err error) {
		tabs, err = b.Tabs(ctx)
		return err
	}}
	if err := list.run(r.Context(), p); err != nil {
		return err
	}
	if view, err := c.viewOf(p); err == nil {
		view.tabsListed(tabs)
	}
	for i, tab := range tabs {
		tabs[i].URL, tabs[i].Title = c.host.Mask(tab.URL), c.host.Mask(tab.Title)
	}
	return writeJSON(w, tabs)
}

func (c *Console) stepFor(v *panelView, in input) (step, error) {
	inField := v.inField.Swap(false)
	switch in.Kind {
	case "tap", "scroll":
		return v.pointerStep(in)
	case "type":
		typing := step{panel.Action{Type: "type", Characters: new(utf8.RuneCountInString(in.Text))}, func(ctx context.Context, b *browser.Browser) error {
			return b.Type(ctx, in.Text)
		}}
		if strings.TrimSpace(in.Text) == "" && !inField {
			return typing, nil // Outside a field, the space bar scrolls or presses a button.
		}
		v.inField.Store(true)
		return v.steady(typing), nil
	case "press":
		press := step{panel.Action{Type: "press"}, func(ctx context.Context, b *browser.Browser) error {
			return b.Press(ctx, page.Target{}, shortcutFor(b, in.Text), 1)
		}}
		if !editingKey.MatchString(in.Text) && (!inField || !caretKey.MatchString(in.Text)) {
			return press, nil // It may scroll the page or submit a form.
		}
		v.inField.Store(inField)
		return v.steady(press), nil
	case "navigate":
		return c.navigateStep(in.Text)
	case "back":
		return step{panel.Action{Type: "back"}, func(ctx context.Context, b *browser.Browser) error { return b.Back(ctx) }}, nil
	case "forward":
		return step{panel.Action{Type: "forward"}, func(ctx context.Context, b *browser.Browser) error { return b.Forward(ctx) }}, nil
	case "reload":
		return step{panel.Action{Type: "reload"}, func(ctx context.Context, b *browser.Browser) error { return b.Reload(ctx) }}, nil
	case "orientation":
		return rotateStep(page.Orientation(in.Text))
	case "select_tab":
		return step{panel.Action{Type: "tabs", Operation: "select"}, func(ctx context.Context, b *browser.Browser) error {
			_, err := b.SelectTab(ctx, in.Text)
			return err
		}}, nil
	case "accept_dialog":
		return step{panel.Action{Type: "dialog", Operation: "accept"}, func(ctx context.Context, b *browser.Browser) error {
			_, err := b.AcceptDialog(ctx, in.Text)
			return err
		}}, nil
	case "dismiss_dialog":
		return step{panel.Action{Type: "dialog", Operation: "dismiss"}, func(ctx context.Context, b *browser.Browser) error {
			_, err := b.DismissDialog(ctx)
			return err
		}}, nil
	}
	return step{}, fault.Errorf(errBadRequest, "the console has no such input; reload it")
}

var (
	editingKey = regexp.MustCompile(`(^|\+)(Backspace|Delete)$|^(Control|Meta)\+a$`)
	caretKey   = regexp.MustCompile(`(^|\+)(ArrowLeft|ArrowRight|Home|End)$`)
	shortcut   = regexp.MustCompile(`^(Control|Meta)(\+(Shift\+)?[a-z])$`)
)

// shortcutFor turns a person's Ctrl+A or Command+A into the one that b's system knows.
func shortcutFor(b *browser.Browser, key string) string {
	if b.Backend() == launch.Safari || b.Session() == nil && runtime.GOOS == "darwin" {
		return shortcut.ReplaceAllString(key, "Meta$2")
	}
	return shortcut.ReplaceAllString(key, "Control$2")
}

// steady makes a step that does not count as a move, so that the person can
// tap the next field without waiting for a slow device's next picture.
func (v *panelView) steady(s step) step {
	return step{s.action, func(ctx context.Context, b *browser.Browser) error {
		v.beginSteadyCall()
		return s.do(ctx, b)
	}}
}

func (v *panelView) pointerStep(in input) (step, error) {
	if min(in.X, in.Y) < 0 || max(in.X, in.Y) > 1 || max(in.DeltaX, in.DeltaY, -in.DeltaX, -in.DeltaY) > 1000 {
		return step{}, fault.Errorf(errBadRequest, "the point or the distance is outside the picture")
	}
	shown, known := v.shown(in.Picture)
	outdated := fault.Errorf(page.ErrCoordinatesUnreliable, "the page has moved on from this picture, so nothing was done; try again on the next one")
	if !known {
		return step{}, outdated
	}
	frame := shown.frame
	width, height := float64(frame.Width), float64(frame.Height)
	x, y := min(int(in.X*width), frame.Width-1), min(int(in.Y*height), frame.Height-1)
	if in.Kind == "scroll" {
		return step{panel.Action{Type: "scroll"}, func(ctx context.Context, b *browser.Browser) error {
			return b.ScrollAt(ctx, frame, x, y, in.DeltaX*width, in.DeltaY*height)
		}}, nil
	}
	return v.steady(step{panel.Action{Type: "tap"}, func(ctx context.Context, b *browser.Browser) error {
		// Checked when the tap runs, since a call may have been ahead of it in the queue.
		if now := v.progress(); now.moves != shown.moves || now.url != shown.url {
			return outdated
		}
		return b.TapAt(ctx, frame, x, y)
	}}), nil
}

func (c *Console) navigateStep(typed string) (step, error) {
	address, err := c.host.ConfineURL(typed)
	return step{panel.Action{Type: "navigate", Destination: address}, func(ctx context.Context, b *browser.Browser) error {
		navigation, err := b.Navigate(ctx, address)
		if err == nil && !navigation.Completed {
			return fault.Errorf(page.ErrUnresponsive, "the page did not load in time; it may still appear")
		}
		return err
	}}, err
}

func rotateStep(want page.Orientation) (step, error) {
	if want != page.Portrait && want != page.Landscape {
		return step{}, fault.Errorf(errBadRequest, "the orientation must be portrait or landscape")
	}
	return step{panel.Action{Type: "orientation", Orientation: string(want)}, func(ctx context.Context, b *browser.Browser) error {
		_, err := b.Rotate(ctx, want)
		return err
	}}, nil
}
