package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/mcpserver/internal/action"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

type waitArguments struct {
	onPanel
	action.Element
	State         page.WaitState `json:"state" default:"visible" enum:"present visible hidden"`
	Text          string         `json:"text" bytes:"16384"`
	URL           string         `json:"url" bytes:"8192"`
	TextIs        *string        `json:"text_is" bytes:"16384"`
	WithoutText   string         `json:"without_text" bytes:"16384"`
	Value         *string        `json:"value" bytes:"65536"`
	Count         *int           `json:"count"`
	Checked       *bool          `json:"checked"`
	Enabled       *bool          `json:"enabled"`
	InViewport    *bool          `json:"in_viewport"`
	Expression    string         `json:"expression" bytes:"131072"`
	TimeoutMillis int            `json:"timeout_millis" default:"10000" clamp:"1000 60000"`
	PollMillis    int            `json:"poll_millis" help:"Ignored"`
}

func (in *waitArguments) check() error {
	switch {
	case in.Given():
	case len(in.ofElement()) > 0:
		return invalid("text_is, value, count, checked, enabled and in_viewport need an element")
	case in.ofEither() == nil:
		return invalid("give an element (ref, selector, test_id, role or name), text, without_text, url or expression")
	}
	return in.CheckOptional()
}

// ofEither returns the conditions that an element or the whole page can meet.
func (in *waitArguments) ofEither() (conditions []page.Condition) {
	add := func(argument string, condition page.Condition) {
		if argument != "" {
			conditions = append(conditions, condition)
		}
	}
	add(in.Text, page.HasText(in.Text))
	add(in.WithoutText, page.Not(page.HasText(in.WithoutText)))
	add(in.URL, page.HasURL(in.URL))
	add(in.Expression, page.Satisfies(in.Expression))
	return conditions
}

func (in *waitArguments) ofElement() []page.Condition {
	return slices.Concat(
		ifGiven(in.TextIs, page.TextIs), ifGiven(in.Value, page.HasValue), ifGiven(in.Count, page.HasCount),
		ifGiven(in.Checked, orNot(page.Checked())), ifGiven(in.Enabled, orNot(page.Enabled())), ifGiven(in.InViewport, orNot(page.InViewport())),
	)
}

func ifGiven[T any](argument *T, condition func(T) page.Condition) []page.Condition {
	if argument == nil {
		return nil
	}
	return []page.Condition{condition(*argument)}
}

func orNot(condition page.Condition) func(bool) page.Condition {
	return func(holds bool) page.Condition {
		if holds {
			return condition
		}
		return page.Not(condition)
	}
}

func (in *waitArguments) conditions() []page.Condition {
	return slices.Concat([]page.Condition{in.State, page.Within(millis(in.TimeoutMillis))}, in.ofEither(), in.ofElement())
}

func (in *waitArguments) step(*panel.Host) (page.Step, error) {
	return page.Wait(in.Target(), in.conditions()...), nil
}

type waited struct {
	*receipt
	page.Waited
	Truncated bool `json:"truncated,omitempty"`
}

// waitReplyTime lets a wait use its whole timeout, and still hear the page's last word.
const waitReplyTime = 3 * time.Second

func wait(c *call, in waitArguments) (waited, error) {
	out, timeout := waited{receipt: &c.receipt}, millis(in.TimeoutMillis)
	record := panel.Action{Type: "wait_for_selector", SelectorCharacters: in.Characters(), State: string(in.State), TimeoutMillis: in.TimeoutMillis}
	record.ExpressionCharacters = utf8.RuneCountInString(in.Expression)
	on := timed{in.onPanel, int((timeout + waitReplyTime).Milliseconds())}
	var cutShort bool
	err := c.act(on, record, func(ctx context.Context, b *browser.Browser) (err error) {
		cutShort = c.limit(timeout) < timeout
		c.noteStable(ctx, b, in.Refs())
		out.Waited, err = b.Wait(ctx, in.Target(), in.conditions()...)
		return err
	})
	out.Truncated = fit(c, &out.Nodes)
	if errors.Is(err, page.ErrWaitTimeout) && cutShort {
		err = fmt.Errorf("%w; one call waits at most %v, so call again to go on waiting", err, agentCallTime)
	}
	return out, err
}
