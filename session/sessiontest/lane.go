package sessiontest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/session/browser"
)

// leastLife is what a warm device must have left before its hard deadline to be given to another test.
const leastLife = 2 * time.Minute

// A lane is a pool's browsers of one target. The pool's lock guards it.
type lane struct {
	pool   *Pool
	target string
	size   int

	idle []*browser.Browser
	// out counts the browsers that are in use or being opened, and warming those that no test has asked for yet.
	out, warming int
	// holders are the names of the tests that have one.
	holders []string
	// failure is that of a browser that was being warmed.
	failure error
	// changed is closed, and replaced, when a waiting test may get further.
	changed chan struct{}
}

// update changes the lane and wakes those who wait.
func (l *lane) update(change func()) {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	change()
	close(l.changed)
	l.changed = make(chan struct{})
}

// await calls ready, with the lock held, until it returns true.
func (l *lane) await(ctx context.Context, ready func() bool) error {
	for {
		l.pool.mu.Lock()
		done, changed := ready(), l.changed
		l.pool.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errors.New("other tests kept the pool's browsers until the deadline")
		}
	}
}

func (l *lane) warm() {
	var missing int
	l.update(func() {
		missing = l.size - l.out - len(l.idle)
		l.out, l.warming = l.out+missing, l.warming+missing
	})
	for range missing {
		go func() {
			opts := l.pool.Options
			opts.Session.WaitForSlot = false // Close waits for this, and may be about to free the slot.
			w, err := l.open(context.Background(), opts)
			l.update(func() {
				if l.out, l.warming = l.out-1, l.warming-1; err == nil {
					l.idle = append(l.idle, w)
				} else if !noSlot(err) {
					l.failure = err
				}
			})
		}()
	}
}

func noSlot(err error) bool {
	return errors.Is(err, quota.ErrFull) || errors.Is(err, quota.ErrContended)
}

// take returns a browser for the test of that name, which must keep or drop it, and then leave.
func (l *lane) take(ctx context.Context, test string) (*browser.Browser, error) {
	for room := l.size; ; {
		w, err := l.claim(ctx, test, room)
		if err != nil {
			return nil, err
		}
		if w, err = l.freshen(ctx, w); noSlot(err) {
			if others := l.yield(); others > 0 {
				room = others // One of ours will be free sooner than a new one, and at no cost.
				continue
			}
			w, err = l.awaitSlot(ctx)
		}
		if err != nil {
			l.drop()
			return nil, err
		}
		l.update(func() { l.holders = append(l.holders, test) })
		return w, nil
	}
}

// claim waits for an idle browser, or until fewer than room are out; it then returns nil, and the caller opens one.
func (l *lane) claim(ctx context.Context, test string, room int) (w *browser.Browser, err error) {
	waitErr := l.await(ctx, func() bool {
		own := slices.DeleteFunc(slices.Clone(l.holders), func(holder string) bool { return !strings.HasPrefix(test+"/", holder+"/") })
		switch {
		case len(l.idle) > 0:
			w, l.idle = l.idle[0], l.idle[1:]
		case l.failure != nil:
			err, l.failure = l.failure, nil
			return true
		case len(own) >= l.size:
			err = fmt.Errorf("%s has the pool's browser until it ends, so this Open would wait for ever; pass that browser on, or raise Size", own[0])
			return true
		case l.out >= room:
			return false
		}
		l.out++
		return true
	})
	return w, errors.Join(err, waitErr)
}

// yield gives up a claim if other browsers of the lane are out, and returns how many are.
func (l *lane) yield() (others int) {
	l.update(func() {
		if others = l.out - 1; others > 0 {
			l.out--
		}
	})
	return others
}

// freshen returns w, or a new browser if w is nil or near its end.
func (l *lane) freshen(ctx context.Context, w *browser.Browser) (*browser.Browser, error) {
	if w != nil {
		if w.Session() == nil || w.Err() == nil && time.Until(w.Session().Deadline()) > leastLife {
			return w, nil
		}
		if err := retire(w); err != nil {
			return nil, err
		}
	}
	return l.open(ctx, l.pool.Options)
}

func (l *lane) open(ctx context.Context, opts browser.Options) (*browser.Browser, error) {
	return openBrowser(ctx, l.target, opts)
}

// awaitSlot gives up the pool's own idle devices first, or the test might wait for them.
func (l *lane) awaitSlot(ctx context.Context) (*browser.Browser, error) {
	l.update(func() { l.pool.starved++ })
	defer l.update(func() { l.pool.starved-- })
	if err := l.pool.Close(); err != nil {
		return nil, err
	}
	opts := l.pool.Options
	opts.Session.WaitForSlot = true
	return l.open(ctx, opts)
}

// keep takes a browser back, unless a test is waiting for its slot.
func (l *lane) keep(w *browser.Browser) (kept bool) {
	l.update(func() {
		if kept = l.pool.starved == 0; kept {
			l.out, l.idle = l.out-1, append(l.idle, w)
		}
	})
	return kept
}

// drop says that a browser which was out has been closed, or never opened.
func (l *lane) drop() { l.update(func() { l.out-- }) }

func (l *lane) leave(test string) {
	l.update(func() {
		i := slices.Index(l.holders, test)
		l.holders = slices.Delete(l.holders, i, i+1)
	})
}

// drain takes the idle browsers, once none is being warmed.
func (l *lane) drain() (idle []*browser.Browser) {
	_ = l.await(context.Background(), func() bool { // That context never ends.
		if l.warming == 0 {
			idle, l.idle = l.idle, nil
		}
		return l.warming == 0
	})
	return idle
}
