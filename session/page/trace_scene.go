package page

import (
	"context"
	"fmt"

	"github.com/horizon-browser/sdk/session/page/internal/outline"
	"github.com/horizon-browser/sdk/session/trace"
)

const maxSceneOutline = 1 << 20

// Scene looks at the page, as after a failure. It changes nothing there, and
// leaves alone what [Page.Changes] compares with. What it cannot see, as under
// an open dialog, is among the scene's gaps.
func (t *Tracer) Scene(ctx context.Context) *trace.Scene {
	p, scene := t.page, &trace.Scene{}
	t.mu.Lock()
	failed := t.failed
	t.mu.Unlock()
	look := func(what string, cmd command) {
		if err := p.do(alone(ctx), cmd); err != nil {
			scene.Gaps = append(scene.Gaps, t.Mask(fmt.Sprintf("There is no %s: %v", what, err)))
		}
	}
	look("screenshot", func(ctx context.Context, b *browser) (err error) {
		scene.Screenshot, err = markedPicture(ctx, b, failed)
		return err
	})
	look("outline", func(ctx context.Context, b *browser) error {
		lines, err := readOutline(ctx, b, Target{}, outlineArgs{})
		text, _ := outline.Render(outline.FoldOptions(lines), maxSceneOutline, func(_, left int) string { return "… " + counted(left, "more line") })
		if !t.opts.Values {
			text = withoutFieldValues(text)
		}
		scene.Outline = t.Mask(text)
		return err
	})
	t.addEvents(ctx, scene)
	state := p.State()
	scene.URL, scene.Title = t.address(state.URL), t.Mask(state.Title)
	return scene
}
