package session_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// mishaps can befall any request, before or after the hub has acted on it.
var mishaps = []webdrivertest.Fault{
	{Drop: true},
	{Drop: true, NotRun: true},
	{Status: 502},
	{Status: 504, NotRun: true},
	{Status: 524},
	{Status: 303},
	{Status: 200},
	{Status: 503, NotRun: true, Body: "Authorization: " + canary},
	{Status: 401, NotRun: true, Body: canary},
	{Status: 404, NotRun: true, Body: "<html>"},
	{Status: 429, NotRun: true},
	{Status: 500, NotRun: true, Body: `{"value":{"error":"unknown error","message":"` + canary + `"}}`},
}

// A life is the plan for one lifecycle. It is drawn beforehand, so the seed
// decides every fault however the goroutines are scheduled.
type life struct {
	name           string
	create         *webdrivertest.Fault
	click          *webdrivertest.Fault
	release        *webdrivertest.Fault
	cancelAt       session.State
	cancelInFlight bool // while the hub holds back its reply to New Session
	providerEnds   bool
}

func drawLife(random *rand.Rand, index int) life {
	l := life{name: fmt.Sprintf("life%dx", index)}
	mishap := func() *webdrivertest.Fault { return new(mishaps[random.IntN(len(mishaps))]) }
	for range 1 + random.IntN(2) {
		switch random.IntN(6) {
		case 0:
			l.create = mishap()
		case 1:
			l.click = mishap()
		case 2:
			l.release = mishap()
			l.release.Times = 1 + random.IntN(4)
		case 3:
			l.cancelAt = []session.State{session.StateValidating, session.StateAllocating, session.StateConnecting, session.StateReady, session.StateReleasing}[random.IntN(5)]
		case 4:
			l.cancelInFlight = true
		case 5:
			l.providerEnds = true
		}
	}
	return l
}

func TestLifecyclesUnderFaults(t *testing.T) {
	const slots, workers, lifecycles = 3, 6, 300
	seed := testenv.Seed(t)
	rigs := map[string]func(*testing.T) *rig{"no lookup": func(t *testing.T) *rig { return newRig(t, slots) }}
	for _, name := range []string{"browserstack", "saucelabs", "seleniumgrid"} {
		rigs[name] = func(t *testing.T) *rig {
			r, _ := cloudRig(t, simulators[name], slots, providersim.Options{})
			return r
		}
	}
	for name, newRig := range rigs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, uint64(len(name))<<8|uint64(name[1])))
			// A fresh hub for each round keeps the simulators' lists short.
			for left := lifecycles; left > 0; left -= 50 {
				r := newRig(t)
				lives := make(chan life, min(left, 50))
				for i := range cap(lives) {
					lives <- drawLife(random, i)
				}
				close(lives)
				c := &chaos{r}
				managers := []*session.Manager{r.manager(session.Limits{}), r.manager(session.Limits{})}
				var group sync.WaitGroup
				for worker := range workers {
					group.Go(func() {
						for l := range lives {
							c.live(managers[worker%2], l)
						}
					})
				}
				group.Wait()
				for _, m := range managers {
					c.wantErr(m.Close(t.Context()), nil)
				}
				c.wantNothingHeld()
				if peak := r.hub.PeakSessions(); peak > slots && name != "browserstack" {
					t.Errorf("%d sessions were live at once on %d slots", peak, slots)
				}
			}
		})
	}
}

type chaos struct{ *rig }

// onHub returns the session that the hub made for l, if it made one.
func (c *chaos) onHub(l life) (found webdrivertest.Session) {
	for _, s := range c.hub.Sessions() {
		if strings.Contains(fmt.Sprint(s.Requested), l.name) {
			found = s
		}
	}
	return found
}

func (c *chaos) inject(fault *webdrivertest.Fault, command, body string) <-chan struct{} {
	if fault == nil {
		return nil
	}
	fault.Command, fault.BodyContains = command, body
	return c.hub.Inject(*fault)
}

