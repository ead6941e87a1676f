//go:build unix

package tunnelsuite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// manager returns one whose log, at every level, must hold no part of the credential.
func (c *cloud) manager() *session.Manager {
	var log strings.Builder // The handler takes turns, and Close ends its callers.
	m, err := session.NewManager(session.Options{
		Config: c.config, Root: c.root, Adapters: []remote.Adapter{c.adapter},
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	must(c.t, err)
	c.t.Cleanup(func() {
		must(c.t, m.Close(context.Background()))
		refuseSecrets(c.t, "the log", log.String())
	})
	return m
}

func refuseSecrets(t *testing.T, where, text string) {
	t.Helper()
	for _, secret := range []string{username, key[:5], key[len(key)-8:], wrongKey[:5], wrongKey[len(wrongKey)-8:]} {
		if strings.Contains(text, secret) {
			t.Errorf("%s holds %q: %s", where, secret, text)
		}
	}
}

// saying returns the URL of a server that answers with text.
func saying(t *testing.T, text string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
	t.Cleanup(server.Close)
	return server.URL
}

func exposing(origin string) session.Request {
	return session.Request{Target: "phone", Expose: []string{origin}}
}

// get returns the status and the body that a device gets, through proxy unless that is "".
func get(proxy, address string) string {
	transport := &http.Transport{DisableKeepAlives: true}
	if proxy != "" {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy})
	}
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return "no answer"
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func eachVendor(t *testing.T, test func(*testing.T, *cloud)) {
	t.Parallel()
	for _, v := range []vendor{browserStack, sauceLabs, lambdaTest} {
		t.Run(v.adapter.Name(), func(t *testing.T) { test(t, newCloud(t, v, "")) })
	}
}

func TestSessionsShareATunnelUntilTheLastRelease(t *testing.T) {
	eachVendor(t, func(t *testing.T, c *cloud) {
		m := c.manager()
		plain, err := m.Open(t.Context(), session.Request{Target: "phone"})
		must(t, err)
		must(t, plain.Release(t.Context()))
		c.started(0)

		var sessions [2]*session.Session
		var errs [2]error
		var opening sync.WaitGroup
		sites := []string{saying(t, "first"), saying(t, "second")}
		for i, site := range sites {
			opening.Go(func() { sessions[i], errs[i] = m.Open(t.Context(), exposing(site)) })
		}
		opening.Wait()
		must(t, errors.Join(errs[:]...))
		p := c.started(1)[0]
		for _, s := range c.hub.LiveSessions() {
			if got := c.tunnelOf(s.Requested); got != p.Name {
				t.Errorf("a session asked for the tunnel %q, and there is %q", got, p.Name)
			}
		}
		refuseSecrets(t, "the command line", strings.Join(p.Args, " "))
		if env := strings.Join(p.Env, " "); strings.Contains(env, "TUNNELSUITE") || strings.Contains(env, "SAUCE_PROXY") {
			t.Errorf("the program inherited too much: %s", env)
		}
		if files, err := os.ReadDir(p.Dir); err != nil || len(files) > 0 {
			t.Errorf("the program's folder still holds %v (%v)", files, err)
		}

		first, second := gateway.Of(sessions[0]).Entry(sites[0]), gateway.Of(sessions[1]).Entry(sites[1])
		if got := get(p.Proxy, first) + ", " + get(p.Proxy, second); got != "200 first, 200 second" {
			t.Errorf("the devices got %s", got)
		}
		for _, address := range []string{sites[0], saying(t, "never exposed")} {
			if got := get(p.Proxy, address); strings.HasPrefix(got, "200") {
				t.Errorf("a device reached a port of this machine by its number: %s", got)
			}
		}
		must(t, sessions[0].Release(t.Context()))
		if gone, kept := get(p.Proxy, first), get(p.Proxy, second); strings.HasPrefix(gone, "200") || kept != "200 second" {
			t.Errorf("after the first release: %s, and %s", gone, kept)
		}

		must(t, sessions[1].Release(t.Context()))
		c.await("the program and its child have gone", func() bool { return c.processes == 0 })
		if p = c.started(1)[0]; !p.signedOff || p.liveAtSignOff > 0 {
			t.Errorf("signed off: %t, with %d sessions live", p.signedOff, p.liveAtSignOff)
		}
		_, err = m.Open(t.Context(), exposing(sites[0]))
		must(t, errors.Join(err, m.Close(t.Context())))
		next := c.started(2)[1]
		if _, err := os.Stat(next.Dir); next.Name == p.Name || !next.signedOff || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after Close, the next tunnel is %+v; its folder: %v", next, err)
		}
	})
}

