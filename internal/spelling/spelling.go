// Package spelling finds the name that a user meant to type.
package spelling

import "strings"

// Nearest returns the known name that is within two edits of word, and within
// one if it is short, or "" if none is. Case is ignored.
func Nearest(word string, known []string) string {
	nearest, best := "", 3
	for _, name := range known {
		if max(len(name)-len(word), len(word)-len(name)) >= best {
			continue
		}
		d := distance(strings.ToLower(word), strings.ToLower(name))
		if d < best && (d < 2 || len(name) > 4) {
			nearest, best = name, d
		}
	}
	return nearest
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
