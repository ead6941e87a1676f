// Package redisslots shares one session quota among many machines.
//
//	slots, err := redisslots.Open("redis://quota.internal:6379/0")
//	if err != nil {
//		return err
//	}
//	defer slots.Close()
//	manager, err := session.NewManager(session.Options{Config: config, Leaser: slots})
//
// Redis cannot see a holder die, so a lease lasts until it is released or
// expires. While Redis cannot be reached, no slot is granted.
//
// A server that has restarted may have lost leases. It grants nothing for four
// seconds, in which session managers put theirs back; see [quota.Restorer]. The
// first use of a pool looks the same, and so takes as long.
package redisslots

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/quota"
)

const (
	// These turn a server that accepts and never answers into an outage.
	callTimeout    = 5 * time.Second
	restoreTimeout = 2 * time.Second

	// pausePoll is the time between calls while the server grants nothing.
	pausePoll = 200 * time.Millisecond
)

var errConfigInvalid error = fault.Code("config_invalid")

// Leaser keeps its leases in Redis 5 or later. It is a [quota.Queue], a
// [quota.Restorer] and a [quota.Lister].
type Leaser struct {
	client      redis.UniversalClient
	restoreTime time.Duration

	mu sync.Mutex
	// arrivals let waiters take their old places in a queue that has lost them.
	arrivals map[waiter]string
}

type waiter struct{ pool, holder string }

// New returns a leaser that uses client, such as one for a cluster.
func New(client redis.UniversalClient) *Leaser {
	return &Leaser{client: client, restoreTime: restoreTime, arrivals: map[waiter]string{}}
}

// Open returns a leaser for a redis://, rediss:// or unix:// URL. It connects
// on first use.
func Open(url string) (*Leaser, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The parser's error would repeat the URL with its password.
		return nil, fault.Errorf(errConfigInvalid,
			"the quota's URL is not of the form redis://[user:password@]host[:port][/database]; percent-encode any punctuation in the password")
	}
	options.ContextTimeoutEnabled = true
	options.DialerRetries = 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return New(redis.NewClient(options)), nil
}

// Acquire implements [quota.SlotLeaser].
func (l *Leaser) Acquire(ctx context.Context, lease quota.Lease) error {
	if time.Until(lease.Expires) < time.Millisecond {
		// Granting it would count nothing, and so admit everybody.
		return fault.Errorf(quota.ErrUnavailable, "the lease has expired already; set Lease.Expires to a time in the future")
	}
	held, place, err := l.ask(ctx, lease, func() int64 { return max(1, time.Until(lease.Expires).Milliseconds()) })
	switch {
	case held || err != nil:
		return err
	case place.Taken < lease.Limit:
		return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use across the fleet, and others wait for the rest; wait too, or raise max_sessions", place.Taken, lease.Limit)
	}
	return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use across the fleet; wait for one, or raise max_sessions", place.Taken, lease.Limit)
}

// Join implements [quota.Queue].
func (l *Leaser) Join(ctx context.Context, lease quota.Lease) (quota.Place, error) {
	_, place, err := l.ask(ctx, lease, func() int64 { return 0 })
	return place, err
}

// ask runs askScript, and again while the server grants nothing.
func (l *Leaser) ask(ctx context.Context, lease quota.Lease, lifetime func() int64) (held bool, _ quota.Place, _ error) {
	for {
		l.mu.Lock()
		arrival := l.arrivals[waiter{lease.Pool, lease.Holder}]
		l.mu.Unlock()
		answer, err := l.run(ctx, callTimeout, askScript, lease.Pool, l.restoreTime.Milliseconds(), lease.Holder, lease.Limit, lifetime(), arrival)
		if err != nil {
			return false, quota.Place{}, err
		}
		l.setArrival(lease, answer[1])
		switch answer[0] {
		case verdictHeld, verdictWaiting:
			taken, _ := strconv.Atoi(answer[2]) // the script's own number
			return answer[0] == verdictHeld, quota.Place{Taken: taken, Ahead: answer[3:]}, nil
		case verdictOutdated:
			return false, quota.Place{}, fault.Errorf(quota.ErrContended, "the lease was released while it was being asked for; try again")
		case verdictPaused:
			select {
			case <-ctx.Done():
			case <-time.After(pausePoll):
			}
		}
	}
}

func (l *Leaser) setArrival(lease quota.Lease, arrival string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := (waiter{lease.Pool, lease.Holder}); arrival == "" {
		delete(l.arrivals, w)
	} else {
		l.arrivals[w] = arrival
	}
}

// Release implements [quota.SlotLeaser]. Any machine can release any lease.
func (l *Leaser) Release(ctx context.Context, lease quota.Lease) error {
	l.setArrival(lease, "")
	_, err := l.run(ctx, callTimeout, releaseScript, lease.Pool, lease.Holder)
	return err
}

// Restore implements [quota.Restorer].
func (l *Leaser) Restore(ctx context.Context, leases []quota.Lease) (err error) {
	byPool := map[string][]any{}
	for _, lease := range leases {
		if lifetime := time.Until(lease.Expires).Milliseconds(); lifetime > 0 {
			byPool[lease.Pool] = append(byPool[lease.Pool], lease.Holder, lifetime)
		}
	}
	for pool, pairs := range byPool {
		_, failure := l.run(ctx, restoreTimeout, restoreScript, pool, append([]any{l.restoreTime.Milliseconds()}, pairs...)...)
		err = errors.Join(err, failure)
	}
	return err
}

// Leases implements [quota.Lister].
func (l *Leaser) Leases(ctx context.Context, pool string) ([]quota.Lease, error) {
	pairs, err := l.run(ctx, callTimeout, listScript, pool)
	var leases []quota.Lease
	for pair := range slices.Chunk(pairs, 2) {
		expiry, _ := strconv.ParseFloat(pair[1], 64) // a score
		leases = append(leases, quota.Lease{Pool: pool, Holder: pair[0], Expires: time.UnixMilli(int64(expiry)).UTC()})
	}
	return leases, err
}

// Close closes the client. Leases stay as they are.
func (l *Leaser) Close() error { return l.client.Close() }

// run returns as soon as ctx ends, which the client does not while it awaits a reply.
func (l *Leaser) run(ctx context.Context, timeout time.Duration, script *redis.Script, pool string, args ...any) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	args = append([]any{time.Now().UnixMicro()}, args...)
	replied := make(chan *redis.Cmd, 1)
	go func() { replied <- script.Run(bounded, l.client, keys(pool), args...) }()
	select {
	case reply := <-replied:
		answer, err := reply.StringSlice()
		if err != nil {
			return nil, outage(ctx, err)
		}
		return answer, nil
	case <-bounded.Done():
		return nil, outage(ctx, errors.New("no answer in "+timeout.String()))
	}
}

func outage(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case needsAnOperator(err):
		return fault.Errorf(quota.ErrUnavailable, "the shared quota refuses this client (%w: %v); check the password, database and permissions of its URL", errConfigInvalid, err)
	}
	// The cause is not wrapped: our own timeout must not pass for the caller's.
	return fault.Errorf(quota.ErrUnavailable, "the shared quota cannot be used (%v); check the Redis server and its URL", err)
}

// needsAnOperator reports a refusal that waiting will not end.
func needsAnOperator(err error) bool {
	return errors.Is(err, redis.ErrClosed) || slices.ContainsFunc(
		[]string{"NOAUTH", "Protocol error: unauthenticated", "WRONGPASS", "NOPERM", "WRONGTYPE", "AUTH ", "invalid password", "DB index", "unknown command", "The user executing"},
		func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}