func TestAWrongKeyRentsNoDevice(t *testing.T) {
	eachVendor(t, func(t *testing.T, c *cloud) {
		c.config.Providers["cloud"].CredentialBindings["key"] = credentials.Binding{Store: credentials.StoreEnvironment, Slot: wrongKeyVariable}
		m := c.manager()
		_, err := m.Open(t.Context(), exposing(saying(t, "")))
		note := session.ProviderNote(err)
		if fault.CodeOf(err) != "tunnel_failed" || !strings.Contains(note, "401 Unauthorized") || !strings.Contains(note, redact.Mask) {
			t.Errorf("%v; the note: %s", err, note)
		}
		refuseSecrets(t, "the error", err.Error()+note)
		c.nothingRented()
	})
}

func (c *cloud) nothingRented() {
	c.t.Helper()
	records, _ := filepath.Glob(filepath.Join(c.root, "*", "*.json"))
	if len(c.hub.Requests()) > 0 || len(records) > 0 {
		c.t.Errorf("the hub got %d requests, and there are the records %v", len(c.hub.Requests()), records)
	}
}

func TestWhatIsMissingIsSaidBeforeADeviceIsRented(t *testing.T) {
	t.Parallel()
	notAProgram := filepath.Join(t.TempDir(), "sc")
	must(t, os.WriteFile(notAProgram, []byte("<html>"), 0o700))
	for says, c := range map[string]struct {
		code, origin string
		change       func(*remote.Provider)
	}{
		"tunnel install cloud":  {code: "tunnel_unavailable"},
		"tunnel.program":        {code: "tunnel_unavailable", change: func(p *remote.Provider) { p.Tunnel.Program = notAProgram + "-absent" }},
		"build for this system": {code: "tunnel_failed", change: func(p *remote.Provider) { p.Tunnel.Program = notAProgram }},
		"tunnel_region":         {code: "config_invalid", change: func(p *remote.Provider) { p.Options = nil }},
		"authentication.kind":   {code: "config_invalid", change: func(p *remote.Provider) { p.Authentication, p.CredentialBindings = remote.Authentication{}, nil }},
		"a host and a port":     {code: "invalid_input", origin: "/cart"},
	} {
		t.Run(says, func(t *testing.T) {
			cloud := newCloud(t, sauceLabs, "")
			if c.change == nil {
				must(t, os.Remove(cloud.installed()))
			} else {
				cloud.change(c.change)
			}
			if _, err := cloud.manager().Open(t.Context(), exposing(saying(t, "")+c.origin)); fault.CodeOf(err) != c.code || !strings.Contains(err.Error(), says) {
				t.Errorf("%s: %v", fault.CodeOf(err), err)
			}
			cloud.nothingRented()
		})
	}
}

func TestTheDeathOfATunnelEndsItsSessions(t *testing.T) {
	t.Parallel()
	c := newCloud(t, browserStack, "")
	m, site := c.manager(), saying(t, "")
	s, err := m.Open(t.Context(), exposing(site))
	must(t, err)
	bystander, err := m.Open(t.Context(), session.Request{Target: "phone"})
	must(t, err)

	must(t, syscall.Kill(c.started(1)[0].PID, syscall.SIGKILL))
	<-s.Done()
	err = s.Do(t.Context(), func(context.Context, *webdriver.Session) error { return nil })
	if fault.CodeOf(err) != "tunnel_failed" || !errors.Is(err, session.ErrExpired) || !strings.Contains(err.Error(), "killed") || session.ProviderNote(err) == "" {
		t.Errorf("a call says %v; the note: %s", err, session.ProviderNote(err))
	}
	if live := len(c.hub.LiveSessions()); live != 1 || bystander.Err() != nil {
		t.Errorf("%d sessions are live, and the one without a tunnel has %v", live, bystander.Err())
	}
	c.await("its child has gone", func() bool { return c.processes == 0 })
	_, err = m.Open(t.Context(), exposing(site))
	must(t, err)
	c.started(2)
}

