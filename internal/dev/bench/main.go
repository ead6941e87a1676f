// Command bench measures this SDK beside its peers, on one machine in one run,
// and prints Markdown tables. `make bench` installs the peers and runs it from
// the module's root; docs/performance.md explains the figures.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// peersDir is the npm project that holds the peers.
const peersDir = ".ci/bench"

// loopbackOnly keeps the browsers off the network, whose noise is not ours to measure.
const loopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

// A bench is what the parts share.
type bench struct {
	runs     int
	site     *fixture.Server
	chromium launch.Installation
}

func main() {
	runs := flag.Int("runs", 3, "how often to run each measurement; the median is printed")
	only := flag.String("only", "", "run one part: journey, requests, snapshot or mcp")
	flag.Parse()
	if err := run(*runs, *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(runs int, only string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{runs: runs, site: fixture.Start()}
	defer b.site.Close()
	parts := []func(context.Context) error{b.journey, b.requests, b.snapshot, b.mcp}
	if i := slices.Index([]string{"journey", "requests", "snapshot", "mcp"}, only); i >= 0 {
		parts = parts[i : i+1]
	} else if only != "" {
		return fmt.Errorf("there is no part %q; choose journey, requests, snapshot or mcp", only)
	}
	if runs < 1 {
		return fmt.Errorf("-runs must be at least 1")
	}
	if _, err := os.Stat(peersDir + "/node_modules"); err != nil {
		return fmt.Errorf("%w; run `make bench` in the module's root", err)
	}
	var err error
	if b.chromium, err = launch.Find(launch.Options{Backend: launch.Chromium}); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s; medians of %d runs\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), runs)
	for _, part := range parts {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

// median returns the middle of the values that field picks from samples.
func median[S any, V cmp.Ordered](samples []S, field func(S) V) V {
	values := make([]V, len(samples))
	for i, sample := range samples {
		values[i] = field(sample)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
