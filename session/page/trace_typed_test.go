package page

import (
	"fmt"
	"strings"
	"testing"
)

func TestTypedValuesBecomeLengths(t *testing.T) {
	s := &secrets{}
	s.addTyped("Ada", "Ada Lovelace", "12", "characters", "東京都", "line one\nline \"two\"", "a long note that an error cuts short")
	for text, want := range map[string]string{
		"Ada, Adams and Ada Lovelace":    "<3 characters>, Adams and <12 characters>",
		"12 items":                       "12 items",
		"住所は東京都です":                       "住所は<3 characters>です",
		`it is "line one\nline \"two\""`: `it is "<19 characters>"`,
		"/find/Ada+Lovelace":             "/find/<12 characters>",
		`it is "a long note that an…"`:   `it is "<36 characters>…"`,
	} {
		if got := s.maskTyped(text, false); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestWhatIsRememberedOfTypingIsBounded(t *testing.T) {
	s := &secrets{}
	for i := range 600 {
		s.addTyped(fmt.Sprint("value ", i))
	}
	short := len(s.typed)
	for i := range 20 {
		s.addTyped(fmt.Sprint(i, strings.Repeat("x", maxText)))
	}
	if short != maxTypedValues || len(s.typed) != 15 {
		t.Errorf("%d short values are kept, and %d long ones", short, len(s.typed))
	}
}
