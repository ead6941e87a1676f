package cli

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/privatefile"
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
