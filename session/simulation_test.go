package session_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

var simulatedLimits = session.Limits{Allocation: time.Second, Idle: 700 * time.Millisecond, Lifetime: 2 * time.Second, Release: 500 * time.Millisecond}

// TestSimulatedLifecycles runs real managers, records and slot files on virtual
// time. Every life has at least one fault.
func TestSimulatedLifecycles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a simulated death needs symbolic links")
	}
	const livesPerRound = 250
	seed, rounds := testenv.Seed(t), 4
	if testenv.All() {
		rounds = 400
	}
	var lives, devices, queued, deaths atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d lifecycles, %d devices, %d waits in a queue, %d deaths", lives.Load(), devices.Load(), queued.Load(), deaths.Load())
	})
	for round := range rounds {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Parallel()
			dir := quickDir(t)
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, dir, rand.New(rand.NewPCG(seed, uint64(round))), round%2 == 0, round%4 == 3 || round%16 == 2)
				w.run(livesPerRound)
				lives.Add(int64(len(w.journal.lives)))
				devices.Add(int64(w.hub.made))
				queued.Add(int64(w.journal.queued))
				deaths.Add(int64(w.deaths))
			})
		})
	}
}

// quickDir is in memory where it can be, since each record is flushed to disk.
func quickDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "session-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// A world is a hub, a root and the processes that share them.
type world struct {
	*testing.T
	dir     string
	random  *rand.Rand
	hub     *simulatedHub
	store   *shakyStore // nil for slot files
	lookup  bool
	journal journal

	mu        sync.Mutex
	processes [3]*process
	started   int
	deaths    int
	doomed    chan *process
	ending    sync.WaitGroup
}

func newWorld(t *testing.T, dir string, random *rand.Rand, lookup, shaky bool) *world {
	w := &world{T: t, dir: dir, random: random, lookup: lookup, doomed: make(chan *process, 64)}
	w.hub = &simulatedHub{t: t, slots: 1 + random.IntN(4), lifetime: simulatedLimits.Lifetime, devices: map[string]*device{}}
	if shaky {
		w.store = &shakyStore{random: rand.New(rand.NewPCG(random.Uint64(), 0)), leases: map[string]time.Time{}}
	}
	w.must(os.Mkdir(filepath.Join(dir, "root"), 0o700))
	for i := range w.processes {
		w.processes[i] = w.start()
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Write takes all that a user could see.
func (w *world) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("canary")) || bytes.Contains(text, []byte("session-of-")) {
		w.Errorf("shown: %s", text)
	}
	return len(text), nil
}

// A process is a manager whose ways to the hub, the store and the root can be cut.
type process struct {
	*session.Manager
	w     *world
	root  string // a link to the world's
	alive context.Context
	die   context.CancelFunc
}

func (p *process) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := errors.Join(p.alive.Err(), req.Context().Err()); err != nil {
		return nil, err
	}
	return p.w.hub.RoundTrip(req)
}

type processStore struct{ *process }

func (p processStore) Acquire(_ context.Context, lease quota.Lease) error {
	return p.w.store.Acquire(p.alive, lease)
}

func (p processStore) Release(_ context.Context, lease quota.Lease) error {
	return p.w.store.Release(p.alive, lease)
}

