package page

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Whether a field holds the text that it was given, after its mask or the browser has had a say.

// reordered reports whether held is text with its keys in another order, as when
// a mask moves the caret, or after the old value, as when a driver appends.
// Any other difference is the page's own doing, and it must not get the text twice.
func reordered(text, held string) bool {
	essence := func(s string) []rune { return slices.DeleteFunc([]rune(s), isSeparator) }
	want, have := essence(text), essence(held)
	if len(have) > len(want) {
		return len(want) > 0 && strings.HasSuffix(held, text)
	}
	return !slices.Equal(want, have) && slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(have)))
}

// holds reports whether value is what e asked for.
func (e *entry) holds(value string) bool {
	switch {
	case e.plan.Expect != nil:
		return value == *e.plan.Expect
	case value == e.Value, e.becomes != nil && value == *e.becomes:
		return true
	case e.plan.Type == "editor": // Its white space is the browser's own choice.
		return slices.Equal(words(value), words(e.Value))
	case e.plan.Type == "context": // It has real lines, which it may indent.
		return slices.EqualFunc(strings.Split(value, "\n"), strings.Split(e.Value, "\n"), func(a, b string) bool { return slices.Equal(words(a), words(b)) })
	case e.plan.Type == "email" || e.plan.Type == "url": // These trim their value.
		return value == strings.TrimSpace(e.Value)
	}
	return e.plan.Type != "password" && e.plan.Type != "number" && onlyPunctuationAdded(e.Value, value) && !changesAmount(e.Value, value)
}

// words splits text at white space, and at the marks without width that editors put into empty lines.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// An amount has an optional sign and currency, groups of thousands, and cents.
var amountPattern = regexp.MustCompile(`^[\p{Sc}\pZ]*(-?)[\p{Sc}\pZ]*\d+(?:[,.'\pZ]\d{3})*([.,]\d\d?)?[\p{Sc}\pZ%]*$`)

// changesAmount reports whether a mask added a sign or a decimal point, as one
// does that turns 1250 into $12.50.
func changesAmount(text, masked string) bool {
	before, after := amountPattern.FindStringSubmatch(text), amountPattern.FindStringSubmatch(masked)
	return before != nil && after != nil && (before[1] != after[1] || before[2] != after[2])
}

func isSeparator(r rune) bool {
	return unicode.IsPunct(r) || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) || r == '+'
}

// onlyPunctuationAdded reports whether masked is text with separators put in.
func onlyPunctuationAdded(text, masked string) bool {
	for _, r := range masked {
		if rest, ok := strings.CutPrefix(text, string(r)); ok {
			text = rest
		} else if !isSeparator(r) {
			return false
		}
	}
	return text == ""
}
