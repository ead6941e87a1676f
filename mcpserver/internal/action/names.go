package action

// Arguments returns the names of the action's required and optional arguments,
// with "element" for all those of an [Element].
func (n Name) Arguments() (needs, takes []string) {
	r, _ := (&Arguments{Action: n}).row() // an unknown action has none
	return r.needs, r.takes
}
