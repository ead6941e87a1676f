package sessiontest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/session/browser"
)

// A Pool keeps browsers of each target warm, so that a package's tests pay for
// few allocations. The zero Pool is ready to use, and must be closed, as
// [Pool.Run] does.
//
// Between tests the pool calls [browser.Browser.Reset], which says what that clears and what remains.
//
// A browser is replaced after a test that failed, after a reset that failed,
// and when it has under two minutes to live.
type Pool struct {
	// Options are those of each browser. Set them and Size before the first Open or Warm.
	Options browser.Options
	// Size is how many browsers of one target parallel tests may use at once; the
	// default is 1. Where the quota allows fewer, tests take turns on those.
	Size int

	mu    sync.Mutex
	lanes map[string]*lane // by target
	// starved counts the tests that wait for a slot, which an idle browser may be holding.
	starved int
}

// Run runs the tests and closes the pool. It returns the code for [os.Exit].
func (p *Pool) Run(m *testing.M) int {
	code := m.Run()
	if err := p.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "sessiontest:", err)
		return cmp.Or(code, 1)
	}
	return code
}

// Warm starts to open Size browsers of each target, as far as slots are free,
// and returns at once. Call it in TestMain, and devices are allocated while the
// application under test starts. No targets mean those of HORIZON_BROWSER_TARGET,
// or else a local browser. A failure goes to the first test that needs the browser.
func (p *Pool) Warm(targets ...string) {
	for _, target := range orChosen(targets) {
		p.lane(target).warm()
	}
}

// Open is like the package's [Open], but gives the browser back to the pool when
// t ends. It fails if t and its parents already have all Size of that target.
func (p *Pool) Open(t testing.TB, target string) *browser.Browser {
	t.Helper()
	return p.open(t, cmp.Or(target, chosenTargets()[0]))
}

// Each is like the package's [Each], with the pool's browsers.
func (p *Pool) Each(t *testing.T, targets []string, test func(*testing.T, *browser.Browser)) {
	t.Helper()
	each(t, targets, func(t *testing.T, target string) { test(t, p.open(t, target)) })
}

func (p *Pool) open(t testing.TB, target string) *browser.Browser {
	t.Helper()
	ctx, cancel := openContext(t)
	defer cancel()
	l, tracing := p.lane(target), traceOptions(t)
	w, err := l.take(ctx, t.Name())
	if err != nil {
		t.Fatalf("sessiontest: cannot open %s: %v", cmp.Or(target, "a local browser"), err)
	}
	evidence := gatherEvidence(t, w, target, p.Options.Root, tracing)
	t.Cleanup(func() {
		t.Helper()
		defer l.leave(t.Name())
		evidence.keep(t)
		if panicking() { // the process is about to end, and Run will not get to close the pool
			if err := p.Close(); err != nil {
				t.Errorf("sessiontest: %v", err)
			}
		} else if !t.Failed() {
			if err := reset(w); err != nil {
				t.Logf("sessiontest: the browser is not reused, as its reset failed: %v", err)
			} else if l.keep(w) {
				return
			}
		}
		finish(t, w)
		l.drop()
	})
	logGaps(t, w.Restored())
	return w
}

func (p *Pool) lane(name string) *lane {
	target := resolve(name, p.Options)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lanes == nil {
		p.lanes = map[string]*lane{}
	}
	if p.lanes[target] == nil {
		p.lanes[target] = &lane{pool: p, target: target, size: max(p.Size, 1), changed: make(chan struct{})}
	}
	return p.lanes[target]
}

// Close releases the browsers that no test is using, after waiting for those
// that [Pool.Warm] is still opening. The pool stays usable.
func (p *Pool) Close() error {
	p.mu.Lock()
	lanes := slices.Collect(maps.Values(p.lanes))
	p.mu.Unlock()
	var errs []error
	for _, l := range lanes {
		for _, w := range l.drain() {
			errs = append(errs, retire(w))
		}
	}
	return errors.Join(errs...)
}

func reset(b *browser.Browser) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*cleanupTime)
	defer cancel()
	return b.Reset(ctx)
}

// retire closes a browser on which no test has failed.
func retire(w *browser.Browser) error {
	_ = mark(w, true, "") // the dashboard is no reason to fail another test
	return closeBrowser(w)
}
