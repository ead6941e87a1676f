package pagegen

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
)

// A recipe describes one page. testdata/stage.js gives each word its meaning.
type recipe struct {
	Target string `json:"target"`
	// Badge covers the target's centre, and leaves its end free.
	Badge bool `json:"badge,omitempty"`
	// Wrappers go from the outside in.
	Wrappers []string `json:"wrappers"`
	Clicks   int      `json:"clicks"`

	// The disturbance is one Change, at one Moment. The other fields are unset without it.
	Change string `json:"change,omitempty"`
	Moment string `json:"moment,omitempty"`
	// Brief undoes the change after a moment, and Outer makes it in the top document.
	Brief bool `json:"brief,omitempty"`
	Outer bool `json:"outer,omitempty"`
}

// A batch is a run of pages that share a document and a [page.Page], which makes each cheap.
type batch struct {
	viewport string
	// hopeless says that its pages may block the click for good, so that waiting long is no use.
	hopeless bool
}

const batchSize = 8

var (
	viewports = []string{"width=device-width", "width=device-width", "width=device-width", "width=980", "width=device-width,initial-scale=1.6"}

	// These have a disabled state.
	controls = []string{"button", "checkbox", "drawn-checkbox", "aria-button", "component"}
	// These act before there is a click.
	eager   = []string{"on-pointerdown", "on-mousedown", "on-touchend"}
	targets = slices.Concat(controls, eager, []string{"link", "wrapped-link", "svg", "icon", "card"})

	frames   = []string{"frame", "foreign-frame", "sandboxed-frame"}
	wrappers = slices.Concat(frames, []string{
		"shadow", "slot", "shrink", "grow", "rotate", "mirror", "translate", "zoom-in", "zoom-out",
		"scroller", "side-scroller", "sticky-bar", "below-fold", "fixed", "dialog", "veil",
	})

	// After these the target can still be clicked.
	harmless = []string{"redraw", "shift"}
	// After these it is out of reach, just as when a widget acts on the press and closes.
	closing = []string{"cover", "remove", "hide"}
	changes = slices.Concat(harmless, closing, []string{"disable"})

	// These come before the pointer does. "in-flight" is after the aim, as the input travels.
	early = []string{"before", "in-flight"}
	// "click" is the page's answer to the activation.
	moments = slices.Concat(early, early, []string{"hover", "pointerdown", "mousedown", "blur", "pointerup", "click"})
)

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }

// generate returns page n of a seed, whichever others are generated.
func generate(seed uint64, n int) (batch, recipe) {
	number := n / batchSize
	b := batch{viewport: pick(rand.New(rand.NewPCG(seed, ^uint64(number))), viewports), hopeless: number%6 == 2}
	random := rand.New(rand.NewPCG(seed, uint64(n)))
	for {
		if r := draw(random); r.valid() && r.hopeless() == b.hopeless {
			return b, r
		}
	}
}

func draw(random *rand.Rand) recipe {
	r := recipe{Target: pick(random, targets), Badge: random.IntN(8) == 0, Wrappers: []string{}, Clicks: 1 + random.IntN(8)/7}
	for range random.IntN(5) {
		r.Wrappers = append(r.Wrappers, pick(random, wrappers))
	}
	if random.IntN(4) > 0 {
		r.Change, r.Moment = pick(random, changes), pick(random, moments)
		r.Brief, r.Outer = !slices.Contains(harmless, r.Change) && random.IntN(3) > 0, random.IntN(3) == 0
	}
	return r
}

// valid leaves out the pages that mean nothing, or that have no one right answer.
func (r recipe) valid() bool {
	switch {
	case r.Change == "disable" && !slices.Contains(controls, r.Target),
		r.Outer && (!slices.Contains(early, r.Moment) || (r.Change != "cover" && r.Change != "shift")),
		r.Badge && !slices.Contains([]string{"button", "aria-button", "component", "on-pointerdown"}, r.Target),
		r.frames() > 2:
		return false
	case slices.Contains(closing, r.Change) && slices.Contains([]string{"pointerdown", "mousedown", "pointerup"}, r.Moment):
		// Nobody outside can tell whether a target that closes on the press has acted. So here it has.
		return r.Target == "on-pointerdown" || (r.Target == "on-mousedown" && r.Moment == "mousedown")
	}
	return true
}

func (r recipe) frames() (n int) {
	for _, wrapper := range r.Wrappers {
		if slices.Contains(frames, wrapper) {
			n++
		}
	}
	return n
}

// byRef says that the target is in nested frames, which only a ref reaches.
func (r recipe) byRef() bool { return r.frames() > 1 }

func (r recipe) hopeless() bool {
	return r.Change != "" && !r.Brief && !slices.Contains(harmless, r.Change) && r.Moment != "click"
}

// clickable reports whether a person's click would surely work. One that is disturbed halfway may not.
func (r recipe) clickable() bool {
	if r.byRef() && (r.Change == "redraw" || r.Change == "remove") && r.Moment != "click" {
		return false // A ref means one node, and not its successor.
	}
	if slices.Contains(eager, r.Target) && slices.Contains(harmless, r.Change) && r.Moment == "click" {
		return false // From outside, this is a button that was redrawn or moved before it got its click.
	}
	return !r.hopeless() && (r.Change == "" || slices.Contains(early, r.Moment) || (r.Moment == "click" && r.Clicks == 1))
}

func (r recipe) String() string {
	text, _ := json.Marshal(r) // It has only plain fields.
	return string(text)
}
