//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// A till is a site that counts the mutations which reach it.
type till struct {
	*httptest.Server
	mu     sync.Mutex
	hits   map[string]int
	round  int
	during func() // runs inside the second mutation of a round
}

// newRound writes a plan of three mutations that no earlier plan has made.
func (s *till) newRound(u *testUser, during func(), more ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.round, s.during = s.round+1, during
	var steps []string
	for n := 1; n <= 3; n++ {
		steps = append(steps, fmt.Sprintf(`pay%d evaluate "expression":"fetch('/%d/pay%d', {method: 'POST'}).then(r => r.status)"`, n, s.round, n))
	}
	u.writePlan(append(steps, more...)...)
}

// audit compares the site's count with what the job claims.
func (s *till) audit(t *testing.T, state plan.State) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	claims := map[string]string{}
	for _, step := range state.Checkpoint.Completed {
		claims[step.ID] = "done"
	}
	for _, id := range state.Checkpoint.Skipped {
		claims[id] = "uncertain"
	}
	if intent := state.Checkpoint.Intent; intent != nil {
		claims[intent.StepID] = "uncertain"
	}
	for _, id := range []string{"pay1", "pay2", "pay3"} {
		hits := s.hits[fmt.Sprintf("/%d/%s", s.round, id)]
		if hits > 1 || claims[id] == "done" && hits == 0 || claims[id] == "" && hits == 1 || state.Status == plan.Succeeded && claims[id] != "done" {
			t.Errorf("%s ran %d times, and the state is %+v", id, hits, state)
		}
	}
}

// sharedTill starts `serve` with a real Chromium on a till.
func sharedTill(t *testing.T) (*testUser, *till) {
	browsertest.Require(t, launch.Chromium)
	s := &till{hits: map[string]int{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hits[r.URL.Path]++
		during := s.during
		s.mu.Unlock()
		if during != nil && strings.HasSuffix(r.URL.Path, "pay2") {
			during()
		}
		fmt.Fprint(w, "<!doctype html><title>Till</title>")
	}))
	t.Cleanup(s.Close)
	u := newTestUser(t)
	serve := u.command("serve", "--backend", "chromium")
	u.start(serve, "Serving")
	t.Cleanup(func() {
		_ = serve.Process.Signal(os.Interrupt)
		_ = serve.Wait()
	})
	u.writePlan(`open navigate "url":"` + s.URL + `"`)
	u.run(0, "run", "plan.json")
	return u, s
}

// only returns the one job that a round made, if it made one.
func (u *testUser) only() (state plan.State, exists bool) {
	u.t.Helper()
	if states := u.states(u.jobs()); len(states) > 0 {
		return states[0], true
	}
	return state, false
}

