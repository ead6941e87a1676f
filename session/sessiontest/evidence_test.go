package sessiontest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// logged is a test whose outcome is set, and whose output is kept.
type logged struct {
	failing
	name, output string
	failed       bool
}

func (l *logged) Name() string    { return l.name }
func (l *logged) Failed() bool    { return l.failed }
func (l *logged) Log(args ...any) { l.output += fmt.Sprintln(args...) }

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, regexp.MustCompile(`base64,[^"]*|(?s)<style>.*</style>`).ReplaceAllString(text, ""))
		}
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAFailedTestExplainsItself(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	t.Setenv("HORIZON_BROWSER_CHROMIUM_ARGS", browsertest.LoopbackOnly)
	t.Setenv("HORIZON_BROWSER_TRACE", "")
	site := fixture.Start()
	defer site.Close()
	pool := sessiontest.Pool{Options: browser.Options{Root: t.TempDir(), URL: site.URL + "/faulty/", Local: launch.Options{Backend: launch.Chromium}}}
	defer pool.Close()
	run := func(name string, steps ...page.Step) *logged {
		test := &logged{failing: failing{TB: t}, name: name}
		test.failed = pool.Open(test, "local").Run(t.Context(), steps...) != nil
		test.end()
		return test
	}
	reportOf := func(test *logged) string {
		_, path, _ := strings.Cut(test.output, "report: ")
		return strings.TrimSpace(path)
	}

	if quiet := run("TestQuiet", page.Wait(page.CSS("#total"))); quiet.output != "" {
		t.Errorf("a test that passed printed %q", quiet.output)
	}
	t.Setenv("HORIZON_BROWSER_TRACE", "screenshots")
	pictured := run("TestPictured", page.Wait(page.CSS("#total")))
	wantParts(t, readText(t, reportOf(pictured)), "Passed", "Film strip", `class="mark"`)

	t.Setenv("HORIZON_BROWSER_TRACE", "")
	failed := run("TestPay/local",
		page.Fill(page.Name("Email"), "ada@example.test"),
		page.Click(page.Role("button", "Pay")),
		page.Wait(page.CSS("#status"), page.HasText("paid"), page.Within(time.Second)))
	report := readText(t, reportOf(failed))
	wantParts(t, failed.output, `ok     click button "Pay" (evidence_test.go:`, "FAILED wait for #status", "/faulty/api/pay?<redacted> answered 401", "TypeError", "pay.js:8")
	wantParts(t, report, "TestPay/local", "local chromium", "answered 401", "TypeError", "Charging &lt;16 characters&gt;", "data:image/png", "Latest requests")
	if all := report + failed.output; strings.Contains(all, "ada@example") || strings.Contains(all, "t0k3n") || strings.Contains(all, "Film strip") {
		t.Error("the report or the output has a typed value, a query, or pictures that nobody asked for")
	}

	suites, _ := filepath.Glob(filepath.Join(pool.Options.Root, "test-evidence", "suite-sessiontest-*.html"))
	if len(suites) != 1 {
		t.Fatalf("the pages of the suite are %v", suites)
	}
	wantParts(t, readText(t, suites[0]), "1 of 3 runs failed", ">TestPay<", ">TestQuiet<", `href="`+filepath.Base(filepath.Dir(reportOf(failed)))+`/report.html"`)
}

func TestASlipInTheTraceVariableRentsNothing(t *testing.T) {
	t.Setenv("HORIZON_BROWSER_TRACE", "screenshot")
	test := &unfinished{failing{TB: t}}
	panicked := test.run(func() { sessiontest.Open(test, "no-such-target", browser.Options{Root: t.TempDir()}) })
	wantParts(t, fmt.Sprint(panicked), "HORIZON_BROWSER_TRACE takes steps, screenshots or values")
}
