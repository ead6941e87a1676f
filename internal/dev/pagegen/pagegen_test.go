package pagegen

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
)

// pagesPerBrowser divides a long run among browsers, which work side by side.
const pagesPerBrowser = 50 * batchSize

// TestPages has a subtest for each page, so -run 'Pages/chromium-phone/./0123' repeats one.
func TestPages(t *testing.T) {
	seed := testenv.Seed(t)
	pages := map[browsertest.Engine]int{browsertest.ChromiumPhone: 3 * batchSize}
	if testenv.All() {
		pages = map[browsertest.Engine]int{browsertest.ChromiumPhone: 2000, browsertest.Chromium: pagesPerBrowser}
	}
	for engine, count := range pages {
		t.Run(string(engine), func(t *testing.T) {
			start, counts := time.Now(), &tally{verdicts: map[verdict]int{}}
			t.Cleanup(func() { t.Logf("in %s: %s", time.Since(start).Round(time.Second), counts) })
			for from := 0; from < count; from += pagesPerBrowser {
				t.Run(fmt.Sprint("from-", from), func(t *testing.T) {
					t.Parallel()
					clickPages(t, newStage(t, engine), seed, from, min(from+pagesPerBrowser, count), counts)
				})
			}
		})
	}
}

func clickPages(t *testing.T, s *stage, seed uint64, from, to int, counts *tally) {
	loaded := -1
	for n := from; n < to; n++ {
		t.Run(fmt.Sprintf("%04d", n), func(t *testing.T) {
			b, r := generate(seed, n)
			if loaded != n/batchSize {
				s.load(t, b)
				loaded = n / batchSize
			}
			err := s.click(t, r)
			activated := s.tell(t, "report", r)
			v := judge(r.Clicks, r.clickable(), err, activated)
			if counts.add(v, r.clickable()); !v.right() {
				t.Errorf("page %04d: %s: %s with %s: activated %q, and got: %v", n, v, r, b.viewport, activated, err)
			}
		})
	}
}

type tally struct {
	mu               sync.Mutex
	pages, clickable int
	verdicts         map[verdict]int
}

func (t *tally) add(v verdict, clickable bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.verdicts[v]++
	if t.pages++; clickable {
		t.clickable++
	}
}

func (t *tally) String() string {
	text := fmt.Sprintf("%d pages, of which a person could surely click %d", t.pages, t.clickable)
	for _, v := range slices.Sorted(maps.Keys(t.verdicts)) {
		text += fmt.Sprintf("\n%5d %s", t.verdicts[v], v)
	}
	return text
}

// click shows a recipe's page, and clicks its target amid the disturbance.
func (s *stage) click(t *testing.T, r recipe) error {
	s.tell(t, "show", r)
	target := page.Name("Buy now")
	if r.byRef() {
		snapshot, err := s.page.Snapshot(t.Context(), 0)
		found := slices.IndexFunc(snapshot.Nodes, func(n page.Node) bool { return n.Name == target.Name })
		if found < 0 {
			t.Fatalf("%s: the target is not in the snapshot: %+v, %v", r, snapshot.Nodes, err)
		}
		target = page.Ref(snapshot.Nodes[found].Ref)
	} else if r.frames() > 0 {
		target = target.In("#frame")
	}
	disturb := func() { s.tell(t, "disturb", r) }
	switch r.Moment {
	case "before":
		disturb()
	case "in-flight":
		s.beforeInput.Store(&disturb)
		defer s.beforeInput.Store(nil)
	}
	return s.page.Click(t.Context(), target, page.Times(r.Clicks))
}
