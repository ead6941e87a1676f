package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/mcpserver/console"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

const waitLimit = time.Minute

var (
	agent         = panel.Caller{Actor: "checkout-agent"}
	localChromium = launch.Options{Backend: launch.Chromium, Args: []string{browsertest.LoopbackOnly}}
)

// A rig is a host with its console on loopback.
type rig struct {
	t          *testing.T
	host       *panel.Host
	console    *console.Console
	server     *httptest.Server
	configPath string
	link       string
	// base is where the link led client.
	base   string
	client *http.Client
}

func newRig(t *testing.T, config string, keychain credentials.CredentialStore) *rig {
	t.Helper()
	return newRigWith(t, config, keychain, localChromium)
}

func newRigWith(t *testing.T, config string, keychain credentials.CredentialStore, local launch.Options) *rig {
	t.Helper()
	root := t.TempDir()
	r := &rig{t: t, configPath: filepath.Join(root, "config.yaml")}
	r.writeConfig(config)
	if keychain == nil {
		keychain = credentials.NewMemory()
	}
	var err error
	r.host, err = panel.NewHost(panel.Options{Browser: browser.Options{Root: root, Local: local, Stores: credentials.Stores{Keychain: keychain}}})
	check(t, err)
	t.Cleanup(func() { _ = r.host.Close() }) // Some tests leave a release unresolved on purpose.

	r.console = console.New(r.host, console.Options{ConfigPath: r.configPath})
	r.server = httptest.NewServer(r.console)
	t.Cleanup(r.stop)
	r.link = r.console.URL(r.server.Listener.Addr())
	jar, _ := cookiejar.New(nil) // never fails
	r.client = &http.Client{Jar: jar, Transport: r.server.Client().Transport}
	response, err := r.client.Get(r.link)
	check(t, err)
	defer response.Body.Close()
	r.base = response.Request.URL.String()
	return r
}

func (r *rig) stop() {
	_ = r.server.Config.Close() // ends the requests that wait for a picture
	r.server.Close()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call makes a request as the page would, and fails unless the status and the body have want.
func (r *rig) call(method, route, body string, want ...string) string {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.base+"api/"+route, strings.NewReader(body))
	check(r.t, err)
	response, err := r.client.Do(request)
	check(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(r.t, err)
	got := fmt.Sprintf("%s picture=%s %s", response.Status, response.Header.Get("Picture-Number"), answer)
	for _, part := range want {
		if !strings.Contains(got, part) {
			r.t.Fatalf("%s %s: got %.500s, want %q in it", method, route, got, part)
		}
	}
	return got
}

func (r *rig) config() string {
	text, err := os.ReadFile(r.configPath)
	check(r.t, err)
	return string(text)
}

func (r *rig) writeConfig(text string) {
	check(r.t, privatefile.Write(r.configPath, []byte(text)))
}

func (r *rig) open(request panel.Request) *panel.Panel {
	r.t.Helper()
	request.AllowAdditional = true
	p, err := r.host.Create(agent, request)
	check(r.t, err)
	check(r.t, p.Ready(r.t.Context()))
	return p
}

func agentReload(t *testing.T, p *panel.Panel) error {
	return p.Start(t.Context(), agent, panel.Action{Type: "reload"}, func(ctx context.Context, b *browser.Browser) error { return b.Reload(ctx) }).Wait()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func evaluate[T any](t *testing.T, b *page.Page, expression string) (value T) {
	t.Helper()
	raw, err := b.Evaluate(t.Context(), expression)
	check(t, err)
	check(t, json.Unmarshal(raw, &value))
	return value
}

// A person uses the console in a real browser, which this SDK drives.
type person struct {
	t *testing.T
	*page.Page
	driver    *webdriver.Session
	narrowest int
}

func (r *rig) person(engine browsertest.Engine) person {
	r.t.Helper()
	driver, _ := browsertest.Open(r.t, engine)
	p := person{r.t, page.New(page.Direct(driver), page.Options{Timeout: waitLimit}), driver, 360}
	if engine == browsertest.Firefox {
		p.narrowest = 500 // Its window goes no narrower.
	}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			shown, err := p.Evaluate(context.Background(), `document.body.innerText`)
			r.t.Logf("the console shows %s (%v)", shown, err)
		}
	})
	_, err := p.Navigate(r.t.Context(), r.link)
	check(r.t, err)
	_, err = p.Resize(r.t.Context(), page.Size{Width: 1360, Height: 860})
	check(r.t, err)
	return p
}

func (p person) sees(selector string, texts ...string) {
	p.t.Helper()
	if len(texts) == 0 {
		_, err := p.Wait(p.t.Context(), page.CSS(selector))
		check(p.t, err)
	}
	for _, text := range texts {
		_, err := p.Wait(p.t.Context(), page.CSS(selector), page.HasText(text))
		check(p.t, err)
	}
}

func (p person) clicks(role, name string) {
	p.t.Helper()
	check(p.t, p.Click(p.t.Context(), page.Role(role, name)))
}

func (p person) enters(field, text string) {
	p.t.Helper()
	check(p.t, p.Fill(p.t.Context(), page.Name(field), text, page.Submit()))
}

// returnsFromAnotherTab hides the console for a moment.
func (p person) returnsFromAnotherTab() {
	p.t.Helper()
	ctx := p.t.Context()
	home, err := p.driver.Window(ctx)
	check(p.t, err)
	other, err := p.driver.NewTab(ctx)
	check(p.t, err)
	check(p.t, p.driver.SwitchToWindow(ctx, other))
	check(p.t, p.driver.SwitchToWindow(ctx, home))
}

// looks checks that the view fits a wide and a narrow window. If
// HORIZON_BROWSER_CONSOLE_SHOTS names a folder, it saves pictures there.
func (p person) looks(name string) {
	p.t.Helper()
	for _, look := range []struct {
		scheme string
		size   page.Size
	}{{"dark", page.Size{Width: p.narrowest, Height: 1100}}, {"dark", page.Size{Width: 900, Height: 700}}, {"light", page.Size{Width: 1360, Height: 860}}} {
		_, err := p.Resize(p.t.Context(), look.size)
		check(p.t, err)
		overflow := evaluate[int](p.t, p.Page, `(root => (root.style.colorScheme = "`+look.scheme+`", Math.max(...[root, ...document.querySelectorAll(".card")].map(box => box.scrollWidth - box.clientWidth))))(document.documentElement)`)
		if overflow > 0 {
			p.t.Errorf("%s is %d pixels too wide for a window of %d", name, overflow, look.size.Width)
		}
		if folder := os.Getenv("HORIZON_BROWSER_CONSOLE_SHOTS"); folder != "" {
			frame, err := p.Screenshot(p.t.Context())
			check(p.t, err)
			check(p.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, look.size.Width)), frame.PNG, 0o600))
		}
	}
}
