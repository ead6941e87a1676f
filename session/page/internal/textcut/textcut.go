// Package textcut shortens text from a page.
package textcut

import "strings"

// Shorten cuts text to at most limit bytes, at a character's edge.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}
