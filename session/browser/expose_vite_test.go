package browser_test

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
	"github.com/horizon-browser/sdk/internal/driverproc"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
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
	node, vite := testenv.Program(t, "node"), filepath.Join(testenv.NodeProjectIn(t, "vite", "vite"), "node_modules/vite/bin/vite.js")
	for name, open := range map[string]opener{
		"local": openLocally(launch.Chromium), "tunnel": openAsPhone(browsertest.Chromium, "", gateway.Proxy, nil),
		"ios": openAsPhone(browsertest.AppiumIOS, "iOS", gateway.Proxy, nil), "lan": openAsPhone(browsertest.Chromium, "", gateway.LAN, nil),
	} {
		t.Run(name, func(t *testing.T) {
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
			r := exposedRig{t, t.Context(), open(t, server.URL), nil}
			r.open(server.URL)
			r.wait(page.CSS("h1"), page.TextIs("before"), page.Satisfies("window.connected"))
			r.eval("window.sameDocument = true")
			must(t, os.WriteFile(filepath.Join(server.Dir, "word.js"), []byte(`export const word = "after"`), 0o600))
			r.wait(page.CSS("h1"), page.TextIs("after"), page.Satisfies("window.sameDocument"))
			log, err := r.Console(r.ctx, page.ConsoleOptions{Level: "warn"})
			r.ok(err)
			r.same("warnings", log.Messages, []page.ConsoleMessage{})
			r.same("failed requests", r.recent(page.RequestOptions{OnlyFailed: true}), []string(nil))
		})
	}
}
