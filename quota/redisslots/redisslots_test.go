package redisslots_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/internal/leasertest"
	"github.com/horizon-browser/sdk/quota/redisslots"
)

func open(t *testing.T, url string) *redisslots.Leaser {
	t.Helper()
	leaser, err := redisslots.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { leaser.Close() })
	leaser.SkipRestoreTime()
	return leaser
}

func acquire(t *testing.T, leaser quota.SlotLeaser, holder string, lifetime time.Duration, want error) {
	t.Helper()
	_ = acquireError(t, leaser, holder, lifetime, want)
}

func acquireError(t *testing.T, leaser quota.SlotLeaser, holder string, lifetime time.Duration, want error) error {
	t.Helper()
	err := leaser.Acquire(t.Context(), quota.Lease{Pool: "grid", Holder: holder, Limit: 2, Expires: time.Now().Add(lifetime)})
	if !errors.Is(err, want) {
		t.Fatalf("Acquire(%s) = %v, want %v", holder, err, want)
	}
	return err
}

func TestRedisKeepsTheContract(t *testing.T) {
	address, _ := testenv.Redis(t)
	leasertest.Run(t, func(t *testing.T) quota.Queue { return open(t, "redis://"+address) })
}

func TestALeaseEndsAtItsExpiryOrByAnyonesRelease(t *testing.T) {
	address, _ := testenv.Redis(t)
	vanished, next := open(t, "redis://"+address), open(t, "redis://"+address)
	acquire(t, vanished, "long", time.Hour, nil)
	acquire(t, vanished, "shortened", time.Hour, nil)
	acquire(t, next, "1", time.Hour, quota.ErrFull)
	acquire(t, vanished, "shortened", time.Second, nil)
	time.Sleep(1500 * time.Millisecond)
	acquire(t, next, "1", time.Hour, nil)
	acquire(t, next, "2", time.Hour, quota.ErrFull)
	if err := next.Release(t.Context(), quota.Lease{Pool: "grid", Holder: "long"}); err != nil {
		t.Fatal(err)
	}
	acquire(t, next, "expired", -time.Second, quota.ErrUnavailable)
	acquire(t, next, "2", time.Hour, nil)
}

// Other versions of the SDK share the server, so the layout is a format.
func TestLeasesOfVersion1AreCountedAndTheKeyExpires(t *testing.T) {
	address, _ := testenv.Redis(t)
	client := redis.NewClient(&redis.Options{Addr: address})
	leaser := redisslots.New(client)
	defer leaser.Close()
	leaser.SkipRestoreTime()
	const key = "horizon-browser:slots:v1:grid"
	client.ZAdd(t.Context(), key, redis.Z{Member: "old", Score: float64(time.Now().Add(time.Hour).UnixMilli())})
	acquire(t, leaser, "1", time.Minute, nil)
	acquire(t, leaser, "2", time.Minute, quota.ErrFull)
	if left := client.TTL(t.Context(), key).Val(); left < 50*time.Minute || left > time.Hour {
		t.Errorf("the key expires in %v, want with its last lease", left)
	}
}

func TestAnOutageGrantsNothingAndShowsNoPassword(t *testing.T) {
	address, stop := testenv.Redis(t, "--requirepass", "canary-right")
	leaser := open(t, "redis://:canary-right@"+address)
	acquire(t, leaser, "1", time.Hour, nil)
	refused := acquireError(t, open(t, "redis://:canary-wrong@"+address), "2", time.Hour, quota.ErrUnavailable)
	stop()
	down := acquireError(t, leaser, "2", time.Hour, quota.ErrUnavailable)
	if invalid := fault.Code("config_invalid"); !errors.Is(refused, invalid) || errors.Is(down, invalid) {
		t.Errorf("only the first is past waiting for: %v; %v", refused, down)
	}
	if text := errors.Join(refused, down).Error(); strings.Contains(text, "canary") {
		t.Errorf("a password is shown: %s", text)
	}
}

func TestABadURLIsNotRepeated(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:6379", "http://:canary@127.0.0.1", "redis://:canary%zz@127.0.0.1", "redis://u:canary/x@127.0.0.1"} {
		_, err := redisslots.Open(url)
		if fault.CodeOf(err) != "config_invalid" || strings.Contains(err.Error(), "canary") {
			t.Errorf("Open(%q) = %v", url, err)
		}
	}
}

