package redact

import (
	"slices"
	"strings"
)

// minRun is the fewest characters of a secret that are masked without the
// rest. Fewer would turn up by chance.
const minRun = 6

// A matcher finds patterns a character at a time, because no two encoders agree
// on which characters to escape: a browser alone has four sets for URLs.
//
// A secret's patterns have minRun characters, and overlapping matches are masked
// as one. So the work for each byte of text is bounded, whatever the secrets.
type matcher struct {
	characters map[string]character
	// The characters that a piece of text may spell, and the lengths of the
	// longer pieces by their first byte.
	oneByte [256][]character
	longer  map[string][]character
	lengths [256][]int

	// The patterns, as a tree of their prefixes. The root is 0.
	next     map[edge]prefix
	complete []bool // by prefix
}

type (
	character int32
	prefix    int32
	edge      struct {
		from prefix
		by   character
	}
	// A partial is a prefix that has been read, up to an offset in the text.
	partial struct {
		prefix prefix
		end    int
	}
)

func newMatcher() *matcher {
	return &matcher{characters: map[string]character{}, longer: map[string][]character{}, next: map[edge]prefix{}, complete: []bool{false}}
}

// add makes a pattern of each run of that many characters in form, or of all of a shorter one.
func (m *matcher) add(form string, run int) {
	var characters []character
	for text := range strings.SplitSeq(form, "") {
		characters = append(characters, m.character(text))
	}
	run = min(run, len(characters))
	for end := run; run > 0 && end <= len(characters); end++ {
		var at prefix
		for _, c := range characters[end-run : end] {
			e := edge{at, c}
			if at = m.next[e]; at == 0 {
				at = prefix(len(m.complete))
				m.next[e], m.complete = at, append(m.complete, false)
			}
		}
		m.complete[at] = true
	}
}

// character numbers a character, and learns its spellings.
func (m *matcher) character(text string) character {
	c, known := m.characters[text]
	if known {
		return c
	}
	c = character(len(m.characters))
	m.characters[text] = c
	for _, s := range spell(text) {
		if len(s) == 1 {
			m.oneByte[s[0]] = append(m.oneByte[s[0]], c)
			continue
		}
		m.longer[s] = append(m.longer[s], c)
		if !slices.Contains(m.lengths[s[0]], len(s)) {
			m.lengths[s[0]] = append(m.lengths[s[0]], len(s))
		}
	}
	return c
}

// matchEnd returns the end of the longest match at start, or 0. A "%" may be
// itself or begin "%25", so there can be several readings to go on from.
func (m *matcher) matchEnd(text string, start int) (end int) {
	for readings := append(make([]partial, 0, 16), partial{0, start}); len(readings) > 0; {
		old := len(readings)
		for _, p := range readings[:old] {
			if m.complete[p.prefix] {
				end = max(end, p.end)
			}
			if p.end == len(text) {
				continue
			}
			rest := text[p.end:]
			readings = m.extend(readings, p.prefix, m.oneByte[rest[0]], p.end+1)
			for _, n := range m.lengths[rest[0]] {
				if n <= len(rest) {
					readings = m.extend(readings, p.prefix, m.longer[rest[:n]], p.end+n)
				}
			}
		}
		readings = readings[:copy(readings, readings[old:])]
	}
	return end
}

func (m *matcher) extend(readings []partial, from prefix, by []character, end int) []partial {
	for _, c := range by {
		if p := (partial{m.next[edge{from, c}], end}); p.prefix != 0 && !slices.Contains(readings, p) {
			readings = append(readings, p)
		}
	}
	return readings
}

func (m *matcher) replace(text string) string {
	var masked strings.Builder
	done := 0 // the text before it has been copied or masked
	for at := range len(text) {
		if first := text[at]; m.oneByte[first] == nil && m.lengths[first] == nil {
			continue
		}
		end := m.matchEnd(text, at)
		if end == 0 || insideMask(text, at, end) {
			continue
		}
		if at >= done {
			masked.WriteString(text[done:at])
			masked.WriteString(Mask)
		}
		done = max(done, end)
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

// insideMask keeps a second masking from garbling the first, as a secret such as "redactor" would.
func insideMask(text string, start, end int) bool {
	return end-start <= len(Mask) && strings.Contains(text[max(end-len(Mask), 0):min(start+len(Mask), len(text))], Mask)
}
