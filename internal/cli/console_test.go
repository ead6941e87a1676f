package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/session/page"
)

func TestTheConsoleIsAtThePrintedLink(t *testing.T) {
	for _, args := range [][]string{{"serve"}, {"mcp", "--console"}} {
		t.Run(args[0], func(t *testing.T) {
			root := t.TempDir()
			t.Setenv(privatefile.RootVariable, root)
			link := startWithConsole(t, args)

			jar, _ := cookiejar.New(nil) // never fails
			client := &http.Client{Jar: jar}
			defer client.CloseIdleConnections()
			get := func(address string) (*url.URL, string) {
				response, err := client.Get(address)
				if err != nil {
					t.Fatal(err)
				}
				defer response.Body.Close()
				body, _ := io.ReadAll(response.Body) // A short body fails the checks below.
				return response.Request.URL, string(body)
			}
			base, page := get(link)
			if _, providers := get(base.String() + "api/providers"); !strings.Contains(page, "<title>Horizon Browser") || !strings.Contains(providers, filepath.Base(root)) {
				t.Errorf("the page is %.80q and its providers %q", page, providers)
			}

			out, err := exec.Command("horizon-browser", "mcp", "--console-port", base.Port()).CombinedOutput()
			if err == nil || !strings.Contains(string(out), "choose another --console-port") {
				t.Errorf("on a port that is taken: %v, %s", err, out)
			}
		})
	}
}

func TestTheConsoleTellsOfPlansAndABrokenFile(t *testing.T) {
	root := t.TempDir()
	t.Setenv(privatefile.RootVariable, root)
	t.Setenv("HORIZON_BROWSER_CHROMIUM_ARGS", browsertest.LoopbackOnly)
	driver, _ := browsertest.Open(t, browsertest.Chromium)
	you := page.New(page.Direct(driver), page.Options{Timeout: time.Minute})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	opens := func(args ...string) {
		t.Helper()
		_, err := you.Navigate(t.Context(), startWithConsole(t, args))
		must(err)
	}
	sees := func(selector string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			_, err := you.Wait(t.Context(), page.CSS(selector), page.HasText(text))
			must(err)
		}
	}

	watched := make(chan struct{}, 1)
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			select {
			case <-watched:
			case <-r.Context().Done():
			}
		}
	}))
	t.Cleanup(site.Close)
	for expression, outcome := range map[string]string{"1": "Passed", "nothing.here": "Failed"} {
		path := filepath.Join(root, "checkout.json")
		must(os.WriteFile(path, fmt.Appendf(nil, `{"version": 1, "steps": [
			{"id": "list", "tool": "browser_list"},
			{"id": "open", "tool": "browser_navigate", "arguments": {"panel_id": {"$ref": "list#/panels/0/panel_id"}, "url": %q}},
			{"id": "total", "tool": "browser_evaluate", "arguments": {"panel_id": {"$ref": "list#/panels/0/panel_id"}, "expression": %q}}]}`, site.URL+"/slow", expression), 0o600))
		opens("run", path, "--console")
		sees("#jobs", "checkout", "Running open", "Waiting total")
		watched <- struct{}{}
		sees("#ended", "The host has exited")
		time.Sleep(1500 * time.Millisecond) // A poll would have failed by now.
		sees("#offline[hidden] ~ main #jobs", "Passed open", outcome+" total", "report.html")
		sees("#jobs .heading", outcome)
		sees("#panel-state", "Closed")
		sees("#audit:not(:has(.busy))", "Close")
	}

	must(os.WriteFile(filepath.Join(root, "config.yaml"), []byte("browser:\n  remote:\n    provider: {}\n"), 0o600))
	opens("serve", "--target", "ios_phone")
	sees("#config-problems", "line 3", "did you mean providers")
}

func startWithConsole(t *testing.T, args []string) (link string) {
	cmd := exec.CommandContext(t.Context(), "horizon-browser", args...)
	_, errIn := cmd.StdinPipe() // An open stdin keeps mcp running.
	stderr, errOut := cmd.StderrPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if link, ok := strings.CutPrefix(lines.Text(), "Console: "); ok {
			return link
		}
	}
	t.Fatal("no link was printed")
	return ""
}