func lease(holder string) quota.Lease {
	return quota.Lease{Pool: "grid", Holder: holder, Limit: 1, Expires: time.Now().Add(time.Hour)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNothingIsGrantedBeforeLostLeasesCouldBeRestored(t *testing.T) {
	for name, lose := range map[string]func(*testenv.RedisServer, *redis.Client){
		"a restart from an older snapshot": func(server *testenv.RedisServer, _ *redis.Client) { server.Kill(); server.Start() },
		"a flush":                          func(_ *testenv.RedisServer, admin *redis.Client) { admin.FlushAll(context.Background()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.NewRedisServer(t)
			admin := redis.NewClient(&redis.Options{Addr: server.Address})
			defer admin.Close()
			quick := open(t, "redis://"+server.Address)
			must(t, quick.Acquire(t.Context(), lease("earlier")))
			must(t, quick.Release(t.Context(), lease("earlier")))
			must(t, admin.Save(t.Context()).Err())
			must(t, quick.Acquire(t.Context(), lease("holder")))
			lose(server, admin)

			leaser := redisslots.New(admin)
			restored := make(chan error)
			time.AfterFunc(quota.RestoreInterval, func() { restored <- leaser.Restore(t.Context(), []quota.Lease{lease("holder")}) })
			if err := leaser.Acquire(t.Context(), lease("newcomer")); !errors.Is(err, quota.ErrFull) {
				t.Errorf("Acquire = %v, want a full pool", err)
			}
			must(t, <-restored)
		})
	}
}

func TestAPauseOfTheServerCostsNoWaiterItsPlace(t *testing.T) {
	t.Parallel()
	server := testenv.NewRedisServer(t)
	leaser := open(t, "redis://"+server.Address)
	for _, holder := range []string{"first", "second"} {
		_, err := leaser.Join(t.Context(), lease(holder))
		must(t, err)
	}
	server.Pause()
	time.Sleep(quota.MaxSilence + 100*time.Millisecond)
	server.Resume()
	granted := make(chan error)
	time.AfterFunc(300*time.Millisecond, func() { granted <- leaser.Acquire(t.Context(), lease("first")) })
	if err := leaser.Acquire(t.Context(), lease("second")); !errors.Is(err, quota.ErrFull) {
		t.Errorf("Acquire = %v, want a full pool", err)
	}
	must(t, <-granted)
}

// holdBack keeps the next script until it is told to go on, as a slow network might.
type holdBack struct{ reached, goOn, ran chan struct{} }

func (h holdBack) DialHook(next redis.DialHook) redis.DialHook { return next }
func (h holdBack) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h holdBack) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "evalsha" {
			close(h.reached)
			<-h.goOn
			defer close(h.ran)
		}
		return next(context.WithoutCancel(ctx), cmd)
	}
}

func TestACallThatArrivesAfterTheReleaseTakesNothing(t *testing.T) {
	address, _ := testenv.Redis(t)
	leaser := open(t, "redis://"+address)
	for holder, call := range map[string]func(context.Context, quota.Restorer, quota.Lease) error{
		"acquire": func(ctx context.Context, l quota.Restorer, lease quota.Lease) error { return l.Acquire(ctx, lease) },
		"restore": func(ctx context.Context, l quota.Restorer, lease quota.Lease) error {
			return l.Restore(ctx, []quota.Lease{lease})
		},
	} {
		must(t, call(t.Context(), leaser, lease(holder))) // which also loads the script
		client, hold := redis.NewClient(&redis.Options{Addr: address}), holdBack{make(chan struct{}), make(chan struct{}), make(chan struct{})}
		defer client.Close()
		client.AddHook(hold)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-hold.reached; cancel() }()
		if err := call(ctx, redisslots.New(client), lease(holder)); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s = %v", holder, err)
		}
		must(t, leaser.Release(t.Context(), lease(holder)))
		close(hold.goOn)
		<-hold.ran
		if leases, err := leaser.Leases(t.Context(), "grid"); len(leases) > 0 || err != nil {
			t.Errorf("after a late %s: %+v, %v", holder, leases, err)
		}
	}
}

func TestAUserWhoMayTouchOnlyOurKeysAndNotAskForInfo(t *testing.T) {
	address, _ := testenv.Redis(t, "--user", "ci", "on", ">key", "~horizon-browser:*", "+@all", "-@dangerous")
	leaser := open(t, "redis://ci:key@"+address)
	must(t, leaser.Acquire(t.Context(), lease("1")))
	must(t, leaser.Release(t.Context(), lease("1")))
}
