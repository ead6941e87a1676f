package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/outline"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// OutlineOptions choose the part of an outline to return.
type OutlineOptions struct {
	// MaxBytes caps the text. The default is 8,000 and the least is 256.
	MaxBytes int
	// Cursor is an earlier result's NextCursor. It continues that same look,
	// with its Search and Scope, and sends no request.
	Cursor string
	// Search keeps the lines that contain every word of it, in any case, and their ancestors.
	Search string
	// Scope is the element, or just the frame, to describe. The default is the page.
	Scope Target
}

// An Outline is the page as indented text, a node a line:
//
//	heading "Checkout" level=1 [ref=a1]
//	form [ref=a2]
//	 textbox "Email" required value="ada@example.test" [ref=a3]
//	 button "Pay" disabled [ref=a4]
//
// Passwords, card numbers and one-time codes show only as "filled".
type Outline struct {
	Version
	URL   string `json:"url"`
	Title string `json:"title"`
	Text  string `json:"outline"`
	// OmittedLines counts the lines after these, which NextCursor leads to.
	OmittedLines int    `json:"omitted_lines,omitempty"`
	NextCursor   string `json:"next_cursor,omitempty"`
}

const (
	defaultOutlineBytes = 8000
	minOutlineBytes     = 256
	maxOutlineText      = 8 << 20
)

// outlines remembers the latest ones.
type outlines struct {
	// whole is the last look at the whole page, which changes are measured from.
	whole []outline.Line
	// paged is the last outline, which a cursor continues; count tells it from earlier ones.
	paged []outline.Line
	head  Outline
	count int
	// scrolled says that a scroll or a swipe has come since the last look.
	scrolled bool
}

func outlineBytes(maxBytes int) (int, error) {
	if maxBytes = cmp.Or(maxBytes, defaultOutlineBytes); maxBytes < minOutlineBytes {
		return 0, fault.Errorf(ErrInvalidInput, "an outline needs at least %d bytes", minOutlineBytes)
	}
	return maxBytes, nil
}

func (opts OutlineOptions) validate() (maxBytes int, err error) {
	maxBytes, err = outlineBytes(opts.MaxBytes)
	if err == nil && (opts.Scope != Target{Frame: opts.Scope.Frame} || len(opts.Scope.Frame) > maxSelector) {
		err = opts.Scope.Validate()
	}
	return maxBytes, err
}

// Outline describes the page in few bytes, frames and open shadow roots included.
func (p *Page) Outline(ctx context.Context, opts OutlineOptions) (result Outline, err error) {
	maxBytes, err := opts.validate()
	if err != nil {
		return result, err
	}
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		if opts.Cursor != "" {
			var count, from int
			if _, err := fmt.Sscanf(opts.Cursor, "%d:%d", &count, &from); err != nil || count != b.outlines.count || from <= 0 || from >= len(b.outlines.paged) {
				return fault.Errorf(ErrInvalidInput, "the cursor is not from the latest outline; take a new one without a cursor")
			}
			result = b.outlines.page(from, maxBytes)
			return nil
		}
		lines, err := readOutline(ctx, b, opts.Scope)
		if err != nil {
			return err
		}
		if opts.Scope == (Target{}) {
			if b.outlines.whole = lines; strings.TrimSpace(opts.Search) == "" {
				lines = outline.FoldOptions(lines)
			}
		}
		state := b.known.report(b.secrets)
		b.outlines.paged, b.outlines.head = outline.Search(lines, opts.Search), Outline{Version: b.nextVersion(), URL: state.URL, Title: state.Title}
		b.outlines.count++
		result = b.outlines.page(0, maxBytes)
		return nil
	})
	return result, err
}

func (l *outlines) page(from, maxBytes int) Outline {
	result := l.head
	cursor := func(shown int) string { return fmt.Sprintf("%d:%d", l.count, from+shown) }
	text, shown := outline.Render(l.paged[from:], maxBytes, func(shown, left int) string {
		return fmt.Sprintf("… %d more lines; pass cursor %q, or search", left, cursor(shown))
	})
	result.Text, result.OmittedLines = text, len(l.paged)-from-shown
	if result.OmittedLines > 0 {
		result.NextCursor = cursor(shown)
	}
	return result
}

