package sessiontest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/session/browser"
)

// leastLife is what a warm device must have left before its hard deadline to be given to another test.
const leastLife = 2 * time.Minute

// A Pool keeps one browser of each target warm, so that a package's tests pay
// for one allocation. Parallel tests take turns on it. The zero Pool is ready
// to use, and must be closed, as [Pool.Run] does.
//
// Between tests the pool closes dialogs and extra tabs, restores the size and
// the orientation, and clears the cookies, local and session storage, IndexedDB,
// caches and service workers of each page that is open. WebDriver cannot reach
// further: the data of other origins that a test passed through, cookies of
// other paths, history, permissions and the HTTP cache all remain.
//
// A browser is replaced after a test that failed, after a reset that failed,
// and when it has under two minutes to live.
type Pool struct {
	// Options are those of each browser. Set them before the first Open.
	Options browser.Options

	mu    sync.Mutex
	turns map[string]*turn // by target
	idle  map[string]*warm
	// starved counts the tests that wait for a slot, which an idle browser may be holding.
	starved int
}

// A turn is the right to one target's browser.
type turn struct {
	taken  chan struct{}          // full while a test has it
	holder atomic.Pointer[string] // that test's name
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

// Open is like the package's [Open], but gives the browser back to the pool when t ends.
// Until then a second Open of that target, by t or by a subtest, fails.
func (p *Pool) Open(t testing.TB, target string) *browser.Browser {
	t.Helper()
	target = cmp.Or(target, chosenTargets()[0])
	ctx, cancel := openContext(t)
	defer cancel()
	turn := p.turn(target)
	if holder := turn.holder.Load(); holder != nil && strings.HasPrefix(t.Name()+"/", *holder+"/") {
		t.Fatalf("sessiontest: %s has the pool's browser until it ends, so this Open would wait for ever; pass that browser on", *holder)
	}
	select {
	case turn.taken <- struct{}{}:
		turn.holder.Store(new(t.Name()))
		t.Cleanup(func() {
			turn.holder.Store(nil)
			<-turn.taken
		})
	case <-ctx.Done():
		t.Fatalf("sessiontest: other tests kept the browser until the deadline")
	}
	w, err := p.take(ctx, target)
	if err != nil {
		t.Fatalf("sessiontest: cannot open %s: %v", cmp.Or(target, "a local browser"), err)
	}
	t.Cleanup(func() {
		if panicking() { // the process is about to end, and Run will not get to close the pool
			if err := p.Close(); err != nil {
				t.Errorf("sessiontest: %v", err)
			}
		} else if !t.Failed() {
			if err := w.reset(p.Options.URL); err != nil {
				t.Logf("sessiontest: the browser is not reused, as its reset failed: %v", err)
			} else if p.keep(target, w) {
				return
			}
		}
		finish(t, w.Browser, p.Options.Root)
	})
	return w.Browser
}

func (p *Pool) turn(target string) *turn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turns == nil {
		p.turns, p.idle = map[string]*turn{}, map[string]*warm{}
	}
	if p.turns[target] == nil {
		p.turns[target] = &turn{taken: make(chan struct{}, 1)}
	}
	return p.turns[target]
}

func (p *Pool) take(ctx context.Context, target string) (*warm, error) {
	p.mu.Lock()
	w := p.idle[target]
	delete(p.idle, target)
	p.mu.Unlock()
	if w != nil {
		if w.Session() == nil || w.Err() == nil && time.Until(w.Session().Deadline()) > leastLife {
			return w, nil
		}
		if err := retire(w); err != nil {
			return nil, err
		}
	}
	b, err := browser.Open(ctx, target, p.Options)
	if errors.Is(err, quota.ErrFull) || errors.Is(err, quota.ErrContended) {
		b, err = p.awaitSlot(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	return &warm{b, b.State().Orientation}, nil
}

// awaitSlot gives up the pool's own devices first, or the test might wait for them.
func (p *Pool) awaitSlot(ctx context.Context, target string) (*browser.Browser, error) {
	starve := func(n int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.starved += n
	}
	starve(1)
	defer starve(-1)
	if err := p.Close(); err != nil {
		return nil, err
	}
	opts := p.Options
	opts.Session.WaitForSlot = true
	return browser.Open(ctx, target, opts)
}

func (p *Pool) keep(target string, w *warm) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.starved == 0 {
		p.idle[target] = w
	}
	return p.starved == 0
}

// Close releases the browsers that no test is using. The pool stays usable.
func (p *Pool) Close() error {
	p.mu.Lock()
	var idle []*warm
	for _, w := range p.idle {
		idle = append(idle, w)
	}
	clear(p.idle)
	p.mu.Unlock()
	var errs []error
	for _, w := range idle {
		errs = append(errs, retire(w))
	}
	return errors.Join(errs...)
}

// retire closes a browser on which no test has failed.
func retire(w *warm) error {
	_ = mark(w.Browser, true, "") // the dashboard is no reason to fail another test
	return w.Close(context.Background())
}
