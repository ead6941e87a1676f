package page

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/outline"
)

// OutlineOptions choose the part of an outline to return.
type OutlineOptions struct {
	// MaxBytes caps the text. The default is 8,000 and the least is 256.
	MaxBytes int
	// Cursor is an earlier result's NextCursor. It continues that same look,
	// with its other options, and sends no request.
	Cursor string
	// Search keeps the lines that contain every word of it, in any case, each with its table
	// row, list item or paragraph, and their ancestors.
	Search string
	// Scope is the element, or just the frame, to describe. The default is the page.
	Scope Target
	// Viewport keeps only what is on the screen. On a large page that is much quicker.
	Viewport bool
	// Links adds the address of each link.
	Links bool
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
	// screen is the last look that knew what was on the screen, or nil if a later one did not.
	screen []outline.Line
	// paged is the last outline, which a cursor continues; count tells it from earlier ones.
	paged []outline.Line
	head  Outline
	count int
	// scrolled says that a scroll or a swipe has come since the last look.
	scrolled bool
	// everScrolled has every look note the screen, since another scroll is likely.
	everScrolled bool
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
// If the whole page does not fit, what is on the screen comes first.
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
		lines, err := b.outlines.look(ctx, b, opts, maxBytes)
		if err != nil {
			return err
		}
		state := b.known.report(b.secrets)
		b.outlines.paged, b.outlines.head = lines, Outline{Version: b.nextVersion(), URL: state.URL, Title: state.Title}
		b.outlines.count++
		result = b.outlines.page(0, maxBytes)
		return nil
	})
	return result, err
}

func (l *outlines) argsFor(opts OutlineOptions, maxBytes int) outlineArgs {
	searches, scoped := strings.TrimSpace(opts.Search) != "", opts.Scope != (Target{})
	args := outlineArgs{Near: opts.Viewport}
	if opts.Viewport || l.everScrolled && !scoped {
		args.Long = new(0)
	} else if !searches && !scoped {
		args.Long = &maxBytes
	}
	if searches {
		args.Passes = append(args.Passes, "numberParagraphs")
	}
	if opts.Links {
		args.Passes = append(args.Passes, "addLinks")
	}
	return args
}

func (l *outlines) argsForChanges(maxBytes int) outlineArgs {
	if l.everScrolled || l.scrolled || l.screen != nil {
		return outlineArgs{Long: new(0)}
	}
	return outlineArgs{Long: &maxBytes}
}

// look reads the lines that opts ask for, in the order in which they are shown.
func (l *outlines) look(ctx context.Context, b *browser, opts OutlineOptions, maxBytes int) ([]outline.Line, error) {
	searches, scoped := strings.TrimSpace(opts.Search) != "", opts.Scope != (Target{})
	plain := !searches && !scoped
	args := l.argsFor(opts, maxBytes)
	lines, err := readOutline(ctx, b, opts.Scope, args)
	if err == nil && plain && outline.OnScreen(lines) == nil && *args.Long > 0 && !outline.Fits(outline.FoldOptions(lines), maxBytes) {
		args.Long = new(0) // The page counts characters, and can take a text for shorter than it is.
		lines, err = readOutline(ctx, b, opts.Scope, args)
	}
	if err != nil {
		return nil, err
	}
	screen := outline.OnScreen(lines)
	if !scoped {
		l.screen, l.scrolled = screen, false
	}
	if opts.Viewport {
		lines = screen
	} else if !scoped {
		l.whole = lines
	}
	if !plain {
		return outline.Search(lines, opts.Search), nil
	}
	if lines = outline.FoldOptions(lines); !opts.Viewport && !outline.Fits(lines, maxBytes) {
		lines = outline.ScreenFirst(lines)
	}
	return lines, nil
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
// "- ". After a scroll or a swipe, those that came into view lead, after "> ".
// If only the viewport of this document has been looked at, new lines off the
// screen are left out.
//
// After a link or a form, it waits for the new page. It returns "" if there are
// no changes. maxBytes is as in [OutlineOptions].
func (p *Page) Changes(ctx context.Context, maxBytes int) (changes string, err error) {
	if maxBytes, err = outlineBytes(maxBytes); err != nil {
		return "", err
	}
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		l, args := &b.outlines, b.outlines.argsForChanges(maxBytes)
		l.everScrolled = l.everScrolled || l.scrolled
		lines, err := readSettledOutline(ctx, b, args)
		if err != nil {
			return err
		}
		changed := outline.FoldOptions(l.advance(lines))
		if !outline.Fits(changed, maxBytes) {
			changed = outline.ChangesOnScreenFirst(changed)
		}
		changes, _ = outline.Render(changed, maxBytes, func(_, left int) string {
			return fmt.Sprintf("… %d more changes; take a snapshot", left)
		})
		return nil
	})
	return changes, err
}

// advance returns what is new in a look at the whole page, and measures from that one next time.
func (l *outlines) advance(lines []outline.Line) (changed []outline.Line) {
	switch known := outline.SameDocument(l.whole, lines); {
	case !known && l.scrolled: // Nothing says what is new, only what is in view.
	case !known && outline.SameDocument(l.screen, lines):
		changed = outline.ChangesOnScreen(outline.Difference(l.screen, lines))
	default:
		changed = outline.Difference(l.whole, lines)
	}
	if l.scrolled {
		changed = append(outline.CameIntoView(l.screen, lines, changed), changed...)
	}
	l.whole, l.screen, l.scrolled = lines, outline.OnScreen(lines), false
	return changed
}
