package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/plan"
)

// A testUser runs the real program in a folder and under a root of its own.
type testUser struct {
	t   *testing.T
	dir string
	env []string
}

func newTestUser(t *testing.T) *testUser {
	dir, err := os.MkdirTemp("", "hb") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return &testUser{t, dir, append(os.Environ(),
		"HORIZON_BROWSER_ROOT="+filepath.Join(dir, "root"), "HORIZON_BROWSER_ACTOR=tester",
		"HORIZON_BROWSER_CHROMIUM_ARGS="+browsertest.LoopbackOnly, "DBUS_SESSION_BUS_ADDRESS=disabled:", "GORACE=atexit_sleep_ms=0 halt_on_error=1")}
}

func (u *testUser) command(args ...string) *exec.Cmd {
	cmd := exec.Command("horizon-browser", args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

// run fails the test unless the program exits with code.
func (u *testUser) run(code int, args ...string) (stdout, stderr string) {
	u.t.Helper()
	var out, diagnostics bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		u.t.Fatalf("%v: %v, want exit code %d\n%s\n%.2000s", args, err, code, &diagnostics, &out)
	}
	return out.String(), diagnostics.String()
}

// start returns once the program has written a line with text to stderr.
func (u *testUser) start(cmd *exec.Cmd, text string) {
	u.t.Helper()
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		u.t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); !strings.Contains(lines.Text(), text); {
		if last := lines.Text(); !lines.Scan() {
			u.t.Fatalf("%v ended without %q: %s", cmd.Args, text, last)
		}
	}
	go io.Copy(io.Discard, stderr) //nolint:errcheck // ends with the program
}

func (u *testUser) write(name, text string) {
	u.t.Helper()
	path := filepath.Join(u.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		u.t.Fatal(err)
	}
}

func (u *testUser) read(name string) string {
	u.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(u.dir, name)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

// writePlan writes plan.json: browser_list, and then each "id tool arguments" on its panel.
func (u *testUser) writePlan(steps ...string) {
	text := `{"version":1,"steps":[{"id":"panels","tool":"browser_list"}`
	for _, step := range steps {
		parts := strings.SplitN(step, " ", 3)
		text += `,{"id":"` + parts[0] + `","tool":"browser_` + parts[1] + `","arguments":{"panel_id":{"$ref":"panels#/panels/0/panel_id"},` + parts[2] + "}}"
	}
	u.write("plan.json", text+"]}")
}

func (u *testUser) jobs() plan.Jobs {
	return plan.Jobs{Dir: filepath.Join(u.dir, "root", "browser-jobs")}
}

// states fails the test if a job in jobs has a state or a plan that does not parse.
func (u *testUser) states(jobs plan.Jobs) []plan.State {
	u.t.Helper()
	states, err := jobs.List()
	for _, state := range states {
		_, planErr := plan.Load(filepath.Join(jobs.Dir, state.JobID, "plan.json"))
		if state.Version != 4 || planErr != nil {
			u.t.Fatalf("a job is damaged: %+v, %v", state, planErr)
		}
	}
	if err != nil {
		u.t.Fatal(err)
	}
	return states
}

func decodeOutput[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, regexp.MustCompile(`base64,[^"]*|(?s)<style>.*</style>`).ReplaceAllString(text, ""))
		}
	}
}
