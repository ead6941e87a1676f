package session_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/redisslots"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// playEndlessly opens one session after another until the process is killed.
func (r role) playEndlessly(ctx context.Context, m *session.Manager) error {
	for {
		s, err := m.Open(ctx, session.Request{Target: "phone", Name: r.Name, WaitForSlot: true, OnEvent: func(e session.Event) {
			line, _ := json.Marshal(entryOf(e))
			fmt.Printf("%s\n", line)
		}})
		if err == nil {
			err = errors.Join(s.Do(ctx, pay), s.Release(ctx))
		}
		if errors.Is(err, quota.ErrFull) || errors.Is(err, quota.ErrUnavailable) || errors.Is(err, session.ErrPersistence) {
			return err
		}
	}
}

// TestAStormOfRealProcesses kills processes at random moments, spoils the hub's
// replies, and pauses and restarts a real Redis.
func TestAStormOfRealProcesses(t *testing.T) {
	seed, rounds, blows := testenv.Seed(t), 2, 6
	if testenv.All() {
		rounds, blows = 8, 30
	}
	for round := range rounds {
		t.Run(fmt.Sprint([]string{"files", "redis"}[round%2], round/2), func(t *testing.T) {
			t.Parallel()
			s := newStorm(t, rand.New(rand.NewPCG(seed, uint64(round))), round%2 == 1)
			for blow := range blows {
				s.awaitProgress()
				s.strike(blow)
			}
			s.awaitProgress()
			s.finish()
		})
	}
}

type storm struct {
	*rig
	random    *rand.Rand
	cloud     *providersim.Cloud
	server    *testenv.RedisServer // nil for slot files
	roots     []string
	operators []*session.Manager // one for each root
	journal   journal

	kill                    [6]func() // ends a process and waits for it
	kills, pauses, restarts int
}

func newStorm(t *testing.T, random *rand.Rand, fleet bool) *storm {
	s := &storm{random: random, roots: []string{t.TempDir()}}
	s.rig, s.cloud = cloudRig(t, providersim.Appium, childSlots, providersim.Options{})
	s.hub.Handle(click, func(webdrivertest.Request) webdrivertest.Response {
		time.Sleep(150 * time.Millisecond)
		return webdrivertest.Value(nil)
	})
	if fleet {
		s.server, s.roots = testenv.NewRedisServer(t, "--requirepass", canary), append(s.roots, t.TempDir())
		leaser, err := redisslots.Open("redis://:" + url.QueryEscape(canary) + "@" + s.server.Address)
		s.wantErr(err, nil)
		t.Cleanup(func() { leaser.Close() })
		s.options.Leaser = leaser
	}
	for _, s.options.Root = range s.roots {
		s.operators = append(s.operators, s.manager(session.Limits{}))
	}
	for i := range s.kill {
		s.start(i)
	}
	return s
}

func (s *storm) start(i int) {
	child := role{Name: fmt.Sprint("child", i), Root: s.roots[i%len(s.roots)], Provider: s.cloud.Provider(), Endless: true}
	if s.server != nil {
		child.Redis = s.server.Address
	}
	ctx, cancel := context.WithCancel(context.Background())
	cmd := child.command(ctx)
	cmd.Stderr = &s.shown
	events, err := cmd.StdoutPipe()
	s.wantErr(errors.Join(err, cmd.Start()), nil)
	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(events); lines.Scan(); {
			if e := (entry{}); json.Unmarshal(lines.Bytes(), &e) == nil {
				s.journal.note(e)
			}
		}
		if err := cmd.Wait(); ctx.Err() == nil {
			s.Errorf("%s ended by itself: %v", child.Name, err)
		}
	})
	s.kill[i] = func() { cancel(); reading.Wait() }
	s.Cleanup(s.kill[i])
}

