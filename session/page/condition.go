package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Condition says what [Page.Wait] waits for. All of a wait's conditions must
// hold together, for at least one visible match.
type Condition interface{ apply(*waitSpec) }

type waitSpec struct {
	state     WaitState
	text, url string
	limit     *time.Duration
	checks    []check
	script    string
	invalid   string // why the conditions make no sense
}

// A check is one of the rarer conditions; see js/operations/conditions.js.
type check struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	Want string `json:"want"`
	Not  bool   `json:"not,omitempty"`
	// Names are pairs of a text that the gateway put in the page, and the caller's for it.
	Names [][2]string `json:"names,omitempty"`
}

func (c check) apply(spec *waitSpec) { spec.checks = append(spec.checks, c) }

// ofPage reports whether c makes sense without a target.
func (c check) ofPage() bool {
	return slices.Contains([]string{"title", "url", "script", "contains", "pattern"}, c.Kind)
}

// ofTop reports whether c is about the top document, wherever the target is.
func (c check) ofTop() bool { return c.Kind == "url" || c.Kind == "title" }

func (c check) words() string {
	words := map[string]string{
		"text": "the text %.200q", "contains": "%.200q", "pattern": "a text like %.200q", "title": "the title %.200q", "url": "%.200q in the URL",
		"count": "a count of %s", "attribute": "an attribute of %.200q",
	}[c.Kind]
	switch {
	case words != "":
		return map[bool]string{false: "with ", true: "without "}[c.Not] + fmt.Sprintf(words, c.Want)
	case c.Kind == "value": // It is what was typed.
		words = "holding " + characters(c.Want)
	case c.Kind == "script":
		words = "satisfying a script"
	default:
		words = c.Kind
	}
	return map[bool]string{true: "not "}[c.Not] + words
}

func (s waitSpec) words(target Target) string {
	var parts []string
	if s.state != Visible {
		parts = append(parts, fmt.Sprintf("to be %.20s", s.state))
	}
	for _, c := range append([]check{{Kind: "contains", Want: s.text}, {Kind: "url", Want: s.url}}, s.checks...) {
		if c.Want != "" || (c.Kind != "contains" && c.Kind != "url") {
			parts = append(parts, c.words())
		}
	}
	return strings.TrimSpace("wait for " + target.words() + " " + strings.Join(parts, ", "))
}

// A WaitState is a [Condition] on a target's matches.
type WaitState string

// The states. Visible is the default, and Hidden also holds when nothing matches.
const (
	Present WaitState = "present"
	Visible WaitState = "visible"
	Hidden  WaitState = "hidden"
)

func (s WaitState) apply(spec *waitSpec) {
	if s != "" {
		spec.state = s
	}
}

type conditionFunc func(*waitSpec)

func (f conditionFunc) apply(spec *waitSpec) { f(spec) }

// HasText counts only the matches whose text, or value, contains text.
func HasText(text string) Condition { return conditionFunc(func(spec *waitSpec) { spec.text = text }) }

// HasURL also waits until the page's address contains part.
func HasURL(part string) Condition { return conditionFunc(func(spec *waitSpec) { spec.url = part }) }

// Within replaces [Options.Timeout] for this wait.
func Within(limit time.Duration) Condition {
	return conditionFunc(func(spec *waitSpec) { spec.limit = &limit })
}

// TextIs holds if the whole text is text, apart from white space.
func TextIs(text string) Condition { return check{Kind: "text", Want: text} }

// TextMatches holds if pattern is found in the text. The page runs it as
// JavaScript's, so use the syntax that both share, and flags only at the start.
func TextMatches(pattern *regexp.Regexp) Condition {
	match := flagsPattern.FindStringSubmatch(pattern.String())
	c := check{Kind: "pattern", Name: match[1], Want: match[2]}
	if strings.Contains(c.Want, `\p{`) {
		c.Name += "u"
	}
	return conditionFunc(func(spec *waitSpec) {
		if c.apply(spec); goOnlyPattern.MatchString(c.Want) {
			spec.invalid = `a page cannot run (?flags) inside a pattern, (?P<name>), \A, \z, \Q, \pL or [:class:]`
		}
	})
}

var (
	flagsPattern  = regexp.MustCompile(`(?s)^(?:\(\?([ims]+)\))?(.*)`)
	goOnlyPattern = regexp.MustCompile(`(^|[^\\])(\\\\)*(\(\?[^:<]|\\[AzQ]|\\[pP][^{]|\[:\w+:\])`)
)

// HasValue holds if a field holds exactly value, or a select's option has that label or value.
func HasValue(value string) Condition { return check{Kind: "value", Want: value} }

// HasCount holds if exactly n matches meet the other conditions.
func HasCount(n int) Condition {
	return conditionFunc(func(spec *waitSpec) {
		if (check{Kind: "count", Want: strconv.Itoa(n)}).apply(spec); n < 0 {
			spec.invalid = "a count cannot be negative"
		}
	})
}

// HasAttribute holds if the attribute of that name is exactly value.
func HasAttribute(name, value string) Condition {
	return check{Kind: "attribute", Name: strings.ToLower(name), Want: value}
}

// HasTitle holds if the page's whole title is title.
func HasTitle(title string) Condition { return check{Kind: "title", Want: title} }

// Checked holds for a checkbox, radio button or switch that is on.
func Checked() Condition { return check{Kind: "checked"} }

// Enabled holds for an element that is not disabled.
func Enabled() Condition { return check{Kind: "enabled"} }

// Focused holds for an element that has or contains the focus.
func Focused() Condition { return check{Kind: "focused"} }

// InViewport holds for an element of which some part is on the screen.
func InViewport() Condition { return check{Kind: "in the viewport"} }

// Satisfies holds once a JavaScript expression is true. If it is a function, that is called
// with the first match. It runs many times, so it must change nothing. A wait takes one.
func Satisfies(expression string) Condition {
	return conditionFunc(func(spec *waitSpec) {
		source := strings.TrimRight(expression, "; \t\r\n")
		if spec.script != "" || source == "" || len(source) > maxExpression {
			spec.invalid = fmt.Sprintf("a wait takes one expression, of 1 to %d bytes", maxExpression)
		}
		spec.script = source
		check{Kind: "script"}.apply(spec)
	})
}

// Not holds when condition does for no match. There must still be one; to wait
// until there is none, use [Hidden].
func Not(condition Condition) Condition {
	return conditionFunc(func(spec *waitSpec) {
		inner := waitSpec{script: spec.script, invalid: spec.invalid}
		condition.apply(&inner)
		spec.script, spec.invalid = inner.script, inner.invalid
		switch {
		case len(inner.checks) == 1:
			inner.checks[0].Not = !inner.checks[0].Not
			inner.checks[0].apply(spec)
		case inner.text != "":
			check{Kind: "contains", Want: inner.text, Not: true}.apply(spec)
		case inner.url != "":
			check{Kind: "url", Want: inner.url, Not: true}.apply(spec)
		case inner.state == Visible:
			spec.state = Hidden
		case inner.state == Hidden:
			spec.state = Visible
		case inner.state == Present:
			spec.state = Present
			HasCount(0).apply(spec)
		default:
			spec.invalid = "that condition has no opposite"
		}
	})
}
