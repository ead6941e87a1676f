package grace

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWritesShareOnePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithCancel(t.Context())
		ctx, stop := Extend(parent)
		defer stop()
		cancel()
		start := time.Now()
		write := func() error { time.Sleep(Period * 2 / 3); return nil }
		if err := Do(ctx, write); err != nil {
			t.Fatal(err)
		}
		if err := Do(ctx, write); !errors.Is(err, context.Canceled) || time.Since(start) != Period {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		if Do(ctx, func() error { t.Error("work started after the period"); return nil }) == nil {
			t.Error("no error after the period")
		}
		time.Sleep(Period)
	})
}