func (w *world) start() *process {
	w.started++
	p := &process{w: w, root: filepath.Join(w.dir, fmt.Sprint("link", w.started))}
	p.alive, p.die = context.WithCancel(w.Context())
	w.must(os.Symlink("root", p.root))
	options := session.Options{
		Config: gridConfig("http://127.0.0.1/wd/hub", w.hub.slots), Root: p.root, Stores: credentials.Stores{Session: token(canary)},
		Adapters: []remote.Adapter{withoutLookup{remote.Generic()}}, Logger: slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	if w.lookup {
		options.Adapters[0] = withLookup{withoutLookup{remote.Generic()}, w.hub}
	}
	if w.store != nil {
		options.Leaser = processStore{p}
	}
	var err error
	p.Manager, err = session.NewManager(options)
	w.must(err)
	p.Compress(simulatedLimits)
	w.must(p.UseTransport("grid", p))
	return p
}

// kill needs every other goroutine to be blocked, so that nothing of p runs after its death.
func (w *world) kill(p *process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.processes {
		if w.processes[i] == p {
			w.deaths++
			w.must(errors.Join(os.Remove(p.root), os.WriteFile(p.root, nil, 0o600)))
			p.DropLocks()
			p.die()
			w.ending.Go(func() { _ = p.Close(p.alive) })
			w.processes[i] = w.start()
		}
	}
}

// A fate is all that goes wrong in one life.
type fate struct {
	script
	name          string
	doesNotWait   bool
	cancelAfter   time.Duration
	cancelAt      session.State
	dieAt         session.State
	dieAfter      time.Duration
	neverReleases bool
}

func (w *world) drawFate(index int) fate {
	random := w.random
	within := func(d time.Duration) time.Duration { return 1 + time.Duration(random.Int64N(int64(d))) }
	anyState := func() session.State {
		return []session.State{session.StateValidating, session.StateAllocating, session.StateConnecting, session.StateReady, session.StateReleasing}[random.IntN(5)]
	}
	anyTrouble := func() trouble {
		return []trouble{
			{drop: true}, {drop: true, notRun: true}, {status: 502}, {status: 504, notRun: true}, {status: 520 + random.IntN(5)}, {status: 200},
			{status: 303}, {status: 401, notRun: true}, {status: 404, notRun: true}, {status: 429, notRun: true}, {status: 503, notRun: true},
			{replyAfter: within(1500 * time.Millisecond)},
		}[random.IntN(12)]
	}
	f := fate{name: fmt.Sprintf("life%dx", index), doesNotWait: random.IntN(10) == 0}
	f.listedAfter = within(300 * time.Millisecond)
	for range 1 + random.IntN(2) {
		switch n := random.IntN(100); {
		case n < 14:
			f.create = anyTrouble()
		case n < 22 && w.lookup: // without a lookup, such a refusal has to be believed
			f.create = trouble{status: []int{408, 500, 503}[random.IntN(3)], runAfter: within(500*time.Millisecond) * time.Duration(random.IntN(2))}
		case n < 45:
			f.click = anyTrouble()
		case n < 70:
			for range 1 + random.IntN(4) {
				f.deletes = append(f.deletes, anyTrouble())
			}
		case n < 85:
			f.cancelAt = anyState()
		case n < 95:
			f.cancelAfter = within(500 * time.Millisecond)
		case n < 98:
			f.neverReleases = true
		default:
			f.dieAt, f.dieAfter = anyState(), within(15*time.Millisecond)
		}
	}
	return f
}

func (w *world) run(lives int) {
	fates := make(chan fate, lives)
	for i := range lives {
		fates <- w.drawFate(i)
	}
	close(fates)
	var workers sync.WaitGroup
	for worker := range w.hub.slots + 2 {
		workers.Go(func() {
			for f := range fates {
				w.mu.Lock()
				p := w.processes[worker%len(w.processes)]
				w.mu.Unlock()
				w.live(p, f)
			}
		})
	}
	finished := make(chan struct{})
	go func() { workers.Wait(); close(finished) }()
	for running := true; running; {
		var victim *process
		select {
		case victim = <-w.doomed:
		case <-time.After(250 * time.Millisecond):
		case <-finished:
			running = false
		}
		synctest.Wait()
		w.checkTracked()
		w.kill(victim)
	}
	w.finish()
}

func (w *world) live(p *process, f fate) {
	w.hub.expect(f.name, f.script)
	ctx, cancel := context.WithTimeout(p.alive, 5*time.Minute)
	defer cancel()
	if f.cancelAfter > 0 {
		defer time.AfterFunc(f.cancelAfter, cancel).Stop()
	}
	var reference string
	s, err := p.Open(ctx, session.Request{Target: "phone", Name: f.name, WaitForSlot: !f.doesNotWait, OnEvent: func(e session.Event) {
		fmt.Fprintf(w, "%v %s", e, session.ProviderNote(e.Err))
		if p.alive.Err() == nil {
			w.journal.note(entryOf(e))
		}
		if e.State == session.StateValidating {
			reference = e.Reference
		}
		if e.State == f.cancelAt {
			cancel()
		}
		if e.State == f.dieAt && !e.Progress {
			time.AfterFunc(f.dieAfter, func() { w.doomed <- p })
		}
	}})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || !f.doesNotWait && ctx.Err() == nil && errors.Is(err, quota.ErrUnavailable) {
		w.Errorf("%+v: the waiter was not served: %v", f, err)
	}
	if err == nil {
		clickErr := s.Do(ctx, pay)
		fmt.Fprint(w, clickErr, session.ProviderNote(clickErr))
		if clicks := w.hub.device(f.name).clicks; clicks > 1 || clickErr == nil && clicks == 0 {
			w.Errorf("%+v: %d clicks, and the error %v", f, clicks, clickErr)
		}
		if f.neverReleases {
			<-s.Done()
		}
		if err = s.Release(ctx); err == nil && new(w.hub.device(f.name)).live() {
			w.Errorf("%+v: reported as released, and still live", f)
		}
	}
	fmt.Fprint(w, err, session.ProviderNote(err))
	if asked := w.hub.device(f.name).asked; asked > 1 {
		w.Errorf("%+v: New Session was sent %d times", f, asked)
	}
	// The record goes last, so it is read first.
	if w.store != nil && w.record(reference) == nil && w.store.holds(reference) && p.alive.Err() == nil {
		w.Errorf("%+v: a lease has no record after %v", f, err)
	}
}

func (w *world) record(reference string) []byte {
	data, _ := os.ReadFile(filepath.Join(w.dir, "root", "remote-allocations", reference+".json"))
	return data
}

func (w *world) checkTracked() {
	for _, reference := range w.hub.liveReferences() {
		if record := w.record(reference); record == nil || bytes.Contains(record, []byte(`"released"`)) || bytes.Contains(record, []byte("canary")) {
			w.Errorf("the live session of %s has the record %q", reference, record)
		}
	}
}

// finish checks that a later run finds the whole quota, and clears what is left.
func (w *world) finish() {
	for _, p := range w.processes {
		fmt.Fprint(w, p.Close(w.Context()))
	}
	w.ending.Wait()
	w.checkTracked()
	time.Sleep(2 * (simulatedLimits.Allocation + simulatedLimits.Lifetime))
	last := w.start()
	for i := range w.hub.slots {
		name := fmt.Sprintf("life%dx", 1e6+i)
		w.hub.expect(name, script{})
		_, err := last.Open(w.Context(), session.Request{Target: "phone", Name: name, WaitForSlot: w.store != nil})
		w.must(err)
	}
	time.Sleep(time.Minute)
	w.must(last.Close(w.Context()))
	if left, err := last.Allocations(); err != nil {
		w.Error(err)
	} else {
		for _, allocation := range left {
			if allocation.Status != session.StatusReleased {
				w.Errorf("left: %+v", allocation)
			}
		}
	}
	if overtakers := w.journal.overtakers(w.hub.slots); len(overtakers) > 0 || len(w.journal.illegal) > 0 {
		w.Errorf("overtook a waiter: %v; changed state wrongly: %v", overtakers, w.journal.illegal)
	}
}

// Only the real time limits show that Ctrl-C takes at most 35 seconds.
func TestCloseIsBoundedWhenALateDeviceWillNotBeReleased(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		hang := trouble{notRun: true, replyAfter: time.Hour}
		m, hub := managerOnVirtualTime(t, dir, withoutLookup{remote.Generic()}, script{create: trouble{replyAfter: 29 * time.Second}, deletes: []trouble{hang, hang, hang}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := m.Open(ctx, session.Request{Target: "phone", Name: onlyLife}); !errors.Is(err, session.ErrAllocationUnknown) {
			t.Fatal(err)
		}
		interrupted := time.Now()
		if err := m.Close(ctx); !errors.Is(err, session.ErrReleaseUnknown) || time.Since(interrupted) > 35*time.Second {
			t.Errorf("Close = %v after %v", err, time.Since(interrupted))
		}
		if tries := 3 - len(hub.device(onlyLife).deletes); tries == 0 {
			t.Error("the device got no DELETE")
		}
	})
}
