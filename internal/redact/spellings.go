package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// forms returns the texts that give a secret away, before any escaping.
func forms(secret string) []string {
	all := []string{secret, strings.Join(strings.Fields(secret), " ")} // a page collapses white space
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(secret))
		all = append(all, whole, strings.TrimRight(whole, "="))
		// After "user:", say, only the characters that hold no bit of a neighbour are known.
		for before := 0; before < 3 && len(secret) >= minRun; before++ {
			shifted := encoding.EncodeToString(append(make([]byte, before), secret...))
			all = append(all, shifted[(before*8+5)/6:(before+len(secret))*8/6])
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// spell returns the ways to write one character.
func spell(character string) []string {
	r, _ := utf8.DecodeRuneInString(character)
	quoted, _ := json.Marshal(character) // a string always marshals
	all := []string{
		character, string(quoted[1 : len(quoted)-1]), html.EscapeString(character),
		fmt.Sprintf("&#%d;", r), fmt.Sprintf("&#%03d;", r), fmt.Sprintf("&#x%x;", r), fmt.Sprintf("&#x%X;", r),
	}
	for _, format := range []string{"%%%02x", "%%%02X", "%%25%02x", "%%25%02X"} {
		all = append(all, formatEach(format, []byte(character)))
	}
	for _, format := range []string{`\u%04x`, `\u%04X`} {
		all = append(all, formatEach(format, utf16.AppendRune(nil, r)))
	}
	all = append(all, map[rune][]string{' ': {"+", "%2B"}, '/': {`\/`}, '"': {"&quot;"}, '\'': {"&apos;"}}[r]...)
	slices.Sort(all)
	return slices.Compact(all)
}

func formatEach[T byte | uint16](format string, units []T) string {
	var text []byte
	for _, unit := range units {
		text = fmt.Appendf(text, format, unit)
	}
	return string(text)
}
