package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/picture"
	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// The largest picture that MCP clients pass on to a model.
const (
	imageSide  = 1568
	imageBytes = 700_000
)

type screenshotArguments struct {
	timed
	action.Element
	// Scope is the element's own argument with a shorter schema, as each word of one costs a model tokens.
	Scope           *action.Element  `json:"within" shows:"selector"`
	FullPage        bool             `json:"full_page"`
	Mask            []action.Element `json:"mask" shows:"selector"`
	CopyToClipboard bool             `json:"copy_to_clipboard" help:"Must be false"`
}

func (in *screenshotArguments) check() error {
	if in.CopyToClipboard {
		return invalid("there is no clipboard to copy to; use the file at the result's path")
	}
	in.Within = in.Scope
	if err := in.CheckOptional(); err != nil {
		return err
	}
	return in.options().Validate()
}

func (in *screenshotArguments) options() page.ScreenshotOptions {
	opts := page.ScreenshotOptions{Element: in.Target(), FullPage: in.FullPage}
	for _, mask := range in.Mask {
		opts.Mask = append(opts.Mask, mask.Target())
	}
	return opts
}

// plain asks for the page as it is at this moment. Any mask, even an empty list, asks for one that can be compared.
func (in *screenshotArguments) plain() bool { return !in.Given() && !in.FullPage && in.Mask == nil }

type screenshotFile struct {
	*receipt
	Path string `json:"path"`
	page.Frame
	// Browser tells a plan whose baseline the picture is for.
	Browser            string `json:"browser,omitempty"`
	ClipboardRequested bool   `json:"clipboard_requested"`
}

func screenshot(c *call, in screenshotArguments) (*mcp.CallToolResult, error) {
	out := screenshotFile{receipt: &c.receipt}
	err := c.act(in.timed, panel.Action{Type: "screenshot", Target: in.ForAudit()}, func(ctx context.Context, b *browser.Browser) (err error) {
		if c.isPlan {
			out.Browser = b.Label()
		}
		if in.plain() {
			out.Frame, err = b.Screenshot(ctx)
		} else {
			out.Frame, err = b.ScreenshotWith(ctx, in.options())
		}
		return err
	})
	if err == nil {
		out.Path, err = c.on.SaveFile(".png", out.PNG)
	}
	if err != nil {
		return nil, err
	}
	result, err := c.render(out)
	if err != nil || c.isPlan {
		return result, err
	}
	small, err := picture.Fit(out.PNG, imageSide, imageBytes)
	if err != nil {
		return nil, fault.Errorf(page.ErrInvalidResult, "the screenshot cannot be read: %w", err)
	}
	// Several clients drop the image of a result that has structured content.
	return &mcp.CallToolResult{Content: append(result.Content, &mcp.ImageContent{Data: small.Data, MIMEType: small.MIME})}, nil
}