// strike deals the blows in rotation, so that a short storm has them all.
func (s *storm) strike(blow int) {
	within := func(d time.Duration) time.Duration { return time.Duration(s.random.Int64N(int64(d))) }
	s.hub.Inject(webdrivertest.Fault{Command: newSession, Status: []int{408, 500, 502, 503, 520, 524}[s.random.IntN(6)], Body: canary})
	s.hub.Inject(webdrivertest.Fault{Command: deleteSession, Drop: true, NotRun: s.random.IntN(2) == 0})
	time.Sleep(within(300 * time.Millisecond))
	victim := s.random.IntN(len(s.kill))
	s.kill[victim]()
	s.kills++
	s.start(victim)
	switch {
	case s.server == nil:
	case blow%6 == 2:
		s.pauses++
		s.server.Pause()
		time.Sleep(time.Second + within(6*time.Second))
		s.server.Resume()
	case blow%6 == 4:
		s.restarts++
		s.server.Kill()
		time.Sleep(within(1500 * time.Millisecond))
		s.server.Start()
	}
}

// awaitProgress waits until every slot could have changed hands twice.
func (s *storm) awaitProgress() {
	goal := len(s.hub.Sessions()) + 2*childSlots
	for giveUp := time.Now().Add(time.Minute); len(s.hub.Sessions()) < goal; time.Sleep(100 * time.Millisecond) {
		s.checkTracked()
		s.forgetUnsent(2 * time.Second)
		if time.Now().After(giveUp) {
			s.Fatalf("no progress; allocations: %+v", s.unreleased(s.operators[0]))
		}
	}
}

func (s *storm) checkTracked() {
	for _, live := range s.hub.LiveSessions() {
		_, reference, _ := strings.Cut(fmt.Sprint(live.Requested["horizon:name"]), " ")
		tracked := slices.ContainsFunc(s.roots, func(root string) bool {
			_, err := os.Stat(filepath.Join(root, "remote-allocations", reference+".json"))
			return err == nil
		})
		if !tracked && slices.ContainsFunc(s.hub.LiveSessions(), func(still webdrivertest.Session) bool { return still.ID == live.ID }) {
			s.Fatalf("a live session has no record: %v", live.Requested)
		}
	}
}

// forgetUnsent does what the manual asks of an operator when a process died
// before it had a session id, and the dashboard shows no such session.
func (s *storm) forgetUnsent(olderThan time.Duration) {
	for _, m := range s.operators {
		for _, a := range s.unreleased(m) {
			shown := slices.ContainsFunc(s.hub.LiveSessions(), func(live webdrivertest.Session) bool {
				return strings.Contains(fmt.Sprint(live.Requested), a.Reference)
			})
			if a.Orphaned && a.Status == session.StatusIdentityUnavailable && !shown && time.Since(a.Created) > olderThan {
				_ = s.show(m.Forget(s.Context(), a.Reference)) // a run may be at it too
			}
		}
	}
}

func (s *storm) finish() {
	for _, kill := range s.kill {
		kill()
	}
	s.hub.ClearFaults()
	for _, m := range s.operators {
		s.eventually("the clean-up", func() bool {
			_, err := m.ReleaseOrphans(s.Context())
			s.forgetUnsent(0)
			return err == nil
		})
	}
	leases, err := s.operators[0].OtherLeases(s.Context())
	if live := s.hub.LiveSessions(); len(live) > 0 || len(leases) > 0 || err != nil {
		s.Errorf("%d sessions are live, and these leases are left: %+v, %v", len(live), leases, err)
	}
	if peak := s.hub.PeakSessions(); peak > childSlots {
		s.Errorf("%d sessions were live at once on %d slots", peak, childSlots)
	}
	if overtakers := s.journal.overtakers(childSlots); len(overtakers) > 0 || len(s.journal.illegal) > 0 || s.journal.queued == 0 {
		s.Errorf("of %d waiters, these overtook one: %v; changed state wrongly: %v", s.journal.queued, overtakers, s.journal.illegal)
	}
	s.Logf("%d devices, %d waits in a queue, %d kills, %d pauses, %d restarts", len(s.hub.Sessions()), s.journal.queued, s.kills, s.pauses, s.restarts)
}
