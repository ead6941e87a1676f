package outline

import "slices"

// OnScreen keeps the lines that are on the screen, and their ancestors.
func OnScreen(lines []Line) []Line {
	return pick(lines, func(i int) bool { return lines[i].onScreen })
}

// ScreenFirst puts what is on the screen first, then what follows it on the
// page, and last what comes before it.
func ScreenFirst(lines []Line) []Line {
	screen := OnScreen(lines)
	if len(screen) == 0 || screen[len(screen)-1] == lines[len(screen)-1] { // it is first already
		return lines
	}
	// Bars that stay put are anywhere in the document, so the longest stretch on screen is where the reader is.
	reading, longest, stretch := 0, 0, 0
	for i, l := range lines {
		if stretch++; !l.onScreen {
			stretch = 0
		} else if stretch > longest {
			reading, longest = i, stretch
		}
	}
	rest := func(title string, from, to int) []Line {
		if part := pick(lines, func(i int) bool { return from <= i && i < to && !lines[i].onScreen }); part != nil {
			return slices.Insert(part, 0, Note(0, title))
		}
		return nil
	}
	return slices.Concat(screen, rest("… off screen, further on:", reading, len(lines)), rest("… off screen, earlier:", 0, reading))
}

// ChangesOnScreenFirst is [ScreenFirst] for a list of changes, which has no ancestors to keep.
func ChangesOnScreenFirst(changes []Line) []Line {
	var on, off []Line
	for _, l := range changes {
		if l.onScreen {
			on = append(on, l)
		} else {
			off = append(off, l)
		}
	}
	return append(on, off...)
}

// ChangesOnScreen drops the new lines that are off the screen from a list of changes.
func ChangesOnScreen(changes []Line) []Line {
	return slices.DeleteFunc(changes, func(l Line) bool { return l.mark == added && !l.onScreen })
}

// CameIntoView lists the lines of after that are on the screen, were not in before, and are not among changes.
func CameIntoView(before, after, changes []Line) []Line {
	type key struct {
		text, owner string
		piece       int
	}
	told := map[key]bool{}
	for _, l := range slices.Concat(OnScreen(before), changes) {
		told[key{l.text, l.owner, l.piece}] = l.onScreen
	}
	var arrived []Line
	for _, l := range after {
		if l.onScreen && !told[key{l.text, l.owner, l.piece}] {
			l.mark = inView
			arrived = append(arrived, l)
		}
	}
	return arrived
}
