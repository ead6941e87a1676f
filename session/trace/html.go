package trace

import (
	"bytes"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed pages
var pages embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"duration": shortDuration, "count": count, "dataURL": dataURL,
		"percent": func(fraction float64) string { return fmt.Sprintf("%.2f", 100*fraction) },
	}).ParseFS(pages, "pages/*"))
})

// WriteHTML writes the trace as one page, which needs no other file and runs no script.
func (t *Trace) WriteHTML(w io.Writer) error {
	return templates().ExecuteTemplate(w, "trace.html", newView(t))
}

// A view is a trace, arranged as its page and its summary show it.
type view struct {
	*Trace
	Rows []*row
	Film []*row
	// Failure is the last step that failed, in a run that did.
	Failure *row
	// Problems are the run's latest, and Earlier counts the rest.
	Problems []placedProblem
	Earlier  int
	Requests int
}

type row struct {
	Step
	Number int
	// Outcome is "passed", "failed" or "over".
	Outcome string
	// Moved says that the step ended on another address than the one before it.
	Moved bool
	// Share is the step's time as a fraction of the longest.
	Share    float64
	Frame    *Picture
	Labelled []Picture
	// Previous and Next are the numbers of its neighbours in the film strip, or zero.
	Previous, Next int
}

type placedProblem struct {
	Problem
	// Step is the number of the step in which it first came, or zero for after the last.
	Step  int
	Times int
}

const shownProblems = 12

func newView(t *Trace) *view {
	v := &view{Trace: t}
	longest, address := time.Millisecond, ""
	for _, step := range t.Steps {
		longest = max(longest, step.Duration)
	}
	for i, step := range t.Steps {
		r := newRow(step, t.Dropped+i+1)
		r.Share = float64(step.Duration) / float64(longest)
		if r.Moved = step.URL != "" && step.URL != address; r.Moved {
			address = step.URL
		}
		if step.failed() && !t.Passed {
			v.Failure = r
		}
		v.Rows, v.Requests = append(v.Rows, r), v.Requests+step.Requests
		v.addFrame(r)
		v.addProblems(step.Problems, r.Number)
	}
	if t.Scene != nil {
		v.addProblems(t.Scene.Problems, 0)
	}
	return v
}

func newRow(step Step, number int) *row {
	r := &row{Step: step, Number: number, Outcome: "passed"}
	if step.PassedOver {
		r.Outcome = "over"
	} else if step.failed() {
		r.Outcome = "failed"
	}
	for _, picture := range step.Pictures {
		if picture.Label == "" {
			r.Frame = &picture
		} else {
			r.Labelled = append(r.Labelled, picture)
		}
	}
	return r
}

func (v *view) addFrame(r *row) {
	if r.Frame == nil {
		return
	}
	if len(v.Film) > 0 {
		before := v.Film[len(v.Film)-1]
		before.Next, r.Previous = r.Number, before.Number
	}
	v.Film = append(v.Film, r)
}

// addProblems counts repeats, so that a page which polls hides nothing else.
func (v *view) addProblems(problems []Problem, step int) {
	for _, problem := range problems {
		if i := slices.IndexFunc(v.Problems, func(p placedProblem) bool { return p.Problem == problem }); i >= 0 {
			v.Problems[i].Times++
			continue
		}
		if v.Problems = append(v.Problems, placedProblem{problem, step, 1}); len(v.Problems) > shownProblems {
			v.Problems, v.Earlier = v.Problems[1:], v.Earlier+1
		}
	}
}

// Total counts the steps that ran.
func (v *view) Total() int { return v.Dropped + len(v.Steps) }

// Devices names the browsers.
func (v *view) Devices() string {
	var names []string
	for _, b := range v.Browsers {
		names = append(names, b.Device)
	}
	return strings.Join(slices.Compact(names), " and ")
}

// dataURL never names a type that could hold a script.
func dataURL(data []byte) template.URL {
	kind := "image/png"
	if bytes.HasPrefix(data, []byte("\xff\xd8")) {
		kind = "image/jpeg"
	}
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data))
}

func shortDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
