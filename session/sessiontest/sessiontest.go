// Package sessiontest gives a Go test a browser, and cleans up after it.
//
//	func TestCheckout(t *testing.T) {
//		p := sessiontest.Open(t, "")
//		sessiontest.Run(t, p,
//			page.Navigate(shopURL),
//			page.Click(page.Role("button", "Pay")),
//			page.Wait(page.CSS("#receipt"), page.HasText("Thank you")),
//		)
//	}
//
// That test runs on a local browser. With HORIZON_BROWSER_TARGET=ios_phone it
// runs on that target of the configuration, after waiting for a free slot, so
// `go test ./...` queues where it would exceed the provider's quota. The name
// "local" is a local browser, unless the configuration has a target of that name.
//
// Each loopback URL that a test opens is exposed, as by Options.Expose, so a
// phone reaches an httptest server if its provider has a tunnel.
//
// When the test ends, its result goes to the provider's dashboard and the
// device is released. A failure prints the last steps and the page's errors, and
// leaves a report in HORIZON_BROWSER_EVIDENCE, or else in test-evidence under the
// root. HORIZON_BROWSER_TRACE=screenshots adds a picture of each step.
//
// [Each] runs a test on several targets, and a [Pool] keeps a device warm from
// one test to the next. [Flows] runs a folder of YAML flows as subtests.
package sessiontest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// cleanupTime bounds each of the steps after a test, other than the release.
const cleanupTime = 20 * time.Second

// Open returns a browser that is closed when t ends. The target "" means the
// first that HORIZON_BROWSER_TARGET names, or else a local browser. It takes
// at most one Options.
func Open(t testing.TB, target string, opts ...browser.Options) *browser.Browser {
	t.Helper()
	return open(t, cmp.Or(target, chosenTargets()[0]), only(t, opts))
}

// Each runs test as a parallel subtest on each of targets, in which "" is a
// local browser. No targets mean those of HORIZON_BROWSER_TARGET, separated by
// commas, or else a local browser. It takes at most one Options.
func Each(t *testing.T, targets []string, test func(*testing.T, *browser.Browser), opts ...browser.Options) {
	t.Helper()
	each(t, targets, func(t *testing.T, target string) { test(t, open(t, target, only(t, opts))) })
}

func each(t *testing.T, targets []string, test func(t *testing.T, target string)) {
	t.Helper()
	for _, target := range orChosen(targets) {
		t.Run(cmp.Or(target, localName), func(t *testing.T) {
			t.Parallel()
			test(t, target)
		})
	}
}

func orChosen(targets []string) []string {
	if len(targets) == 0 {
		return chosenTargets()
	}
	return targets
}

const localName = "local"

// resolve returns the target that [browser.Open] takes for a name.
func resolve(name string, opts browser.Options) string {
	if name != localName {
		return name
	}
	ctx, manager := context.Background(), opts.Manager
	if manager == nil {
		var err error
		if manager, err = browser.NewManager(opts); err != nil {
			return name // Open reports what is wrong with the configuration.
		}
		defer manager.Close(ctx)
	}
	if _, err := manager.Target(ctx, name); errors.Is(err, remote.ErrTargetUnknown) {
		return ""
	}
	return name
}

// logGaps tells the test what its browser could not take of Options.Storage.
func logGaps(t testing.TB, restored page.StorageSummary) {
	t.Helper()
	for _, gap := range restored.Gaps {
		t.Logf("sessiontest: storage: %s", gap)
	}
}

func chosenTargets() []string {
	targets := strings.FieldsFunc(os.Getenv("HORIZON_BROWSER_TARGET"), func(r rune) bool { return r == ',' || r == ' ' })
	if len(targets) == 0 {
		return []string{""}
	}
	return targets
}

func only[Options any](t testing.TB, opts []Options) Options {
	t.Helper()
	if len(opts) > 1 {
		t.Fatalf("sessiontest: got %d Options, and takes at most one", len(opts))
	}
	return append(opts, *new(Options))[0]
}

func open(t testing.TB, target string, opts browser.Options) *browser.Browser {
	t.Helper()
	ctx, cancel := openContext(t)
	defer cancel()
	opts.Session.WaitForSlot, opts.Session.Name = true, cmp.Or(opts.Session.Name, t.Name())
	tracing := traceOptions(t)
	b, err := openBrowser(ctx, resolve(target, opts), opts)
	if err != nil {
		t.Fatalf("sessiontest: cannot open %s: %v", cmp.Or(target, "a local browser"), err)
	}
	evidence := gatherEvidence(t, b, target, opts.Root, tracing)
	t.Cleanup(func() {
		t.Helper()
		defer finish(t, b)
		evidence.keep(t)
	})
	logGaps(t, b.Restored())
	return b
}

// openContext gives up before `go test -timeout` would end the process in the middle of an allocation.
func openContext(t testing.TB) (context.Context, context.CancelFunc) {
	if t, ok := t.(*testing.T); ok {
		if deadline, ok := t.Deadline(); ok {
			return context.WithDeadline(t.Context(), deadline.Add(-min(time.Until(deadline)/4, 40*time.Second)))
		}
	}
	return context.WithCancel(t.Context())
}

// finish reports t's result and closes b.
func finish(t testing.TB, b *browser.Browser) {
	failed := t.Failed() || panicking()
	if !t.Skipped() || failed {
		if err := mark(b, !failed, t.Name()); err != nil {
			t.Logf("sessiontest: the provider's dashboard was not told the result: %v", err)
		}
	}
	if err := closeBrowser(b); err != nil {
		t.Errorf("sessiontest: %v", err)
	}
}

// panicking reports whether a clean-up runs because its test panicked. The
// testing package marks such a test as failed only after its clean-ups.
func panicking() bool {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if found := frame.Function == "runtime.gopanic"; found || !more {
			return found
		}
	}
}

func mark(b *browser.Browser, passed bool, reason string) error {
	if b.Session() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
	defer cancel()
	if err := b.Session().Mark(ctx, passed, reason); !errors.Is(err, remote.ErrNoAPI) {
		return err
	}
	return nil
}
