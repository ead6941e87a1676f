//go:build unix

package tunnelsuite

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/internal/driverproc"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// viteProject has /status because driverproc waits for a WebDriver server's answer there.
var viteProject = map[string]string{
	"index.html": `<!doctype html><meta name=viewport content="width=device-width"><h1></h1><script type=module src=/main.js></script>`,
	"main.js": `import { word } from "./word.js";
		const show = (word) => (document.querySelector("h1").textContent = word);
		show(word);
		import.meta.hot.accept("./word.js", (changed) => show(changed.word));
		import.meta.hot.on("vite:ws:connect", () => (window.connected = true));`,
	"word.js":       `export const word = "before"`,
	"public/status": `{"value": {"ready": true}}`,
}

// Vite refuses a Host that it does not know, and pushes changes over a WebSocket.
func TestViteDevServer(t *testing.T) {
	if !testenv.All() {
		t.Skip("part of `make test-all`")
	}
	t.Run("local", func(t *testing.T) {
		browsertest.Require(t, launch.Chromium)
		editUnderVite(t, sessiontest.Open(t, "", browser.Options{Root: t.TempDir(), Local: launch.Options{Args: []string{browsertest.LoopbackOnly}}}))
	})
	t.Run("lan", func(t *testing.T) {
		hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{})
		config := hubconfig.For(hub, 1)
		for name, provider := range config.Providers {
			provider.Tunnel = remote.Tunnel{Kind: remote.TunnelLAN, Address: "127.0.0.1"}
			config.Providers[name] = provider
		}
		editUnderVite(t, sessiontest.Open(t, "phone", browser.Options{Root: t.TempDir(), Config: config, TLS: hub.TLSConfig()}))
	})
	eachPhone(t, func(t *testing.T, engine browsertest.Engine) {
		editUnderVite(t, sessiontest.Open(t, "phone", browser.Options{Root: newCloud(t, sauceLabs, engine).root}))
	})
}

func editUnderVite(t *testing.T, b *browser.Browser) {
	node, vite := testenv.Program(t, "node"), filepath.Join(testenv.NodeProjectIn(t, "vite", "vite"), "node_modules/vite/bin/vite.js")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server, err := driverproc.Start(ctx, "", func(port, dir string) *exec.Cmd {
		cmd := exec.Command(node, vite, "--host", "127.0.0.1", "--port", port, "--strictPort")
		cmd.Dir, cmd.Err = dir, os.Mkdir(filepath.Join(dir, "public"), 0o700)
		for name, text := range viteProject {
			cmd.Err = errors.Join(cmd.Err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		return cmd
	})
	must(t, err)
	defer func() { must(t, server.Stop()) }()

	_, err = b.Navigate(ctx, server.URL)
	must(t, err)
	_, err = b.Wait(ctx, page.CSS("h1"), page.TextIs("before"), page.Satisfies("window.connected"))
	must(t, err)
	_, err = b.Evaluate(ctx, "window.sameDocument = true")
	must(t, errors.Join(err, os.WriteFile(filepath.Join(server.Dir, "word.js"), []byte(`export const word = "after"`), 0o600)))
	_, err = b.Wait(ctx, page.CSS("h1"), page.TextIs("after"), page.Satisfies("window.sameDocument"))
	must(t, err)

	log, errLog := b.Console(ctx, page.ConsoleOptions{Level: "warn"})
	failed, err := b.RecentRequests(ctx, page.RequestOptions{OnlyFailed: true})
	if must(t, errors.Join(errLog, err)); len(log.Messages)+len(failed) > 0 {
		t.Errorf("warnings: %+v; failed requests: %+v", log.Messages, failed)
	}
}
