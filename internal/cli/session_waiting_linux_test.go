package cli

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// takeOnlySlot starts a run whose device never arrives.
func takeOnlySlot(t *testing.T) (u *testUser, holder *exec.Cmd, arrive func()) {
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	t.Cleanup(hub.Close)
	u = newTestUser(t)
	u.write("root/config.yaml", `browser: {remote: {providers: {grid: {endpoint: "`+hub.URL+`", authentication: {kind: none}}},
  targets: {`+hubconfig.Target+`: {provider: grid, browser_name: chrome, platform_name: Android, device: {kind: any}}}}}`)
	u.writePlan()
	hold := make(chan struct{})
	struck := hub.Inject(webdrivertest.Fault{Command: "POST /session", Hold: hold})
	holder = u.command("run", "plan.json", "--target", hubconfig.Target, "--ephemeral")
	holder.Env = append(holder.Env, "TMPDIR="+u.dir)
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Process.Kill(); _ = holder.Wait() })
	<-struck
	return u, holder, func() { close(hold) }
}

func wantTexts(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
}

func TestARunThatWaitedForASlotSaysSoAndResumes(t *testing.T) {
	t.Parallel()
	u, _, arrive := takeOnlySlot(t)
	first := u.command("run", "plan.json", "--target", hubconfig.Target)
	u.start(first, "waiting for a slot, number 1 in the queue")
	_, stderr := u.run(exitDeadline, "run", "plan.json", "--target", hubconfig.Target, "--timeout", "3")
	wantTexts(t, stderr, "did not run: it was waiting for a slot, number 2 in the queue: 1 of 1 session slots")
	if strings.Contains(stderr, "Releasing") {
		t.Errorf("it had no device to release:\n%s", stderr)
	}
	if err := first.Process.Signal(os.Interrupt); err != nil || first.Wait() == nil {
		t.Fatal("the first was not interrupted:", err)
	}
	arrive()
	jobs := u.states(u.jobs())
	for _, job := range jobs {
		u.run(0, "resume", job.JobID)
	}
	if len(jobs) != 2 {
		t.Errorf("%d jobs", len(jobs))
	}
}

func TestAReadOnlyRootIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	u, holder, _ := takeOnlySlot(t) // whose record would be waited for
	_ = holder.Process.Kill()
	_ = holder.Wait()
	chmod := func(mode fs.FileMode) error {
		return filepath.WalkDir(u.dir, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Chmod(path, mode)) })
	}
	program, err := os.Open(holder.Path)
	if err = errors.Join(err, chmod(0o555)); err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	t.Cleanup(func() { _ = chmod(0o700) })
	for _, args := range [][]string{{"doctor"}, {"run", "plan.json", "--target", hubconfig.Target, "--ephemeral", "--timeout", "20"}} {
		cmd := u.command(args...)
		if os.Getuid() == 0 { // who may write anywhere; the other user cannot reach the program's folder
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			cmd.Path, cmd.ExtraFiles, cmd.Env = "/proc/self/fd/3", []*os.File{program}, append(cmd.Env, "TMPDIR=/tmp")
		}
		output, err := cmd.CombinedOutput()
		if wantTexts(t, string(output), "cannot keep recovery records", "permission denied"); cmd.ProcessState.ExitCode() != exitFailure {
			t.Errorf("%s: %v", args[0], err)
		}
	}
}
