package session_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const firstRelease = "a668479"

// buildFirstRelease returns that release's CLI, built from the repository's history.
func buildFirstRelease(t *testing.T) string {
	git, dir := testenv.Program(t, "git"), t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	if output, err := exec.Command(git, "-C", testenv.ModuleRoot(t), "archive", "-o", archive, firstRelease).CombinedOutput(); err != nil {
		t.Skipf("this copy of the repository lacks release %s: %s", firstRelease, output)
	}
	for _, args := range [][]string{{"tar", "xf", archive}, {"go", "build", "-buildvcs=false", "-o", "old-cli", "./examples/horizon-browser"}} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	return filepath.Join(dir, "old-cli")
}

// oldCLI returns commands of program that share r's hub, root and quota.
func (r *rig) oldCLI(program, quotaURL string) func(args ...string) *exec.Cmd {
	const list = `{"id": "list", "tool": "browser_list"}`
	for name, text := range map[string]string{
		"config.yaml": fmt.Sprintf(`browser: {remote: {
			providers: {grid: {endpoint: %q, authentication: {kind: bearer, token_ref: key}, credential_bindings: {key: {store: environment, slot: GRID_KEY}}}},
			targets: {phone: {provider: grid, browser_name: chrome, platform_name: Android, device: {kind: any}}}}}`, r.hub.URL),
		"short.json": `{"version": 1, "steps": [` + list + `]}`,
		"long.json": `{"version": 1, "steps": [` + list + `,
			{"id": "open", "tool": "browser_navigate", "arguments": {"panel_id": {"$ref": "list#/panels/0/panel_id"}, "url": "http://127.0.0.1/"}}]}`,
	} {
		r.wantErr(os.WriteFile(filepath.Join(r.options.Root, name), []byte(strings.ReplaceAll(text, "\t", " ")), 0o600), nil)
	}
	return func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(r.Context(), program, args...)
		cmd.Dir, cmd.Stderr = r.options.Root, &r.shown
		cmd.Env = append(os.Environ(), "HORIZON_BROWSER_ROOT="+r.options.Root, "HORIZON_BROWSER_QUOTA="+quotaURL, "GRID_KEY="+canary)
		return cmd
	}
}

func TestTheFirstReleaseSharesTheQuota(t *testing.T) {
	if !testenv.All() {
		t.Skip("it builds an older release, so only `make test-all` runs it")
	}
	program := buildFirstRelease(t)
	for _, store := range []string{"files", "redis"} {
		t.Run(store, func(t *testing.T) {
			r, quotaURL := newRig(t, 1), ""
			var server *testenv.RedisServer
			if store == "redis" {
				server = testenv.NewRedisServer(t)
				r.options.Leaser, quotaURL = r.redis(server), "redis://"+server.Address
			}
			old, m := r.oldCLI(program, quotaURL), r.manager(session.Limits{})

			// Its session counts here, and is released here after its death.
			hold, _ := gate(t)
			struck := r.hub.Inject(webdrivertest.Fault{Command: "POST /session/*/execute/*", Hold: hold})
			holder := old("run", "long.json", "--target", "phone")
			r.wantErr(holder.Start(), nil)
			<-struck
			r.failToOpen(m, quota.ErrFull)
			w := r.wait(m)
			r.wantErr(holder.Process.Kill(), nil)
			_ = holder.Wait() // it reports the kill
			<-w.done
			r.wantErr(w.err, nil)

			// Ours counts there.
			if exit, ok := errors.AsType[*exec.ExitError](old("run", "short.json", "--target", "phone", "--timeout", "2").Run()); !ok || exit.ExitCode() != 124 {
				t.Errorf("the old release did not wait for its deadline: %v", exit)
			}
			r.wantErr(w.s.Release(t.Context()), nil)
			r.wantCount(newSession, 2)

			// It releases our orphan, and frees a slot that we could not.
			r.orphan()
			r.wantErr(old("allocations", "release", "--orphans").Run(), nil)
			r.wantNothingHeld()
			if server != nil {
				cutOff := r.redis(server)
				r.options.Leaser = cutOff
				s := r.open(r.manager(session.Limits{}))
				r.wantErr(errors.Join(m.Close(t.Context()), cutOff.Close(), s.Release(t.Context())), nil)
				r.eventually("the old release to free the slot", func() bool {
					return old("allocations", "release", "--orphans").Run() == nil && len(r.records()) == 0
				})
				r.options.Leaser = r.redis(server)
				m = r.manager(session.Limits{})
			}

			// Both compete.
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			var group errgroup.Group
			for range 20 {
				group.Go(old("run", "short.json", "--target", "phone", "--timeout", "120").Run)
				group.Go(func() error {
					s, err := m.Open(ctx, session.Request{Target: "phone", WaitForSlot: true})
					if err != nil {
						return err
					}
					time.Sleep(50 * time.Millisecond)
					return s.Release(ctx)
				})
			}
			r.wantErr(group.Wait(), nil)
			r.wantNothingHeld()
			if peak := r.hub.PeakSessions(); peak != 1 {
				t.Errorf("%d sessions were live at once", peak)
			}
		})
	}
}
