package giteasuite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/driverproc"
)

const (
	user     = "ada"
	password = "correct-horse-9"
)

// settings keep Gitea on loopback, and away from every other host. Containers run tests as root.
const settings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = http://127.0.0.1:%[2]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// A gitea is a running server, whose administrator is user.
type gitea struct{ url, token string }

func startGitea(t *testing.T) gitea {
	program := testenv.Program(t, "gitea")
	command := func(dir string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "--config", filepath.Join(dir, "app.ini"))...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir)
		return cmd
	}
	server, err := driverproc.Start(t.Context(), "", func(port, dir string) *exec.Cmd {
		cmd := command(dir, "web")
		cmd.Err = cmp.Or(cmd.Err, os.WriteFile(filepath.Join(dir, "app.ini"), fmt.Appendf(nil, settings, dir, port), 0o600))
		return cmd
	})
	if err != nil {
		t.Fatalf("starting Gitea: %v", err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	out, err := command(server.Dir, "admin", "user", "create", "--admin", "--must-change-password=false", "--access-token",
		"--username", user, "--password", password, "--email", user+"@example.test").CombinedOutput()
	token := regexp.MustCompile(`\b[0-9a-f]{40}\b`).Find(out)
	if err != nil || token == nil {
		t.Fatalf("creating the user: %v\n%s", err, out)
	}
	return gitea{server.URL, string(token)}
}

// object is the body of a request to the API.
type object = map[string]any

// api prepares what a test needs, or asks what the server made of it.
func api[R any](t *testing.T, g gitea, method, path string, body object) (result R) {
	t.Helper()
	encoded, _ := json.Marshal(body)
	req, err := http.NewRequestWithContext(t.Context(), method, g.url+"/api/v1"+path, bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "token "+g.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= 300 || (len(data) > 0 && json.Unmarshal(data, &result) != nil) {
		t.Fatalf("%s %s: %s, %v: %.500s", method, path, resp.Status, err, data)
	}
	return result
}
