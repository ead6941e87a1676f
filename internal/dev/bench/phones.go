package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// A platform is a hub, and what a target asks of it.
type platform struct {
	hub             *webdrivertest.Hub
	system, browser string
}

// requests counts those of each of our ways, on Chromium and through Appium's real drivers.
func (b *bench) requests(ctx context.Context) error {
	names := []string{"one `Run`", "`browser_batch`", "a plan of single steps", "single calls in Go", "a pool's reset after it"}
	ways := []way{inBrowser(oneRun), asBatch, asPlan, inBrowser(oneByOne), inBrowser(resetAfter)}
	rows := slices.Clone(names)
	for _, stack := range []struct {
		engine          browsertest.Engine
		system, browser string
	}{{browsertest.Chromium, "linux", "chrome"}, {browsertest.AppiumAndroid, "Android", "chrome"}, {browsertest.AppiumIOS, "iOS", "safari"}} {
		err := withTest(ctx, func(t testing.TB) error {
			on := platform{browsertest.Hub(t, stack.engine, webdrivertest.Options{Latency: hubLatency}), stack.system, stack.browser}
			for i, w := range ways {
				c, err := b.measureJourney(ctx, on.hub, b.ours(names[i], on, w))
				if err != nil {
					return fmt.Errorf("%s on %s: %w", names[i], stack.engine, err)
				}
				rows[i] += fmt.Sprintf(" | %d", c.whole.requests)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	fmt.Print("\n| Requests for the whole journey | Chromium | Appium, Android | Appium, iOS |\n|---|--:|--:|--:|\n")
	for _, row := range rows {
		fmt.Printf("| %s |\n", row)
	}
	return nil
}

// withTest lends the tests' browsers to a program that is no test.
func withTest(ctx context.Context, do func(testing.TB) error) error {
	t := &programTest{ctx: ctx}
	defer t.end()
	return do(t)
}

// programTest has the part of testing.TB that package browsertest uses.
type programTest struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
}

func (t *programTest) Helper()                  {}
func (t *programTest) Failed() bool             { return false }
func (t *programTest) Context() context.Context { return t.ctx }
func (t *programTest) Cleanup(cleanup func())   { t.cleanups = append(t.cleanups, cleanup) }
func (t *programTest) Error(args ...any)        { fmt.Fprintln(os.Stderr, args...) }
func (t *programTest) Fatal(args ...any)        { t.Fatalf("%s", fmt.Sprint(args...)) }

func (t *programTest) Skipf(format string, args ...any) { t.Fatalf(format, args...) }

func (t *programTest) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...)
	t.end()
	os.Exit(1)
}

func (t *programTest) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
