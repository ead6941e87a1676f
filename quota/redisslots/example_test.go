package redisslots_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/redisslots"
)

func ExampleOpen() {
	ctx := context.Background()
	slots, err := redisslots.Open(os.Getenv("QUOTA_URL"))
	if err != nil {
		log.Print(err)
		return
	}
	defer slots.Close()

	lease := quota.Lease{Pool: "phones", Holder: "job-17", Limit: 4, Expires: time.Now().Add(30 * time.Minute)}
	if err := slots.Acquire(ctx, lease); err != nil {
		log.Print(err) // quota.ErrFull, or quota.ErrUnavailable in an outage
		return
	}
	// Use the device, and then:
	if err := slots.Release(ctx, lease); err != nil {
		log.Print(err)
	}
}