func (c *chaos) live(m *session.Manager, l life) {
	ctx, cancel := context.WithCancel(c.Context())
	defer cancel()
	hold, answer := gate(c)
	if l.cancelInFlight {
		l.create = cmp.Or(l.create, &webdrivertest.Fault{})
		l.create.Hold = hold
	}
	struck := c.inject(l.create, newSession, l.name)
	go func() {
		select {
		case <-struck:
			if l.cancelInFlight {
				cancel()
			}
		case <-ctx.Done():
		}
	}()
	var reference string
	s, err := m.Open(ctx, session.Request{Target: "phone", Name: l.name, WaitForSlot: true, OnEvent: func(e session.Event) {
		fmt.Fprintf(&c.shown, "%+v\n", e)
		if e.State == session.StateValidating {
			reference = e.Reference
		}
		if e.State == l.cancelAt {
			cancel()
		}
	}})
	answer()
	if err == nil {
		err = c.use(ctx, s, l)
	}
	c.account(m, l, reference, c.show(err))
}

// use pays once and releases, and returns the release's error.
func (c *chaos) use(ctx context.Context, s *session.Session, l life) error {
	path := "/session/" + c.onHub(l).ID
	c.inject(l.click, "POST "+path+"/element/*/click", "")
	c.inject(l.release, "DELETE "+path, "")
	if l.providerEnds {
		c.hub.Expire(c.onHub(l).ID)
	}
	err := c.show(s.Do(ctx, pay))
	clicks := c.hub.Count("POST " + path + "/element/*/click")
	if clicks > 1 || err == nil && (clicks == 0 || l.click != nil) || err != nil && webdriver.DeliveryOf(err) == webdriver.NotSent && clicks > 0 {
		c.Errorf("%+v: %d clicks, and the error %v", l, clicks, err)
	}
	return s.Release(ctx)
}

// account checks that the life's device is free or listed, and then frees its
// slot as an operator would.
func (c *chaos) account(m *session.Manager, l life, reference string, err error) {
	// Listing first: whatever is not listed by now must have ended already.
	all, listErr := m.Allocations()
	fmt.Fprintf(&c.shown, "%+v\n", all[max(0, len(all)-6):])
	listed := slices.ContainsFunc(all, func(a session.Allocation) bool { return a.Reference == reference && a.Status != session.StatusReleased })
	made := c.onHub(l)
	if listErr != nil || made.ID != "" && made.Live() && !listed {
		c.Errorf("%+v: the session is live and not listed (%v, %v)", l, err, listErr)
	}
	doubted := errors.Is(err, session.ErrAllocationFailed) && strings.Contains(err.Error(), reference)
	if listed && !doubted && !errors.Is(err, session.ErrAllocationUnknown) && !errors.Is(err, session.ErrReleaseUnknown) {
		c.Errorf("%+v: unresolved, but the error is %v", l, err)
	}
	asked := slices.DeleteFunc(c.hub.Requests(), func(r webdrivertest.Request) bool {
		return !r.Is(newSession) || !bytes.Contains(r.Body, []byte(l.name))
	})
	if len(asked) > 1 {
		c.Errorf("%+v: New Session was sent %d times", l, len(asked))
	}
	if !listed {
		return
	}
	for range 5 {
		if _, err := m.Release(c.Context(), reference); c.show(err) == nil || errors.Is(err, session.ErrNoSuchAllocation) {
			if made = c.onHub(l); made.ID != "" && made.Live() {
				c.Errorf("%+v: reported as released, and still live", l)
			}
			return
		}
	}
	c.hub.Expire(c.onHub(l).ID) // on the provider's dashboard
	if err := m.Forget(c.Context(), reference); err != nil && !errors.Is(err, session.ErrNoSuchAllocation) {
		c.Errorf("%+v: Forget = %v", l, err)
	}
}
