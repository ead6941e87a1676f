package outline

import "regexp"

// grouping matches the roles that earn a line by having a name or content. The script has the same list.
var grouping = regexp.MustCompile(`^(list(item)?|group|form|table|row(group)?|(grid)?cell|figure|article|banner|contentinfo|main|navigation|complementary|blockquote|term|definition|deletion|superscript|separator|img)$`)

// Tidy takes out the nodes of one document that say nothing. It reuses the slice.
func Tidy(nodes []Node) []Node {
	kept := nodes[:0]
	var open []int // the ancestors of the next node, in kept
	closeTo := func(depth int) {
		for last := len(open) - 1; last >= 0 && kept[open[last]].Depth >= depth; last-- {
			kept, open = kept[:open[last]+tidyTree(kept[open[last]:])], open[:last]
		}
	}
	for _, node := range nodes {
		closeTo(node.Depth)
		open, kept = append(open, len(kept)), append(kept, node)
	}
	closeTo(0)
	return kept
}

// tidyTree shortens a node with its descendants in place, and returns their new number.
func tidyTree(tree []Node) int {
	top, bare := &tree[0], tree[0].Name == "" && tree[0].States == "" && tree[0].Value == ""
	switch last := tree[len(tree)-1]; {
	case len(tree) > 2:
	case len(tree) == 1:
		if bare && top.Role != "cell" && top.Role != "gridcell" && grouping.MatchString(top.Role) { // An empty cell keeps the columns in line.
			return 0
		}
	case last.Role == "text" && !last.preformatted && (top.Name == "" || top.Name == last.Name):
		if top.Name = last.Name; last.Shown.To > 0 {
			top.Shown = last.Shown
		}
		return 1
	case bare && (top.Role == "listitem" || top.Role == "cell"): // An item around a single line adds nothing.
		last.Depth--
		*top = last
		return 1
	}
	return len(tree)
}
