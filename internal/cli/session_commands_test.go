package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestAllocationCommands(t *testing.T) {
	redisAddress, _ := testenv.Redis(t)
	hub := webdrivertest.NewHub(webdrivertest.Options{Token: "right-key", PlainHTTP: true})
	t.Cleanup(hub.Close)
	var owner *exec.Cmd
	testscript.Run(t, testscript.Params{
		Files:               []string{filepath.Join("testdata", "allocations.txtar")},
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv(privatefile.RootVariable, env.WorkDir)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("REDIS", "redis://"+redisAddress)
			path := filepath.Join(env.WorkDir, "config.yaml")
			template, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, []byte(strings.ReplaceAll(string(template), "HUB_URL", hub.URL)), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCommand,
			// start-owner ARG... runs the program until it has a device and sends it any command, which hangs.
			"start-owner": func(ts *testscript.TestScript, _ bool, args []string) {
				struck := hub.Inject(webdrivertest.Fault{Skip: 1, Hold: t.Context().Done()})
				owner = exec.CommandContext(t.Context(), "horizon-browser", args...)
				owner.Dir = ts.MkAbs(".")
				owner.Env = append(os.Environ(), privatefile.RootVariable+"="+owner.Dir, "GRID_KEY=right-key")
				var said strings.Builder
				owner.Stderr = &said
				ts.Check(owner.Start())
				select {
				case <-struck:
				case <-time.After(time.Minute):
					_ = owner.Process.Kill()
					_ = owner.Wait() // it reports the kill
					ts.Fatalf("the program sent no command:\n%s", &said)
				}
			},
			"kill-owner": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(owner.Process.Kill())
				_ = owner.Wait() // it reports the kill
			},
			// keep-reference sets $REFERENCE from the list on stdout, and $ID to the hub's name for it.
			"keep-reference": func(ts *testscript.TestScript, _ bool, _ []string) {
				var allocations []session.Allocation
				ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &allocations))
				ts.Setenv("REFERENCE", allocations[0].Reference)
				ts.Setenv("ID", hub.LiveSessions()[0].ID)
			},
			"expire": func(ts *testscript.TestScript, _ bool, _ []string) { hub.Expire(ts.Getenv("ID")) },
			"live-sessions": func(ts *testscript.TestScript, _ bool, args []string) {
				if live := fmt.Sprint(len(hub.LiveSessions())); live != args[0] {
					ts.Fatalf("%s sessions are live", live)
				}
			},
		},
	})
}
