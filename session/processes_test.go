package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota/redisslots"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// childVariable holds the role of a test binary that runs as a contender.
const childVariable = "SESSION_TEST_CHILD"

const childSlots, childLives = 3, 3

type role struct {
	Name, Root string
	Provider   remote.Provider
	// DieAt is the state, in its last life, at which the process is killed.
	DieAt session.State
	// Redis is the address of a shared quota, or "" for slot files.
	Redis string
	// Endless makes it go on through any failure, and write its events to stdout.
	Endless bool
}

func (r role) command(ctx context.Context) *exec.Cmd {
	encoded, _ := json.Marshal(r)
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env = append(os.Environ(), childVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func runChild(encoded string) int {
	var r role
	err := json.Unmarshal([]byte(encoded), &r)
	if err == nil {
		err = r.play()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, r.Name, "failed:", err)
		return 1
	}
	return 0
}

func (r role) play() error {
	limit := 2 * time.Minute
	if r.Endless {
		limit = time.Hour // it may be spared for a whole storm
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	options := cloudOptions(r.Provider, childSlots)
	options.Root, options.Logger = r.Root, slog.New(slog.NewTextHandler(os.Stderr, nil))
	if r.Redis != "" {
		leaser, err := redisslots.Open("redis://:" + url.QueryEscape(canary) + "@" + r.Redis)
		if err != nil {
			return err
		}
		options.Leaser = leaser
	}
	m, err := session.NewManager(options)
	if err != nil {
		return err
	} else if r.Endless {
		return r.playEndlessly(ctx, m)
	}
	for life := 1; life <= childLives; life++ {
		s, err := m.Open(ctx, session.Request{Target: "phone", Name: fmt.Sprintf("%slife%d", r.Name, life), WaitForSlot: true, OnEvent: func(e session.Event) {
			if life == childLives && e.State == r.DieAt {
				self, _ := os.FindProcess(os.Getpid())
				_ = self.Kill()
				time.Sleep(time.Hour)
			}
		}})
		if err != nil {
			return err
		}
		if err := s.Do(ctx, pay); err != nil {
			return err
		}
		if err := s.Release(ctx); err != nil {
			return err
		}
	}
	return m.Close(ctx)
}

func TestSixteenProcessesShareThreeSlots(t *testing.T) {
	r, cloud := cloudRig(t, providersim.SeleniumGrid, childSlots, providersim.Options{})
	r.hub.Inject(webdrivertest.Fault{Command: click, Delay: 50 * time.Millisecond, Times: -1})
	// StateAllocating stands for a kill while the hub holds back its reply.
	fates := make([]session.State, 16)
	copy(fates, []session.State{
		session.StateValidating, session.StateAllocating, session.StateAllocating, session.StateConnecting,
		session.StateReady, session.StateReady, session.StateReleasing,
	})
	rand.New(rand.NewPCG(testenv.Seed(t), 0)).Shuffle(len(fates), func(i, j int) { fates[i], fates[j] = fates[j], fates[i] })

	var children sync.WaitGroup
	for i, fate := range fates {
		child := role{Name: fmt.Sprint("child", i), Root: r.options.Root, Provider: cloud.Provider(), DieAt: fate}
		ctx, kill := context.WithCancel(t.Context())
		if fate == session.StateAllocating {
			child.DieAt = ""
			hold, _ := gate(t)
			struck := r.hub.Inject(webdrivertest.Fault{Command: newSession, BodyContains: fmt.Sprintf("%slife%d", child.Name, childLives), Hold: hold})
			go func() {
				select {
				case <-struck:
				case <-ctx.Done():
				}
				kill()
			}()
		}
		cmd := child.command(ctx)
		cmd.Stderr = &r.shown
		children.Go(func() {
			defer kill()
			if err := cmd.Run(); (err == nil) != (fate == "") {
				t.Errorf("%s, to be killed at %q, ended with %v", child.Name, fate, err)
			}
		})
	}
	children.Wait()

	_, err := r.manager(session.Limits{}).ReleaseOrphans(t.Context())
	r.wantErr(err, nil)
	r.wantNothingHeld()
	r.wantCount(newSession, len(fates)*childLives-1) // one died before asking
	if peak := r.hub.PeakSessions(); peak > childSlots {
		t.Errorf("%d sessions were live at once on %d slots", peak, childSlots)
	}
	if t.Failed() {
		t.Log(r.shown.String())
	}
}
