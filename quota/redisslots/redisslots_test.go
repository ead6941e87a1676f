package redisslots_test

import (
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
	leasertest.Run(t, func(t *testing.T) quota.SlotLeaser { return open(t, "redis://"+address) })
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
