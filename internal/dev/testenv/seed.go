package testenv

import (
	"flag"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
)

const seedVariable = "HORIZON_BROWSER_TEST_SEED"

var (
	freshSeed = rand.Uint64() | 1 // rapid takes 0 to mean "choose one"
	rapidOnce sync.Once           // parallel tests read rapid's flag
)

// Seed returns the seed of a property test, and gives it to rapid too if the
// test links that. It is fixed, except under `make test-all`, which chooses
// a fresh one and prints it. HORIZON_BROWSER_TEST_SEED repeats a run.
func Seed(t testing.TB) uint64 {
	t.Helper()
	seed := uint64(1)
	if given := os.Getenv(seedVariable); given != "" {
		var err error
		if seed, err = strconv.ParseUint(given, 10, 64); err != nil || seed == 0 {
			t.Fatalf("%s is %q; give a number above 0", seedVariable, given)
		}
	} else if All() {
		seed = freshSeed
	}
	text := strconv.FormatUint(seed, 10)
	rapidOnce.Do(func() {
		if f := flag.Lookup("rapid.seed"); f != nil && f.Value.String() == "0" {
			_ = f.Value.Set(text) // it is a number
		}
	})
	t.Logf("repeat with %s=%s", seedVariable, text)
	return seed
}
