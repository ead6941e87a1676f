package session_test

import (
	"context"
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// BenchmarkConcurrentSessions holds 500 sessions at once over TLS. The hub is in
// the same process, so its memory is counted too.
func BenchmarkConcurrentSessions(b *testing.B) {
	const sessions, heapBudget = 500, 100 << 10
	var heap, stack float64
	for b.Loop() {
		r := newRigWith(b, sessions, webdrivertest.Options{Token: canary})
		r.options.Logger = nil
		m, err := session.NewManager(r.options)
		r.wantErr(err, nil)
		before := memory()
		var group errgroup.Group
		for range sessions {
			group.Go(func() error {
				s, err := m.Open(b.Context(), session.Request{Target: "phone"})
				if err != nil {
					return err
				}
				return s.Do(b.Context(), pay)
			})
		}
		r.wantErr(group.Wait(), nil)
		after := memory()
		heap = max(heap, (float64(after.HeapAlloc)-float64(before.HeapAlloc))/sessions)
		stack = max(stack, (float64(after.StackInuse)-float64(before.StackInuse))/sessions)
		if live := len(r.hub.LiveSessions()); live != sessions {
			b.Fatalf("%d sessions are live", live)
		}
		r.wantErr(m.Close(context.Background()), nil)
		r.wantNothingHeld()
	}
	b.ReportMetric(heap/1024, "heap-KiB/session")
	b.ReportMetric(stack/1024, "stack-KiB/session")
	if heap > heapBudget {
		b.Errorf("a session takes %.0f bytes of heap, over the budget of %d", heap, heapBudget)
	}
}

// BenchmarkLifecycle is what ownership adds to New Session and DELETE: a slot,
// and a record that is flushed to disk twice.
func BenchmarkLifecycle(b *testing.B) {
	r := newRig(b, 1)
	r.options.Logger = nil
	m := r.manager(session.Limits{})
	for b.Loop() {
		s, err := m.Open(b.Context(), session.Request{Target: "phone"})
		r.wantErr(err, nil)
		r.wantErr(s.Release(b.Context()), nil)
	}
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}
