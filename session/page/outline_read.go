package page

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/session/page/internal/outline"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// pageOutline is an outline as the script sends it.
type pageOutline struct {
	Lines string `json:"lines"`
	Cut   bool   `json:"cut"`
}

type outlineArgs struct {
	// Passes name the rarer functions that add to the lines.
	Passes []string `json:"passes,omitempty"`
	// Near lets the page leave out what is far from the screen.
	Near bool `json:"near,omitempty"`
	// Long is the size above which the lines on the screen are marked: 0 for always, nil for never.
	Long *int `json:"long,omitempty"`
}

type settleArgs struct {
	// Settle is how long to wait for the page that the last input asked for, in milliseconds from that input.
	Settle int64 `json:"settle"`
}

var (
	outlinePage   = script.Op[outlineArgs, pageOutline]{Name: "outline"}
	awaitNextPage = script.Op[settleArgs, script.None]{Name: "awaitNextPage"}
)

// call returns the operation with the rarer functions that it is sure to use.
func (args outlineArgs) call(scope Target, found *pageOutline) script.Call {
	call := outlinePage.On(scope.script(), args, found)
	for _, pass := range args.Passes {
		call = call.Needing(pass)
	}
	if args.Long != nil && *args.Long == 0 {
		call = call.Needing("markScreen")
	}
	if scope != (Target{}) {
		call = call.Needing("scopeOf")
	}
	return call
}

func readOutline(ctx context.Context, b *browser, scope Target, args outlineArgs) ([]outline.Line, error) {
	var found pageOutline
	if err := b.scripts.Ask(ctx, args.call(scope, &found)); err != nil {
		return nil, err
	}
	return found.lines(ctx, b, args)
}

// settling waits for the page that a link or a form leads to.
func settling(b *browser) script.Call {
	settle := b.opts.Timeout
	if b.platform.scriptsAwaitLoads {
		settle = 500 * time.Millisecond // The next script waits for the rest.
	}
	return awaitNextPage.With(settleArgs{settle.Milliseconds()}, nil)
}

// readSettledOutline reads the page that a link or a form leads to, once it is there. If none
// comes in time, as after a download, it reads the old one.
func readSettledOutline(ctx context.Context, b *browser, args outlineArgs) ([]outline.Line, error) {
	var found pageOutline
	err := b.scripts.Await(ctx, settling(b), args.call(Target{}, &found))
	if errors.Is(err, ErrWaitTimeout) {
		return readOutline(ctx, b, Target{}, args)
	} else if err != nil {
		return nil, err
	}
	return found.lines(ctx, b, args)
}

// lines checks what the page sent, and adds the lines of its cross-origin frames.
func (found pageOutline) lines(ctx context.Context, b *browser, args outlineArgs) ([]outline.Line, error) {
	r := outlineReader{b: b, args: args, framesLeft: maxForeignFrames}
	err := r.add(ctx, found, 0)
	return r.lines, err
}

type outlineReader struct {
	b          *browser
	args       outlineArgs
	framesLeft int
	lines      []outline.Line
}

func (r *outlineReader) add(ctx context.Context, found pageOutline, depth int) error {
	var nodes []outline.Node
	for text := range strings.Lines(found.Lines) {
		node, ok := outline.Parse(strings.TrimSuffix(text, "\n"))
		if !ok {
			return script.Malformed()
		}
		nodes = append(nodes, node)
	}
	secrets := r.b.secrets
	for _, node := range outline.Tidy(nodes) {
		node.Depth += depth
		node.Name, node.Value = secrets.clean(node.Name, maxOutlineText), secrets.clean(node.Value, maxName)
		if node.Href != "" {
			node.Href = secrets.clean(node.Href, maxName)
		}
		inner, err := r.enter(ctx, &node)
		if err != nil {
			return err
		}
		r.lines = node.AppendTo(r.lines)
		if err := r.add(ctx, inner, node.Depth+1); err != nil {
			return err
		}
	}
	if found.Cut {
		r.lines = append(r.lines, outline.Note(depth, "… the rest is too large to read at once; give a target as scope"))
	}
	return nil
}

// enter reads node's document if it is a cross-origin frame, or else says in its states why not.
func (r *outlineReader) enter(ctx context.Context, node *outline.Node) (inner pageOutline, err error) {
	states, foreign := strings.CutSuffix(node.States, "foreign")
	onScreen := node.Shown.To > 0
	if !foreign || r.args.Near && !onScreen {
		return inner, nil
	}
	if r.framesLeft == 0 {
		node.States = states + "skipped"
		return inner, nil
	}
	r.framesLeft--
	args := r.args
	if args.Long = nil; onScreen { // A frame takes its own window for the screen.
		args.Long = new(0)
	}
	reached, err := askFrame(ctx, r.b.scripts, node.Ref, args.call(Target{}, &inner))
	if node.States = strings.TrimSpace(states); !reached {
		node.States = states + "unreachable"
	}
	return inner, err
}
