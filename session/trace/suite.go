package trace

import (
	"io"
	"slices"
	"time"
)

// A Suite is many runs on one page: what ran as rows, and the devices as columns.
type Suite struct {
	Name string
	// Runs give the rows and the columns their order.
	Runs []Run
}

// A Run is one cell of a [Suite].
type Run struct {
	// Name is its row, and Device its column.
	Name, Device string
	Passed       bool
	Duration     time.Duration
	// Error says in short why it failed.
	Error string
	// Link is the address of its trace's page, relative to the suite's. It may be empty.
	Link      string
	Dashboard string
}

// WriteHTML writes the suite as one page, which runs no script.
func (s *Suite) WriteHTML(w io.Writer) error {
	return templates().ExecuteTemplate(w, "suite.html", newGrid(s))
}

type grid struct {
	*Suite
	Devices []string
	Rows    []gridRow
	Failed  int
}

type gridRow struct {
	Name string
	// Cells has the runs on each device, of which a repeated test has several.
	Cells [][]Run
}

func newGrid(s *Suite) grid {
	g := grid{Suite: s}
	for _, run := range s.Runs {
		if !slices.Contains(g.Devices, run.Device) {
			g.Devices = append(g.Devices, run.Device)
		}
	}
	rows := map[string]int{}
	for _, run := range s.Runs {
		if _, seen := rows[run.Name]; !seen {
			rows[run.Name] = len(g.Rows)
			g.Rows = append(g.Rows, gridRow{run.Name, make([][]Run, len(g.Devices))})
		}
		if !run.Passed {
			g.Failed++
		}
		run.Error = cut(run.Error, 300)
		cell := &g.Rows[rows[run.Name]].Cells[slices.Index(g.Devices, run.Device)]
		*cell = append(*cell, run)
	}
	return g
}
