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

// minEmbedded is the shortest secret whose Base64 is looked for inside a longer
// one. The core of a shorter secret would turn up by chance.
const minEmbedded = 6

// forms returns the texts that give a secret away, before any escaping.
func forms(secret string) []string {
	all := []string{secret, strings.Join(strings.Fields(secret), " ")} // a page collapses white space
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(secret))
		all = append(all, whole, strings.TrimRight(whole, "="))
		// After "user:", say, only the characters that hold no bit of a neighbour are known.
		for before := 0; before < 3 && len(secret) >= minEmbedded; before++ {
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

// A matcher finds forms a character at a time, because no two encoders agree on
// which characters to escape: a browser alone has four sets for URLs.
type matcher struct {
	spellings map[string][]string // by character
	patterns  [256][]pattern      // by each byte that they can begin with
}

// A pattern is the spellings of each character of a form.
type pattern [][]string

func (m *matcher) add(form string) {
	var p pattern
	for character := range strings.SplitSeq(form, "") {
		if m.spellings[character] == nil {
			m.spellings[character] = spell(character)
		}
		p = append(p, m.spellings[character])
	}
	if p == nil {
		return
	}
	for i, first := range p[0] {
		if i == 0 || first[0] != p[0][i-1][0] { // they are sorted
			m.patterns[first[0]] = append(m.patterns[first[0]], p)
		}
	}
}

// length returns that of the longest match at the start of text, or 0.
func (p pattern) length(text string) int {
	// A "%" may be itself or begin "%25", so there can be several places to go on from.
	ends, next := make([]int, 1, 4), make([]int, 0, 4)
	for _, spellings := range p {
		for _, at := range ends {
			for _, s := range spellings {
				if at < len(text) && text[at] == s[0] && strings.HasPrefix(text[at:], s) && !slices.Contains(next, at+len(s)) {
					next = append(next, at+len(s))
				}
			}
		}
		if len(next) == 0 {
			return 0
		}
		ends, next = next, ends[:0]
	}
	return slices.Max(ends)
}

// replace takes the longest match, so that a secret which begins with another is masked whole.
func (m *matcher) replace(text string) string {
	var masked strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		length := 0
		for _, p := range m.patterns[text[at]] {
			length = max(length, p.length(text[at:]))
		}
		if length > 0 {
			masked.WriteString(text[copied:at])
			masked.WriteString(Mask)
			copied = at + length
		}
		at += max(length, 1)
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}
