package launch_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// TestMain doubles as a program that starts a browser and waits to be killed.
func TestMain(m *testing.M) {
	os.Setenv("HORIZON_BROWSER_CHROMIUM_ARGS", browsertest.LoopbackOnly)
	backend := os.Getenv("LAUNCH_TEST_BACKEND")
	if backend == "" {
		os.Exit(m.Run())
	}
	_, err := launch.Start(context.Background(), launch.Options{Backend: launch.Backend(backend)})
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// sandbox gives the test a temporary folder of its own. Whatever it
// starts inherits that name, and is found by it.
func sandbox(t *testing.T) (dir string) {
	dir, err := os.MkdirTemp("/tmp", "launch test ")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// traces lists the files in dir, and the processes that name it.
func traces(dir string) []string {
	found, _ := filepath.Glob(filepath.Join(dir, "*"))
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		command, _ := os.ReadFile(process + "/cmdline")
		environment, _ := os.ReadFile(process + "/environ")
		if bytes.Contains(command, []byte(dir)) || bytes.Contains(environment, []byte(dir)) {
			found = append(found, fmt.Sprintf("%s %.60q", process, command))
		}
	}
	return found
}

func expectNoTrace(t *testing.T, dir string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); len(traces(dir)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("left behind:\n%s", strings.Join(traces(dir), "\n"))
		}
	}
}

func TestNothingSurvivesAKilledParent(t *testing.T) {
	for _, backend := range []launch.Backend{launch.Chromium, launch.Firefox} {
		t.Run(string(backend), func(t *testing.T) {
			browsertest.Require(t, backend)
			dir := sandbox(t)
			parent := exec.Command(os.Args[0])
			parent.Env = append(os.Environ(), "LAUNCH_TEST_BACKEND="+string(backend))
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stdin, _ := parent.StdinPipe()
			defer stdin.Close()
			stdout, _ := parent.StdoutPipe()
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "<nil>\n" || len(traces(dir)) < 6 {
				t.Errorf("start: %s, %v, with %q", line, err, traces(dir))
			}
			// The whole group, as a supervisor or a test runner's timeout kills it.
			if err := syscall.Kill(-parent.Process.Pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			_ = parent.Wait()
			expectNoTrace(t, dir)
		})
	}
}

func TestCloseEndsAStuckPhoneSizedBrowser(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	dir := sandbox(t)
	// Deeper than a Unix socket's path may be.
	deep := filepath.Join(dir, "deep", strings.Repeat("d", 120))
	startCtx, cancel := context.WithCancel(t.Context())
	browser, err := launch.Start(startCtx, launch.Options{Phone: true, Dir: deep})
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	defer browser.Close(t.Context())
	if got, err := browser.Session().Execute(t.Context(), "return [screen.width, devicePixelRatio]"); string(got) != "[390,3]" || browser.Backend() != launch.Chromium {
		t.Errorf("%s has the screen %s, %v", browser.Backend(), got, err)
	}
	stuck, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := browser.Session().Execute(stuck, "for (;;);"); err == nil {
		t.Error("an endless script ended")
	}
	if err := browser.Close(stuck); err != nil {
		t.Error(err)
	}
	if err := errors.Join(os.Remove(deep), os.Remove(filepath.Dir(deep))); err != nil {
		t.Error(err)
	}
	expectNoTrace(t, dir)
}

func TestBrowserThatDoesNotStartLeavesNothing(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	dir := sandbox(t)
	if _, err := launch.Start(t.Context(), launch.Options{Backend: launch.Chromium, Browser: "false"}); !errors.Is(err, launch.ErrStartFailed) {
		t.Errorf("got %v", err)
	}
	expectNoTrace(t, dir)
}
