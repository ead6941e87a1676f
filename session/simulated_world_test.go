package session_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

// This file has a hub and a lease store that need no network, and so run on virtual time.

// A trouble is what befalls one request to a simulatedHub.
type trouble struct {
	notRun     bool
	runAfter   time.Duration // the hub acts this late, whoever has answered by then
	replyAfter time.Duration
	drop       bool
	status     int // with a page of its own
}

// A script has the troubles of one life's requests.
type script struct {
	create, click trouble
	deletes       []trouble
	listedAfter   time.Duration
}

// A device is the hub's account of one life.
type device struct {
	script
	reference            string
	asked, clicks, reads int
	made, ends           time.Time
}

func (d *device) live() bool { return time.Now().Before(d.ends) }

// A simulatedHub fails its test as soon as it has more sessions than slots.
type simulatedHub struct {
	t        testing.TB
	slots    int
	lifetime time.Duration

	mu      sync.Mutex
	devices map[string]*device // by the life's name
	made    int
}

var lifeName = regexp.MustCompile(`(life\d+x)(?: (\w+))?`)

func (h *simulatedHub) expect(name string, s script) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.devices[name] = &device{script: s}
}

func (h *simulatedHub) device(name string) device {
	h.mu.Lock()
	defer h.mu.Unlock()
	return *h.devices[name]
}

func (h *simulatedHub) liveReferences() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.live()
}

func (h *simulatedHub) live() (references []string) {
	for _, d := range h.devices {
		if d.live() {
			references = append(references, d.reference)
		}
	}
	return references
}

func (h *simulatedHub) RoundTrip(req *http.Request) (*http.Response, error) {
	httptrace.ContextClientTrace(req.Context()).GotConn(httptrace.GotConnInfo{})
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
	}
	name := lifeName.FindStringSubmatch(req.URL.Path + string(body))
	trouble, run := h.receive(req, name[1], name[2])
	status, text := 200, `{"value":null}`
	if trouble.runAfter > 0 {
		time.AfterFunc(trouble.runAfter, func() { run() })
	} else if !trouble.notRun {
		status, text = run()
	}
	if !sleep(req.Context(), cmp.Or(trouble.replyAfter, 10*time.Millisecond)) || trouble.drop {
		return nil, errors.Join(io.ErrUnexpectedEOF, req.Context().Err())
	}
	if trouble.status != 0 {
		status, text = trouble.status, "<html>"+req.URL.Path+" with Bearer "+canary
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(text))}, nil
}

func (h *simulatedHub) receive(req *http.Request, name, reference string) (_ trouble, run func() (int, string)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	d := h.devices[name]
	ifLive := func(act func()) func() (int, string) {
		return func() (int, string) {
			h.mu.Lock()
			defer h.mu.Unlock()
			if !d.live() {
				return 404, `{"value":{"error":"invalid session id","message":"no session-of-` + name + `"}}`
			}
			act()
			return 200, `{"value":"done"}`
		}
	}
	switch {
	case strings.HasSuffix(req.URL.Path, "/session"):
		d.reference = reference
		d.asked++
		return d.create, func() (int, string) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.made++
			if d.made, d.ends = time.Now(), time.Now().Add(h.lifetime); len(h.live()) > h.slots {
				h.t.Errorf("%s: %v are live on %d slots", name, h.live(), h.slots)
			}
			return 200, `{"value":{"sessionId":"session-of-` + name + `"}}`
		}
	case strings.HasSuffix(req.URL.Path, "/click"):
		return d.click, ifLive(func() { d.clicks++ })
	case req.Method == http.MethodDelete:
		var next trouble
		if len(d.deletes) > 0 {
			next, d.deletes = d.deletes[0], d.deletes[1:]
		}
		return next, ifLive(func() { d.ends = time.Now() })
	}
	return trouble{}, ifLive(func() { d.reads++ })
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

const onlyLife = "life1x"

// managerOnVirtualTime has the real time limits, and a hub that expects onlyLife.
func managerOnVirtualTime(t *testing.T, root string, adapter remote.Adapter, s script) (*session.Manager, *simulatedHub) {
	hub := &simulatedHub{t: t, slots: 1, lifetime: time.Hour, devices: map[string]*device{}}
	hub.expect(onlyLife, s)
	m, err := session.NewManager(session.Options{
		Config: gridConfig("http://127.0.0.1/wd/hub", 1), Root: root, Stores: credentials.Stores{Session: token(canary)}, Adapters: []remote.Adapter{adapter},
	})
	if err == nil {
		err = m.UseTransport("grid", hub)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m, hub
}

// withoutLookup has none of the generic adapter's optional methods.
type withoutLookup struct{ remote.Adapter }

// withLookup lists a hub's sessions, ended ones too, a while after they began.
type withLookup struct {
	withoutLookup
	hub *simulatedHub
}

func (a withLookup) Find(ctx context.Context, _ *remote.API, name, _ string) ([]remote.Allocation, error) {
	name = lifeName.FindStringSubmatch(name)[1]
	d := a.hub.device(name)
	listed := !d.made.IsZero() && time.Since(d.made) >= d.listedAfter
	if !sleep(ctx, 10*time.Millisecond) || !listed {
		return nil, ctx.Err()
	}
	return []remote.Allocation{{SessionID: "session-of-" + name}}, nil
}

// A shakyStore is a leaser with only the two required methods, as a user might
// write one. It has outages, and loses replies.
type shakyStore struct {
	mu        sync.Mutex
	random    *rand.Rand
	leases    map[string]time.Time
	downUntil time.Time
}

func (s *shakyStore) do(ctx context.Context, act func() error) error {
	if !sleep(ctx, time.Millisecond) {
		return ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	outage := fmt.Errorf("%w: the store is down", quota.ErrUnavailable)
	if time.Now().Before(s.downUntil) {
		return outage
	}
	for holder, expires := range s.leases {
		if !time.Now().Before(expires) {
			delete(s.leases, holder)
		}
	}
	err := act()
	if s.random.IntN(40) == 0 {
		s.downUntil = time.Now().Add(time.Duration(s.random.IntN(400)) * time.Millisecond)
		return outage
	}
	return err
}

func (s *shakyStore) Acquire(ctx context.Context, lease quota.Lease) error {
	return s.do(ctx, func() error {
		if _, held := s.leases[lease.Holder]; !held && len(s.leases) >= lease.Limit {
			return quota.ErrFull
		}
		s.leases[lease.Holder] = lease.Expires
		return nil
	})
}

func (s *shakyStore) Release(ctx context.Context, lease quota.Lease) error {
	return s.do(ctx, func() error {
		delete(s.leases, lease.Holder)
		return nil
	})
}

func (s *shakyStore) holds(holder string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.leases[holder])
}