// Changes returns the outline's lines that differ from the last look at the
// whole page: new or changed ones after "+ ", then those that are gone after
// "- ". After a link or a form, it waits for the new page. It returns "" if there are none. maxBytes is as in [OutlineOptions].
func (p *Page) Changes(ctx context.Context, maxBytes int) (changes string, err error) {
	if maxBytes, err = outlineBytes(maxBytes); err != nil {
		return "", err
	}
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		lines, err := readSettledOutline(ctx, b)
		if err != nil {
			return err
		}
		changes, _ = outline.Render(outline.FoldOptions(outline.Difference(b.outlines.whole, lines)), maxBytes, func(_, left int) string {
			return fmt.Sprintf("… %d more changes; take a snapshot", left)
		})
		b.outlines.whole = lines
		return nil
	})
	return changes, err
}

// pageOutline is an outline as the script sends it.
type pageOutline struct {
	Lines string `json:"lines"`
	Cut   bool   `json:"cut"`
}

type outlineArgs struct {
	// Settle is how long to wait for the page that the last input asked for, in milliseconds from that input.
	Settle int64 `json:"settle,omitempty"`
}

var outlinePage = script.Op[outlineArgs, pageOutline]{Name: "outline"}

func readOutline(ctx context.Context, b *browser, scope Target) ([]outline.Line, error) {
	var found pageOutline
	if err := b.scripts.Ask(ctx, outlinePage.On(scope.script(), outlineArgs{}, &found)); err != nil {
		return nil, err
	}
	return appendLines(ctx, b, nil, found, 0, new(maxForeignFrames))
}

// readSettledOutline reads the page that a link or a form leads to, once it is there. If none
// comes in time, as after a download, it reads the old one.
func readSettledOutline(ctx context.Context, b *browser) ([]outline.Line, error) {
	settle := b.opts.Timeout
	if b.platform.scriptsAwaitLoads {
		settle = 500 * time.Millisecond // The next script waits for the rest.
	}
	var found pageOutline
	err := b.scripts.Await(ctx, outlinePage.With(outlineArgs{settle.Milliseconds()}, &found))
	if errors.Is(err, ErrWaitTimeout) {
		return readOutline(ctx, b, Target{})
	} else if err != nil {
		return nil, err
	}
	return appendLines(ctx, b, nil, found, 0, new(maxForeignFrames))
}

func appendLines(ctx context.Context, b *browser, lines []outline.Line, found pageOutline, depth int, framesLeft *int) ([]outline.Line, error) {
	for text := range strings.Lines(found.Lines) {
		raw, ok := outline.Parse(strings.TrimSuffix(text, "\n"))
		if !ok {
			return nil, script.Malformed()
		}
		raw.Depth += depth
		raw.Name, raw.Value = b.secrets.clean(raw.Name, maxOutlineText), b.secrets.clean(raw.Value, maxName)
		var inner pageOutline
		if states, foreign := strings.CutSuffix(raw.States, "foreign"); foreign && *framesLeft == 0 {
			raw.States = states + "skipped"
		} else if foreign {
			*framesLeft--
			reached, err := askFrame(ctx, b.scripts, raw.Ref, outlinePage.With(outlineArgs{}, &inner))
			if err != nil {
				return nil, err
			}
			if raw.States = strings.TrimSpace(states); !reached {
				raw.States = states + "unreachable"
			}
		}
		var err error
		if lines, err = appendLines(ctx, b, raw.AppendTo(lines), inner, raw.Depth+1, framesLeft); err != nil {
			return nil, err
		}
	}
	if found.Cut {
		lines = append(lines, outline.Note(depth, "… the rest is too large to read at once; give a target as scope"))
	}
	return lines, nil
}
