package page

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/redact"
)

// A trace has the lengths of typed values, wherever the page or an error repeats them.

const (
	// minTyped is the least length of a value that is looked for in other text, which shorter ones would garble.
	minTyped = 3
	// typedHead is how many bytes tell a value that was cut short, or stands inside a word.
	typedHead = 12
	// maxTypedValues and maxTypedBytes bound what is remembered. The oldest values go first.
	maxTypedValues = 500
	maxTypedBytes  = 1 << 20
)

// A typedValue is the ways in which a value may be written, and what stands for it.
type typedValue struct {
	value     string
	spellings []string
	standIn   string
}

func newTypedValue(value, standIn string) typedValue {
	quoted := strconv.Quote(value)
	spellings := []string{value, strings.Join(strings.Fields(value), " "), quoted[1 : len(quoted)-1], url.QueryEscape(value), url.PathEscape(value)}
	slices.Sort(spellings)
	return typedValue{value, slices.Compact(spellings), standIn}
}

func isWorthHiding(value string) bool {
	return utf8.RuneCountInString(strings.TrimSpace(value)) >= minTyped
}

func (s *secrets) addTyped(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if !isWorthHiding(value) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(s.typed), func(v typedValue) bool { return v.value == value })
		s.typed = append(others, newTypedValue(value, "<"+characters(value)+">"))
		for size, i := 0, len(s.typed)-1; i >= 0; i-- {
			if size += len(s.typed[i].value); size > maxTypedBytes || len(s.typed)-i > maxTypedValues {
				s.typed = s.typed[i+1:]
				break
			}
		}
	}
}

func (s *secrets) forgetTyped() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.typed = nil
}

// maskTyped is mask, and also hides what went into private fields and, unless it is to be shown, all else that was typed.
func (s *secrets) maskTyped(text string, show bool) string {
	if text == "" {
		return ""
	}
	var values []typedValue
	s.mu.Lock()
	for _, private := range s.private {
		if isWorthHiding(private) {
			values = append(values, newTypedValue(private, redact.Mask))
		}
	}
	if !show {
		values = append(values, s.typed...)
	}
	s.mu.Unlock()
	return hideValues(s.mask(text), values)
}

// hideValues makes one pass, so that a stand-in is never taken for a value. The longest match wins, and of equal ones the first.
func hideValues(text string, values []typedValue) string {
	values = slices.DeleteFunc(values, func(v typedValue) bool {
		return !slices.ContainsFunc(v.spellings, func(s string) bool { return strings.Contains(text, s[:min(len(s), typedHead)]) })
	})
	if len(values) == 0 {
		return text
	}
	var out strings.Builder
	for at := 0; at < len(text); {
		length, standIn := 0, text[at:at+1]
		for _, v := range values {
			for _, spelling := range v.spellings {
				if n := matchAt(text, at, spelling); n > length {
					length, standIn = n, v.standIn
				}
			}
		}
		out.WriteString(standIn)
		at += max(length, 1)
	}
	return strings.ToValidUTF8(out.String(), "")
}

// matchAt returns how many bytes of spelling stand in text at that place, or 0 if that may be chance.
func matchAt(text string, at int, spelling string) (n int) {
	for n < len(spelling) && at+n < len(text) && text[at+n] == spelling[n] {
		n++
	}
	if n >= typedHead || n == len(spelling) && !splitsWord(text, at) && !splitsWord(text, at+n) {
		return n
	}
	return 0
}

// splitsWord is false in scripts that put no spaces between words.
func splitsWord(text string, at int) bool {
	inWord := func(r rune, _ int) bool { return unicode.In(r, unicode.Latin, unicode.Digit) }
	return inWord(utf8.DecodeLastRuneInString(text[:at])) && inWord(utf8.DecodeRuneInString(text[at:]))
}

// fieldValue matches the value of a text field in an outline.
var fieldValue = regexp.MustCompile(`(?m)^( *(?:textbox|searchbox|spinbutton)\b.* value=)("(?:[^"\\]|\\.)*")`)

// withoutFieldValues also hides what is too short to look for, or was reformatted by the page.
func withoutFieldValues(outline string) string {
	return fieldValue.ReplaceAllStringFunc(outline, func(line string) string {
		parts := fieldValue.FindStringSubmatch(line)
		value, err := strconv.Unquote(parts[2])
		if err != nil {
			value = strings.Trim(parts[2], `"`)
		} else if value == redact.Mask {
			return line
		}
		return parts[1] + "<" + characters(value) + ">"
	})
}
