package devicecheck

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/session/browser"
)

// A device is a browser whose pages are built in place.
type device struct{ *browser.Browser }

// settleTime is how long a page has to receive what it should, or to show that it received too much.
const settleTime = 300 * time.Millisecond

// show replaces the page's content. Its handlers report with saw(text).
func (d device) show(ctx context.Context, html string) error {
	if d.State().Dialog != nil {
		_, _ = d.DismissDialog(ctx) // left by a check that failed; if it stays, this one fails too
	}
	_, err := d.Evaluate(ctx, `(() => {
		window.seen = [];
		window.saw = text => void seen.push(text);
		document.head.innerHTML = '<meta name="viewport" content="width=device-width, initial-scale=1"><style>body > *, form > * { display: block; margin: 12px; font-size: 16px }</style>';
		document.body.innerHTML = `+quote(html)+`;
	})()`)
	return err
}

// received checks all that the page has reported since show.
func (d device) received(ctx context.Context, want ...string) error {
	var seen []string
	if err := d.read(ctx, fmt.Sprintf("new Promise(done => setTimeout(() => done(window.seen), %d))", settleTime.Milliseconds()), &seen); err != nil {
		return err
	}
	if strings.Join(seen, "\n") != strings.Join(want, "\n") {
		return fmt.Errorf("the page received %q, not %q", seen, want)
	}
	return nil
}

// holds checks the value of an expression, given as JSON.
func (d device) holds(ctx context.Context, expression, want string) error {
	got, err := d.Evaluate(ctx, expression)
	if err == nil && string(got) != want {
		return fmt.Errorf("%s is %.200s, not %s", expression, got, want)
	}
	return err
}

func (d device) read(ctx context.Context, expression string, into any) error {
	value, err := d.Evaluate(ctx, expression)
	if err != nil {
		return err
	}
	return json.Unmarshal(value, into)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// on returns a check's function that first shows html.
func on(html string, run func(context.Context, device) error) func(context.Context, device) error {
	return func(ctx context.Context, d device) error {
		if err := d.show(ctx, html); err != nil {
			return fmt.Errorf("building the page: %w", err)
		}
		return run(ctx, d)
	}
}
