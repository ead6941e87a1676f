package outline

import (
	"slices"
	"strings"
)

// A row or a paragraph beyond these is a page's layout, and no longer one thing to read.
const (
	maxUnitLines = 60
	maxUnitBytes = 5000
)

// Search keeps the lines that have every word of query, each with its row or
// paragraph, and their ancestors.
func Search(lines []Line, query string) []Line {
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return lines
	}
	kept, parents := make([]bool, len(lines)), parentsOf(lines)
	for i, l := range lines {
		text := strings.ToLower(l.text + " " + l.href)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			for from, to := unitOf(lines, parents, i); from < to; from++ {
				kept[from] = true
			}
		}
	}
	if !slices.Contains(kept, true) {
		return []Line{Note(0, "no line has every word of the search")}
	}
	return pick(lines, func(i int) bool { return kept[i] })
}

// unitOf returns the bounds of the table row, else the list item, else the paragraph that holds a line.
func unitOf(lines []Line, parents []int, hit int) (from, to int) {
	for _, role := range []string{"row", "listitem"} {
		if from = hit; lines[from].role != role {
			for from = parents[hit]; from >= 0 && lines[from].role != role; {
				from = parents[from]
			}
		}
		if from >= 0 {
			if to = runEnd(lines, from, 1, func(l Line) bool { return l.depth > lines[from].depth }); isUnit(lines[from:to]) {
				return from, to
			}
		}
	}
	flowsWithHit := func(l Line) bool { return l.paragraph != "" && l.paragraph == lines[hit].paragraph }
	if from, to = runEnd(lines, hit, -1, flowsWithHit)+1, runEnd(lines, hit, 1, flowsWithHit); isUnit(lines[from:to]) {
		return from, to
	}
	return hit, hit + 1
}

// runEnd steps from a line to the first that does not belong, or to one that makes the run too long for a unit.
func runEnd(lines []Line, from, step int, belongs func(Line) bool) int {
	i := from + step
	for n := 0; i >= 0 && i < len(lines) && n < maxUnitLines && belongs(lines[i]); n++ {
		i += step
	}
	return i
}

func isUnit(lines []Line) bool {
	size := 0
	for _, l := range lines {
		size += len(l.text)
	}
	return len(lines) <= maxUnitLines && size <= maxUnitBytes
}

// parentsOf returns the index of each line's parent, or -1.
func parentsOf(lines []Line) []int {
	parents := make([]int, len(lines))
	for i, l := range lines {
		for parents[i] = i - 1; parents[i] >= 0 && lines[parents[i]].depth >= l.depth; {
			parents[i] = parents[parents[i]]
		}
	}
	return parents
}

// pick returns the wanted lines and their ancestors.
func pick(lines []Line, wanted func(i int) bool) []Line {
	var kept, ancestors []Line
	for i, l := range lines {
		for len(ancestors) > 0 && ancestors[len(ancestors)-1].depth >= l.depth {
			ancestors = ancestors[:len(ancestors)-1]
		}
		if !wanted(i) {
			ancestors = append(ancestors, l)
			continue
		}
		if last := len(ancestors) - 1; last >= 0 && l.piece > 0 { // The start of a text is wanted only for its ref.
			ancestors[last].text = ancestors[last].role + " …"
		}
		kept, ancestors = append(append(kept, ancestors...), l), ancestors[:0]
	}
	return kept
}
