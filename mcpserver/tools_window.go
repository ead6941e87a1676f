package mcpserver

import (
	"context"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func windowTools() []tool {
	return []tool{
		define("dialog", destructive, "Answer the open alert, confirm or prompt.", answerDialog),
		define("tabs", destructive, "List, open, select or close tabs.", tabs),
		define("resize", sets, "Set a local browser's viewport in CSS pixels, or reset it.", resize),
		define("orientation", sets, "Rotate a remote device, and verify it.", rotate),
	}
}

type dialogArguments struct {
	timed
	Operation string `json:"operation" required:"" enum:"accept dismiss"`
	Text      string `json:"text" bytes:"65536" help:"The answer to a prompt"`
}

func (in *dialogArguments) check() error {
	if in.Operation == "dismiss" && in.Text != "" {
		return invalid("dismiss takes no text")
	}
	return nil
}

type answered struct {
	*receipt
	Operation string `json:"operation"`
	// Message is that of the dialog which was answered.
	Message string `json:"message"`
	effects
}

func answerDialog(c *call, in dialogArguments) (answered, error) {
	out := answered{receipt: &c.receipt, Operation: in.Operation}
	err := c.act(in.timed, panel.Action{Type: "dialog", Operation: in.Operation}, func(ctx context.Context, b *browser.Browser) (err error) {
		var dialog page.Dialog
		if in.Operation == "accept" {
			dialog, err = b.AcceptDialog(ctx, in.Text)
		} else {
			dialog, err = b.DismissDialog(ctx)
		}
		if err == nil {
			out.Message, out.Dialog, out.news = dialog.Text, b.State().Dialog, c.news(b.State())
		}
		return err
	})
	return out, err
}

type tabArguments struct {
	timed
	Operation string `json:"operation" default:"list" enum:"list open select close"`
	URL       string `json:"url" bytes:"8192"`
	TabID     string `json:"tab_id" bytes:"128" help:"close defaults to the current tab"`
}

func (in *tabArguments) check() error {
	if in.Operation == "select" && in.TabID == "" || (in.Operation == "list" || in.Operation == "open") && in.TabID != "" {
		return invalid("select needs tab_id, and list and open take none")
	}
	if in.Operation != "open" && in.URL != "" {
		return invalid("only open takes a url")
	}
	return nil
}

func (in *tabArguments) confine(host *panel.Host) (err error) {
	if in.URL != "" {
		in.URL, err = host.ConfineURL(in.URL)
	}
	return err
}

type tabList struct {
	*receipt
	Tabs []page.Tab `json:"tabs,omitempty"`
	// Tab is the one that was opened or selected.
	Tab    *page.Tab `json:"tab,omitempty"`
	Closed bool      `json:"closed,omitempty"`
	news
}

func tabs(c *call, in tabArguments) (tabList, error) {
	out := tabList{receipt: &c.receipt}
	err := c.act(in.timed, panel.Action{Type: "tabs", Operation: in.Operation, Destination: in.URL}, func(ctx context.Context, b *browser.Browser) (err error) {
		switch in.Operation {
		case "open":
			out.Tab = new(page.Tab)
			*out.Tab, err = b.OpenTab(ctx, in.URL)
		case "select":
			out.Tab = new(page.Tab)
			*out.Tab, err = b.SelectTab(ctx, in.TabID)
		case "close":
			out.Closed, err = true, b.CloseTab(ctx, in.TabID)
		default:
			out.Tabs, err = b.Tabs(ctx)
		}
		if err == nil {
			out.news = c.news(b.State())
		}
		return err
	})
	return out, err
}

// strictlyTimed is timed for the tools that refuse a timeout out of range.
type strictlyTimed struct {
	onPanel
	TimeoutMillis int `json:"timeout_millis" default:"15000" range:"1 60000"`
}

type resizeArguments struct {
	strictlyTimed
	Width  int  `json:"width" range:"320 8000"`
	Height int  `json:"height" range:"320 8000"`
	Reset  bool `json:"reset"`
}

func (in *resizeArguments) check() error {
	if in.Reset != (in.Width == 0) || in.Reset != (in.Height == 0) {
		return invalid("give width and height, or reset alone")
	}
	return nil
}

type resized struct {
	*receipt
	page.Resized
}

func resize(c *call, in resizeArguments) (resized, error) {
	out, action := resized{receipt: &c.receipt}, panel.Action{Type: "resize"}
	if !in.Reset {
		action.Viewport = []int{in.Width, in.Height}
	}
	err := c.act(timed(in.strictlyTimed), action, func(ctx context.Context, b *browser.Browser) (err error) {
		out.Resized, err = b.Resize(ctx, page.Size{Width: in.Width, Height: in.Height})
		return err
	})
	return out, err
}

type rotateArguments struct {
	strictlyTimed
	Orientation page.Orientation `json:"orientation" required:"" enum:"portrait landscape"`
}

type rotated struct {
	*receipt
	page.Rotation
}

func rotate(c *call, in rotateArguments) (rotated, error) {
	out, action := rotated{receipt: &c.receipt}, panel.Action{Type: "orientation", Orientation: string(in.Orientation)}
	err := c.act(timed(in.strictlyTimed), action, func(ctx context.Context, b *browser.Browser) (err error) {
		out.Rotation, err = b.Rotate(ctx, in.Orientation)
		return err
	})
	return out, err
}
