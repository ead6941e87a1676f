package redisslots

import (
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/horizon-browser/sdk/quota"
)

// keys returns a pool's keys. Other versions of the SDK share the server, so
// they are a format.
//
//	slots     holders, scored by their expiry in milliseconds
//	queue     waiters, scored by their arrival in microseconds
//	heard     waiters, scored by their last call
//	released  recent holders, scored by when the client sent their release
//	state     the server's run id, the last call's time, and when grants resume
//
// The braces keep them on one node of a cluster.
func keys(pool string) []string {
	keys := []string{"horizon-browser:slots:v1:" + pool}
	for _, name := range []string{"queue", "heard", "released", "state"} {
		keys = append(keys, "horizon-browser:"+name+":v1:{"+keys[0]+"}")
	}
	return keys
}

const (
	// restoreTime is how long nothing is granted after the server may have lost
	// its leases. It covers a Restore that hangs on the old connection, and the next.
	restoreTime = restoreTimeout + 2*quota.RestoreInterval
	// A server that has heard nobody for stallTime, while some wait, may have
	// stood still. The waiters get rejoinTime to call before one is passed over.
	stallTime  = quota.MaxSilence / 2
	rejoinTime = 2 * time.Second
)

// names begins every script. A call that timed out may still run, even after the
// release that was meant to undo it, so each carries the time at which it was sent.
const names = `
local slots, queue, heard, released, state = unpack(KEYS)
local sent = tonumber(ARGV[1])
local minute = 60 * 1000

local function leaveQueue(holder)
  redis.call('ZREM', queue, holder)
  redis.call('ZREM', heard, holder)
end
`

// observe notices a restart or a stall, and drops expired leases. It reads the
// server's clock, because those of a fleet disagree.
var observe = names + fmt.Sprintf(`
local restoreTime, stallTime, rejoinTime, maxSilence = tonumber(ARGV[2]), %d, %d, %d
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- A snapshot or a replica has the state but maybe not the latest leases, which
-- only the run id gives away. An access list may forbid asking for it.
local info = redis.pcall('INFO', 'server')
local run = type(info) == 'string' and string.match(info, 'run_id:(%%x+)')
local lastRun, lastCall, resumes = unpack(redis.call('HMGET', state, 'run', 'called', 'resumes'))
if not lastCall or run and lastRun and run ~= lastRun then
  resumes = now + restoreTime
elseif now - lastCall > stallTime and redis.call('EXISTS', queue) == 1 then
  resumes = math.max(resumes, now + rejoinTime)
end
redis.call('HSET', state, 'called', now, 'resumes', resumes)
if run then redis.call('HSET', state, 'run', run) end
redis.call('PEXPIRE', state, 30 * 24 * 60 * minute)
redis.call('ZREMRANGEBYSCORE', slots, '-inf', now)

local function hold(holder, lifetime)
  redis.call('ZADD', slots, now + lifetime, holder)
  redis.call('PEXPIREAT', slots, redis.call('ZRANGE', slots, -1, -1, 'WITHSCORES')[2])
end
`, stallTime.Milliseconds(), rejoinTime.Milliseconds(), quota.MaxSilence.Milliseconds())

// The verdicts of askScript.
const (
	verdictHeld     = "held"
	verdictWaiting  = "waiting"
	verdictPaused   = "paused" // ask again
	verdictOutdated = "outdated"
)

// askScript is Acquire, or Join if the lifetime is zero. It answers a verdict,
// the holder's arrival, the number of slots taken and the waiters ahead.
var askScript = redis.NewScript(observe + `
local holder, limit, lifetime, arrival = ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5]), ARGV[6]
if tonumber(redis.call('ZSCORE', released, holder) or 0) > sent then
  return {'outdated', '', '0'}
end
if redis.call('ZSCORE', slots, holder) then
  if lifetime > 0 then hold(holder, lifetime) end
  return {'held', '', '0'}
end

if lifetime == 0 or arrival ~= '' then
  if arrival == '' then
    local last = redis.call('ZRANGE', queue, -1, -1, 'WITHSCORES')[2] or 0
    arrival = math.max(clock[1] * 1000000 + clock[2], last + 1)
  end
  redis.call('ZADD', queue, 'NX', arrival, holder)
  redis.call('ZADD', heard, now, holder)
  redis.call('PEXPIRE', queue, 10 * minute)
  redis.call('PEXPIRE', heard, 10 * minute)
  arrival = redis.call('ZSCORE', queue, holder)
end
if now < tonumber(resumes) then
  return {'paused', arrival, '0'}
end

for _, silent in ipairs(redis.call('ZRANGEBYSCORE', heard, '-inf', now - maxSilence)) do
  leaveQueue(silent)
end
local taken = redis.call('ZCARD', slots)
local ahead = redis.call('ZRANK', queue, holder) or redis.call('ZCARD', queue)
if lifetime > 0 and taken + ahead < limit then
  hold(holder, lifetime)
  leaveQueue(holder)
  return {'held', '', '0'}
end
local answer = {'waiting', arrival, tostring(taken)}
for _, waiter in ipairs(ahead > 0 and redis.call('ZRANGE', queue, 0, ahead - 1) or {}) do
  table.insert(answer, waiter)
end
return answer
`)

// restoreScript takes pairs of a holder and a lifetime. The caller may have made
// its list just before a release, so a release of the last ten seconds stands.
var restoreScript = redis.NewScript(observe + `
for i = 3, #ARGV, 2 do
  local holder, lifetime = ARGV[i], tonumber(ARGV[i + 1])
  local justReleased = tonumber(redis.call('ZSCORE', released, holder) or 0) > sent - 10 * 1000000
  if not justReleased and tonumber(redis.call('ZSCORE', slots, holder) or 0) < now + lifetime then
    hold(holder, lifetime)
  end
end
return {}
`)

var releaseScript = redis.NewScript(names + `
local holder = ARGV[2]
redis.call('ZREM', slots, holder)
leaveQueue(holder)
redis.call('ZREMRANGEBYSCORE', released, '-inf', sent - 10 * minute * 1000)
if tonumber(redis.call('ZSCORE', released, holder) or 0) < sent then
  redis.call('ZADD', released, ARGV[1], holder)
end
redis.call('PEXPIRE', released, 10 * minute)
return {}
`)

// listScript answers pairs of a holder and its expiry.
var listScript = redis.NewScript(`
return redis.call('ZRANGEBYSCORE', KEYS[1], redis.call('TIME')[1] * 1000, '+inf', 'WITHSCORES')
`)