func TestJobsSurviveCrashes(t *testing.T) {
	owner, site := sharedTill(t)
	subtest := func(name string, test func(*testing.T, *testUser)) {
		t.Run(name, func(t *testing.T) {
			if err := os.RemoveAll(owner.jobs().Dir); err != nil {
				t.Fatal(err)
			}
			test(t, &testUser{t, owner.dir, owner.env})
		})
	}
	const large = `large evaluate "expression":"'x'.repeat(500000)"`

	// Each kill follows a stage by another delay, so that some land inside its writes.
	for _, stage := range []string{"shared host", "[1/4]", "[2/4]", "[3/4]", "[4/4]"} {
		for _, delay := range []time.Duration{0, time.Millisecond, 4 * time.Millisecond, 16 * time.Millisecond} {
			subtest(fmt.Sprintf("killed %v after %s", delay, stage), func(t *testing.T, u *testUser) {
				site.newRound(u, nil)
				cmd := u.command("run", "plan.json")
				u.start(cmd, stage)
				time.Sleep(delay)
				_ = cmd.Process.Kill()
				_ = cmd.Wait()
				state, exists := u.only()
				site.audit(t, state)
				if exists {
					t.Logf("%s after %d steps, intent %v", state.Status, state.CompletedSteps, state.Checkpoint.Intent)
					_ = u.command("resume", state.JobID, "--take-over", "--on-uncertain", "skip").Run() // its state tells
					resumed, _ := u.only()
					site.audit(t, resumed)
					lostPanel := state.Checkpoint.Intent != nil && state.Checkpoint.Intent.StepID == "panels"
					if done := len(resumed.Checkpoint.Completed) + len(resumed.Checkpoint.Skipped); done != 4 && !lostPanel {
						t.Errorf("the resume left %+v", resumed)
					}
				}
			})
		}
	}

	for name, c := range map[string]struct {
		signal os.Signal
		flags  []string
		code   int
		status plan.Status
	}{
		"killed":      {os.Kill, nil, -1, plan.Prepared},
		"interrupted": {os.Interrupt, nil, 130, plan.Cancelled},
		"out of time": {nil, []string{"--timeout", "5"}, 124, plan.TimedOut},
	} {
		subtest(name+" inside a mutation", func(t *testing.T, u *testUser) {
			reached, proceed := make(chan struct{}), make(chan struct{})
			site.newRound(u, func() { close(reached); <-proceed })
			cmd := u.command(append([]string{"run", "plan.json"}, c.flags...)...)
			u.start(cmd, "[2/4]")
			if <-reached; c.signal != nil {
				_ = cmd.Process.Signal(c.signal)
			}
			_ = cmd.Wait()
			close(proceed)
			state, _ := u.only()
			if cmd.ProcessState.ExitCode() != c.code || state.Status != c.status || state.Checkpoint.Intent.StepID != "pay2" {
				t.Fatalf("%v with %+v", cmd.ProcessState, state)
			}
			if _, stderr := u.run(1, "resume", state.JobID); strings.Contains(stderr, "job_live") != (c.status == plan.Prepared) {
				t.Error(stderr)
			}
			if _, stderr := u.run(1, "resume", state.JobID, "--take-over"); !strings.Contains(stderr, "step_uncertain") {
				t.Error(stderr)
			}
			stdout, _ := u.run(1, "resume", state.JobID, "--take-over", "--on-uncertain", "skip")
			if report := decodeOutput[plan.Report](t, stdout); report.OK || report.Steps[2].ID != "pay3" || !report.Steps[2].OK {
				t.Error(stdout)
			}
			state, _ = u.only()
			site.audit(t, state)
		})
	}

	subtest("interrupted with stdout and stderr blocked", func(t *testing.T, u *testUser) {
		site.newRound(u, nil, large)
		cmd := u.command("run", "plan.json")
		unread, err := cmd.StdoutPipe()
		if cmd.Stderr = cmd.Stdout; err != nil || cmd.Start() != nil {
			t.Fatal(err)
		}
		if _, err := bufio.NewReader(unread).ReadString('{'); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		if state, _ := u.only(); cmd.ProcessState.ExitCode() != 130 || state.Status != plan.Succeeded {
			t.Errorf("%v with %+v", cmd.ProcessState, state)
		}
	})

	subtest("interrupted with stdin open", func(t *testing.T, u *testUser) {
		cmd := u.command("run", "-")
		stdin, err := cmd.StdinPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal(err)
		}
		fmt.Fprint(stdin, strings.Repeat(" ", 200<<10)) // more than a pipe holds, so the program is reading
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		if _, exists := u.only(); cmd.ProcessState.ExitCode() != 130 || exists {
			t.Errorf("%v; a job exists: %v", cmd.ProcessState, exists)
		}
	})

	// The jobs go to a tiny file system in a private mount namespace, and are copied out of it.
	for size := 4; size <= 44; size += 4 {
		subtest(fmt.Sprintf("disk of %d KiB", size), func(t *testing.T, u *testUser) {
			if out, err := exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
				t.Skipf("this system has no private mounts: %v %s", err, out)
			}
			site.newRound(u, nil)
			kept := plan.Jobs{Dir: filepath.Join(t.TempDir(), "jobs")}
			const script = `mkdir "$1" && mount -t tmpfs -o size=$3k none "$1" || exit 99
				horizon-browser run plan.json; code=$?; cp -R "$1" "$2"; exit $code`
			cmd := exec.Command("unshare", "-Urm", "sh", "-c", script, "sh", u.jobs().Dir, kept.Dir, fmt.Sprint(size))
			cmd.Dir, cmd.Env = u.dir, u.env
			out, _ := cmd.CombinedOutput()
			state := append(u.states(kept), plan.State{})[0]
			t.Logf("%v: %s after %d steps, intent %v", cmd.ProcessState, state.Status, state.CompletedSteps, state.Checkpoint.Intent)
			site.audit(t, state)
			code := cmd.ProcessState.ExitCode()
			if report, err := kept.Report(state.JobID); err == nil && report.OK != (code == 0) {
				t.Errorf("%v, but report.json says ok: %v", cmd.ProcessState, report.OK)
			}
			passed := code == 0 && state.Status == plan.Succeeded
			if failed := code == 1 && strings.Contains(string(out), "no space left") && !strings.Contains(string(out), "\n  \"ok\": true"); !passed && !failed {
				t.Errorf("%v with %+v\n%s", cmd.ProcessState, state, out)
			}
		})
	}
}
