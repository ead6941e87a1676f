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
package redisslots

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/quota"
)

// A pool is a sorted set of holders, scored by their expiry in milliseconds.
const keyPrefix = "horizon-browser:slots:v1:"

// callTimeout turns a server that accepts and never answers into an outage.
const callTimeout = 5 * time.Second

// acquire answers -1 for a grant, or else the number of slots taken. It reads
// the server's clock, because those of a fleet disagree.
var acquire = redis.NewScript(`
local pool, holder, limit, lifetime = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
redis.call('ZREMRANGEBYSCORE', pool, '-inf', now)
local taken = redis.call('ZCARD', pool)
if taken >= limit and not redis.call('ZSCORE', pool, holder) then
  return taken
end
redis.call('ZADD', pool, now + lifetime, holder)
redis.call('PEXPIREAT', pool, redis.call('ZRANGE', pool, -1, -1, 'WITHSCORES')[2])
return -1
`)

// Leaser is a [quota.SlotLeaser] that keeps its leases in Redis 5 or later.
type Leaser struct {
	client redis.UniversalClient
}

// New returns a leaser that uses client, such as one for a cluster.
func New(client redis.UniversalClient) *Leaser { return &Leaser{client: client} }

// Open returns a leaser for a redis://, rediss:// or unix:// URL. It connects
// on first use.
func Open(url string) (*Leaser, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The parser's error would repeat the URL with its password.
		return nil, fault.Errorf(fault.Code("config_invalid"),
			"the quota's URL is not of the form redis://[user:password@]host[:port][/database]; percent-encode any punctuation in the password")
	}
	options.ContextTimeoutEnabled = true
	options.DialerRetries = 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return New(redis.NewClient(options)), nil
}

// Acquire implements [quota.SlotLeaser].
func (l *Leaser) Acquire(ctx context.Context, lease quota.Lease) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	lifetime := time.Until(lease.Expires).Milliseconds()
	if lifetime <= 0 {
		// Granting it would count nothing, and so admit everybody.
		return fault.Errorf(quota.ErrUnavailable, "the lease has expired already; set Lease.Expires to a time in the future")
	}
	taken, err := acquire.Run(bounded, l.client, []string{keyPrefix + lease.Pool}, lease.Holder, lease.Limit, lifetime).Int()
	if err != nil {
		return outage(ctx, err)
	}
	if taken >= 0 {
		return fault.Errorf(quota.ErrFull, "%d of %d session slots are in use across the fleet; wait for one, or raise max_sessions", taken, lease.Limit)
	}
	return nil
}

// Release implements [quota.SlotLeaser]. Any machine can release any lease.
func (l *Leaser) Release(ctx context.Context, lease quota.Lease) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := l.client.ZRem(bounded, keyPrefix+lease.Pool, lease.Holder).Err(); err != nil {
		return outage(ctx, err)
	}
	return nil
}

// Close closes the client. Leases stay as they are.
func (l *Leaser) Close() error { return l.client.Close() }

func outage(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The cause is not wrapped: our own timeout must not pass for the caller's.
	return fault.Errorf(quota.ErrUnavailable, "the shared quota cannot be used (%v); check the Redis server and its URL", err)
}
