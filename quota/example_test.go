package quota_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/horizon-browser/sdk/quota"
)

func ExampleFiles() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "slots")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	slots := quota.NewFiles(dir)
	defer slots.Close()

	first := quota.Lease{Pool: "grid", Holder: "job-1", Limit: 1}
	second := quota.Lease{Pool: "grid", Holder: "job-2", Limit: 1}
	fmt.Println(slots.Acquire(ctx, first))
	fmt.Println(errors.Is(slots.Acquire(ctx, second), quota.ErrFull))
	fmt.Println(slots.Release(ctx, first))
	fmt.Println(slots.Acquire(ctx, second))
	// Output:
	// <nil>
	// true
	// <nil>
	// <nil>
}