func TestATunnelEndsWithAnOpenThatFails(t *testing.T) {
	t.Parallel()
	t.Run("refused", func(t *testing.T) {
		c := newCloud(t, sauceLabs, "")
		c.hub.Handle("POST /session", func(webdrivertest.Request) webdrivertest.Response {
			return webdrivertest.Error(http.StatusInternalServerError, "session not created", "no")
		})
		if _, err := c.manager().Open(t.Context(), exposing(saying(t, ""))); !errors.Is(err, session.ErrAllocationFailed) {
			t.Error(err)
		}
		c.await("the program has gone", func() bool { return c.processes == 0 && c.programs[0].signedOff })
	})
	t.Run("cancelled", func(t *testing.T) {
		c := newCloud(t, sauceLabs, "")
		c.locked(func() { c.withholds = true })
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			c.await("it has started", func() bool { return c.processes == 2 })
		}()
		request := exposing(saying(t, ""))
		request.OnEvent = func(e session.Event) {
			if e.WaitsForSlot() {
				t.Errorf("%q passes for a wait for a slot", e.Message)
			}
		}
		if _, err := c.manager().Open(ctx, request); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		c.await("the program has gone", func() bool { return c.processes == 0 })
		c.nothingRented()
	})
}

func TestAStuckProgramIsKilled(t *testing.T) {
	if !testenv.All() {
		t.Skip("it waits out two time limits")
	}
	t.Parallel()
	c := newCloud(t, browserStack, "")
	c.locked(func() { c.withholds, c.stalls = true, true })
	c.change(func(p *remote.Provider) { p.Limits.AllocationTimeoutSeconds = 10 })
	if _, err := c.manager().Open(t.Context(), exposing(saying(t, ""))); !errors.Is(err, session.ErrTunnelFailed) || !strings.Contains(err.Error(), "not ready within 10s") {
		t.Error(err)
	}
	c.await("the program has gone", func() bool { return c.processes == 0 })
	c.nothingRented()
}

// command is the CLI, with the cloud's root.
func (c *cloud) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), link(c.t, filepath.Join(c.t.TempDir(), "horizon-browser")), args...)
	cmd.Dir, cmd.Env = c.root, append(os.Environ(), "HORIZON_BROWSER_ROOT="+c.root)
	return cmd
}

func TestAKilledOwnerLeavesNeitherProgramNorKey(t *testing.T) {
	t.Parallel()
	c := newCloud(t, browserStack, "")
	c.locked(func() { c.withholds, c.stalls = true, true }) // The key's file is still there, and asking would not end it.
	must(t, os.WriteFile(filepath.Join(c.root, "plan.json"), []byte(`{"version": 1, "steps": [{"id": "list", "tool": "browser_list"}]}`), 0o600))
	owner := c.command("run", "plan.json", "--target", "phone", "--expose", saying(t, ""))
	owner.Stderr = t.Output()
	must(t, owner.Start())
	c.await("the program and its child run", func() bool { return c.processes == 2 })
	keyFile := filepath.Join(c.started(1)[0].Dir, "key.yml")
	if info, err := os.Stat(keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file: %v, %v", info, err)
	}

	must(t, owner.Process.Signal(syscall.SIGKILL))
	_ = owner.Wait() // "killed"
	c.await("both have gone, and the key's file", func() bool {
		_, err := os.Stat(keyFile)
		return c.processes == 0 && errors.Is(err, fs.ErrNotExist)
	})
	c.nothingRented()
}

func TestLANServesOnlyWhatIsExposed(t *testing.T) {
	t.Parallel()
	c := newCloud(t, browserStack, "")
	c.change(func(p *remote.Provider) { p.Tunnel = remote.Tunnel{Kind: remote.TunnelLAN, Address: "127.0.0.1"} })
	site, other := saying(t, "exposed"), saying(t, "never exposed")
	s, err := c.manager().Open(t.Context(), exposing(site))
	must(t, err)
	entry := gateway.Of(s).Entry(site)
	shown, err := url.Parse(entry)
	must(t, err)
	for _, step := range []struct{ what, proxy, address, want string }{
		{"a stranger", "", "http://" + shown.Host, "403"},
		{"the device", "", entry, "200 exposed"},
		{"as a proxy", shown.Host, other, "403"},
	} {
		if got := get(step.proxy, step.address); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s: %s, want %s", step.what, got, step.want)
		}
	}
	if c.started(0); c.tunnelOf(c.hub.Sessions()[0].Requested) != "" {
		t.Error("the session names a tunnel")
	}
	must(t, s.Release(t.Context()))
	if got := get("", entry); got != "no answer" {
		t.Errorf("after the release: %s", got)
	}
}
